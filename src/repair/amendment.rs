//! What a rule may want changed besides tokens: directives and options.

use std::ops::Range;

#[derive(Default)]
pub struct Amendment {
    /// Whole lines to put before line 1, each with its reason.
    pub(super) preface: Vec<(Vec<u8>, String)>,
    /// The positions of directives to take out.
    pub(super) blanked: Vec<(Range<u32>, String)>,
    pub(super) options: Option<Vec<u8>>,
    pub(super) option_reasons: Vec<String>,
}

impl Amendment {
    pub fn is_empty(&self) -> bool {
        self.preface.is_empty() && self.blanked.is_empty() && self.options.is_none()
    }

    pub fn put_first(&mut self, lines: impl Into<Vec<u8>>, reason: String) {
        self.preface.push((lines.into(), reason));
    }

    pub fn blank(&mut self, directive: Range<u32>, reason: String) {
        self.blanked.push((directive, reason));
    }

    /// Does nothing unless there is a reason.
    pub fn set_options(&mut self, spellings: &[Vec<u8>], reasons: Vec<String>) {
        self.options = (!reasons.is_empty()).then(|| spellings.join(&b' '));
        self.option_reasons = reasons;
    }
}
