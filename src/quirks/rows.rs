//! The table of drivers. The first row that fits a platform is its own.
//!
//! "Measured" means seen on that driver. Nothing was measured on a phone: those rows rest on what frameworks do there.

use super::row::{Binaries, Compiler, Quirks, Tool};
use crate::api::*;

/// Variables of the parts that several drivers share.
pub const COMMON_VARIABLES: &str =
    "CL_ OCL OPENCL_ LLVM_ CLANG_ CLSPV_ MESA_ GALLIUM_ GALLIVM_ LP_ NIR_ ACO_ IR3_ PAN_";

/// LiteRT, MNN, MACE, TNN and OpenCV fetch a program's binaries straight after its build, on every GPU that they run
/// on. Makers test with those, so it is the trodden path.
const WITH_OWN_COMPILER: Quirks =
    Quirks { compiler: Compiler::Own, binaries: Binaries::AfterBuild, ..Quirks::UNKNOWN };

pub const ROWS: &[Quirks] = &[
    Quirks {
        name: "ANGLE",
        in_name: &["angle"],
        in_version: &["angle"],
        compiler: Compiler::Clspv,
        variables: "ANGLE_",
        // By its source, a binary is a header and the SPIR-V that the build made.
        binaries: Binaries::AfterBuild,
        ..Quirks::UNKNOWN
    },
    Quirks {
        name: "clvk",
        in_name: &["clvk"],
        in_version: &["clvk"],
        compiler: Compiler::Clspv,
        variables: "CLVK_",
        // From its config.cpp, which does not expand the `~`.
        configuration: &[
            "/etc/clvk.conf",
            "/system/etc/clvk.conf",
            "/vendor/etc/clvk.conf",
            "/usr/local/etc/clvk.conf",
            "~/.config/clvk.conf",
            "clvk.conf",
            "$CLVK_CONFIG_FILE",
        ],
        tools: &[
            Tool { name: "clspv", variable: "CLVK_CLSPV_PATH", setting: "clspv_path" },
            Tool { name: "llvm-spirv", variable: "CLVK_LLVMSPIRV_BIN", setting: "llvmspirv_bin" },
        ],
        binaries: Binaries::AfterBuild,
        // Measured: every CLBlast test program crashes at exit.
        tears_down_at_exit: true,
        ..Quirks::UNKNOWN
    },
    Quirks {
        name: "Xclipse",
        in_name: &["samsung"],
        // Newer ones are ANGLE under Samsung's name, which does not say so.
        compiler: Compiler::Unknown,
        ..WITH_OWN_COMPILER
    },
    Quirks {
        name: "Adreno",
        in_name: &["qualcomm"],
        private_options: "-qcom-* -cl-qcom-*",
        variables: "QCOM_",
        ..WITH_OWN_COMPILER
    },
    Quirks {
        name: "Mali",
        in_name: &["arm"],
        private_options: "-cl-arm-* -fregister-allocation -fkernel-* -fno-kernel-*",
        variables: "MALI_",
        // Users report that older ones compile in `clCreateKernel`.
        binaries: Binaries::AfterEachKernel,
        ..WITH_OWN_COMPILER
    },
    Quirks {
        name: "PowerVR",
        in_name: &["powervr"],
        private_options: "-pixel-* -cl-img-*",
        variables: "PVR",
        // Where its application hints are read from.
        configuration: &["/etc/powervr.ini", "/vendor/etc/powervr.ini", "powervr.ini"],
        ..WITH_OWN_COMPILER
    },
    Quirks { name: "Vivante", in_name: &["vivante"], variables: "VIV_ VC_", ..WITH_OWN_COMPILER },
    Quirks { name: "Maleoon", in_name: &["maleoon"], ..WITH_OWN_COMPILER },
    Quirks {
        name: "Intel",
        in_name: &["intel"],
        private_options: "-cl-intel-* -ze-*",
        variables: "INTEL_ IGC_ NEO_ NEOReadDebugKeys VOLCANO_ DISABLE_INFER_AS DPCPP_CPU_ SYCL_CPU_",
        // Both measured on its CPU runtime.
        configuration: &["@/cl.cfg"],
        no_such_argument: CL_INVALID_VALUE,
        ..WITH_OWN_COMPILER
    },
    Quirks {
        name: "NVIDIA",
        in_name: &["nvidia"],
        private_options: "-cl-nv-*",
        variables: "CUDA_ NV_ __NV",
        // Its cache is reported to be keyed on the main source alone.
        overlooks_includes: true,
        // Measured: driver 580 copies each name into 256 bytes, and corrupts the heap with a longer one.
        can_list_kernels: false,
        ..WITH_OWN_COMPILER
    },
    Quirks {
        name: "AMD",
        in_name: &["amd"],
        private_options: "-save-temps*",
        variables: "AMD_ GPU_ HSA_ ROC_ ROCM_ ROCR_",
        ..WITH_OWN_COMPILER
    },
    Quirks {
        name: "rusticl",
        in_name: &["rusticl"],
        variables: "RUSTICL_ CLC_",
        // Measured on 22.3. It compiles in `clCreateKernel`, but its binary is SPIR-V, which does not grow there.
        overlooks_includes: true,
        ..WITH_OWN_COMPILER
    },
    Quirks {
        name: "Clover",
        in_name: &["clover"],
        compiler: Compiler::Own,
        variables: "CLOVER_",
        // Measured: it reports OpenCL 1.1, and compiles and links programs.
        table_outruns_version: true,
        ..Quirks::UNKNOWN
    },
    Quirks {
        name: "Oclgrind",
        in_name: &["oclgrind"],
        binaries: Binaries::Never("Oclgrind's reports quote the source"),
        ..WITH_OWN_COMPILER
    },
    Quirks {
        name: "PoCL",
        in_name: &["portable"],
        // A user can rename the platform.
        in_version: &["pocl"],
        variables: "POCL_",
        // Measured: the fetch makes machine code for every kernel. 3.1 crashes on recursion, and 7.1 on an endless
        // loop with a barrier.
        binaries: Binaries::AfterAllWereLaunched,
        ..WITH_OWN_COMPILER
    },
];
