//! Which macros are the driver's to define, so that testing one is a guess.

use super::{Assumption, Preprocessor, Sym};

/// Reserved names that no compiler of OpenCL C defines.
const FOREIGN: &str = "__cplusplus __OPENCL_CPP __CL_CPP __CUDA __NVCC __HIP __METAL";
/// A device lists these, so one that the request lacks is very likely undefined.
const LISTED: &str = "cl_ cles_ __opencl_c_ __IMAGE_SUPPORT__ __EMBEDDED_PROFILE__";
/// A compiler may define these without the device saying so.
const UNLISTED: &str = "__ CL_ CLK_ FP_FAST_FMA VULKAN";

/// The language's own constants, whose values we do not carry.
const STANDARD: &str = "NULL NAN INFINITY MAXFLOAT HUGE_VAL FP_ILOGB CHAR_BIT M_E M_L M_PI M_1_ M_2_ M_SQRT \
    CHAR_M SCHAR_M UCHAR_M SHRT_M USHRT_M INT_M UINT_M LONG_M ULONG_M FLT_M FLT_DIG FLT_EPSILON FLT_RADIX \
    DBL_ HALF_MA HALF_MIN HALF_DIG HALF_EPSILON HALF_RADIX";

/// A macro that a condition tested, and that it is the driver's business to define.
pub struct DriverMacro {
    pub name: String,
    pub defined: bool,
    /// The request says nothing about it.
    pub guessed: bool,
}

impl DriverMacro {
    pub fn opposite(&self) -> Assumption {
        Assumption::Macro { name: self.name.clone(), defined: !self.defined }
    }
}

impl Preprocessor<'_> {
    /// Whether the macro is defined. HandleMap it if the answer may be wrong.
    pub(super) fn ask(&mut self, sym: Sym) -> bool {
        let starts_with = |prefixes| self.symbols.starts_with_any(sym, prefixes);
        let is_listed = starts_with(LISTED);
        let is_unlisted = !is_listed && starts_with(UNLISTED) && !starts_with(FOREIGN);
        let is_standard = starts_with(STANDARD);
        let may_be_included = self.stream.unseen_include.is_some();
        let name = self.name(sym);
        let defined = name.definition.is_some();
        let guessed = !name.settled && !defined && (is_unlisted || is_standard || may_be_included);
        name.guessed |= guessed && is_standard;
        let is_new = (guessed || is_listed) && !std::mem::replace(&mut name.asked, true);
        self.guessing |= guessed || name.guessed;
        if is_new {
            self.stream.driver_macros.push(DriverMacro { name: self.symbols.display(sym), defined, guessed });
        }
        defined
    }
}
