//! Enables an extension that the device has and the source uses without asking.

use super::case::Case;
use crate::repair::amendment::Amendment;
use crate::repair::rejection::Reach;
use crate::repair::tree::Scalar;

/// Each extension, and how the names that need its pragma on some compiler begin.
const EXTENSIONS: [(&str, &str); 6] = [
    ("cl_khr_fp16", "half convert_half as_half read_imageh write_imageh"),
    ("cl_khr_subgroups", "sub_group_ get_sub_group_ get_max_sub_group_ get_num_sub_groups"),
    ("cl_arm_integer_dot_product_int8", "arm_dot"),
    ("cl_arm_integer_dot_product_accumulate_int8", "arm_dot_acc"),
    ("cl_arm_integer_dot_product_accumulate_int16", "arm_dot_acc"),
    ("cl_arm_integer_dot_product_accumulate_saturate_int8", "arm_dot_acc_sat"),
];

pub fn run(case: &Case, amendment: &mut Amendment) {
    for (extension, starts) in EXTENSIONS.into_iter().filter(|(extension, _)| case.device_has(extension)) {
        // `half_sqrt` and its like work on `float`.
        let needs_it = |word: &&str| {
            starts.split(' ').any(|start| word.starts_with(start)) && !word.starts_with("half_")
        };
        let is_enabled =
            case.extension_pragmas().any(|pragma| pragma.extension == extension && pragma.enables);
        let is_certain = || !is_enabled && extension == "cl_khr_fp16" && case.computes_with(Scalar::Half);
        // The source's own pragma may come too late.
        let is_suspected = |word: &str| {
            case.rejection.suspects(word) && (!is_enabled || case.rejection.reach == Reach::Anything)
        };
        if is_certain() || case.foreign_words().filter(needs_it).any(is_suspected) {
            let reason = format!("{extension} is used, so it is enabled");
            amendment.put_first(format!("#pragma OPENCL EXTENSION {extension} : enable\n"), reason);
        }
    }
}
