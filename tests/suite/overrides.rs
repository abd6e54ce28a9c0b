//! `CLSHIM_OVERRIDE`, as clinfo sees it on PoCL.

use std::collections::BTreeMap;
use std::fs;

use test_support::{Deployment, Outcome, POCL, Sandbox, driver};

/// Each query's answer. A query that is asked of both is the device's.
fn clinfo(sandbox: Sandbox, overrides: &str) -> BTreeMap<String, String> {
    let sandbox = sandbox.driver(POCL).env("POCL_MEMORY_LIMIT", "2").env("CLSHIM_OVERRIDE", overrides);
    let printed = Outcome::of(sandbox.command("clinfo").args(["--raw", "--all-props"])).passes();
    let answer = |line: &str| {
        let (name, answer) = line[line.find("CL_")?..].split_once(' ')?;
        Some((name.into(), answer.trim().into()))
    };
    printed.lines().filter_map(answer).collect()
}

/// Asserts that exactly these answers change, and how each then begins.
#[track_caller]
fn changes(sandbox: impl Fn() -> Sandbox, overrides: &str, expected: &[(&str, &str)]) {
    let (before, after) = (clinfo(sandbox(), ""), clinfo(sandbox(), overrides));
    let changed: Vec<_> = after.iter().filter(|(name, answer)| before.get(*name) != Some(answer)).collect();
    let is_expected = |(name, answer): &(&String, &String)| {
        expected.iter().any(|(known, start)| name == known && answer.starts_with(start))
    };
    assert!(changed.iter().all(is_expected) && changed.len() == expected.len(), "{changed:#?}");
}

fn preloaded() -> Sandbox {
    Sandbox::new(Deployment::Preload)
}

#[test]
fn a_lower_version_holds_wherever_a_version_is_reported() {
    let expected = [
        ("CL_PLATFORM_VERSION", "OpenCL 1.1 PoCL"),
        ("CL_PLATFORM_NUMERIC_VERSION", "0x401000"),
        ("CL_DEVICE_VERSION", "OpenCL 1.1 PoCL"),
        ("CL_DEVICE_NUMERIC_VERSION", "0x401000"),
        ("CL_DEVICE_OPENCL_C_VERSION", "OpenCL C 1.1 PoCL"),
        ("CL_DEVICE_OPENCL_C_ALL_VERSIONS", "OpenCL C:0x400000 OpenCL C:0x401000"),
    ];
    changes(preloaded, "CL_DEVICE_VERSION=1.1", &expected);
    changes(|| Sandbox::new(Deployment::Icd), "CL_PLATFORM_NUMERIC_VERSION=1.1", &expected);
}

#[test]
fn texts_and_limits_change_with_those_that_depend_on_them() {
    let overrides = "CL_PLATFORM_VENDOR=ACME, Inc.; CL_DRIVER_VERSION=%s 9; CL_DEVICE_MAX_COMPUTE_UNITS=77; \
        CL_DEVICE_GLOBAL_MEM_SIZE=64M; CL_DEVICE_MAX_WORK_GROUP_SIZE=32";
    let expected = [
        ("CL_PLATFORM_VENDOR", "ACME, Inc."),
        ("CL_DRIVER_VERSION", "%s 9"),
        ("CL_DEVICE_MAX_COMPUTE_UNITS", "77"),
        ("CL_DEVICE_GLOBAL_MEM_SIZE", "67108864"),
        ("CL_DEVICE_MAX_MEM_ALLOC_SIZE", "67108864"),
        ("CL_DEVICE_MAX_WORK_GROUP_SIZE", "32"),
        ("CL_DEVICE_MAX_WORK_ITEM_SIZES", "32 32 32"),
    ];
    changes(preloaded, overrides, &expected);
    let sandbox = preloaded().driver(POCL).env("CLSHIM_OVERRIDE", overrides);
    sandbox.run("kernel_limit", &[]).prints("32 32\n");
}

#[test]
fn a_feature_that_is_taken_away_has_no_limits_left() {
    let sandbox = preloaded().env("CLSHIM_HIDE_EXTENSIONS", "cl_khr_spir");
    let answers = clinfo(sandbox, "CL_DEVICE_EXTENSIONS=cl_khr_spir cl_new; CL_DEVICE_IMAGE_SUPPORT=false");
    assert_eq!(answers["CL_DEVICE_EXTENSIONS"], "cl_new");
    assert_eq!(answers["CL_DEVICE_EXTENSIONS_WITH_VERSION"], "cl_new:0x400000");
    assert_eq!(answers["CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE"], "0");
    assert_eq!(answers["CL_DEVICE_IMAGE2D_MAX_WIDTH"], "0");
}

#[test]
fn a_device_is_found_under_the_type_that_its_profile_gives_it() {
    for sandbox in Sandbox::each_route() {
        let profile = "[[profile]]\ndevice = \"*830*\"\noverride = [\"CL_DEVICE_TYPE=accelerator\"]";
        fs::write(sandbox.path("clshim.toml"), profile).unwrap();
        let sandbox = sandbox.driver(driver("two_adrenos")).env("POCL_DEVICES", "basic pthread");
        sandbox.env("CLSHIM_CONFIG", "clshim.toml").run("visible_devices", &[]).prints(
            "all: [Adreno (TM) 610] [Adreno (TM) 830]\n\
             default: [Adreno (TM) 610]\n\
             accelerators: [Adreno (TM) 830]\n\
             context: [Adreno (TM) 610] [Adreno (TM) 830]\n\
             accelerator context: [Adreno (TM) 830]\n\
             context with no platform: [Adreno (TM) 610]\n",
        );
    }
    let answers = clinfo(preloaded(), "CL_DEVICE_TYPE=GPU");
    assert_eq!(answers["CL_DEVICE_TYPE"], "CL_DEVICE_TYPE_GPU");
}

#[test]
fn a_mistake_gets_one_line_and_changes_nothing() {
    let sandbox = preloaded()
        .driver(POCL)
        .env("CLSHIM_OVERRIDE", "CL_DEVICE_MAX_WORK_GROUP_SIZE=2; CL_DEVICE_TIPE=gpu");
    assert_ne!(sandbox.run("kernel_limit", &[]).logs_once("(the nearest is CL_DEVICE_TYPE)"), "2 2\n");
}
