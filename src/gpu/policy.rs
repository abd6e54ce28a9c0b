//! The choice of backend that whisper.cpp's Android packagers adopted: Vulkan crashes on Adreno, and ggml's OpenCL
//! kernels need a recent one.

use std::fmt;

use super::{Adreno, Gpu};

/// The newest Adreno on which neither GPU backend is used.
const NEWEST_UNSUPPORTED: Adreno = Adreno::Numbered(700);

/// The backend that a ggml-based application should use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    /// No Adreno of a known model.
    VulkanOrCpu,
    /// Adreno above 700.
    OpenCl,
    /// Adreno 1 to 700.
    CpuOnly,
}

impl Backend {
    /// The backend for a machine with these GPUs. The oldest Adreno decides.
    pub fn for_gpus(gpus: impl IntoIterator<Item = Gpu>) -> Self {
        match gpus.into_iter().filter_map(|gpu| gpu.adreno).min() {
            None => Self::VulkanOrCpu,
            Some(oldest) if oldest > NEWEST_UNSUPPORTED => Self::OpenCl,
            Some(_) => Self::CpuOnly,
        }
    }

    pub fn loads_opencl(self) -> bool {
        self == Self::OpenCl
    }

    pub fn unloads_vulkan(self) -> bool {
        self == Self::CpuOnly
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::VulkanOrCpu => "Vulkan or CPU",
            Self::OpenCl => "OpenCL",
            Self::CpuOnly => "CPU only",
        })
    }
}
