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

pub use artifacts::{POCL, RUSTICL, driver, library, ocl_icd, root};
pub use compile::shared_object;
pub use outcome::Outcome;
pub use sandbox::{Deployment, Sandbox};
