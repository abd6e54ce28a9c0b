//! What the options and the device say about the language, and the macros that exist before line 1.

use super::options::{option_values, split_options};
use super::outcome::Declined;
use super::request::Request;

const GENERIC_FEATURE: &str = "__opencl_c_generic_address_space";

/// True of every compiler of OpenCL C 1.1 and later that is in use.
const ALWAYS_DEFINED: &str = "CL_VERSION_1_0=100 CL_VERSION_1_1=110 CL_VERSION_1_2=120 CL_VERSION_2_0=200 \
    CL_VERSION_3_0=300 __ENDIAN_LITTLE__ cl_khr_byte_addressable_store cl_khr_global_int32_base_atomics \
    cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics";

/// The one predefined macro that makes a declaration.
const KERNEL_EXEC: &str = "#define kernel_exec(X, T) __kernel_exec(X, T)\n#define __kernel_exec(X, T) \
    __kernel __attribute__((work_group_size_hint(X, 1, 1))) __attribute__((vec_type_hint(T)))\n";

/// A way in which the driver's compiler may differ from the request.
#[derive(Clone, Debug)]
pub enum Assumption {
    None,
    NoGenericSpace,
    Macro { name: String, defined: bool },
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Dialect {
    /// Unqualified pointers are generic, not private.
    pub has_generic: bool,
    pub has_double: bool,
    /// `1.0` is a `double`, not a `float`.
    pub has_double_literals: bool,
    pub repair_unqualified: bool,
    pub will_be_linked: bool,
}

impl Dialect {
    /// Also gives the directives that make the predefined macros.
    pub fn new(request: &Request, assumption: &Assumption) -> Result<(Self, Vec<u8>), Declined> {
        let words = split_options(request.options);
        let on_device =
            |prefix: &str| request.device_macros.iter().find_map(|entry| entry.strip_prefix(prefix));
        let version = match words.iter().rev().find_map(|word| word.value.strip_prefix(b"-cl-std=")) {
            Some([_, _, major @ b'1'..=b'9', b'.', minor @ b'0'..=b'9']) => {
                u32::from(major - b'0') * 100 + u32::from(minor - b'0') * 10
            }
            Some(other) if other.contains(&b'+') => return Err(Declined::OtherLanguage),
            _ => on_device("__OPENCL_C_VERSION__=").and_then(|value| value.parse().ok()).unwrap_or(120),
        };
        let has_generic = (version == 200 || version > 200 && on_device(GENERIC_FEATURE).is_some())
            && !matches!(assumption, Assumption::NoGenericSpace);

        let mut prelude = Prelude(KERNEL_EXEC.into());
        prelude.set(format!("__OPENCL_VERSION__={version}").as_bytes(), true);
        for entry in ALWAYS_DEFINED.split(' ').chain(request.device_macros.iter().map(String::as_str)) {
            prelude.set(entry.as_bytes(), true);
        }
        prelude.set(format!("__OPENCL_C_VERSION__={version}").as_bytes(), true);
        prelude.set(GENERIC_FEATURE.as_bytes(), has_generic);
        prelude
            .set(b"__FAST_RELAXED_MATH__", words.iter().any(|word| word.value == b"-cl-fast-relaxed-math"));
        if let Assumption::Macro { name, defined } = assumption {
            prelude.set(name.as_bytes(), *defined);
        }
        for (letter, operand) in option_values(&words).filter(|(letter, _)| *letter != b'I') {
            prelude.set(operand, letter == b'D');
        }
        let Request { repair_unqualified, will_be_linked, .. } = *request;
        let has_double = on_device("cl_khr_fp64").is_some();
        let has_double_literals =
            has_double && !words.iter().any(|word| word.value == b"-cl-single-precision-constant");
        Ok((
            Self { has_generic, has_double, has_double_literals, repair_unqualified, will_be_linked },
            prelude.0,
        ))
    }
}

struct Prelude(Vec<u8>);

impl Prelude {
    /// `entry` is `NAME` or `NAME=VALUE`. As in Clang, a value ends with its first line.
    fn set(&mut self, entry: &[u8], defined: bool) {
        let line = &entry[..memchr::memchr2(b'\n', b'\r', entry).unwrap_or(entry.len())];
        let (name, value) =
            memchr::memchr(b'=', line).map_or((line, &b"1"[..]), |at| (&line[..at], &line[at + 1..]));
        let directive: &[u8] = if defined { b"#define " } else { b"#undef " };
        // The second line end is for a value that ends in a backslash.
        for part in [directive, name, b" ", value, b"\n\n"] {
            self.0.extend_from_slice(part);
        }
    }
}
