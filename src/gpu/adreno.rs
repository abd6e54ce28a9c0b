//! Adreno model numbers.

use std::fmt;

/// An Adreno model. Older ones sort first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Adreno {
    /// Adreno 642L, 830 and the like, without the letter.
    Numbered(u32),
    /// Adreno X1-85 and the like. The first came after the 700 series.
    X { generation: u32, tier: Option<u32> },
}

impl Adreno {
    /// The model in a lower-case description. Only what follows the word "adreno" counts: the other digits are
    /// versions of OpenCL, Vulkan or the driver.
    pub(super) fn find(description: &str) -> Option<Self> {
        description.split("adreno").skip(1).find_map(|rest| Self::at_start(without_marks(rest)))
    }

    fn at_start(text: &str) -> Option<Self> {
        if let Some(text) = text.strip_prefix('x') {
            let (generation, rest) = leading_number(text)?;
            let tier = rest.strip_prefix('-').and_then(leading_number).map(|(tier, _)| tier);
            return Some(Self::X { generation, tier });
        }
        let (number, rest) = leading_number(text)?;
        // "8cx" and "7c+" name a Snapdragon, and "3.0" is a version.
        let is_version = rest.strip_prefix('.').and_then(leading_number).is_some();
        (number > 0 && !rest.starts_with('c') && !is_version).then_some(Self::Numbered(number))
    }
}

impl fmt::Display for Adreno {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Numbered(number) => write!(formatter, "Adreno {number}"),
            Self::X { generation, tier: Some(tier) } => write!(formatter, "Adreno X{generation}-{tier}"),
            Self::X { generation, tier: None } => write!(formatter, "Adreno X{generation}"),
        }
    }
}

/// Skips the spaces and trademark signs between the word and the model.
fn without_marks(mut text: &str) -> &str {
    const MARKS: [&str; 7] = ["(tm)", "(r)", "tm", "™", "®", "-", "_"];
    while let Some(rest) = MARKS.iter().find_map(|mark| text.trim_start().strip_prefix(mark)) {
        text = rest;
    }
    text.trim_start()
}

fn leading_number(text: &str) -> Option<(u32, &str)> {
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    Some((digits.parse().ok()?, rest))
}
