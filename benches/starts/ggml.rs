//! llama.cpp's OpenCL backend, as a real application that builds every program and keeps their binaries itself.

use std::time::Instant;

use crate::home::{Home, downloads, intel, library, output};

const OPERATORS: &str = "MUL_MAT";

/// The first start compiles, and the second shows clshim the binaries that ggml has kept.
const SETTLING_STARTS: usize = 2;

/// ggml starts on Intel's runtime only with clshim's help, so here the peer is clshim with its cache off.
pub fn compare() {
    println!(
        "\nSeconds for ggml's test-backend-ops to build its programs on Intel's runtime and run a model's operators"
    );
    let home = Home::new(&intel(), &library());
    let time = |ours: bool, its_own: bool| {
        let mut command = home.command(&downloads().join("ggml/test-backend-ops"));
        command.args(["-b", "GPUOpenCL", "-o", OPERATORS]);
        command.env("CLSHIM_DEVICE_NAME", "Intel CPU").env("CLSHIM_DROP_OPTIONS", "-cl-fast-relaxed-math");
        command.envs((!ours).then_some(("CLSHIM_CACHE", "off")));
        command.envs((!its_own).then_some(("GGML_OPENCL_KERNEL_CACHE_DIR", "0")));
        let start = Instant::now();
        assert!(output(&mut command).contains("MUL_MAT("), "ggml ran no case");
        start.elapsed().as_secs_f64()
    };
    println!("{:28}{:>10.2}", "the first start", time(true, true));
    let mut peer = None;
    for (name, ours, its_own) in
        [("its own cache", false, true), ("its own and clshim's", true, true), ("clshim's", true, false)]
    {
        let times = (0..SETTLING_STARTS + 5).map(|_| time(ours, its_own));
        let later = times.skip(SETTLING_STARTS).fold(f64::MAX, f64::min);
        println!("{name:28}{later:>10.2} {:>7.1}x", *peer.get_or_insert(later) / later);
    }
}
