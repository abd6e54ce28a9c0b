//! The program cache, through the built library.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, SystemTime};

use test_support::{Deployment, Outcome, POCL, Sandbox, driver, shared_object};

use crate::builds::{case, each, expected, fail_each_call, run, with_clspv};

pub const KERNEL: &str =
    "kernel void run(global const uint *in, global uint *out) { out[get_global_id(0)] = N; }\n";

/// Under this name, a test driver's binaries are fetched in the first build.
pub const ADRENO: &str = "QUALCOMM Snapdragon(TM)";

pub fn logged(sandbox: Sandbox) -> Sandbox {
    fs::write(sandbox.path("kernel.cl"), KERNEL).unwrap();
    sandbox.env("CLSHIM_LOG", "debug").env("ADRENO_PLATFORM_NAME", ADRENO)
}

pub fn on(name: &str) -> Sandbox {
    logged(Sandbox::new(Deployment::Linked).driver(driver(name)))
}

pub fn hits(outcome: &Outcome) -> usize {
    outcome.stderr.matches("cache: hit").count()
}

/// Whether a start that gives `value` came from the cache.
#[track_caller]
pub fn start_with(sandbox: &Sandbox, options: &str, value: u32) -> bool {
    let outcome = run(sandbox, Path::new("kernel.cl"), options).succeeds();
    assert_eq!(outcome.stdout, each(value), "{outcome}");
    hits(&outcome) == 1
}

#[track_caller]
pub fn start(sandbox: &Sandbox) -> bool {
    start_with(sandbox, "-DN=1", 1)
}

#[track_caller]
pub fn misses_then_hits(sandbox: &Sandbox) {
    assert_eq!([start(sandbox), start(sandbox)], [false, true]);
}

pub fn files(sandbox: &Sandbox) -> Vec<PathBuf> {
    let all = fs::read_dir(sandbox.path("cache/clshim")).into_iter().flatten();
    all.map(|entry| entry.unwrap().path()).collect()
}

fn age(path: &Path, hours: u64) {
    File::open(path).unwrap().set_modified(SystemTime::now() - Duration::from_hours(hours)).unwrap();
}

fn command(sandbox: &Sandbox, args: &[&str]) -> String {
    Outcome::of(sandbox.command(env!("CARGO_BIN_EXE_clshim")).arg("cache").args(args)).passes()
}

#[test]
fn a_later_start_hits_in_every_deployment_without_a_clean_exit() {
    for sandbox in Sandbox::each_deployment() {
        misses_then_hits(&logged(sandbox.driver(driver("adreno")).env("TEST_NO_EXIT", "1")));
    }
}

#[test]
fn a_hit_does_not_build_the_source() {
    let sandbox = on("adreno");
    start(&sandbox);
    let sandbox = sandbox.env("DRIVER_TRACE", "trace");
    start(&sandbox);
    let trace = fs::read_to_string(sandbox.path("trace")).unwrap();
    let wanted = ["clCreateProgramWithBinary", "clBuildProgram", "clCreateKernel"];
    assert_eq!(trace.lines().filter(|name| wanted.contains(name)).collect::<Vec<_>>(), wanted);
}

#[test]
fn clshim_run_and_the_icd_share_entries() {
    let first = on("adreno");
    start(&first);
    for sandbox in Sandbox::each_deployment() {
        assert!(start(&logged(sandbox.driver(driver("adreno"))).env("XDG_CACHE_HOME", first.path("cache"))));
    }
}

#[test]
fn a_miss_names_the_program_and_the_reason() {
    let sandbox = on("adreno");
    let reason = |sandbox: &Sandbox, options| {
        let log = run(sandbox, Path::new("kernel.cl"), options).succeeds().stderr;
        let line =
            log.lines().find_map(|line| line.strip_prefix("clshim: cache: miss for program ")).unwrap();
        line[16..].strip_prefix(" (run), because ").unwrap().to_string()
    };
    assert_eq!(reason(&sandbox, "-DN=1"), "it has not been built before");
    assert_eq!(reason(&sandbox, "-DN=2"), "it was built before with other options or settings");
    let sandbox = sandbox.env("MALI_TEST", "1");
    assert_eq!(reason(&sandbox, "-DN=2"), "it was built before with other values of the driver's variables");
}

#[test]
fn no_entry_holds_its_key_and_entries_that_did_are_removed() {
    const SECRET: &str = "hunter2hunter2";
    let names = ["NEO4J_PASSWORD", "NEON_API_KEY", "ROCKETCHAT_TOKEN", "GPU_CLOUD_TOKEN"];
    let sandbox = names.iter().fold(on("adreno"), |sandbox, name| sandbox.env(name, SECRET));
    fs::write(sandbox.path("kernel.cl"), format!("#include <a.h>\n// {SECRET}\n{KERNEL}")).unwrap();
    fs::write(sandbox.path("a.h"), format!("// {SECRET}\n")).unwrap();
    fs::create_dir(sandbox.path("cache/clshim")).unwrap();
    for ending in ["clbin", "clpart"] {
        fs::write(
            sandbox.path(&format!("cache/clshim/{:032x}.{ending}", 7)),
            format!("clshim\0\x01{SECRET}"),
        )
        .unwrap();
    }
    let options = format!("-I . -DN=1 -DPASSWORD={SECRET}");
    assert_eq!([(); 2].map(|()| start_with(&sandbox, &options, 1)), [false, true]);
    let [entry] = &files(&sandbox)[..] else { panic!("{:?}", files(&sandbox)) };
    assert!(!fs::read(entry).unwrap().windows(SECRET.len()).any(|part| part == SECRET.as_bytes()));
}

#[test]
fn a_hit_is_invisible() {
    for case in ["queries", "binaries", "rebuild", "lifetime", "callback", "strings", "threads"] {
        for (deployment, space) in [(Deployment::Linked, "global"), (Deployment::Icd, "constant")] {
            let sandbox = logged(Sandbox::new(deployment).driver(driver("fickle")));
            let [cold, warm] = [(); 2].map(|()| sandbox.run("programs", &[case, space]).succeeds());
            assert!(hits(&warm) > 0, "{warm}");
            // A repair ends inside the call, and a hit needs none.
            assert!(
                cold.stdout == warm.stdout || (case, space) == ("callback", "constant"),
                "{cold}\n{warm}"
            );
        }
    }
}

#[test]
fn a_hit_skips_repair() {
    let sandbox = logged(with_clspv(Sandbox::new(Deployment::Linked))).unset("ADRENO_PLATFORM_NAME");
    let case = case("repair/generated_conv");
    for is_warm in [false, true] {
        let outcome = run(&sandbox, &case, "-Werror").succeeds();
        assert_eq!(outcome.stdout, expected(&case));
        assert_eq!(outcome.stderr.contains("repaired"), !is_warm, "{outcome}");
        assert_eq!(fs::remove_dir_all(sandbox.path("clspv")).is_ok(), !is_warm);
    }
    assert!(run(&sandbox.env("CLSHIM_REPAIR", "off"), &case, "").stdout.starts_with("error -11"));
}

#[test]
fn a_damaged_entry_means_a_normal_build_and_a_new_entry() {
    let sandbox = on("adreno");
    start(&sandbox);
    let damages: [fn(&mut Vec<u8>); 5] = [
        |bytes| bytes.clear(),
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| *bytes.iter_mut().nth_back(2000).unwrap() ^= 1,
        |bytes| bytes[7] += 1,
        |bytes| bytes[16..].fill(0xFF),
    ];
    for damage in damages {
        let [entry] = &files(&sandbox)[..] else { panic!() };
        let mut bytes = fs::read(entry).unwrap();
        damage(&mut bytes);
        fs::write(entry, bytes).unwrap();
        misses_then_hits(&sandbox);
    }
}

#[test]
fn a_kill_in_the_middle_of_a_write_leaves_nothing_behind() {
    let sandbox = on("adreno").env("LD_PRELOAD", shared_object("die_writing"));
    assert_eq!(run(&sandbox, Path::new("kernel.cl"), "-DN=1").status.signal(), Some(9));
    assert!(files(&sandbox).iter().any(|file| file.extension().unwrap() == "clpart"));
    let sandbox = sandbox.unset("LD_PRELOAD");
    misses_then_hits(&sandbox);
    assert_eq!(files(&sandbox).len(), 1);
}

#[test]
fn eight_processes_race_on_one_folder() {
    // With its own cache off, PoCL deletes the files of each program that is released.
    for own_cache in ["1", "0"] {
        let sandbox =
            logged(Sandbox::new(Deployment::Linked).driver(POCL)).env("POCL_KERNEL_CACHE", own_cache);
        let race = || {
            thread::scope(|scope| {
                let racers = [(); 8].map(|()| scope.spawn(|| start(&sandbox)));
                racers.map(|racer| racer.join().unwrap())
            })
        };
        assert!([race(), race(), race()].as_flattened().contains(&true));
        assert_eq!(files(&sandbox).len(), 1);
    }
}

fn survives(sandbox: &Sandbox) -> bool {
    run(sandbox, Path::new("kernel.cl"), "-DN=1").stdout == each(1)
}

#[test]
fn one_death_in_a_load_retires_nothing() {
    let mut sandbox = on("fickle");
    start(&sandbox);
    for _ in 0..2 {
        sandbox = sandbox.env("FICKLE", "crash");
        assert!(!survives(&sandbox));
        sandbox = sandbox.unset("FICKLE");
        assert!(start(&sandbox));
    }
}

#[test]
fn binaries_that_are_refused_or_kill_twice_in_a_row_are_retired_for_a_week() {
    for (fault, deaths) in [("crash", 2), ("refuse", 0)] {
        let sandbox = on("fickle").env("FICKLE", fault);
        start(&sandbox);
        assert_eq!((0..).find(|_| survives(&sandbox)), Some(deaths));
        let sandbox = sandbox.unset("FICKLE");
        assert_eq!([start(&sandbox), start(&sandbox)], [false, false]);
        let sandbox = sandbox.unset("CLSHIM_LOG");
        assert!(command(&sandbox, &[]).contains("run (retired)"));
        files(&sandbox).iter().for_each(|file| age(file, 8 * 24));
        misses_then_hits(&sandbox.env("CLSHIM_LOG", "debug"));
    }
}

#[test]
fn a_fetch_that_fails_or_crashes_is_given_up() {
    for (fault, tries) in [("hoard", 1), ("crash-fetching", 2)] {
        let sandbox = on("fickle").env("FICKLE", fault);
        (0..tries).for_each(|_| _ = run(&sandbox, Path::new("kernel.cl"), "-DN=1"));
        let sandbox = sandbox.env("FICKLE", "crash-fetching");
        assert_eq!([start(&sandbox), start(&sandbox)], [false, false]);
    }
}

#[test]
fn any_call_of_a_save_or_a_hit_may_fail() {
    let case = case("keep/keep_table");
    let cold = || on("adreno").unset("CLSHIM_LOG");
    let still_right = |sandbox: &Sandbox| run(sandbox, &case, "").prints(&expected(&case));
    fail_each_call(cold, &case, still_right);
    let filled = cold();
    still_right(&filled);
    let warm = || {
        let sandbox = cold();
        fs::create_dir(sandbox.path("cache/clshim")).unwrap();
        let entry = &files(&filled)[0];
        fs::copy(entry, sandbox.path("cache/clshim").join(entry.file_name().unwrap())).unwrap();
        sandbox
    };
    assert_eq!(hits(&run(&logged(warm()), &case, "")), 1);
    fail_each_call(warm, &case, |_| {});
}

#[test]
fn the_folder_is_private_and_one_that_is_not_goes_unused() {
    let sandbox = on("adreno");
    start(&sandbox);
    let (folder, entry) = (sandbox.path("cache/clshim"), files(&sandbox).remove(0));
    assert_eq!(
        [&folder, &entry].map(|path| fs::metadata(path).unwrap().permissions().mode() & 0o777),
        [0o700, 0o600]
    );

    fs::set_permissions(&entry, Permissions::from_mode(0o666)).unwrap();
    assert!(!start(&sandbox));
    fs::set_permissions(&entry, Permissions::from_mode(0o600)).unwrap();
    assert!(start(&sandbox));
    fs::set_permissions(&folder, Permissions::from_mode(0o777)).unwrap();
    assert!(!start(&sandbox));
    run(&sandbox.unset("CLSHIM_LOG"), Path::new("kernel.cl"), "-DN=1").logs_once("others can write");
}

#[test]
fn a_disk_that_takes_nothing_costs_only_the_speed_up() {
    let sandbox = on("adreno");
    symlink("/proc/self/none", sandbox.path("cache/clshim")).unwrap();
    run(&sandbox.unset("CLSHIM_LOG"), Path::new("kernel.cl"), "-DN=1").prints(&each(1));

    let sandbox = on("adreno").env("LD_PRELOAD", shared_object("die_writing")).env("TEST_DISK_FULL", "1");
    assert_eq!([(); 3].map(|()| start(&sandbox)), [false; 3]);
    misses_then_hits(&sandbox.unset("LD_PRELOAD"));
}

#[test]
fn the_least_recently_used_go_first_and_other_files_stay() {
    let sandbox = on("adreno");
    start(&sandbox);
    age(&files(&sandbox)[0], 10);
    let names = [format!("{:064x}.clbin", 1), format!("{:064x}.clbin", 2), "notes.txt".into()];
    let others = names.map(|name| sandbox.path("cache/clshim").join(name));
    for (path, hours) in others.iter().zip(1..) {
        File::create(path).unwrap().set_len(150 << 20).unwrap();
        age(path, hours);
    }
    assert!(start(&sandbox));
    start_with(&sandbox, "-DN=2", 2);
    assert_eq!(others.map(|path| path.exists()), [true, false, true]);
    assert!(start(&sandbox));
}

#[test]
fn the_setting_moves_the_cache_or_turns_it_off() {
    let sandbox = on("adreno").env("CLSHIM_CACHE", "some/where");
    misses_then_hits(&sandbox);
    assert!(sandbox.path("some/where").exists());
    let sandbox = sandbox.env("CLSHIM_CACHE", "off");
    assert!(!start(&sandbox) && files(&sandbox).is_empty());
}

#[test]
fn the_command_shows_and_clears_the_entries() {
    let sandbox = on("adreno").unset("CLSHIM_LOG").env("ADRENO_DEVICE_NAME", "Adreno 830");
    assert!(command(&sandbox, &[]).ends_with("Entries: 0\n"));
    start(&sandbox);
    fs::write(sandbox.path("cache/clshim/notes.txt"), "").unwrap();
    let shown = command(&sandbox, &[]);
    assert!(shown.starts_with(&format!("Folder:  {}\n", sandbox.path("cache/clshim").display())), "{shown}");
    assert!(shown.contains("Entries: 1\n") && shown.ends_with("KiB  Adreno 830: run\n"), "{shown}");
    assert!(command(&sandbox, &["--clear"]).starts_with("Removed 1 entry"));
    assert_eq!(files(&sandbox), [sandbox.path("cache/clshim/notes.txt")]);
}

#[test]
fn a_rebuild_that_races_with_a_hit_does_not_keep_the_old_binary() {
    let sandbox = on("fickle").env("FICKLE", "lag");
    let [_, warm] = [(); 2].map(|()| sandbox.run("programs", &["hasty_rebuild", "global"]).succeeds());
    assert_eq!(hits(&warm), 1, "{warm}");
}

#[test]
fn a_link_callback_may_release_its_program() {
    for callbacks in ["at once", "late"] {
        for sandbox in Sandbox::each_route() {
            let sandbox = sandbox.driver(driver("mock")).env("MOCK_CALLBACKS", callbacks);
            sandbox
                .env("CLSHIM_DROP_OPTIONS", "-cl-fast-relaxed-math")
                .run("hasty", &["release_in_link_callback"])
                .passes();
        }
    }
}

#[test]
fn a_child_that_is_forked_beside_builds_can_use_the_linker() {
    let sandbox = Sandbox::new(Deployment::Linked).driver(driver("mock"));
    sandbox.run("hasty", &["fork_beside_builds"]).passes();
}
