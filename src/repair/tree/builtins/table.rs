//! The built-in functions and constants of OpenCL C 3.0, section 6.15, and of its sub-group extensions.

use self::Slot::*;
use crate::repair::tree::types::Scalar::{self, *};
use crate::repair::tree::types::Type;

/// One line of the specification: an overload for each element type, at each width.
pub struct Form {
    pub elements: &'static [Scalar],
    pub widths: &'static [u8],
    pub result: Slot,
    pub parameters: &'static [Slot],
}

/// The type of a parameter or result, in terms of the overload's own: the specification's `gentype`.
#[derive(Clone, Copy)]
pub enum Slot {
    T,
    /// One element of `T`.
    Element,
    /// `T` with signed or unsigned integers of the same size.
    Signed,
    Unsigned,
    /// What comparing two `T` gives.
    Truth,
    /// As wide as `T`, with these elements.
    Of(Scalar),
    /// `T` with elements of twice the size.
    Doubled,
    Is(Type),
    PointerTo(&'static Slot),
    /// An argument that has no bearing on the result, such as an image or its coordinates.
    Any,
}

const ALL: &[u8] = &[1, 2, 3, 4, 8, 16];
const VECTORS: &[u8] = &[2, 3, 4, 8, 16];
const GEOMETRIC: &[u8] = &[1, 2, 3, 4];
const SCALAR: &[u8] = &[1];

const INTEGERS: &[Scalar] = &Scalar::INTEGERS;
const FLOATS: &[Scalar] = &Scalar::FLOATS;
const NUMBERS: &[Scalar] = &[Char, UChar, Short, UShort, Int, UInt, Long, ULong, Half, Float, Double];
const WORDS: &[Scalar] = &[Int, UInt];
const LONGS: &[Scalar] = &[Long, ULong];
/// What work-group and sub-group functions take.
const SHARED: &[Scalar] = &[Int, UInt, Long, ULong, Half, Float, Double];

const INT: Slot = Is(Type::INT);
const UINT: Slot = Is(Type::Scalar(UInt));
const SIZE: Slot = Is(Type::Scalar(Size));
const VOID: Slot = Is(Type::Void);

macro_rules! forms {
    ($($elements:expr, $widths:expr, ($($parameter:expr),*) => $result:expr);+) => {
        &[$(Form { elements: $elements, widths: $widths, result: $result, parameters: &[$($parameter),*] }),+]
    };
    (($($parameter:expr),*) => $result:expr) => {
        forms!(&[Int], SCALAR, ($($parameter),*) => $result)
    };
}

/// `convert_`, `as_`, `vload` and `vstore` carry their types in their names, and are not here.
#[rustfmt::skip]
pub fn overloads(name: &str) -> Option<&'static [Form]> {
    Some(match name {
        "get_global_id" | "get_global_size" | "get_global_offset" | "get_local_id" | "get_local_size"
        | "get_enqueued_local_size" | "get_group_id" | "get_num_groups" => forms!((UINT) => SIZE),
        "get_global_linear_id" | "get_local_linear_id" => forms!(() => SIZE),
        "get_work_dim" | "get_sub_group_size" | "get_max_sub_group_size" | "get_num_sub_groups"
        | "get_enqueued_num_sub_groups" | "get_sub_group_id" | "get_sub_group_local_id" => forms!(() => UINT),
        "barrier" | "mem_fence" | "read_mem_fence" | "write_mem_fence" => forms!((Any) => VOID),

        "acos" | "acosh" | "acospi" | "asin" | "asinh" | "asinpi" | "atan" | "atanh" | "atanpi" | "cbrt" | "ceil"
        | "cos" | "cosh" | "cospi" | "erf" | "erfc" | "exp" | "exp2" | "exp10" | "expm1" | "fabs" | "floor"
        | "lgamma" | "log" | "log2" | "log10" | "log1p" | "logb" | "rint" | "round" | "rsqrt" | "sin" | "sinh"
        | "sinpi" | "sqrt" | "tan" | "tanh" | "tanpi" | "tgamma" | "trunc" | "degrees" | "radians" | "sign" => {
            forms!(FLOATS, ALL, (T) => T)
        }
        "atan2" | "atan2pi" | "copysign" | "fdim" | "fmod" | "hypot" | "maxmag" | "minmag" | "nextafter" | "pow"
        | "powr" | "remainder" => forms!(FLOATS, ALL, (T, T) => T),
        "fma" | "mad" => forms!(FLOATS, ALL, (T, T, T) => T),
        "fmax" | "fmin" => forms!(FLOATS, ALL, (T, T) => T; FLOATS, VECTORS, (T, Element) => T),
        "fract" | "modf" | "sincos" => forms!(FLOATS, ALL, (T, PointerTo(&T)) => T),
        "frexp" | "lgamma_r" => forms!(FLOATS, ALL, (T, PointerTo(&Of(Int))) => T),
        "remquo" => forms!(FLOATS, ALL, (T, T, PointerTo(&Of(Int))) => T),
        "ilogb" => forms!(FLOATS, ALL, (T) => Of(Int)),
        "ldexp" => forms!(FLOATS, ALL, (T, Of(Int)) => T; FLOATS, VECTORS, (T, INT) => T),
        "pown" | "rootn" => forms!(FLOATS, ALL, (T, Of(Int)) => T),
        "nan" => forms!(FLOATS, ALL, (Unsigned) => T),
        "half_cos" | "half_exp" | "half_exp2" | "half_exp10" | "half_log" | "half_log2" | "half_log10"
        | "half_recip" | "half_rsqrt" | "half_sin" | "half_sqrt" | "half_tan" | "native_cos" | "native_exp"
        | "native_exp2" | "native_exp10" | "native_log" | "native_log2" | "native_log10" | "native_recip"
        | "native_rsqrt" | "native_sin" | "native_sqrt" | "native_tan" => forms!(&[Float], ALL, (T) => T),
        "half_divide" | "half_powr" | "native_divide" | "native_powr" => forms!(&[Float], ALL, (T, T) => T),

        "abs" => forms!(INTEGERS, ALL, (T) => Unsigned),
        "abs_diff" => forms!(INTEGERS, ALL, (T, T) => Unsigned),
        "clz" | "ctz" | "popcount" => forms!(INTEGERS, ALL, (T) => T),
        "add_sat" | "sub_sat" | "hadd" | "rhadd" | "mul_hi" | "rotate" => forms!(INTEGERS, ALL, (T, T) => T),
        "mad_hi" | "mad_sat" => forms!(INTEGERS, ALL, (T, T, T) => T),
        "mul24" => forms!(WORDS, ALL, (T, T) => T),
        "mad24" => forms!(WORDS, ALL, (T, T, T) => T),
        "upsample" => forms!(&[Char, UChar, Short, UShort, Int, UInt], ALL, (T, Unsigned) => Doubled),

        "max" | "min" => forms!(NUMBERS, ALL, (T, T) => T; NUMBERS, VECTORS, (T, Element) => T),
        "clamp" => forms!(NUMBERS, ALL, (T, T, T) => T; NUMBERS, VECTORS, (T, Element, Element) => T),
        "mix" => forms!(FLOATS, ALL, (T, T, T) => T; FLOATS, VECTORS, (T, T, Element) => T),
        "step" => forms!(FLOATS, ALL, (T, T) => T; FLOATS, VECTORS, (Element, T) => T),
        "smoothstep" => forms!(FLOATS, ALL, (T, T, T) => T; FLOATS, VECTORS, (Element, Element, T) => T),

        "cross" => forms!(FLOATS, &[3, 4], (T, T) => T),
        "dot" | "distance" => forms!(FLOATS, GEOMETRIC, (T, T) => Element),
        "length" => forms!(FLOATS, GEOMETRIC, (T) => Element),
        "normalize" => forms!(FLOATS, GEOMETRIC, (T) => T),
        "fast_distance" => forms!(&[Float], GEOMETRIC, (T, T) => Element),
        "fast_length" => forms!(&[Float], GEOMETRIC, (T) => Element),
        "fast_normalize" => forms!(&[Float], GEOMETRIC, (T) => T),

        "isequal" | "isnotequal" | "isgreater" | "isgreaterequal" | "isless" | "islessequal" | "islessgreater"
        | "isordered" | "isunordered" => forms!(FLOATS, ALL, (T, T) => Truth),
        "isfinite" | "isinf" | "isnan" | "isnormal" | "signbit" => forms!(FLOATS, ALL, (T) => Truth),
        "any" | "all" => forms!(&[Char, Short, Int, Long], ALL, (T) => INT),
        "bitselect" => forms!(NUMBERS, ALL, (T, T, T) => T),
        "select" => forms!(NUMBERS, ALL, (T, T, Signed) => T; NUMBERS, ALL, (T, T, Unsigned) => T),

        "atomic_add" | "atomic_sub" | "atomic_min" | "atomic_max" | "atomic_and" | "atomic_or" | "atomic_xor" => {
            forms!(WORDS, SCALAR, (PointerTo(&T), T) => T)
        }
        "atomic_xchg" => forms!(&[Int, UInt, Float], SCALAR, (PointerTo(&T), T) => T),
        "atom_add" | "atom_sub" | "atom_min" | "atom_max" | "atom_and" | "atom_or" | "atom_xor" | "atom_xchg" => {
            forms!(WORDS, SCALAR, (PointerTo(&T), T) => T; LONGS, SCALAR, (PointerTo(&T), T) => T)
        }
        "atomic_inc" | "atomic_dec" | "atom_inc" | "atom_dec" => {
            forms!(WORDS, SCALAR, (PointerTo(&T)) => T; LONGS, SCALAR, (PointerTo(&T)) => T)
        }
        "atomic_cmpxchg" | "atom_cmpxchg" => {
            forms!(WORDS, SCALAR, (PointerTo(&T), T, T) => T; LONGS, SCALAR, (PointerTo(&T), T, T) => T)
        }

        "read_imagef" => forms!(&[Float], &[4], (Any, Any) => T; &[Float], &[4], (Any, Any, Any) => T),
        "read_imageh" => forms!(&[Half], &[4], (Any, Any) => T; &[Half], &[4], (Any, Any, Any) => T),
        "read_imagei" => forms!(&[Int], &[4], (Any, Any) => T; &[Int], &[4], (Any, Any, Any) => T),
        "read_imageui" => forms!(&[UInt], &[4], (Any, Any) => T; &[UInt], &[4], (Any, Any, Any) => T),
        "write_imagef" => forms!(&[Float], &[4], (Any, Any, T) => VOID),
        "write_imageh" => forms!(&[Half], &[4], (Any, Any, T) => VOID),
        "write_imagei" => forms!(&[Int], &[4], (Any, Any, T) => VOID),
        "write_imageui" => forms!(&[UInt], &[4], (Any, Any, T) => VOID),
        "get_image_width" | "get_image_height" | "get_image_depth" | "get_image_channel_data_type"
        | "get_image_channel_order" => forms!((Any) => INT),
        "get_image_array_size" => forms!((Any) => SIZE),

        "work_group_all" | "work_group_any" | "sub_group_all" | "sub_group_any" => forms!((INT) => INT),
        "work_group_broadcast" | "sub_group_broadcast" | "sub_group_shuffle" | "sub_group_shuffle_xor"
        | "sub_group_shuffle_up" | "sub_group_shuffle_down" => forms!(SHARED, SCALAR, (T, Any) => T),
        _ if is_collective(name) => forms!(SHARED, SCALAR, (T) => T),
        _ => return None,
    })
}

fn is_collective(name: &str) -> bool {
    let rest = name.strip_prefix("work_group_").or(name.strip_prefix("sub_group_"));
    rest.and_then(|rest| rest.rsplit_once('_')).is_some_and(|parts| {
        matches!(parts, ("reduce" | "scan_inclusive" | "scan_exclusive", "add" | "min" | "max"))
    })
}

/// The type of a constant that the language defines, and its value if that is an integer.
pub fn constant(name: &str) -> Option<(Scalar, Option<i128>)> {
    let integer = |scalar, value: i128| Some((scalar, Some(value)));
    match name {
        "true" => integer(Bool, 1),
        "false" => integer(Bool, 0),
        "CHAR_BIT" => integer(Int, 8),
        "CHAR_MAX" | "SCHAR_MAX" => integer(Int, i8::MAX.into()),
        "CHAR_MIN" | "SCHAR_MIN" => integer(Int, i8::MIN.into()),
        "UCHAR_MAX" => integer(Int, u8::MAX.into()),
        "SHRT_MAX" => integer(Int, i16::MAX.into()),
        "SHRT_MIN" => integer(Int, i16::MIN.into()),
        "USHRT_MAX" => integer(Int, u16::MAX.into()),
        "INT_MAX" => integer(Int, i32::MAX.into()),
        "INT_MIN" => integer(Int, i32::MIN.into()),
        "UINT_MAX" => integer(UInt, u32::MAX.into()),
        "LONG_MAX" => integer(Long, i64::MAX.into()),
        "LONG_MIN" => integer(Long, i64::MIN.into()),
        "ULONG_MAX" => integer(ULong, u64::MAX.into()),
        "FLT_MAX" | "FLT_MIN" | "FLT_EPSILON" | "MAXFLOAT" | "HUGE_VALF" | "INFINITY" | "NAN" => {
            Some((Float, None))
        }
        "HALF_MAX" | "HALF_MIN" | "HALF_EPSILON" => Some((Half, None)),
        "DBL_MAX" | "DBL_MIN" | "DBL_EPSILON" | "HUGE_VAL" => Some((Double, None)),
        _ => {
            let (stem, scalar) = match name.strip_prefix("M_")? {
                rest if let Some(stem) = rest.strip_suffix("_F") => (stem, Float),
                rest if let Some(stem) = rest.strip_suffix("_H") => (stem, Half),
                rest => (rest, Double),
            };
            let mut known =
                "E LOG2E LOG10E LN2 LN10 PI PI_2 PI_4 1_PI 2_PI 2_SQRTPI SQRT2 SQRT1_2".split(' ');
            known.any(|other| other == stem).then_some((scalar, None))
        }
    }
}
