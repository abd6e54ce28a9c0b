//! The rules that need types, through the built library, with their numbers.

use crate::builds::{BUILD_FAILURE, case, cases, expected, on_clspv, on_pocl, run};

#[test]
fn every_case_gives_its_results_as_clspvs_spir_v() {
    for case in cases("typed") {
        run(&on_clspv(), &case, "").prints(&expected(&case));
    }
}

#[test]
fn another_compiler_gets_the_repairs_by_default() {
    for name in ["ambiguous_max", "local_in_helpers", "const_tables", "access_qualifier"] {
        let (case, options) = (case(&format!("typed/{name}")), "-cl-std=CL1.2");
        let refused = run(&on_pocl().env("CLSHIM_REPAIR", "off"), &case, options);
        assert!(refused.stdout.starts_with(BUILD_FAILURE), "{name}: {refused}");
        assert_eq!(run(&on_pocl(), &case, options).succeeds().stdout, expected(&case), "{name}");
    }
}
