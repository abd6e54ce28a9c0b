//! What a GPU's descriptions say about it, and which backend suits it. Pure and safe.

#![forbid(unsafe_code)]

mod adreno;
mod policy;
#[cfg(test)]
mod tests;

use std::fmt;

pub use adreno::Adreno;
pub use policy::Backend;

/// Who designed a GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vendor {
    Amd,
    Apple,
    Arm,
    Broadcom,
    Huawei,
    Imagination,
    Intel,
    Nvidia,
    Qualcomm,
    Samsung,
    Vivante,
}

/// The words that name a vendor, in lower case. Product lines come before companies, because one company's chip may
/// hold another's GPU.
const VENDOR_WORDS: [(&str, Vendor); 21] = [
    ("adreno", Vendor::Qualcomm),
    ("mali", Vendor::Arm),
    ("immortalis", Vendor::Arm),
    ("powervr", Vendor::Imagination),
    ("xclipse", Vendor::Samsung),
    ("maleoon", Vendor::Huawei),
    ("vivante", Vendor::Vivante),
    ("videocore", Vendor::Broadcom),
    ("geforce", Vendor::Nvidia),
    ("radeon", Vendor::Amd),
    ("qualcomm", Vendor::Qualcomm),
    ("imagination", Vendor::Imagination),
    ("samsung", Vendor::Samsung),
    ("huawei", Vendor::Huawei),
    ("verisilicon", Vendor::Vivante),
    ("broadcom", Vendor::Broadcom),
    ("nvidia", Vendor::Nvidia),
    ("amd", Vendor::Amd),
    ("intel", Vendor::Intel),
    ("apple", Vendor::Apple),
    ("arm", Vendor::Arm),
];

impl fmt::Display for Vendor {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Amd => formatter.write_str("AMD"),
            Self::Nvidia => formatter.write_str("NVIDIA"),
            _ => fmt::Debug::fmt(self, formatter),
        }
    }
}

/// One GPU, as far as its descriptions tell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Gpu {
    pub vendor: Option<Vendor>,
    /// `None` for other GPUs, and for an Adreno whose driver does not give the model.
    pub adreno: Option<Adreno>,
}

impl Gpu {
    /// Reads the strings that describe one GPU: OpenCL's device name and version, Vulkan's `deviceName`, or
    /// `GL_RENDERER`. Drivers differ in which of them holds the model. Letter case is ignored.
    pub fn parse(descriptions: &[impl AsRef<str>]) -> Self {
        let descriptions: Vec<_> =
            descriptions.iter().map(|text| text.as_ref().to_ascii_lowercase()).collect();
        let mentions = |word| {
            descriptions
                .iter()
                .any(|text| text.split(|c: char| !c.is_ascii_alphabetic()).any(|found| found == word))
        };
        Self {
            vendor: VENDOR_WORDS.iter().find(|(word, _)| mentions(*word)).map(|(_, vendor)| *vendor),
            adreno: descriptions.iter().find_map(|text| Adreno::find(text)),
        }
    }
}
