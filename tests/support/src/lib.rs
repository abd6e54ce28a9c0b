//! Runs programs on the built library, in each deployment and in a clean environment.
//!
//! ```ignore
//! for sandbox in Sandbox::each_deployment() {
//!     sandbox.driver(driver("adreno")).run("saxpy", &[]).passes();
//! }
//! ```

mod artifacts;
mod compile;
mod outcome;
mod sandbox;

pub use artifacts::{POCL, RUSTICL, client, driver, library, ocl_icd, root};
pub use compile::{linked_object, shared_object};
pub use outcome::Outcome;
pub use sandbox::{Deployment, Sandbox};

/// Declares a test for each case of a C program: `cases!(run: one two)` calls `run("one")` and `run("two")`.
#[macro_export]
macro_rules! cases {
    ($run:ident: $($case:ident)*) => {$(
        #[test]
        fn $case() {
            $run(stringify!($case));
        }
    )*};
}
