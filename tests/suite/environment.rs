//! The files and variables that users of ocl-icd and the Khronos loader rely on.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use test_support::{Deployment, Outcome, Sandbox, driver, library, shared_object};

/// Drivers whose order by name, `a` to `e`, is not their order by devices.
const DEVICES: [(&str, &str); 5] =
    [("a", "accelerator"), ("b", "cpu cpu"), ("c", "gpu"), ("d", "gpu cpu"), ("e", "gpu gpu")];

fn five_vendors(deployment: Deployment) -> Sandbox {
    DEVICES.into_iter().fold(Sandbox::new(deployment), |sandbox, (name, devices)| {
        let copy = sandbox.copy(driver("mock_icd"), name);
        sandbox.vendor(name, copy).env(&format!("MOCK_DEVICES_{name}"), devices)
    })
}

fn ask(sandbox: &Sandbox, case: &str) -> String {
    sandbox.run("platforms", &[case]).succeeds().stdout.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The answer of both ocl-icd and clshim, with these variables. An empty name unsets `OCL_ICD_VENDORS`.
#[track_caller]
fn like_ocl_icd(variables: &[(&str, &str)], case: &str, expected: &str) {
    for deployment in [Deployment::OclIcd, Deployment::Preload] {
        let sandbox = variables.iter().fold(five_vendors(deployment), |sandbox, (name, value)| match *name {
            "" => sandbox.unset("OCL_ICD_VENDORS"),
            _ => sandbox.env(name, value),
        });
        assert_eq!(ask(&sandbox, case), expected, "{deployment:?} with {variables:?}");
    }
}

#[test]
fn platforms_are_sorted_by_their_devices() {
    like_ocl_icd(&[], "names", "e d c b a");
    like_ocl_icd(&[("OCL_ICD_PLATFORM_SORT", "devices")], "names", "e d c b a");
    like_ocl_icd(&[("OCL_ICD_PLATFORM_SORT", "unheard of")], "names", "e d c b a");
}

#[test]
fn platforms_with_like_devices_come_in_the_order_that_ocl_icd_gives() {
    let sandbox = DEVICES.iter().fold(five_vendors(Deployment::OclIcd), |sandbox, (name, _)| {
        sandbox.env(&format!("MOCK_DEVICES_{name}"), "gpu")
    });
    let expected = ask(&sandbox, "names");
    assert_eq!(ask(&sandbox.env("LD_PRELOAD", library()), "names"), expected);
}

#[test]
fn unsorted_platforms_keep_the_order_of_their_files() {
    assert_eq!(
        ask(&five_vendors(Deployment::Preload).env("OCL_ICD_PLATFORM_SORT", "none"), "names"),
        "a b c d e"
    );
}

#[test]
fn the_default_platform_is_the_first_or_the_chosen_one() {
    like_ocl_icd(&[], "default_platform", "e");
    like_ocl_icd(&[("OCL_ICD_DEFAULT_PLATFORM", "2")], "default_platform", "c");
    like_ocl_icd(&[("OCL_ICD_DEFAULT_PLATFORM", "2")], "names", "e d c b a");
}

#[test]
fn a_default_platform_that_does_not_exist_is_named_in_a_message() {
    for number in ["5", "-1", "two"] {
        let sandbox = five_vendors(Deployment::Preload).env("OCL_ICD_DEFAULT_PLATFORM", number);
        sandbox.run("platforms", &["default_platform"]).logs_once("OCL_ICD_DEFAULT_PLATFORM");
    }
}

#[test]
fn ocl_icd_vendors_is_a_folder_a_file_or_a_library() {
    like_ocl_icd(&[("OCL_ICD_VENDORS", "vendors/")], "names", "e d c b a");
    like_ocl_icd(&[("OCL_ICD_VENDORS", "vendors/b.icd")], "names", "b");
    like_ocl_icd(&[("OCL_ICD_VENDORS", "./libd.so")], "names", "d");
    like_ocl_icd(&[("OCL_ICD_VENDORS", "libpocl.so.2")], "names", "Portable Computing Language");
    like_ocl_icd(&[("OCL_ICD_VENDORS", "pocl.icd")], "names", "Portable Computing Language");
    like_ocl_icd(&[("OCL_ICD_VENDORS", "absent/")], "names", "error -1001");
}

#[test]
fn opencl_vendor_path_replaces_the_systems_folder() {
    let path = ("OPENCL_VENDOR_PATH", "vendors");
    like_ocl_icd(&[path, ("", "")], "names", "e d c b a");
    like_ocl_icd(&[path, ("OCL_ICD_VENDORS", "")], "names", "e d c b a");
    like_ocl_icd(&[path, ("OCL_ICD_VENDORS", "d.icd")], "names", "d");
    like_ocl_icd(&[path, ("OCL_ICD_VENDORS", "./liba.so")], "names", "a");
}

#[test]
fn the_systems_folder_gives_the_platforms_that_it_gives_ocl_icd() {
    let [theirs, ours] = [Deployment::OclIcd, Deployment::Preload].map(|deployment| {
        let output = Sandbox::new(deployment).unset("OCL_ICD_VENDORS").run("platforms", &["names"]).passes();
        std::collections::BTreeSet::from_iter(output.lines().map(String::from))
    });
    assert!(theirs.contains("Portable Computing Language"));
    assert_eq!(ours, theirs);
}

#[test]
fn ocl_icd_filenames_adds_drivers_before_the_folders() {
    let sandbox = Sandbox::new(Deployment::Preload).vendor("mock", driver("mock"));
    let list = format!("{}::{}", driver("mock_icd2").display(), driver("mock_icd").display());
    sandbox.env("OCL_ICD_FILENAMES", list).run("platforms", &["names"]).prints("mock_icd2\nmock_icd\nmock\n");
}

#[test]
fn clshim_driver_shuts_out_the_others() {
    let sandbox = five_vendors(Deployment::Preload).env("OCL_ICD_FILENAMES", driver("mock_icd"));
    sandbox.driver(driver("mock")).run("platforms", &["names"]).prints("mock\n");
}

#[test]
fn the_loader_describes_itself() {
    Sandbox::new(Deployment::OclIcd).driver(driver("mock_icd")).run("platforms", &["loader_info"]).passes();
    let sandbox = Sandbox::new(Deployment::Preload).driver(driver("mock"));
    let output = sandbox.run("platforms", &["loader_info"]).passes();
    let [opencl, version, name, _vendor] = output.lines().collect::<Vec<_>>()[..] else { panic!("{output}") };
    assert_eq!((opencl, version), ("OpenCL 3.1", env!("CARGO_PKG_VERSION")));
    assert!(name.contains("clshim"), "{name}");
}

#[test]
fn a_vendor_file_reads_the_same_however_it_was_saved() {
    let sandbox = Sandbox::new(Deployment::Preload);
    let path = sandbox.copy(driver("mock"), "a b é").display().to_string();
    for form in
        ["@", "@\r\n", "\u{feff}@\n", "\u{feff}\r\n@\r\n", "\n\n@\n\n", "  @ \t\n", " \n\t@\r\n \r\n", "@\r"]
    {
        fs::write(sandbox.path("vendors/saved.icd"), form.replace('@', &path)).unwrap();
        sandbox.run("platforms", &["names"]).prints("a b é\n");
    }
}

#[test]
fn a_broken_vendor_file_is_skipped_with_a_message() {
    type Break = fn(&std::path::Path) -> std::io::Result<()>;
    let breaks: [Break; 9] = [
        |path| fs::write(path, ""),
        |path| fs::write(path, " \r\n"),
        |path| fs::write(path, "libabsent.so\n"),
        |path| fs::write(path, b"\x7fELF\x00\xff\xfe\x00"),
        |path| fs::write(path, "x".repeat(8 << 20)),
        |path| fs::create_dir(path),
        |path| symlink("nowhere", path),
        |path| symlink("/dev/zero", path),
        |path| Command::new("mkfifo").arg(path).status().map(drop),
    ];
    for (number, make) in breaks.into_iter().enumerate() {
        let sandbox = Sandbox::new(Deployment::Preload).env("MOCK_DEVICES_mock_icd", "cpu");
        let sandbox = sandbox.vendor("a", driver("mock")).vendor("z", driver("mock_icd"));
        make(&sandbox.path("vendors/broken.icd")).unwrap();
        fs::write(sandbox.path("vendors/notes.txt"), "no vendor file").unwrap();
        let outcome = sandbox.under(&["timeout", "60"]).run("platforms", &["names"]);
        assert!(
            outcome.stderr.len() < 1000,
            "the message for file {number} has {} bytes",
            outcome.stderr.len()
        );
        assert_eq!(
            outcome.logs_once(if number == 2 { "libabsent.so" } else { "broken.icd" }),
            "mock\nmock_icd\n"
        );
    }
}

fn with_two_layers(sandbox: Sandbox) -> Sandbox {
    let [one, two] =
        ["one", "two"].map(|name| sandbox.copy(shared_object("layer"), name).display().to_string());
    sandbox.env("OPENCL_LAYERS", format!("{one}:{two}")).env("LAYER_LISTS_PLATFORMS", "1")
}

#[test]
fn layers_see_the_calls_in_the_order_that_ocl_icd_gives() {
    let without_clshim = with_two_layers(Sandbox::new(Deployment::OclIcd)).unset("LAYER_LISTS_PLATFORMS");
    let expected = without_clshim.driver(test_support::POCL).run("saxpy", &[]).passes();
    assert_eq!(expected.matches(" saw ").count(), 6);
    for sandbox in Sandbox::each_deployment() {
        // As an ICD we must leave the layers to ocl-icd, or they would see each call twice.
        let under_ocl_icd = sandbox.deployment == Deployment::Icd;
        let sandbox = with_two_layers(sandbox.driver(driver("adreno")));
        let sandbox = if under_ocl_icd { sandbox.unset("LAYER_LISTS_PLATFORMS") } else { sandbox };
        sandbox.run("saxpy", &[]).prints(&expected);
    }
}

#[test]
fn a_layer_sees_the_calls_to_each_of_several_drivers() {
    let sandbox = Sandbox::new(Deployment::Linked).driver(driver("mock")).driver(driver("mock_icd"));
    let output = sandbox.env("OPENCL_LAYERS", shared_object("layer")).run("platforms", &["use"]).passes();
    assert_eq!(output, "liblayer.so saw clCreateBuffer\n".repeat(2) + "mock\nmock_icd\n");
}

#[test]
fn a_layer_of_the_newer_kind_is_started_and_ended() {
    let sandbox = Sandbox::new(Deployment::Linked)
        .driver(driver("mock"))
        .env("OPENCL_LAYERS", shared_object("new_layer"));
    sandbox
        .run("platforms", &["use"])
        .prints("libnew_layer.so saw clCreateBuffer\nmock\nlibnew_layer.so saw the end\n");
}

#[test]
fn opencl_layer_path_is_a_folder_of_layer_files() {
    let sandbox = Sandbox::new(Deployment::Linked).driver(driver("mock")).env("OPENCL_LAYER_PATH", "lib");
    fs::write(sandbox.path("lib/mine.lay"), shared_object("layer").as_os_str().as_encoded_bytes()).unwrap();
    sandbox.run("platforms", &["use"]).prints("liblayer.so saw clCreateBuffer\nmock\n");
}

#[test]
fn what_is_no_layer_is_skipped_with_a_message() {
    for name in ["libabsent.so", "libm.so.6"] {
        let layer = shared_object("layer").display().to_string();
        let sandbox = Sandbox::new(Deployment::Linked).driver(driver("mock"));
        let outcome =
            sandbox.env("OPENCL_LAYERS", format!("{layer}:{name}::{layer}")).run("platforms", &["use"]);
        assert_eq!(outcome.logs_once(name), "liblayer.so saw clCreateBuffer\nmock\n");
    }
}

#[test]
fn a_setuid_program_ignores_the_environment() {
    let sandbox = Sandbox::new(Deployment::Private);
    fs::set_permissions(sandbox.path(""), fs::Permissions::from_mode(0o755)).unwrap();
    let [shim, mock, layer] =
        [(library(), "shim"), (driver("mock"), "mock"), (shared_object("layer"), "layer")]
            .map(|(file, name)| sandbox.copy(file, name));
    let program = sandbox.path("program");
    // Copied by another process: a file that this one is writing could not be run by a test beside it.
    Outcome::of(Command::new("cp").arg(sandbox.program("libraries")).arg(&program)).passes();
    let sandbox = sandbox.vendor("mock", &mock).unset("OCL_ICD_VENDORS").env("OPENCL_LAYERS", layer);

    let vendors = sandbox.path("vendors");
    let (configuration, profiles) = (sandbox.path("lib"), sandbox.path("lib/clshim/clshim.toml"));
    fs::create_dir(sandbox.path("lib/clshim")).unwrap();
    fs::write(&profiles, format!("[[profile]]\ndrivers = {mock:?}")).unwrap();
    let variables = [
        ("CLSHIM_DRIVER", &mock),
        ("CLSHIM_CONFIG", &profiles),
        ("XDG_CONFIG_HOME", &configuration),
        ("OCL_ICD_FILENAMES", &mock),
        ("OCL_ICD_VENDORS", &vendors),
        ("OPENCL_VENDOR_PATH", &vendors),
    ];
    let run = |variables: &[_]| {
        let mut command = sandbox.command(&program);
        // The real drivers are loaded too, and the other user needs a cache for them.
        command.env("POCL_CACHE_DIR", sandbox.path("cache")).env_remove("RUSTICL_ENABLE");
        Outcome::of(command.envs(variables.iter().copied()).arg(&shim)).succeeds().stdout
    };
    for variable in variables {
        let output = run(&[variable]);
        assert!(
            output.contains("mock;") && output.contains(" saw "),
            "{variable:?} without setuid: {output}"
        );
    }

    let script = r#"chmod -R a+rwX "$1" && chown nobody "$0" && chmod u+s "$0""#;
    // SAFETY: `geteuid` has no conditions.
    let as_root: &[&str] = if unsafe { libc::geteuid() } == 0 { &[] } else { &["sudo"] };
    Outcome::of(
        Command::new("env").args(as_root).args(["sh", "-c", script]).arg(&program).arg(sandbox.path("cache")),
    )
    .passes();
    let output = run(&variables);
    assert!(output.starts_with("secure\n") && output.contains("Portable Computing Language;"), "{output}");
    assert!(!output.contains("mock") && !output.contains(" saw "), "{output}");
}
