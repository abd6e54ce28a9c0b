//! What the options and the device say about the language, and the macros that exist before line 1.

use super::facts::Facts;
use super::options::{
    asked_language, asked_version, macro_directive, macro_name, option_values, split_options,
};
use super::outcome::Declined;
use super::request::Request;

const GENERIC_FEATURE: &str = "__opencl_c_generic_address_space";

/// The condition under which unqualified pointers are generic.
pub const HAS_GENERIC: &str = "(__OPENCL_C_VERSION__ == 200 || (__OPENCL_C_VERSION__ > 200 && defined __opencl_c_generic_address_space))";

/// What nearly every compiler defines and many kernels test. Knowing them spares a build.
const USUAL_MACROS: &str = "CL_VERSION_1_0=100 CL_VERSION_1_1=110 CL_VERSION_1_2=120 CL_VERSION_2_0=200 \
    CL_VERSION_3_0=300 __ENDIAN_LITTLE__ cl_khr_byte_addressable_store cl_khr_global_int32_base_atomics \
    cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics \
    NULL=0 NAN INFINITY MAXFLOAT FLT_MAX FLT_MIN FLT_EPSILON M_PI_F INT_MAX=2147483647 UINT_MAX=0xffffffffu";

/// The one predefined macro that makes a declaration.
const KERNEL_EXEC: &str = "#define kernel_exec(X, T) __kernel_exec(X, T)\n#define __kernel_exec(X, T) \
    __kernel __attribute__((work_group_size_hint(X, 1, 1))) __attribute__((vec_type_hint(T)))\n";

#[derive(Clone, Copy, Debug, Default)]
pub struct Dialect {
    /// Unqualified pointers are generic, not private.
    pub has_generic: bool,
    /// The compiler's macros say so, be it true or not.
    pub promises_generic: bool,
    /// As `__OPENCL_C_VERSION__` has it. Unless the options say, it is only likely, and no guard checks it.
    pub version: u32,
    /// Program-scope data may lie in `__global`.
    pub has_program_globals: bool,
    /// `size_t` has 64 bits.
    pub has_wide_addresses: bool,
    pub has_double: bool,
    /// `1.0` is a `double`, not a `float`.
    pub has_double_literals: bool,
    pub repair_unqualified: bool,
    pub will_be_linked: bool,
    pub host_gives_addresses: bool,
}

/// The macros that exist before line 1.
pub struct Predefined {
    /// Directives for those that the options set.
    pub prelude: Vec<u8>,
    /// What the compiler's own are believed to be, as `NAME` or `NAME=VALUE`. Only conditions use them: in the
    /// text they stay names, so no belief is ever written out.
    pub believed: Vec<String>,
}

impl Dialect {
    pub fn new(request: &Request, facts: &Facts) -> Result<(Self, Predefined), Declined> {
        let words = split_options(request.options);
        let on_device =
            |prefix: &str| request.device_macros.iter().find_map(|entry| entry.strip_prefix(prefix));
        if asked_language(&words).is_some_and(|language| language.contains(&b'+')) {
            return Err(Declined::OtherLanguage);
        }
        let usual_version = || on_device("__OPENCL_C_VERSION__=")?.parse().ok();
        let version = asked_version(&words).or_else(usual_version).unwrap_or(120);
        let promises_generic = facts
            .has_generic
            .unwrap_or(version == 200 || version > 200 && on_device(GENERIC_FEATURE).is_some());

        let mut believed = vec![format!("__OPENCL_VERSION__={version}")];
        believed.extend(USUAL_MACROS.split(' ').map(String::from));
        believed.extend(request.device_macros.iter().filter(|entry| *entry != GENERIC_FEATURE).cloned());
        believed.push(format!("__OPENCL_C_VERSION__={version}"));
        believed.extend(promises_generic.then(|| GENERIC_FEATURE.into()));
        let is_relaxed = words.iter().any(|word| word.value == b"-cl-fast-relaxed-math");
        believed.extend(is_relaxed.then(|| "__FAST_RELAXED_MATH__".into()));

        let mut prelude = Vec::from(KERNEL_EXEC);
        for (letter, operand) in option_values(&words).filter(|(letter, _)| *letter != b'I') {
            if facts.overridden.iter().any(|name| name == macro_name(operand)) {
                continue;
            }
            prelude.extend(macro_directive(operand, letter == b'D'));
        }
        let Request { repair_unqualified, will_be_linked, host_gives_addresses, .. } = *request;
        let has_generic = promises_generic && !facts.lacks_generic_anyway;
        let has_double = on_device("cl_khr_fp64").is_some();
        let has_double_literals =
            has_double && !words.iter().any(|word| word.value == b"-cl-single-precision-constant");
        let is_modern = version > 200 || facts.has_generic == Some(true);
        let has_program_globals =
            version == 200 || is_modern && on_device("__opencl_c_program_scope_global_variables").is_some();
        let has_wide_addresses = on_device("__SIZEOF_POINTER__=") == Some("8");
        let dialect = Self {
            version,
            has_program_globals,
            has_wide_addresses,
            has_generic,
            promises_generic,
            has_double,
            has_double_literals,
            repair_unqualified,
            will_be_linked,
            host_gives_addresses,
        };
        Ok((dialect, Predefined { prelude, believed }))
    }
}
