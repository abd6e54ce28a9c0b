//! Which extensions are listed, and whose functions are handed out.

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
fn wrapping_hands_out_no_function_that_it_cannot_translate() {
    for sandbox in wrapping("mock") {
        assert!(describe(&sandbox, "cl_mock_secret", "clSecretMOCK").ends_with(" none"));
        for (extension, function) in
            OTHER_EXTENSIONS.into_iter().filter(|(name, _)| *name != "cl_mock_secret")
        {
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
