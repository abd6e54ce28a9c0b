//! What a repair is told about the build.

/// A file that `#include` can name, as `clCompileProgram` passes them.
#[derive(Clone, Copy, Debug)]
pub struct Header<'a> {
    pub name: &'a str,
    pub text: &'a [u8],
}

/// Gives the path and text of the file that an `#include` names, or `None` unless that is certain.
///
/// It gets the name and, for a quoted name in a file that it gave earlier, that file's path.
pub type FindFile<'a> = &'a dyn Fn(&str, Option<&str>) -> Option<(String, Vec<u8>)>;

/// How the source is going to be compiled.
#[derive(Clone, Copy, Default)]
pub struct Request<'a> {
    /// The build options. `-D`, `-U`, `-cl-std` and `-cl-fast-relaxed-math` are read.
    pub options: &'a [u8],
    /// What the device's compiler probably predefines, as `NAME` or `NAME=VALUE`. A mistake here costs a build.
    pub device_macros: &'a [String],
    /// The versions of OpenCL C that the device lists, as `__OPENCL_C_VERSION__` has them.
    pub language_versions: &'a [u32],
    pub for_clspv: bool,
    /// Clspv has died on this source, so every safe rewrite is wanted, however broad.
    pub after_crash: bool,
    pub headers: &'a [Header<'a>],
    /// For included files that are not among the headers.
    pub find_file: Option<FindFile<'a>>,
    /// Whether faults are mended that programs provoke on purpose, such as a pointer with no address-space qualifier.
    pub repair_unqualified: bool,
    /// Set for `clCompileProgram`: other programs may call this one's functions, so they keep their types.
    pub will_be_linked: bool,
    /// Whether a kernel may get parameters named after [`ADDRESS_PARAMETER`](super::ADDRESS_PARAMETER).
    pub host_gives_addresses: bool,
}
