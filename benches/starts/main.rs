//! From source to first result, on a first start and on later ones, beside ocl-icd in the same run.
//!
//! It needs no compiler at run time, so this program and `libclshim.so` can be carried to another machine.
//!
//! ```text
//! starts [DRIVER | ggml]...    by default $BENCH_DRIVER, or else every driver that conformance/ installs, and ggml
//! BENCH_LIBRARY                libclshim.so, by default the one beside this program
//! BENCH_OCL_ICD                ocl-icd, by default libOpenCL.so.1
//! BENCH_ROUNDS                 how many first starts to take the best of, by default 3
//! ```

mod worker;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use tempfile::TempDir;

const OWN_CACHE_OFF: [(&str, &str); 3] =
    [("POCL_KERNEL_CACHE", "0"), ("MESA_SHADER_CACHE_DISABLE", "true"), ("CUDA_CACHE_DISABLE", "1")];

/// The cache settles within three later starts whether an entry is worth using.
const SETTLING_STARTS: usize = 3;
const LATER_STARTS: usize = 5;

fn downloads() -> PathBuf {
    let home = || Path::new(&env::var_os("HOME").unwrap_or_default()).join(".cache");
    env::var_os("XDG_CACHE_HOME").map_or_else(home, PathBuf::from).join("clshim-dev")
}

fn intel() -> PathBuf {
    downloads().join("intel/lib/intel-ocl-cpu/libintelocl.so")
}

fn library() -> PathBuf {
    let beside = || env::current_exe().unwrap().with_file_name("libclshim.so");
    env::var_os("BENCH_LIBRARY").map_or_else(beside, PathBuf::from).canonicalize().expect("libclshim.so")
}

/// A home of its own, so that every cache starts empty, with one vendor file.
struct Home {
    folder: TempDir,
    driver: PathBuf,
}

impl Home {
    fn new(driver: &Path, vendor: &Path) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("vendor.icd"), format!("{}\n", vendor.display())).unwrap();
        Self { folder, driver: driver.into() }
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.envs(["HOME", "XDG_CACHE_HOME", "OCL_ICD_VENDORS"].map(|name| (name, self.folder.path())));
        command.env_remove("OCL_ICD_FILENAMES").env_remove("CUDA_CACHE_PATH");
        command.env("CLSHIM_DRIVER", &self.driver).env("RUSTICL_ENABLE", "llvmpipe");
        if self.driver == intel() {
            // It shows no platform once the system's older C++ library is loaded.
            command.env("LD_PRELOAD", downloads().join("intel/lib/libstdc++.so.6"));
        }
        command
    }
}

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into()
}

/// Milliseconds, each the best seen.
#[derive(Clone, Copy)]
struct Best {
    first: f64,
    fetch: f64,
    later: f64,
}

fn compare(driver: &Path, kernel: &str, own_cache: bool) {
    let ocl_icd = env::var_os("BENCH_OCL_ICD").map_or_else(|| "libOpenCL.so.1".into(), PathBuf::from);
    let library = library();
    // The loader, and what its vendor file names.
    let ways =
        [("ocl-icd", &ocl_icd, driver), ("clshim", &library, driver), ("as its ICD", &ocl_icd, &library)];
    let mut best = [Best { first: f64::MAX, fetch: f64::MAX, later: f64::MAX }; 3];
    let rounds = env::var("BENCH_ROUNDS").map_or(3, |rounds| rounds.parse().unwrap());
    for round in 1..=rounds {
        let homes = ways.map(|(_, _, vendor)| Home::new(driver, vendor));
        let starts = if round == rounds { 1 + SETTLING_STARTS + LATER_STARTS } else { 1 };
        // The ways take turns, so that a busy moment does not fall on one alone.
        for (start, way) in (0..starts).flat_map(|start| (0..ways.len()).map(move |way| (start, way))) {
            let mut command = homes[way].command(&env::current_exe().unwrap());
            command
                .args(["--worker", kernel])
                .arg(ways[way].1)
                .envs(OWN_CACHE_OFF.into_iter().filter(|_| !own_cache));
            let figures: Vec<f64> =
                output(&mut command).split_whitespace().map(|time| time.parse().unwrap()).collect();
            let best = &mut best[way];
            if start == 0 {
                (best.first, best.fetch) = (best.first.min(figures[0]), best.fetch.min(figures[1]));
            } else if start > SETTLING_STARTS {
                best.later = best.later.min(figures[0]);
            }
        }
    }
    for ((name, ..), Best { first, fetch, later }) in ways.iter().zip(best) {
        let (cost, gain) = (first / best[0].first, best[0].later / later);
        let own = if own_cache { "on" } else { "off" };
        println!(
            "{kernel:8}{own:>9}  {name:12}{first:>10.1} {cost:>5.2}x{fetch:>10.1}{later:>10.2} {gain:>7.1}x"
        );
    }
}

/// ggml starts on Intel's runtime only with clshim's help, so here the peer is clshim with its cache off.
fn ggml() {
    println!(
        "\nSeconds for ggml's test-backend-ops to build its programs on Intel's runtime and run one case"
    );
    println!("{:28}{:>10}{:>10}", "", "first", "later");
    let mut uncached = None;
    for (name, ours, its_own) in
        [("no cache", false, false), ("its own cache", false, true), ("clshim's", true, false)]
    {
        let home = Home::new(&intel(), &library());
        let mut command = home.command(&downloads().join("ggml/test-backend-ops"));
        command.args(["-b", "GPUOpenCL", "-o", "ADD", "-p", r"type=f32,ne=\[1,1,8,1\],nr=\[1,1,1,1\]"]);
        command.env("CLSHIM_DEVICE_NAME", "Intel CPU").env("CLSHIM_DROP_OPTIONS", "-cl-fast-relaxed-math");
        command.envs((!ours).then_some(("CLSHIM_CACHE", "off")));
        command.envs((!its_own).then_some(("GGML_OPENCL_KERNEL_CACHE_DIR", "0")));
        let mut time = || {
            let start = Instant::now();
            assert!(output(&mut command).contains("ADD("), "ggml ran no case");
            start.elapsed().as_secs_f64()
        };
        let first = time();
        let starts = if ours || its_own { SETTLING_STARTS + LATER_STARTS } else { 1 };
        let later = (0..starts).map(|_| time()).fold(f64::MAX, f64::min);
        println!("{name:28}{first:>10.2}{later:>10.2} {:>7.1}x", *uncached.get_or_insert(later) / later);
    }
}

fn main() {
    let args: Vec<_> = env::args().skip(1).filter(|arg| arg != "--bench").collect();
    if let [flag, kernel, loader] = &args[..]
        && flag == "--worker"
    {
        return worker::run(kernel, loader);
    }
    let mut subjects: Vec<_> = args.iter().map(PathBuf::from).collect();
    if subjects.is_empty() {
        let pocl_7 = downloads().join("pocl7/lib/libpocl.so.2");
        let all =
            || vec!["libpocl.so.2".into(), pocl_7, "libRusticlOpenCL.so.1".into(), intel(), "ggml".into()];
        subjects = env::var_os("BENCH_DRIVER").map_or_else(all, |driver| vec![driver.into()]);
    }
    for subject in subjects {
        let is_ggml = subject == Path::new("ggml");
        let needed = if is_ggml { vec![intel(), downloads().join("ggml")] } else { vec![subject.clone()] };
        if let Some(missing) = needed.iter().find(|path| path.starts_with(downloads()) && !path.exists()) {
            println!(
                "\nNot measured: {} is missing; `python3 -m conformance.install` gets it",
                missing.display()
            );
        } else if is_ggml {
            ggml();
        } else {
            println!("\nMilliseconds from source to first result on {}", subject.display());
            println!(
                "{:8}{:>9}  {:12}{:>17}{:>10}{:>19}",
                "", "own cache", "", "first start", "fetch", "later start"
            );
            // Intel's runtime has no cache to turn on.
            for own_cache in [false, true].into_iter().filter(|&on| !(on && subject == intel())) {
                worker::KERNELS.iter().for_each(|kernel| compare(&subject, kernel, own_cache));
            }
        }
    }
}
