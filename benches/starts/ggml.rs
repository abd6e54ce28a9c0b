//! llama.cpp's OpenCL backend, as a real application that builds every program and keeps their binaries itself.

use std::fs;
use std::time::Instant;

use crate::home::{Home, downloads, intel, library, output};

/// The first start compiles, and the second shows clshim the binaries that ggml has kept.
const SETTLING_STARTS: usize = 2;
const LATER_STARTS: usize = 5;

/// One of ggml's types: its number, and the values and bytes in one of its blocks.
type Type = (u32, usize, usize);
const F32: Type = (0, 1, 4);
const F16: Type = (1, 1, 2);
const Q4_0: Type = (2, 32, 18);
const Q6_K: Type = (14, 256, 210);
const I32: Type = (26, 1, 4);

/// A line for `test-backend-ops --test-file`. Operators go by their numbers in the version that is installed.
fn case(operator: u32, width: usize, parameters: &[u32], sources: &[(Type, usize, usize)]) -> String {
    let parameters: Vec<_> = parameters.iter().map(|&bits| format!("{} ", bits as i32)).collect();
    let source = |&((number, values, bytes), width, rows): &(Type, usize, usize)| {
        let (row, all) = (width / values * bytes, width / values * bytes * rows);
        format!("{number} {width} {rows} 1 1 {bytes} {row} {all} {all} ")
    };
    let tensors: String = sources.iter().map(source).collect();
    format!(
        "{operator} 0 {width} 1 1 1 {} {}{} {tensors}-\n",
        parameters.len(),
        parameters.concat(),
        sources.len()
    )
}

/// What a small language model does for one token, by name and as cases.
fn operators() -> [(&'static str, String); 10] {
    let (row, one) = ((F32, 256, 1), 1_f32.to_bits());
    let rope = [0, 256, 0, 0, 512, 1e4_f32.to_bits(), one, 0, one, 32_f32.to_bits(), one];
    let product = |weights| ("MUL_MAT", case(28, 64, &[], &[(weights, 256, 64), row]));
    [
        ("GET_ROWS", case(39, 256, &[], &[(F32, 256, 8), (I32, 1, 1)])),
        ("RMS_NORM", case(24, 256, &[1e-5_f32.to_bits()], &[row])),
        ("MUL", case(6, 256, &[], &[row, row])),
        product(Q4_0),
        ("ROPE", case(45, 256, &rope, &[row, (I32, 1, 1)])),
        product(F16),
        ("SOFT_MAX", case(43, 16, &[one, 0], &[(F32, 16, 1)])),
        ("SWIGLU", case(98, 256, &[2, 0], &[row, row])),
        ("ADD", case(2, 256, &[], &[row, row])),
        product(Q6_K),
    ]
}

/// ggml starts on Intel's runtime only with clshim's help, so here the peer is clshim with its cache off.
pub fn compare() {
    println!(
        "\nSeconds for ggml's test-backend-ops to start on Intel's runtime and check a model's operators"
    );
    let (home, operators) = (Home::new(&intel(), &library()), operators());
    let cases = tempfile::NamedTempFile::new().unwrap();
    fs::write(&cases, operators.iter().map(|(_, case)| case.as_str()).collect::<String>()).unwrap();
    let time = |ours: bool| {
        let mut command = home.command(&downloads().join("ggml/test-backend-ops"));
        command.args(["-b", "GPUOpenCL", "--test-file"]).arg(cases.path());
        command.env("CLSHIM_DEVICE_NAME", "Intel CPU").env("CLSHIM_DROP_OPTIONS", "-cl-fast-relaxed-math");
        command.envs((!ours).then_some(("CLSHIM_CACHE", "off")));
        let start = Instant::now();
        let printed = output(&mut command);
        let time = start.elapsed().as_secs_f64();
        assert!(printed.contains("10/10 tests passed"), "{printed}");
        assert!(operators.iter().all(|(name, _)| printed.contains(&format!(" {name}("))), "{printed}");
        time
    };
    println!("{:28}{:>10.2}", "the first start", time(true));
    let mut peer = None;
    for (name, ours) in [("its own cache", false), ("its own and clshim's", true)] {
        let times: Vec<_> = (0..SETTLING_STARTS + LATER_STARTS).map(|_| time(ours)).collect();
        let later = times[SETTLING_STARTS..].iter().copied().fold(f64::MAX, f64::min);
        println!("{name:28}{later:>10.2} {:>7.1}x", *peer.get_or_insert(later) / later);
    }
}
