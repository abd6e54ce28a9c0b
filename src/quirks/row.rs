//! What a row can say of a driver.

use crate::api::*;

/// One driver's oddities. `rows.rs` gives the evidence for each.
#[derive(Debug, PartialEq, Eq)]
pub struct Quirks {
    pub name: &'static str,
    /// Any of these words, in the platform's name, identifies the driver.
    pub(super) in_name: &'static [&'static str],
    /// So does any of these, in the platform's version.
    pub(super) in_version: &'static [&'static str],
    pub compiler: Compiler,
    /// Patterns for the build options that no other maker's compiler takes.
    pub(super) private_options: &'static str,
    /// How the names of the environment variables that steer it begin.
    pub(super) variables: &'static str,
    /// Files that steer its compiler. `$NAME` is the file that a variable names, and `@/` the driver's own folder.
    pub configuration: &'static [&'static str],
    /// Programs that it may run to compile.
    pub tools: &'static [Tool],
    pub binaries: Binaries,
    /// Its own cache can serve a binary that was built from an included file's earlier text.
    pub overlooks_includes: bool,
    /// Whether it is safe to ask a program for the names of its kernels.
    pub can_list_kernels: bool,
    /// What `clGetKernelArgInfo` gives for an argument that is not there.
    pub no_such_argument: cl_int,
    /// Its dispatch table has working functions beyond those of the version that it reports.
    pub table_outruns_version: bool,
    /// It destroys its state at exit, before an application's static destructors release their objects.
    pub tears_down_at_exit: bool,
}

/// A program, and the two ways in which a user can name another in its place.
#[derive(Debug, PartialEq, Eq)]
pub struct Tool {
    pub name: &'static str,
    pub variable: &'static str,
    /// In a `setting = value` line of the driver's configuration.
    pub setting: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compiler {
    Clspv,
    /// Not Clspv, whatever else is loaded in the process.
    Own,
    Unknown,
}

/// When a program's binaries are worth fetching, and safe to fetch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binaries {
    /// They are complete when the build ends.
    AfterBuild,
    /// The driver goes on compiling in `clCreateKernel`, and they grow with each kernel.
    AfterEachKernel,
    /// The fetch may itself compile every kernel, and crash on one that the application has no use for. So it waits
    /// for a later start, once all of them have been launched.
    AfterAllWereLaunched,
    /// Its programs stay out of the cache, for this reason.
    Never(&'static str),
}

impl Quirks {
    /// A driver with no row gets the most careful behaviour.
    pub const UNKNOWN: Self = Self {
        name: "unknown",
        in_name: &[],
        in_version: &[],
        compiler: Compiler::Unknown,
        private_options: "",
        variables: "",
        configuration: &[],
        tools: &[],
        binaries: Binaries::AfterAllWereLaunched,
        overlooks_includes: false,
        can_list_kernels: true,
        no_such_argument: CL_INVALID_ARG_INDEX,
        table_outruns_version: false,
        tears_down_at_exit: false,
    };
}
