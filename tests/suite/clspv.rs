//! Valid source that Clspv gets wrong, and its options.

use std::fs;

use test_support::{Deployment, Sandbox, driver};

use crate::builds::{case, cases, compiled, expected, on_clspv, run, with_clspv};

#[test]
fn what_clspv_silently_gets_wrong_is_right_through_clshim() {
    for case in cases("miscompiled") {
        let options = if case.ends_with("inlined_half_stores.cl") { "-inline-entry-points" } else { "" };
        let without = run(&with_clspv(Sandbox::new(Deployment::Bare)), &case, options).passes();
        assert!(without != expected(&case) && !without.starts_with("error"), "{case:?}: {without}");
        assert_eq!(run(&on_clspv(), &case, options).passes(), expected(&case), "{case:?}");
    }
}

#[test]
fn inlining_leaves_the_source_alone_and_the_application_has_the_last_word() {
    let (sandbox, case) = (on_clspv().env("ANGLE_UPSTREAM", "1"), case("miscompiled/helper_table"));
    run(&sandbox, &case, "-w").prints(&expected(&case));
    assert_eq!(compiled(&sandbox, "source"), [fs::read_to_string(&case).unwrap()]);
    assert_eq!(compiled(&sandbox, "options"), ["-inline-entry-points -w"]);
    run(&sandbox, &case, "-inline-entry-points=0").passes();
    assert_eq!(compiled(&sandbox, "options"), ["-inline-entry-points=0"]);
}

#[test]
fn objects_are_inlined_when_they_are_linked() {
    let sandbox = on_clspv().env("TEST_LINK_OPTIONS", "");
    sandbox.run("programs", &["linking", "global"]).passes();
    assert_eq!(fs::read_to_string(sandbox.path("clspv-links/0/options")).unwrap(), "-inline-entry-points");
}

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
