//! What we know of particular drivers: one row for each, looked up once for each platform.

pub mod clspv;
pub mod flags;
mod rows;

use self::flags::Flag;
use crate::api::*;

/// One driver's oddities. `rows.rs` gives the evidence for each.
#[derive(Debug, PartialEq, Eq)]
pub struct Quirks {
    pub name: &'static str,
    /// Any of these words, in the platform's name, identifies the driver.
    in_name: &'static [&'static str],
    /// So does any of these, in the platform's version.
    in_version: &'static [&'static str],
    pub compiler: Compiler,
    /// Patterns for the build options that no other maker's compiler takes.
    private_options: &'static str,
    /// How the names of the environment variables that steer it begin.
    variables: &'static str,
    /// Files that steer its compiler. `$NAME` is the file that a variable names, and `@/` the driver's own folder.
    pub configuration: &'static [&'static str],
    /// Programs that it may run to compile.
    pub tools: &'static [&'static str],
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

    /// The row for a platform's `CL_PLATFORM_NAME` and `CL_PLATFORM_VERSION`.
    pub fn of(name: &str, version: &str) -> &'static Self {
        let has_any = |text: &str, wanted: &[&str]| {
            let mut words = text.split(|c: char| !c.is_ascii_alphanumeric());
            words.any(|word| wanted.iter().any(|wanted| word.eq_ignore_ascii_case(wanted)))
        };
        let fits = |row: &&Self| has_any(name, row.in_name) || has_any(version, row.in_version);
        rows::ROWS.iter().find(fits).unwrap_or(&Self::UNKNOWN)
    }

    /// Whether `flag` is private to some other maker's compiler.
    pub fn is_foreign(&self, flag: &Flag) -> bool {
        !flag.matches_any(self.private_options)
            && rows::ROWS.iter().any(|row| flag.matches_any(row.private_options))
    }
}

/// Whether an environment variable may steer some driver's compiler. Every row counts for every platform, because one
/// driver may stand on another.
pub fn is_drivers_variable(name: &[u8]) -> bool {
    let lists = rows::ROWS.iter().map(|row| row.variables).chain([rows::COMMON_VARIABLES]);
    lists.flat_map(str::split_ascii_whitespace).any(|start| name.starts_with(start.as_bytes()))
        && !name.starts_with(b"OCL_ICD_")
        || name.ends_with(b"BUILD_OPTIONS")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn real_platforms_find_their_rows() {
        for (name, version, row) in [
            ("Portable Computing Language", "OpenCL 3.0 PoCL 3.1+debian  Linux", "PoCL"),
            ("A name that the user chose", "OpenCL 3.0 PoCL 7.1", "PoCL"),
            ("QUALCOMM Snapdragon(TM)", "OpenCL 3.0 QUALCOMM build: 0800.46", "Adreno"),
            ("ARM Platform", "OpenCL 3.0 v1.r32p1-01eac0", "Mali"),
            ("Samsung Mobile GPU Platform", "OpenCL 3.0", "Xclipse"),
            ("Samsung Mobile GPU Platform", "OpenCL 3.0 ANGLE 2.1", "ANGLE"),
            ("Intel(R) OpenCL", "OpenCL 3.0 LINUX", "Intel"),
            ("Charm Triangle", "OpenCL 1.2", "unknown"),
        ] {
            assert_eq!(Quirks::of(name, version).name, row, "{name}");
        }
    }

    #[test]
    fn other_programs_variables_are_not_a_drivers() {
        for name in ["NEO4J_PASSWORD", "NEON_API_KEY", "ROCKETCHAT_TOKEN", "OCL_ICD_VENDORS"] {
            assert!(!is_drivers_variable(name.as_bytes()), "{name}");
        }
        for name in ["NEOReadDebugKeys", "ROCR_VISIBLE_DEVICES", "POCL_DEVICES", "PYOPENCL_BUILD_OPTIONS"] {
            assert!(is_drivers_variable(name.as_bytes()), "{name}");
        }
    }
}
