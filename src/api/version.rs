//! Version numbers of platforms and extensions.

use std::fmt;

/// A `cl_version`, which orders as its parts do.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(u32);

impl Version {
    pub const OLDEST: Self = Self::new(1, 0);

    pub const fn new(major: u32, minor: u32) -> Self {
        Self(major << 22 | minor << 12)
    }

    pub const fn patch(self, patch: u32) -> Self {
        Self(self.0 | patch)
    }

    pub const fn major(self) -> u32 {
        self.0 >> 22
    }

    pub const fn minor(self) -> u32 {
        self.0 >> 12 & 0x3FF
    }

    /// Reads the number from a platform's or device's `OpenCL 3.0 anything`.
    pub fn parse(text: &str) -> Option<Self> {
        let (major, rest) = text.strip_prefix("OpenCL ")?.split_once('.')?;
        let minor = rest.split(|c: char| !c.is_ascii_digit()).next()?;
        Some(Self::new(major.parse::<u8>().ok()?.into(), minor.parse::<u8>().ok()?.into()))
    }
}

impl From<u32> for Version {
    fn from(number: u32) -> Self {
        Self(number)
    }
}

impl From<Version> for u32 {
    fn from(version: Version) -> Self {
        version.0
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major(), self.minor())
    }
}

#[cfg(test)]
mod tests {
    use super::Version;

    #[test]
    fn reads_the_number_whatever_follows() {
        assert_eq!(Version::parse("OpenCL 3.0 QUALCOMM build: 0800.46"), Some(Version::new(3, 0)));
        assert_eq!(Version::parse("OpenCL 1.2 "), Some(Version::new(1, 2)));
        assert_eq!(Version::parse("OpenCL 2.1"), Some(Version::new(2, 1)));
        assert_eq!(Version::parse("3.0"), None);
        assert_eq!(Version::parse("OpenCL x.y"), None);
    }
}
