//! Names and sizes as messages show them.

use std::fmt::{self, Display, Write};

/// An application's or a driver's text, which must not break a line or command a terminal.
pub struct Printable<'a>(pub &'a str);

impl Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| {
            if "\"'\\".contains(c) { f.write_char(c) } else { write!(f, "{}", c.escape_debug()) }
        })
    }
}

pub struct Bytes(pub u64);

impl Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match [(30, "GiB"), (20, "MiB"), (10, "KiB")].into_iter().find(|(shift, _)| self.0 >> shift > 0) {
            Some((shift, unit)) => {
                let tenths = (u128::from(self.0) * 10 + (1 << shift) / 2) >> shift;
                write!(f, "{}.{} {unit}", tenths as u64 / 10, tenths as u64 % 10)
            }
            None => write!(f, "{} bytes", self.0),
        }
    }
}

/// The sides of a range, as in `16x16`.
pub fn sides(sizes: &[u64]) -> String {
    sizes.iter().map(u64::to_string).collect::<Vec<_>>().join("x")
}
