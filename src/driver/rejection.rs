//! Why a library is of no use as a driver.

use std::path::Path;
use std::{fmt, io};

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "status", content = "detail", rename_all = "snake_case")]
pub enum Rejection {
    Absent,
    IsClshim,
    /// An ICD loader for the vendors folder that we read ourselves.
    IsLoader,
    /// Android's linker namespaces keep it from this process.
    Refused,
    /// With the dynamic linker's message.
    CannotOpen(String),
    MissingDependency(String),
    #[serde(rename = "not_opencl")]
    NotOpenCl,
    NoPlatforms,
    NoDevices,
    /// With the name of the earlier driver.
    SameGpu(String),
    /// With how the process ended. Only `clshim doctor` lives to tell of this, and of the next.
    Crashed(String),
    Hung,
}

impl Rejection {
    /// Reads what glibc or bionic said when it could not open `file`.
    pub(super) fn from_linker(file: &Path, message: String) -> Self {
        let (culprit, rejection) = if let Some((name, why)) = bionic_complaint(&message) {
            match why {
                _ if why.starts_with("not found") => (name, Self::Absent),
                _ if why.contains("is not accessible for the namespace") => (name, Self::Refused),
                _ => return Self::CannotOpen(message),
            }
        } else if let Some(name) = absent_to_glibc(&message) {
            (name, Self::Absent)
        } else {
            return Self::CannotOpen(message);
        };
        if culprit == file.to_string_lossy() { rejection } else { Self::MissingDependency(culprit.into()) }
    }

    /// How far the attempt got, so that the most telling of several can be shown.
    pub fn progress(&self) -> u8 {
        match self {
            Self::Absent => 0,
            Self::IsClshim | Self::IsLoader => 1,
            Self::Refused => 2,
            Self::CannotOpen(_) | Self::MissingDependency(_) => 3,
            Self::NotOpenCl => 4,
            Self::NoPlatforms | Self::NoDevices => 5,
            Self::SameGpu(_) | Self::Crashed(_) | Self::Hung => 6,
        }
    }

    /// Whether the linker did its part.
    pub(super) fn was_loaded(&self) -> bool {
        !matches!(self, Self::Absent | Self::Refused | Self::CannotOpen(_) | Self::MissingDependency(_))
    }

    /// Whether it would have ended the application.
    pub fn is_fatal(&self) -> bool {
        matches!(self, Self::Crashed(_) | Self::Hung)
    }
}

/// Splits `library "NAME" WHY`.
fn bionic_complaint(message: &str) -> Option<(&str, &str)> {
    message.trim_start_matches("dlopen failed: ").strip_prefix("library \"")?.split_once("\" ")
}

/// The file that glibc could not find. Its words follow the application's locale; the name before them does not.
fn absent_to_glibc(message: &str) -> Option<&str> {
    let no_such_file = io::Error::from_raw_os_error(libc::ENOENT).to_string();
    let (rest, cause) = message.rsplit_once(": ")?;
    no_such_file.starts_with(cause).then_some(rest.rsplit_once(": ")?.0)
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Absent => f.write_str("absent"),
            Self::IsClshim => f.write_str("clshim itself"),
            Self::IsLoader => f.write_str("the system's loader, not a driver"),
            Self::Refused => f.write_str("refused by the linker namespace"),
            Self::CannotOpen(message) => write!(f, "cannot be loaded: {message}"),
            Self::MissingDependency(name) => write!(f, "missing dependency: {name}"),
            Self::NotOpenCl => f.write_str("no OpenCL entry point"),
            Self::NoPlatforms => f.write_str("no platforms"),
            Self::NoDevices => f.write_str("no devices"),
            Self::SameGpu(earlier) => write!(f, "the same GPU as {earlier}"),
            Self::Crashed(how) => write!(f, "crashed ({how})"),
            Self::Hung => f.write_str("no answer in the time allowed"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Rejection::{self, *};

    fn read(message: &str) -> Rejection {
        Rejection::from_linker("/vendor/libGpu.so".as_ref(), message.into())
    }

    #[test]
    fn reads_glibc() {
        let missing = ": cannot open shared object file: No such file or directory";
        assert_eq!(read(&format!("/vendor/libGpu.so{missing}")), Absent);
        assert_eq!(read(&format!("libdrm.so.2{missing}")), MissingDependency("libdrm.so.2".into()));
        let other = "/vendor/libGpu.so: wrong ELF class: ELFCLASS32";
        assert_eq!(read(other), CannotOpen(other.into()));
    }

    #[test]
    fn reads_bionic() {
        let refused =
            r#"needed or dlopened by "/data/app/libOpenCL.so" is not accessible for the namespace "clns-4""#;
        let needs_gsl = MissingDependency("libgsl.so".into());
        for (message, expected) in [
            (r#"library "/vendor/libGpu.so" not found"#, Absent),
            (&format!(r#"library "/vendor/libGpu.so" {refused}"#), Refused),
            (r#"library "libgsl.so" not found"#, needs_gsl.clone()),
            (
                r#"library "libgsl.so" not found: needed by /vendor/libGpu.so in namespace (default)"#,
                needs_gsl,
            ),
        ] {
            assert_eq!(read(&format!("dlopen failed: {message}")), expected);
        }
        let other = r#"dlopen failed: cannot locate symbol "gsl_open" referenced by "/vendor/libGpu.so"..."#;
        assert_eq!(read(other), CannotOpen(other.into()));
    }
}
