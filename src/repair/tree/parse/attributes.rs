//! `__attribute__` and `_Alignas`.

use super::{Parsed, Parser};
use crate::repair::token::{Kind, Word};
use crate::repair::tree::{Alignment, Attributes};

impl Parser<'_> {
    /// Reads any that stand here, and adds what they say to `found`.
    pub(super) fn attributes(&mut self, found: &mut Attributes) -> Parsed<()> {
        while self.peek().kind == Kind::Word(Word::Attribute) {
            let start = self.at;
            self.skip_word_and_operands()?;
            for token in start..self.at {
                match self.tree.text(token).trim_matches('_') {
                    "overloadable" => found.is_overloadable = true,
                    "always_inline" | "noinline" | "gnu_inline" => found.settles_inlining = true,
                    "packed" => found.is_packed = true,
                    "aligned" | "Alignas" => {
                        found.alignment = found.alignment.max(self.alignment_after(token))
                    }
                    "ext_vector_type" | "vector_size" | "mode" => found.changes_type = true,
                    "opencl_unroll_hint" => {}
                    name => found.hides_space |= name == "address_space" || name.starts_with("opencl_"),
                }
            }
        }
        Ok(())
    }

    pub(super) fn skip_attributes(&mut self) -> Parsed<()> {
        self.attributes(&mut Attributes::default())
    }

    fn alignment_after(&self, word: u32) -> Alignment {
        let is_one_token = self.tree.token(word + 1).is(b'(') && self.tree.token(word + 3).is(b')');
        match self.tree.text(word + 2).parse::<u16>() {
            Ok(bytes) if is_one_token && bytes.is_power_of_two() => Alignment::AtLeast(bytes),
            _ => Alignment::Unknown,
        }
    }
}
