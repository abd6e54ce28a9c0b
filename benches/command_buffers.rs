//! What the emulation of command buffers costs: a replay beside the same launches by hand, and noting arguments.

use test_support::{Deployment, Sandbox, driver};

fn linked(name: &str, wrapped: bool) -> Sandbox {
    let sandbox = Sandbox::new(Deployment::Linked).driver(driver(name));
    if wrapped { sandbox.wrapped() } else { sandbox }
}

/// The best of each figure in a few runs.
fn measure<const N: usize>(sandbox: &Sandbox, case: &str) -> [f64; N] {
    let mut best = [f64::MAX; N];
    for _ in 0..3 {
        let output = sandbox.run("bench_command_buffers", &[case]).passes();
        best.iter_mut()
            .zip(output.split_whitespace())
            .for_each(|(best, new)| *best = best.min(new.parse().unwrap()));
    }
    best
}

fn main() {
    let views = [("passed through", false), ("wrapped", true)];

    println!("\nNanoseconds for each of 100 launches of a kernel with three arguments");
    println!(
        "{:44}{:>10}{:>16}{:>10}{:>18}",
        "", "by hand", "arguments ready", "replayed", "replayed / hand"
    );
    let drivers = [
        ("a driver that does nothing", "null", "1000"),
        ("Adreno-like 2.0 on PoCL", "adreno_2_0", "3"),
        ("Adreno-like 3.0 on PoCL", "adreno", "3"),
    ];
    for (title, name, turns) in drivers {
        for (view, wrapped) in views {
            let sandbox = linked(name, wrapped).env("ADRENO_HIDE_EXTENSIONS", "cl_khr_command_buffer");
            let [by_hand, ready, replayed] = measure(&sandbox.env("TURNS", turns), "launches");
            let (title, ratio) = (format!("{title}, {view}"), replayed / by_hand);
            println!("{title:44}{by_hand:>10.1}{ready:>16.1}{replayed:>10.1}{ratio:>17.2}x");
        }
    }

    println!(
        "\nNanoseconds a call on a driver that does nothing: 2.0 needs its arguments noted, and 3.0 does not"
    );
    println!("{:44}{:>10}{:>10}{:>10}", "", "3.0", "2.0", "added");
    for (view, wrapped) in views {
        let [plain, noted]: [[f64; 2]; 2] = ["3.0", "2.0"]
            .map(|version| measure(&linked("null", wrapped).env("NULL_VERSION", version), "arguments"));
        for (call, (plain, noted)) in
            ["clSetKernelArg", "clEnqueueNDRangeKernel"].iter().zip(plain.iter().zip(noted))
        {
            println!("{:44}{plain:>10.2}{noted:>10.2}{:>+10.2}", format!("{call}, {view}"), noted - plain);
        }
    }
}
