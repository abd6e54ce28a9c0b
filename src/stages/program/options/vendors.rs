//! Options that belong to one vendor's compiler.

use super::Flag;
use crate::stages::program::compiler::Names;

/// Words in the names of a vendor's platforms, and its options.
const PRIVATE: [(&[&str], &str); 6] = [
    (&["qualcomm"], "-qcom-* -cl-qcom-*"),
    (&["arm"], "-cl-arm-* -fregister-allocation -fkernel-* -fno-kernel-*"),
    (&["powervr"], "-pixel-* -cl-img-*"),
    (&["intel"], "-cl-intel-* -ze-*"),
    (&["nvidia"], "-cl-nv-*"),
    (&["amd"], "-save-temps*"),
];

pub fn drop_foreign(flags: &mut Vec<Flag>, platform: &Names) {
    for (_, options) in PRIVATE.iter().filter(|(vendor, _)| !platform.has_any(vendor)) {
        flags.retain(|flag| !flag.matches_any(options));
    }
}
