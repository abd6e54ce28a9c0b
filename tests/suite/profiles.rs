//! Settings from `clshim.toml`, and which source of a setting wins.

use std::fs;

use serde_json::{Value, json};
use test_support::{Deployment, Outcome, Sandbox, driver};

use crate::doctor::doctor;
use crate::phone::{Clshim, Phone, plain_machine};

const USERS_FILE: &str = ".config/clshim/clshim.toml";

fn with_profiles(sandbox: Sandbox, text: &str) -> Sandbox {
    fs::create_dir_all(sandbox.path(".config/clshim")).unwrap();
    fs::write(sandbox.path(USERS_FILE), text).unwrap();
    sandbox
}

fn on_one_adreno(text: &str) -> Sandbox {
    let sandbox = Sandbox::new(Deployment::Linked).driver(driver("adreno"));
    let sandbox = sandbox.env("ADRENO_PLATFORM_NAME", "QUALCOMM Snapdragon(TM)");
    let sandbox = sandbox.env("ADRENO_DEVICE_NAME", "Own").env("ADRENO_DRIVER_VERSION", "Compiler E031.38 ");
    with_profiles(sandbox.env("ADRENO_DEVICE_VERSION", "OpenCL 3.0 Adreno(TM) 642L"), text)
}

fn on_two_adrenos(sandbox: Sandbox, text: &str) -> Sandbox {
    with_profiles(sandbox.driver(driver("two_adrenos")).env("POCL_DEVICES", "basic pthread"), text)
}

fn first_line(output: &str) -> &str {
    output.lines().next().unwrap()
}

fn device_name(sandbox: &Sandbox) -> String {
    first_line(&sandbox.run("device_strings", &[]).passes()).into()
}

#[test]
fn a_profile_applies_when_all_its_conditions_are_met() {
    for (conditions, applies) in [
        ("", true),
        ("program = 'device_str*'", true),
        ("program = ['llama-*', '*strings*']", true),
        ("program = '/*/device_str*'", true),
        ("program = 'device'", false),
        ("program = '*target*'", false),
        ("program = []", false),
        ("platform = 'qualcomm *'", true),
        ("platform = 'ARM*'", false),
        ("device = 'Own'", true),
        ("device = '*642L'", true),
        ("device = 'O?n'", false),
        ("driver = '*E031.38'", true),
        ("device = 'Own'\ndriver = '*E031.42*'", false),
    ] {
        let sandbox = on_one_adreno(&format!("[[profile]]\ndevice_name = 'Given'\n{conditions}\n"));
        assert_eq!(device_name(&sandbox), if applies { "Given" } else { "Own" }, "{conditions}");
    }
}

#[test]
fn the_last_profile_wins_and_the_environment_wins_over_it() {
    let first = "[[profile]]\ndevice = '*'\ndevice_name = 'First'\n";
    assert_eq!(device_name(&on_one_adreno(&format!("{first}[[profile]]\ndevice_name = ''"))), "Own");
    let sandbox = on_one_adreno(&format!("{first}[[profile]]\ndevice_name = 'Last'"));
    assert_eq!(device_name(&sandbox), "Last");
    assert_eq!(device_name(&sandbox.env("CLSHIM_DEVICE_NAME", "Variable")), "Variable");
}

#[test]
fn a_chosen_file_is_the_only_one_and_its_paths_start_at_its_folder() {
    let sandbox = on_one_adreno("[[profile]]\ndevice_name = 'Usual'").unset("CLSHIM_DRIVER");
    fs::create_dir(sandbox.path("other")).unwrap();
    fs::copy(driver("adreno"), sandbox.path("other/libhere.so")).unwrap();
    fs::write(sandbox.path("other/chosen.toml"), "[[profile]]\ndrivers = ['./libhere.so']").unwrap();
    assert_eq!(device_name(&sandbox.env("CLSHIM_CONFIG", "other/chosen.toml")), "Own");
}

#[test]
fn a_profile_leaves_other_platforms_alone() {
    for sandbox in Sandbox::each_route() {
        let [one, two] = ["one", "two"].map(|name| sandbox.copy(driver("adreno"), name));
        let sandbox =
            sandbox.driver(one).driver(driver("two_adrenos")).driver(two).env("POCL_DEVICES", "basic");
        let sandbox = with_profiles(sandbox, "[[profile]]\ndevice = '*610'\nadd_options = '-DMARKED'");
        let printed = sandbox.run("options_by_device", &[]).succeeds().stdout;
        let mut lines: Vec<_> = printed.lines().collect();
        lines.sort_unstable();
        assert_eq!(
            lines,
            ["each: marked, all: marked", "each: plain, all: plain", "each: plain, all: plain"]
        );
    }
}

#[test]
fn a_profile_leaves_a_platforms_other_devices_alone() {
    let text = "[[profile]]\ndevice = '*830'\nadd_options = '-DMARKED'\ndevice_name = 'New'";
    for sandbox in Sandbox::each_route() {
        let sandbox = on_two_adrenos(sandbox, text);
        assert_eq!(first_line(&sandbox.run("visible_devices", &[]).passes()), "all: [Adreno (TM) 610] [New]");
        assert_eq!(
            sandbox.run("options_by_device", &[]).succeeds().stdout,
            "each: plain marked, all: plain\n"
        );
    }
}

#[test]
fn a_mistake_gets_one_line_and_the_other_profiles_apply() {
    let text = "\u{feff}[[profile]]\r\ndevice_name = 'Good'\r\n[[profile]]\r\ndevcie = 'x'\r\ndevice_name = 'Bad'\r\n";
    let sandbox = on_one_adreno(text);
    let place = format!("{}:4:1: \"devcie\"", sandbox.path(USERS_FILE).display());
    assert_eq!(first_line(&sandbox.run("device_strings", &[]).logs_once(&place)), "Good");
}

#[test]
fn a_file_that_cannot_be_read_is_named_and_holds_nothing_up() {
    let chosen = |file| on_one_adreno("").env("CLSHIM_CONFIG", file);
    chosen("absent.toml").run("device_strings", &[]).logs_once("absent.toml: No such file");
    chosen("/dev/zero").run("device_strings", &[]).logs_once("/dev/zero: it is larger than 1 MiB");
    chosen("lib").run("device_strings", &[]).logs_once("lib: Is a directory");

    let sandbox = chosen("file");
    fs::write(sandbox.path("file"), b"[[profile]]\ndevice_name = 'caf\xe9'").unwrap();
    sandbox.run("device_strings", &[]).logs_once("line 2 is not UTF-8");

    let sandbox = chosen("pipe");
    Outcome::of(sandbox.command("mkfifo").arg("pipe")).passes();
    assert_eq!(device_name(&sandbox), "Own");
}

#[test]
fn a_misspelt_variable_gets_the_nearest_name() {
    for (misspelt, nearest) in
        [("CLSHIM_DRIVERS", "DRIVER"), ("CLSHIM_cahce", "CACHE"), ("CLSHIM_LOG_LEVEL", "LOG")]
    {
        let line = format!("\"{misspelt}\" is no setting (the nearest is CLSHIM_{nearest})");
        on_one_adreno("").env(misspelt, "x").run("device_strings", &[]).logs_once(&line);
    }
}

#[test]
fn a_bad_value_gives_the_default_and_names_the_accepted_ones() {
    let line = r#"CLSHIM_WRAP="yes" is ignored; the accepted values are auto (the default), always"#;
    on_one_adreno("").env("CLSHIM_WRAP", "yes").run("device_strings", &[]).logs_once(line);
}

#[test]
fn a_platforms_setting_needs_all_its_devices_to_match() {
    let wrap = |device| {
        on_two_adrenos(
            Sandbox::new(Deployment::Linked),
            &format!("[[profile]]\ndevice = '{device}'\nwrap = 'always'"),
        )
    };
    wrap("*830").run("saxpy", &[]).logs_once("clshim.toml:3: wrap is ignored");
    let log = wrap("Adreno*").env("CLSHIM_LOG", "debug").run("saxpy", &[]).succeeds().stderr;
    assert!(log.contains("handles are wrapped"), "{log}");
}

#[test]
fn doctor_shows_each_setting_in_force_and_its_origin() {
    let text = "[[profile]]\nrepair = 'off'\npolicy = 'adreno'\n\
                [[profile]]\nprogram = 'llama-*'\ndevice = '*830'\nadd_options = '-w'\n";
    let sandbox = on_two_adrenos(Sandbox::new(Deployment::Private), text).env("CLSHIM_POLICY", "all");
    let doctor = |options: &[&str]| Clshim::new().run(&sandbox, &[&["doctor"], options].concat()).passes();
    let line = |number| format!("{}:{number}", sandbox.path(USERS_FILE).display());

    let report: Value = serde_json::from_str(&doctor(&["--json", "--program", "/bin/llama-cli"])).unwrap();
    let everywhere = report["settings"]["everywhere"].as_array().unwrap();
    assert!(everywhere.contains(&json!({"name": "CLSHIM_REPAIR", "value": "off", "origin": line(2)})));
    assert!(
        everywhere.contains(&json!({"name": "CLSHIM_POLICY", "value": "all", "origin": "the environment"}))
    );
    let added = json!({"name": "CLSHIM_ADD_OPTIONS", "value": "-w", "origin": line(7)});
    assert_eq!(report["settings"]["devices"], json!([{"name": "Adreno (TM) 830", "settings": [added]}]));

    let text = doctor(&[]);
    assert!(text.contains("CLSHIM_REPAIR=off\n") && text.contains(&line(2)), "{text}");
    assert!(!text.contains("ADD_OPTIONS") && text.contains("Profiles for other programs: 1"), "{text}");
}

#[test]
fn doctor_and_report_leave_a_programs_trace_alone() {
    let sandbox = on_one_adreno("[[profile]]\ntrace = '~/traces/t.json'\n");
    fs::create_dir(sandbox.path("traces")).unwrap();
    sandbox.run("saxpy", &[]).succeeds();
    let trace = fs::read(sandbox.path("traces/t.json")).unwrap();
    for command in ["doctor", "report"] {
        Clshim::new().run(&sandbox, &[command]).passes();
        assert!(fs::read(sandbox.path("traces/t.json")).unwrap() == trace, "{command}");
        assert_eq!(fs::read_dir(sandbox.path("traces")).unwrap().count(), 1, "{command}");
    }
}

#[test]
fn doctors_verdict_for_a_program_is_what_that_program_meets() {
    let path = fs::canonicalize("/usr/bin/env").unwrap();
    for (setting, next_step) in [
        ("drivers = 'libtypo.so'", "CLSHIM_DRIVER names libtypo.so"),
        ("policy = 'adreno'", "CLSHIM_POLICY=adreno hides"),
        ("add_options = '-cl-nonsense'", "Try without CLSHIM_ADD_OPTIONS, from /"),
    ] {
        let sandbox =
            plain_machine().with("libOpenCL_system.so", "adreno").adreno("642L").env("PATH", "/usr/bin");
        let sandbox =
            with_profiles(sandbox, &format!("[[profile]]\nprogram = ['llama-*', {path:?}]\n{setting}\n"));
        doctor(&sandbox, &[]).says(true, "clshim run");
        for program in ["llama-cli", "env"] {
            doctor(&sandbox, &["--program", program]).says(false, next_step);
        }
    }
}

#[test]
fn doctor_shows_a_mistake_that_the_log_does_not() {
    let sandbox = on_one_adreno("[[profile]]\nlog = 'off'\n[[profile]]\ndevcie = '*'\n");
    assert!(Clshim::new().run(&sandbox, &["doctor"]).passes().contains("\"devcie\""));
}
