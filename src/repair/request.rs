//! What a repair is told about the build.

/// A file that `#include` can name, as `clCompileProgram` passes them.
#[derive(Clone, Copy, Debug)]
pub struct Header<'a> {
    pub name: &'a str,
    pub text: &'a [u8],
}

/// How the source is going to be compiled.
#[derive(Clone, Copy, Debug, Default)]
pub struct Request<'a> {
    /// The build options. `-D`, `-U`, `-cl-std` and `-cl-fast-relaxed-math` are read.
    pub options: &'a [u8],
    /// What the device's compiler predefines, as `NAME` or `NAME=VALUE`: its extensions and features,
    /// `__OPENCL_VERSION__`, and `__OPENCL_C_VERSION__` if its default language is not OpenCL C 1.2.
    pub device_macros: &'a [String],
    pub headers: &'a [Header<'a>],
    /// Whether a pointer with no address-space qualifier may be given one.
    pub repair_unqualified: bool,
    /// Set for `clCompileProgram`: other programs may call this one's functions, so they keep their types.
    pub will_be_linked: bool,
}
