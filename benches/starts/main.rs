//! From source to results, on a first start and on later ones, beside ocl-icd in the same run.
//!
//! It needs no compiler at run time, so this program and `libclshim.so` can be carried to another machine.
//!
//! ```text
//! starts [DRIVER | ggml]...    by default $BENCH_DRIVER, or else every driver that conformance/ installs, and ggml
//! BENCH_LIBRARY                libclshim.so, by default the one beside this program
//! BENCH_OCL_ICD                ocl-icd, by default libOpenCL.so.1
//! BENCH_ROUNDS                 how many first starts to take the best of, by default 3
//! BENCH_PROGRAMS               how many programs the applications build, by default "1 40 400"
//! BENCH_OWN_CACHE              the states of the driver's own cache for many programs, by default "on"
//! ```

mod ggml;
mod home;
mod worker;

use std::env;
use std::path::{Path, PathBuf};

use home::{Home, downloads, intel, library, output};
use worker::Application;

const OWN_CACHE_OFF: [(&str, &str); 3] =
    [("POCL_KERNEL_CACHE", "0"), ("MESA_SHADER_CACHE_DISABLE", "true"), ("CUDA_CACHE_DISABLE", "1")];

const LATER_STARTS: usize = 5;

fn setting(name: &str, default: &str) -> Vec<String> {
    env::var(name).unwrap_or(default.into()).split_whitespace().map(Into::into).collect()
}

fn ocl_icd() -> PathBuf {
    setting("BENCH_OCL_ICD", "libOpenCL.so.1").concat().into()
}

/// Milliseconds, and peak MiB.
fn start(home: &Home, loader: &Path, application: Application, own_cache: bool) -> [f64; 2] {
    let mut command = home.command(&env::current_exe().unwrap());
    command.arg("--worker").arg(loader).args(application.to_args());
    let printed = output(command.envs(OWN_CACHE_OFF.into_iter().filter(|_| !own_cache)));
    let figures: Vec<_> = printed.split_whitespace().map(|figure| figure.parse().unwrap()).collect();
    [figures[0], figures[1]]
}

/// One program: the best first, second and later start. On PoCL the second is the one that fetches.
fn one_program(driver: &Path, kernels: usize, own_cache: bool) {
    let (ocl_icd, library) = (ocl_icd(), library());
    // The loader, and what its vendor file names.
    let ways =
        [("ocl-icd", &ocl_icd, driver), ("clshim", &library, driver), ("as its ICD", &ocl_icd, &library)];
    let application = Application { programs: 1, kernels, makes_all: false };
    let mut best = [[f64::MAX; 3]; 3];
    let rounds = setting("BENCH_ROUNDS", "3").concat().parse().unwrap();
    for round in 1..=rounds {
        let homes = ways.map(|(_, _, vendor)| Home::new(driver, vendor));
        // The ways take turns, so that a busy moment does not fall on one alone.
        for number in 0..if round == rounds { 2 + LATER_STARTS } else { 1 } {
            for (way, home) in homes.iter().enumerate() {
                let best = &mut best[way][number.min(2)];
                *best = best.min(start(home, ways[way].1, application, own_cache)[0]);
            }
        }
    }
    for ((name, ..), [first, second, later]) in ways.iter().zip(best) {
        let (cost, gain, own) =
            (first / best[0][0], best[0][2] / later, if own_cache { "on" } else { "off" });
        println!(
            "{kernels:8}{own:>10}  {name:12}{first:>10.1} {cost:>5.2}x{second:>10.1}{later:>10.2} {gain:>7.1}x"
        );
    }
}

/// Many programs of four kernels. Both loaders share the driver's own cache, which is slow to fill.
fn many_programs(driver: &Path, programs: usize, own_cache: bool) {
    let home = Home::new(driver, driver);
    for makes_all in [false, true] {
        let application = Application { programs, kernels: 4, makes_all };
        home.clear_our_cache();
        start(&home, &library(), application, own_cache);
        let mut best = [[f64::MAX; 2]; 2];
        for _ in 0..3 {
            for (best, loader) in best.iter_mut().zip([ocl_icd(), library()]) {
                let [time, memory] = start(&home, &loader, application, own_cache);
                *best = [best[0].min(time), best[1].min(memory)];
            }
        }
        let [[theirs, their_memory], [ours, our_memory]] = best;
        let (own, made) = (if own_cache { "on" } else { "off" }, if makes_all { "all" } else { "used" });
        let gain = theirs / ours;
        println!(
            "{programs:8}{own:>10}{made:>8}{theirs:>10.1}{ours:>10.1}{gain:>8.1}x{their_memory:>12.0}{our_memory:>12.0}"
        );
    }
}

fn on_driver(driver: &Path) {
    let counts: Vec<usize> =
        setting("BENCH_PROGRAMS", "1 40 400").iter().map(|count| count.parse().unwrap()).collect();
    // Intel's runtime has no cache to turn on.
    let has_own_cache = driver != intel();
    if counts.contains(&1) {
        println!("\nMilliseconds from one program's source to its result, on {}", driver.display());
        println!(
            "{:>8}{:>10}{:14}{:>17}{:>10}{:>19}",
            "kernels", "own cache", "", "first start", "second", "later start"
        );
        for own_cache in [false, true].into_iter().filter(|&on| has_own_cache || !on) {
            [1, 25].into_iter().for_each(|kernels| one_program(driver, kernels, own_cache));
        }
    }
    let many: Vec<_> = counts.into_iter().filter(|&count| count > 1).collect();
    if has_own_cache && !many.is_empty() {
        println!(
            "\nA later start that uses a tenth of its programs, in milliseconds and peak MiB, on {}",
            driver.display()
        );
        println!(
            "{:>8}{:>10}{:>8}{:>10}{:>10}{:>9}{:>12}{:>12}",
            "programs", "own cache", "made", "ocl-icd", "clshim", "", "ocl-icd MiB", "clshim MiB"
        );
        for own_cache in setting("BENCH_OWN_CACHE", "on") {
            many.iter().for_each(|&programs| many_programs(driver, programs, own_cache == "on"));
        }
    }
}

fn main() {
    let args: Vec<_> = env::args().skip(1).filter(|arg| arg != "--bench").collect();
    if let [flag, loader, programs, kernels, makes_all] = &args[..]
        && flag == "--worker"
    {
        return Application::from_args([programs, kernels, makes_all]).run(loader);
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
            ggml::compare();
        } else {
            on_driver(&subject);
        }
    }
}
