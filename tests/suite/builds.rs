//! Repair and build options, through the built library.

use std::path::{Path, PathBuf};
use std::{env, fs};

use test_support::{Deployment, Outcome, POCL, Sandbox, driver, root};

const API_CASES: [&str; 8] =
    ["queries", "binaries", "rebuild", "lifetime", "callback", "linking", "strings", "threads"];
pub const BUILD_FAILURE: &str = "error -11\n";

pub fn case(name: &str) -> PathBuf {
    root().join(format!("tests/kernels/{name}.cl"))
}

pub fn cases(folder: &str) -> Vec<PathBuf> {
    let all =
        fs::read_dir(root().join("tests/kernels").join(folder)).unwrap().map(|entry| entry.unwrap().path());
    let cases: Vec<_> = all
        .filter(|path| path.extension().unwrap() == "expected")
        .map(|path| path.with_extension("cl"))
        .collect();
    assert!(cases.len() >= 3);
    cases
}

pub fn expected(case: &Path) -> String {
    fs::read_to_string(case.with_extension("expected")).unwrap()
}

pub fn run(sandbox: &Sandbox, case: &Path, options: &str) -> Outcome {
    sandbox.run("run_file", &[case.to_str().unwrap(), options])
}

fn uncached(deployment: Deployment) -> Sandbox {
    Sandbox::new(deployment).env("CLSHIM_CACHE", "off")
}

pub fn on_pocl() -> Sandbox {
    uncached(Deployment::Linked).driver(POCL)
}

/// The folder that Clspv was installed under.
pub fn clspv_tools() -> PathBuf {
    let home = || Path::new(&env::var_os("HOME").unwrap()).join(".cache");
    env::var_os("XDG_CACHE_HOME").map_or_else(home, PathBuf::from)
}

pub fn with_clspv(sandbox: Sandbox) -> Sandbox {
    sandbox.driver(driver("angle")).env("ANGLE_TOOLS", clspv_tools())
}

pub fn on_clspv() -> Sandbox {
    with_clspv(uncached(Deployment::Linked))
}

/// Each source or option string that Clspv got in the last run.
pub fn compiled(sandbox: &Sandbox, what: &str) -> Vec<String> {
    (0..)
        .map_while(|number| fs::read_to_string(sandbox.path(&format!("clspv/{number}/{what}"))).ok())
        .collect()
}

/// A kernel that puts `value` in each result.
fn constant_kernel(sandbox: &Sandbox, preamble: &str, value: &str) -> PathBuf {
    let text = format!(
        "{preamble}kernel void run(global const uint *in, global uint *out) {{ out[get_global_id(0)] = {value}; }}\n"
    );
    fs::write(sandbox.path("kernel.cl"), text).unwrap();
    sandbox.path("kernel.cl")
}

pub fn each(value: u32) -> String {
    vec![value.to_string(); 64].join(" ") + "\n"
}

#[test]
fn every_repair_case_passes_clspv_and_spirv_val_and_gives_its_results() {
    for case in cases("repair") {
        let options = if case.ends_with("werror_conversion.cl") { "-Werror" } else { "" };
        run(&on_clspv(), &case, options).prints(&expected(&case));
    }
}

#[test]
fn every_keep_case_reaches_the_driver_unchanged() {
    for case in cases("keep") {
        let sandbox = on_clspv();
        run(&sandbox, &case, "").prints(&expected(&case));
        assert_eq!(compiled(&sandbox, "source"), [fs::read_to_string(&case).unwrap()]);
    }
}

#[test]
fn no_mixed_case_gives_wrong_numbers() {
    for case in cases("mixed") {
        for sandbox in [on_clspv(), on_pocl().env("CLSHIM_REPAIR", "all")] {
            let output = run(&sandbox, &case, "").succeeds().stdout;
            let is_drivers_error = output.starts_with(BUILD_FAILURE) && !output.contains("clshim: ");
            assert!(output == expected(&case) || is_drivers_error, "{case:?}: {output}");
        }
    }
}

#[test]
fn clspv_is_spared_the_failing_build_and_an_unrecognised_one_is_not() {
    let case = case("repair/generated_conv");
    let bare = run(&with_clspv(Sandbox::new(Deployment::Bare)), &case, "").passes();
    assert!(bare.starts_with(BUILD_FAILURE) && bare.contains("changes address space of pointer"), "{bare}");
    for (name, compilations) in [("ANGLE Vulkan", 1), ("Samsung Mobile GPU Platform", 2)] {
        let sandbox = on_clspv().env("ADRENO_PLATFORM_NAME", name);
        run(&sandbox, &case, "").prints(&expected(&case));
        assert_eq!(compiled(&sandbox, "source").len(), compilations);
    }
}

#[test]
fn the_options_decide_whether_a_twin_goes_first() {
    let sandbox = on_clspv();
    let preamble = "#ifdef VALID\n#define SPACE global\n#else\n#define SPACE constant\n#endif\n";
    let kernel = constant_kernel(&sandbox, preamble, "7; SPACE const uint *p = in");
    run(&sandbox, &kernel, "-DVALID").prints(&each(7));
    assert_eq!(compiled(&sandbox, "source"), [fs::read_to_string(&kernel).unwrap()]);
    run(&sandbox, &kernel, "").prints(&each(7));
    assert_ne!(compiled(&sandbox, "source"), [fs::read_to_string(&kernel).unwrap()]);
}

#[test]
fn options_that_end_the_process_in_clspv_do_not() {
    let fatal = "-qcom-accelerate-16-bit -fregister-allocation=64 -cl-uniform-work-group-size -cl-strict-aliasing \
        -cl-no-subgroup-ifp -UX -Wno-unused -pixel-disable-recompile -cl-intel-greater-than-4GB-buffer-required \
        -save-temps=out -cl-std=CL2.2";
    let case = case("keep/keep_table");
    let (bare, sandbox) = (with_clspv(Sandbox::new(Deployment::Bare)), on_clspv());
    for option in fatal.split_whitespace() {
        let without = run(&bare, &case, option);
        assert!(
            without.status.code() == Some(1) && without.stderr.contains("exit(1) inside Clspv"),
            "{without}"
        );
        run(&sandbox, &case, option).prints(&expected(&case));
    }
    for option in ["-Werror", "-cl-std=CL2.0"] {
        assert!(run(&bare, &case, option).stdout.starts_with(BUILD_FAILURE));
        run(&sandbox, &case, option).prints(&expected(&case));
    }
}

#[test]
fn clspv_takes_every_option_that_is_passed_to_it() {
    let list = fs::read_to_string(root().join("src/quirks/clspv.rs")).unwrap();
    let constants =
        list.split("const ").filter(|text| text.starts_with("SHARED") || text.starts_with("OWN_SWITCHES"));
    let options: Vec<_> =
        constants.flat_map(|text| text.split('"').nth(1).unwrap().split_whitespace()).collect();
    assert!(options.len() > 50);
    // They contradict each other, so the build fails; but an unknown one would end the process.
    let sandbox = on_clspv();
    run(&sandbox, &case("keep/keep_table"), &options.join(" ")).succeeds();
    assert_eq!(compiled(&sandbox, "options"), [options.join(" ")]);
}

#[test]
fn clspv_is_recognised_by_name_library_or_setting() {
    let case = case("keep/keep_table");
    let named = |name| on_clspv().env("ADRENO_PLATFORM_NAME", name);
    let with_library = |sandbox: Sandbox| {
        let library = sandbox.path("lib/libclspv_core.so");
        fs::copy(test_support::shared_object("die_writing"), &library).unwrap();
        sandbox.env("LD_PRELOAD", library)
    };
    let samsung = || named("Samsung Mobile GPU Platform");
    for sandbox in [named("clvk"), with_library(samsung()), samsung().env("CLSHIM_COMPILER", "clspv")] {
        run(&sandbox, &case, "-UX").prints(&expected(&case));
    }
    for sandbox in
        [samsung(), with_library(named("QUALCOMM Snapdragon(TM)")), on_clspv().env("CLSHIM_REPAIR", "off")]
    {
        assert_eq!(run(&sandbox, &case, "-UX").status.code(), Some(1));
    }
}

#[test]
fn undefining_and_quoting_keep_their_meaning_on_clspv() {
    let sandbox = on_clspv();
    let preamble = "#if defined(X) || defined(__FAST_RELAXED_MATH__)\n#error still defined\n#endif\n";
    let kernel = constant_kernel(&sandbox, preamble, "SUM * 100 + __LINE__");
    let options = r#"-DX=1 -qcom-x -D SUM="(2 + 3)" -cl-fast-relaxed-math -UX -U __FAST_RELAXED_MATH__"#;
    run(&sandbox, &kernel, options).prints(&each(504));
    assert_eq!(compiled(&sandbox, "options"), [r#"-D SUM="(2 + 3)" -cl-fast-relaxed-math"#]);
}

#[test]
fn the_users_edits_apply_to_every_driver() {
    let sandbox = on_pocl().env("CLSHIM_DROP_OPTIONS", "-DA -no-such-*").env("CLSHIM_ADD_OPTIONS", "-DB=6");
    let kernel = constant_kernel(&sandbox, "#ifdef A\n#error A is defined\n#endif\n", "B");
    run(&sandbox.env("CLSHIM_REPAIR", "off"), &kernel, "-D A=1 -no-such-option").prints(&each(6));
    // This case checks that the application reads its own options back.
    on_pocl().env("CLSHIM_ADD_OPTIONS", "-DB=6").run("programs", &["queries", "global"]).passes();
}

#[test]
fn probes_still_fail_on_other_drivers_unless_everything_is_to_be_repaired() {
    let (unqualified, valid) = (case("repair/unqualified_from_global"), case("keep/keep_table"));
    assert!(run(&on_pocl(), &unqualified, "-cl-std=CL1.2").stdout.starts_with(BUILD_FAILURE));
    assert_eq!(run(&on_pocl(), &valid, "-qcom-accelerate-16-bit").stdout, "error -43\n");
    let all = on_pocl().env("CLSHIM_REPAIR", "all");
    assert_eq!(run(&all, &unqualified, "-cl-std=CL1.2").stdout, expected(&unqualified));
    run(&all, &valid, "-qcom-accelerate-16-bit").prints(&expected(&valid));
    assert!(
        run(&on_pocl().env("CLSHIM_REPAIR", "off"), &case("repair/init"), "")
            .stdout
            .starts_with(BUILD_FAILURE)
    );
}

#[test]
fn a_source_with_another_fault_gets_the_drivers_own_log() {
    for sandbox in [on_pocl(), on_clspv()] {
        let kernel = constant_kernel(&sandbox, "", "undeclared; constant uint *p = in");
        let output = run(&sandbox, &kernel, "").succeeds().stdout;
        assert!(output.starts_with(BUILD_FAILURE) && output.contains("changes address space"), "{output}");
        assert!(output.contains("undeclared") && !output.contains("clshim: "), "{output}");
    }
}

#[test]
fn a_source_past_a_limit_goes_to_the_driver_with_one_log_line() {
    let sandbox = on_clspv();
    let kernel = constant_kernel(
        &sandbox,
        "",
        &format!("{}1{}; constant uint *p = in", "(".repeat(200), ")".repeat(200)),
    );
    assert!(run(&sandbox, &kernel, "").logs_once("past the limit").starts_with(BUILD_FAILURE));
    assert_eq!(compiled(&sandbox, "source"), [fs::read_to_string(&kernel).unwrap()]);
}

#[test]
fn a_repaired_program_answers_as_a_valid_one_does_but_for_its_log() {
    let before_log = |output: &str| output.split("log: ").next().unwrap().to_owned();
    let bare = Sandbox::new(Deployment::Bare).driver(driver("adreno"));
    for case in API_CASES {
        let valid = bare.run("programs", &[case, "global"]).succeeds().stdout;
        let repaired = |sandbox: Sandbox| {
            let output =
                sandbox.env("CLSHIM_CACHE", "off").run("programs", &[case, "constant"]).succeeds().stdout;
            assert_eq!(before_log(&output), before_log(&valid));
            assert_eq!(output.contains("clshim: repaired line 2: "), case == "queries", "{output}");
        };
        repaired(Sandbox::new(Deployment::Icd).driver(driver("adreno")));
        repaired(Sandbox::new(Deployment::Private).driver(driver("adreno")));
        repaired(Sandbox::new(Deployment::Preload).driver(POCL));
    }
}

#[test]
fn repair_works_in_every_deployment() {
    let case = case("repair/generated_conv");
    for sandbox in Sandbox::each_deployment() {
        assert_eq!(run(&sandbox.driver(driver("adreno")), &case, "").succeeds().stdout, expected(&case));
    }
}

#[test]
fn a_twin_that_goes_first_is_invisible_too() {
    let sandbox = on_clspv().env("TEST_LINK_OPTIONS", "-cl-no-subgroup-ifp");
    for case in ["rebuild", "lifetime", "callback", "linking", "strings"] {
        sandbox.run("programs", &[case, "constant"]).passes();
    }
}

#[test]
fn a_build_that_needs_no_repair_stays_asynchronous() {
    let sandbox = uncached(Deployment::Linked).driver(driver("fickle"));
    assert_eq!(sandbox.run("programs", &["callback", "global"]).succeeds().stdout, "on another thread\n");
    for space in ["constant", "local"] {
        sandbox.run("programs", &["callback", space]).succeeds();
    }
}

#[test]
fn a_callback_from_inside_the_call_waits_for_a_repair_that_was_not_foreseen() {
    on_pocl().run("programs", &["unforeseen_repair", "global"]).succeeds();
}

#[test]
fn a_repaired_program_builds_for_several_devices_and_for_some() {
    on_pocl().env("POCL_DEVICES", "pthread basic").run("programs", &["two_devices", "constant"]).succeeds();
}

#[test]
fn the_dump_has_the_source_before_and_after() {
    let (sandbox, case) = (on_pocl().env("CLSHIM_DUMP", "dump"), case("repair/init"));
    run(&sandbox, &case, "").succeeds();
    let mut files: Vec<_> =
        fs::read_dir(sandbox.path("dump")).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| [".after.cl", ".before.cl"].iter().any(|end| file.to_string_lossy().ends_with(end)));
    files.sort();
    let [after, before] = &files[..] else { panic!("{files:?}") };
    assert_eq!(fs::read(before).unwrap(), fs::read(&case).unwrap());
    run(&Sandbox::new(Deployment::OclIcd).driver(POCL), after, "").prints(&expected(&case));
}

/// Runs `case` once for each call that the driver gets from the program's creation on, and fails that call.
pub fn fail_each_call(sandbox: impl Fn() -> Sandbox, case: &Path, mut afterwards: impl FnMut(&Sandbox)) {
    let traced = sandbox().env("DRIVER_TRACE", "trace");
    run(&traced, case, "").succeeds();
    let trace = fs::read_to_string(traced.path("trace")).unwrap();
    let calls: Vec<_> =
        (1..).zip(trace.lines()).skip_while(|(_, name)| *name != "clCreateProgramWithSource").collect();
    assert!(calls.len() > 15, "{trace}");
    for (number, name) in calls {
        let sandbox = sandbox().env("DRIVER_FAIL", number.to_string());
        let output = run(&sandbox, case, "").succeeds().stdout;
        let is_clean_error = output == "error -6\n" || output.starts_with(BUILD_FAILURE);
        assert!(output == expected(case) || is_clean_error, "call {number}, {name}: {output}");
        afterwards(&sandbox.unset("DRIVER_FAIL"));
    }
}

#[test]
fn any_call_of_a_repair_may_fail() {
    for compiler in ["auto", "clspv"] {
        let sandbox =
            || uncached(Deployment::Linked).driver(driver("adreno")).env("CLSHIM_COMPILER", compiler);
        fail_each_call(sandbox, &case("repair/init"), |_| {});
    }
}
