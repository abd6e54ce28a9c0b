//! What we know of particular drivers: one row for each, looked up once for each platform.

pub mod clspv;
pub mod flags;
pub mod pocl;
mod row;
mod rows;

use self::flags::Flag;
pub use self::row::{Binaries, Compiler, Quirks, Tool};

impl Quirks {
    /// The row for a platform's `CL_PLATFORM_NAME` and `CL_PLATFORM_VERSION`.
    pub fn of(name: &str, version: &str) -> &'static Self {
        let has_any = |text: &str, wanted: &[&str]| {
            let mut words = text.split(|c: char| !c.is_ascii_alphanumeric());
            words.any(|word| wanted.iter().any(|wanted| word.eq_ignore_ascii_case(wanted)))
        };
        let fits = |row: &&Self| has_any(name, row.in_name) || has_any(version, row.in_version);
        rows::ROWS.iter().find(fits).unwrap_or(&Self::UNKNOWN)
    }

    /// Whether `flag` is private to some other maker's compiler.
    pub fn is_foreign(&self, flag: &Flag) -> bool {
        !flag.matches_any(self.private_options)
            && rows::ROWS.iter().any(|row| flag.matches_any(row.private_options))
    }
}

/// Whether an environment variable may steer some driver's compiler. Every row counts for every platform, because one
/// driver may stand on another.
pub fn is_drivers_variable(name: &[u8]) -> bool {
    let is_a_loaders =
        name.starts_with(b"OCL_ICD_") || matches!(name, b"OPENCL_VENDOR_PATH" | b"OPENCL_LAYER_PATH");
    let lists = rows::ROWS.iter().map(|row| row.variables).chain([rows::COMMON_VARIABLES]);
    lists.flat_map(str::split_ascii_whitespace).any(|start| name.starts_with(start.as_bytes()))
        && !is_a_loaders
        || name.ends_with(b"BUILD_OPTIONS")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn real_platforms_find_their_rows() {
        for (name, version, row) in [
            ("Portable Computing Language", "OpenCL 3.0 PoCL 3.1+debian  Linux", "PoCL"),
            ("A name that the user chose", "OpenCL 3.0 PoCL 7.1", "PoCL"),
            ("QUALCOMM Snapdragon(TM)", "OpenCL 3.0 QUALCOMM build: 0800.46", "Adreno"),
            ("ARM Platform", "OpenCL 3.0 v1.r32p1-01eac0", "Mali"),
            ("Samsung Mobile GPU Platform", "OpenCL 3.0", "Xclipse"),
            ("Samsung Mobile GPU Platform", "OpenCL 3.0 ANGLE 2.1", "ANGLE"),
            ("Intel(R) OpenCL", "OpenCL 3.0 LINUX", "Intel"),
            ("Charm Triangle", "OpenCL 1.2", "unknown"),
        ] {
            assert_eq!(Quirks::of(name, version).name, row, "{name}");
        }
    }

    #[test]
    fn other_programs_variables_are_not_a_drivers() {
        for name in ["NEO4J_PASSWORD", "NEON_API_KEY", "ROCKETCHAT_TOKEN", "OCL_ICD_VENDORS"] {
            assert!(!is_drivers_variable(name.as_bytes()), "{name}");
        }
        for name in ["NEOReadDebugKeys", "ROCR_VISIBLE_DEVICES", "POCL_DEVICES", "PYOPENCL_BUILD_OPTIONS"] {
            assert!(is_drivers_variable(name.as_bytes()), "{name}");
        }
    }
}
