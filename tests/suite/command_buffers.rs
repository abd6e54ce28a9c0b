//! The emulation of cl_khr_command_buffer. Except where it says so, no test asks for it to be advertised.

use test_support::{Deployment, POCL, Sandbox, driver};

use crate::backfill::each_way;

const EXTENSION: &str = "cl_khr_command_buffer";

/// A driver that cannot clone kernels, and one that can.
const DRIVERS: [&str; 2] = ["adreno_2_0", "adreno"];

fn without_its_own(drivers: &[&str]) -> impl Iterator<Item = Sandbox> {
    let ways = drivers.iter().flat_map(|name| each_way(name));
    ways.map(|sandbox| sandbox.env("ADRENO_HIDE_EXTENSIONS", EXTENSION))
}

macro_rules! cases {
    ($($case:ident on $drivers:expr;)*) => {$(
        #[test]
        fn $case() {
            for sandbox in without_its_own(&$drivers) {
                sandbox.run("command_buffers", &[stringify!($case)]).passes();
            }
        }
    )*};
}

cases! {
    captures_arguments on ["adreno_1_1", "adreno_1_2", "adreno_2_0", "adreno"];
    retains_objects on DRIVERS;
    orders_commands on ["adreno_1_1", "adreno_2_0", "adreno"];
    has_one_event on ["adreno_1_1", "adreno_2_0", "adreno"];
    states_and_errors on DRIVERS;
    moves_shared_memory on DRIVERS;
    serves_threads on DRIVERS;
}

#[test]
fn recorded_transfers_have_the_errors_and_results_of_enqueued_ones() {
    for sandbox in without_its_own(&["adreno_1_2", "adreno"]) {
        sandbox.run("command_buffer_transfers", &[]).passes();
    }
}

#[test]
fn is_advertised_only_when_asked_for() {
    for sandbox in without_its_own(&["adreno"]) {
        sandbox.run("command_buffers", &["advertises"]).prints("device 0, platform 0\n");
        let sandbox = sandbox.env("CLSHIM_EMULATE", EXTENSION);
        sandbox.run("command_buffers", &["advertises"]).prints("device 1, platform 1, revision 0.9.8\n");
        sandbox.run("command_buffers", &["answers_device_queries"]).passes();
    }
}

#[test]
fn a_misspelt_name_is_reported() {
    let sandbox = without_its_own(&["adreno"]).next().unwrap().env("CLSHIM_EMULATE", "command_buffer");
    let output = sandbox.run("command_buffers", &["advertises"]).logs_once(EXTENSION);
    assert_eq!(output, "device 0, platform 0\n");
}

#[test]
fn a_driver_that_has_the_extension_keeps_its_own() {
    let own = Sandbox::new(Deployment::OclIcd).driver(POCL).run("command_buffers", &["advertises"]).passes();
    assert!(own.starts_with("device 1"), "{own}");
    for sandbox in Sandbox::each_deployment() {
        sandbox
            .driver(POCL)
            .env("CLSHIM_EMULATE", EXTENSION)
            .run("command_buffers", &["advertises"])
            .prints(&own);
    }
}

#[test]
fn a_child_forked_during_a_replay_can_replay() {
    for sandbox in each_way("null") {
        sandbox.run("emulated_buffers", &["fork_while_replaying"]).passes();
    }
}

#[test]
fn another_drivers_command_buffer_is_not_taken_for_an_emulated_one() {
    for sandbox in each_way("null") {
        let sandbox = sandbox.driver(driver("mock_icd")).env("OCL_ICD_PLATFORM_SORT", "none");
        sandbox.run("emulated_buffers", &["only_live_emulated_ones_are_accepted"]).passes();
    }
}
