//! Where the exports lead. These tests look inside the library, so each runs again in a process of its own.

use std::env;

use clshim::api::*;
use clshim::dispatch::{Chain, route};
use clshim::loader::{EXPORTS, started_chains};
use clshim::wrap::StandIn;
use test_support::{Deployment, Outcome, Sandbox, driver};

/// Runs `check` on the first chain, with this test program as the application in each sandbox.
fn inside(sandboxes: impl FnOnce() -> Vec<Sandbox>, check: impl FnOnce(&'static Chain)) {
    if env::var_os("TEST_LIBRARY").is_some() {
        return check(started_chains().unwrap()[0]);
    }
    let test = std::thread::current().name().unwrap().to_owned();
    for sandbox in sandboxes() {
        let output =
            Outcome::of(sandbox.command(env::current_exe().unwrap()).args(["--exact", &test])).passes();
        assert!(output.contains("1 passed"), "{output}");
    }
}

fn on_null(version: &str) -> Sandbox {
    Sandbox::new(Deployment::Private).driver(driver("null")).env("NULL_VERSION", version)
}

fn is_one_jump(chain: &Chain, entry: Entry) -> bool {
    EXPORTS.get(entry) == chain.driver[entry]
}

#[test]
fn a_launch_and_its_events_release_go_straight_to_the_driver() {
    inside(
        || ["3.0", "2.0", "1.2"].map(on_null).into(),
        |chain| {
            use Entry::*;
            for entry in [
                clEnqueueNDRangeKernel,
                clReleaseEvent,
                clRetainEvent,
                clGetEventInfo,
                clReleaseMemObject,
                clFlush,
            ] {
                assert!(is_one_jump(chain, entry), "{entry:?}");
            }
        },
    );
}

#[test]
fn a_hook_is_reached_once_it_has_work() {
    inside(
        || vec![on_null("1.1")],
        |chain| {
            let (table, mut event) = (chain.top(), Event::NULL);
            assert!(is_one_jump(chain, Entry::clReleaseEvent));
            // SAFETY: the null driver reads no handle.
            check(unsafe { (table.clEnqueueMarkerWithWaitList)(Handle(1), 0, std::ptr::null(), &mut event) })
                .unwrap();
            assert!(!is_one_jump(chain, Entry::clReleaseEvent));
            assert_eq!(EXPORTS.get(Entry::clReleaseEvent), table[Entry::clReleaseEvent]);
        },
    );
}

#[test]
fn a_stand_in_leads_to_its_chain_and_is_no_wrapper() {
    inside(
        || vec![on_null("3.0"), on_null("3.0").wrapped(), on_null("3.0").driver(driver("mock_icd"))],
        |chain| {
            let stand_in = StandIn::new(chain, 7).unwrap();
            let kernel: Kernel = stand_in.handle();
            // SAFETY: the handle is a live one of ours.
            assert!(std::ptr::eq(unsafe { route::chain_of(kernel) }.unwrap(), chain));
            assert_eq!((StandIn::word(kernel), StandIn::word(chain.handle())), (Some(7), None));
            assert!(clshim::wrap::Wrapper::of(kernel).is_err());
            drop(stand_in);
            assert_eq!(StandIn::word(kernel), None);
        },
    );
}
