//! Valid source that Clspv gets wrong, and builds that end the process.

use std::fs;

use test_support::{Deployment, Sandbox, driver};

use crate::builds::{case, expected, run, with_clspv};

#[test]
fn the_options_for_denormals_reach_only_a_clspv_that_names_them() {
    let (case, options) = (case("keep/keep_table"), "-denorm-preserve=32 --denorm-flush-to-zero=16,64");
    let sandbox = with_clspv(Sandbox::new(Deployment::Linked));
    run(&sandbox, &case, options).prints(&expected(&case));

    let newer = sandbox.path("libnewer.so");
    fs::write(&newer, [fs::read(driver("angle")).unwrap(), b"-denorm-flush-to-zero=".into()].concat())
        .unwrap();
    let sandbox = sandbox.env("CLSHIM_DRIVER", newer);
    // The Clspv behind that copy is still the old one.
    assert!(
        run(&sandbox, &case, options).stderr.contains("Unknown command line argument '-denorm-preserve=32'")
    );
    assert_eq!(fs::read_to_string(sandbox.path("clspv/0/options")).unwrap(), options);
}
