//! Wrapping, on drivers that check all they are given. Nothing here needs ocl-icd or a real driver, so this
//! module also runs on other targets: see docs/testing.md.

use test_support::{Deployment, Sandbox, cases, driver};

use crate::every_call::check_forwarding;

fn wrapped() -> Sandbox {
    Sandbox::new(Deployment::Linked).wrapped()
}

/// The bare driver comes first, to show that the program is right.
fn sandboxes() -> [Sandbox; 4] {
    [
        Sandbox::new(Deployment::Bare).driver(driver("mock")),
        Sandbox::new(Deployment::Private).driver(driver("mock")),
        wrapped().driver(driver("mock")),
        wrapped().driver(driver("mock_icd")),
    ]
}

#[test]
fn every_call_is_translated() {
    check_forwarding(wrapped(), "mock", true);
    check_forwarding(wrapped().env("MOCK_COMMAND_BUFFER", "0.9.0"), "mock_icd2", true);
}

mod kernel_arguments {
    fn run(case: &str) {
        super::sandboxes().iter().for_each(|sandbox| _ = sandbox.run("kernel_arguments", &[case]).passes());
    }

    super::cases!(run: handles handles_for_a_binary scalars colliding_scalar);
}

mod callbacks {
    fn run(case: &str) {
        for when in ["during", "late"] {
            for sandbox in super::sandboxes() {
                sandbox.env("MOCK_CALLBACKS", when).run("callbacks", &[case]).passes();
            }
        }
    }

    #[test]
    fn one_that_is_refused_is_forgotten() {
        for sandbox in super::sandboxes() {
            sandbox.env("DRIVER_FAIL", "clSetEventCallback").run("callbacks", &["refused"]).passes();
        }
    }

    super::cases!(run: events counting_references_inside builds failed_builds destructors);
    super::cases!(run: shared_memory context_errors);
}

fn run(case: &str) {
    sandboxes().iter().for_each(|sandbox| _ = sandbox.run("extensions", &[case]).passes());
}

cases!(run: device_lists devices_in_answers default_device_queue default_queue_made_twice);
cases!(run: mutable_commands event_in_and_out);

#[test]
fn a_handle_of_another_driver_or_kind_gets_an_error() {
    wrapped().driver(driver("mock")).driver(driver("mock_icd")).run("platforms", &["mixed_up"]).passes();
}

#[test]
fn millions_of_objects_may_be_alive() {
    wrapped().driver(driver("null")).run("process", &["millions_alive"]).passes();
}

#[test]
fn lifetimes_follow_a_model() {
    for sandbox in sandboxes() {
        for seed in 1..=8 {
            sandbox.run("model", &[&seed.to_string(), "1500"]).passes();
        }
    }
}

#[test]
fn the_steady_state_allocates_nothing() {
    for sandbox in [Sandbox::new(Deployment::Linked), wrapped()] {
        sandbox.driver(driver("null")).run("steady_state", &[]).passes();
    }
}
