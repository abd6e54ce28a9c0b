//! The settings that change what applications are told, and Qualcomm's recordable queues.

use test_support::{Deployment, POCL, Sandbox, driver};

use crate::phone::{Phone, RAN};

fn two_adrenos(sandbox: Sandbox) -> Sandbox {
    sandbox.driver(driver("two_adrenos")).env("POCL_DEVICES", "basic pthread")
}

#[test]
fn nothing_is_hidden_by_default() {
    let printed = two_adrenos(Sandbox::new(Deployment::Linked)).run("visible_devices", &[]).passes();
    assert!(
        printed.starts_with("all: [Adreno (TM) 610] [Adreno (TM) 830]\ndefault: [Adreno (TM) 610]\n"),
        "{printed}"
    );
}

#[test]
fn the_adreno_policy_holds_for_every_way_to_a_device() {
    for sandbox in Sandbox::each_deployment() {
        two_adrenos(sandbox.driver(POCL)).env("CLSHIM_POLICY", "adreno").run("visible_devices", &[]).prints(
            "all: [Adreno (TM) 830]\n\
             default: [Adreno (TM) 830]\n\
             accelerators: error -1\n\
             context: [Adreno (TM) 830]\n\
             accelerator context: error -1\n\
             context with no platform: [Adreno (TM) 830]\n",
        );
    }
}

#[test]
fn the_adreno_policy_goes_by_the_drivers_own_strings() {
    let on = |model| {
        let sandbox = Sandbox::new(Deployment::Private).driver(driver("adreno")).adreno(model);
        sandbox.env("CLSHIM_POLICY", "adreno").env("CLSHIM_DEVICE_NAME", "Adreno 740")
    };
    on("700").run("visible_devices", &[]).prints("no platform\n");
    on("701").run("saxpy", &[]).prints(RAN);
}

#[test]
fn a_device_can_be_renamed_and_its_extensions_hidden() {
    for sandbox in Sandbox::each_deployment() {
        let sandbox = sandbox.driver(driver("adreno"));
        let before = sandbox.run("device_strings", &[]).passes();
        let hidden = ["cl_khr_fp64", "cl_khr_spir"];
        assert!(hidden.iter().all(|name| before.lines().any(|line| line == *name)), "{before}");

        let sandbox = sandbox
            .env("CLSHIM_DEVICE_NAME", "Intel® %s")
            .env("CLSHIM_HIDE_EXTENSIONS", "cl_khr_fp64, cl_khr_spir cl_khr");
        let kept = before.lines().skip(1).filter(|line| !hidden.contains(line));
        let expected: String = ["Intel® %s"].into_iter().chain(kept).flat_map(|line| [line, "\n"]).collect();
        sandbox.run("device_strings", &[]).prints(&expected);
    }
}

fn recordable(sandbox: Sandbox) -> Sandbox {
    sandbox.driver(driver("qualcomm")).env("ADRENO_ADD_EXTENSIONS", "cl_qcom_recordable_queues")
}

#[test]
fn recordable_queues_are_forwarded_when_handles_pass_through() {
    for sandbox in Sandbox::each_loader() {
        let printed = recordable(sandbox).run("recordings", &[]).passes();
        let queue = printed.strip_prefix("clNewRecordingQCOM [").unwrap().split(',').next().unwrap();
        let expected = format!(
            "clEndRecordingQCOM [77]\n\
             clRetainRecordingQCOM [77]\n\
             clEnqueueRecordingQCOM [{queue}, 77, 1, 2, 3, 4, 5, 6, 7, 8, 0, 0, 0]\n\
             clEnqueueRecordingSVMQCOM [{queue}, 77, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 0, 0, 0]\n\
             clReleaseRecordingQCOM [77]\n\
             listed, 0 failed\n"
        );
        assert_eq!(printed.split_once('\n').unwrap().1, expected);
    }
}

#[test]
fn recordable_queues_are_hidden_while_wrapping() {
    for sandbox in Sandbox::each_loader() {
        assert_eq!(
            recordable(sandbox.wrapped()).run("recordings", &[]).succeeds().stdout,
            "hidden, 6 failed\n"
        );
    }
}
