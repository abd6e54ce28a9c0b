//! Which extensions are listed, and whose functions are handed out.

use clshim::api::is_wrappable;
use test_drivers::FUNCTIONS;
use test_drivers::mock::OTHER_EXTENSIONS;
use test_support::{Deployment, Sandbox, driver};

fn describe(sandbox: &Sandbox, extension: &str, function: &str) -> String {
    sandbox.run("extensions", &[extension, function]).passes().trim().into()
}

fn wrapping(mock: &str) -> [Sandbox; 2] {
    [Sandbox::new(Deployment::Linked).wrapped(), Sandbox::new(Deployment::Icd)]
        .map(|each| each.driver(driver(mock)))
}

#[test]
fn passing_through_keeps_extensions_that_we_have_never_heard_of() {
    for mock in ["mock", "mock_icd"] {
        // While a program may have a twin, functions that take a program are ours.
        let sandbox = Sandbox::new(Deployment::Linked).env("CLSHIM_CACHE", "off").env("CLSHIM_REPAIR", "off");
        let sandbox = sandbox.driver(driver(mock));
        for (extension, function) in OTHER_EXTENSIONS {
            assert_eq!(describe(&sandbox, extension, function), "listed driver's", "{extension}");
        }
    }
}

#[test]
fn wrapping_lists_no_extension_whose_functions_it_cannot_hand_out() {
    for sandbox in wrapping("mock") {
        assert_eq!(describe(&sandbox, "cl_mock_secret", "clSecretMOCK"), "hidden none");
        for (extension, function) in OTHER_EXTENSIONS {
            let answer = describe(&sandbox, extension, function);
            assert!(["hidden none", "listed translated"].contains(&answer.as_str()), "{extension}: {answer}");
        }
        assert_eq!(describe(&sandbox, "cl_khr_semaphore", "clRetainSemaphoreKHR"), "listed translated");
    }
}

#[test]
fn a_function_that_the_driver_lacks_is_not_handed_out() {
    for sandbox in Sandbox::each_route() {
        let sandbox = sandbox.driver(driver("mock")).env("MOCK_MISSING", "clImportMemoryARM");
        assert!(describe(&sandbox, "cl_arm_import_memory", "clImportMemoryARM").ends_with(" none"));
        assert_eq!(describe(&sandbox, "cl_no_such", "clNoSuchKHR"), "hidden none");
    }
}

#[test]
fn a_wrapped_platform_is_an_icd_that_cannot_be_unloaded() {
    for sandbox in wrapping("mock") {
        assert!(describe(&sandbox, "cl_khr_icd", "clIcdGetPlatformIDsKHR").starts_with("listed"));
        assert!(!sandbox.run("platforms", &["suffixes"]).passes().trim().is_empty());
    }
    for sandbox in wrapping("mock_icd2") {
        assert_eq!(
            describe(&sandbox, "cl_khr_icd_unloadable", "clIcdSetPlatformDispatchDataKHR"),
            "hidden none"
        );
        sandbox.run("platforms", &["suffixes"]).prints("MOCK\n");
    }
}

#[test]
fn wrapping_keeps_every_extension_whose_functions_are_in_the_list() {
    let extensions =
        FUNCTIONS.iter().filter(|function| function.is_extension()).map(|function| function.group);
    assert_eq!(Vec::from_iter(extensions.filter(|name| !is_wrappable(name.as_bytes()))), [""; 0]);
}

#[test]
fn the_log_names_an_extension_that_wrapping_hides() {
    for sandbox in wrapping("mock") {
        let outcome = sandbox.env("CLSHIM_LOG", "info").run("platforms", &["names"]).succeeds();
        assert!(outcome.stderr.contains(r#""cl_mock_secret" is hidden"#), "{outcome}");
    }
}
