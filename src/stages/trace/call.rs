//! Reading the arguments of a call of any entry point.

use std::ffi::CStr;

use super::signature::{Form, List, Signature};
use crate::api::*;
use crate::dispatch::words::from_word;

#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub signature: &'static Signature,
    pub words: &'a [u64],
}

impl<'a> Call<'a> {
    /// # Safety
    /// `words` are the arguments of a call that has not returned, and are as valid as the specification demands.
    #[inline(always)]
    pub unsafe fn new(signature: &'static Signature, words: &'a [u64]) -> Self {
        Self { signature, words }
    }

    pub fn get(&self, name: &str) -> Option<u64> {
        self.words.get(self.signature.place(name)?).copied()
    }

    pub fn forms(&self) -> impl Iterator<Item = (usize, Form, u64)> {
        let forms = self.signature.parameters.iter().map(|parameter| parameter.form);
        forms.zip(self.words).enumerate().map(|(at, (form, &word))| (at, form, word))
    }

    /// The text that a parameter points to; `None` if it is null, or is no text.
    pub fn text_at(&self, at: usize) -> Option<&'a CStr> {
        let is_text = matches!(self.signature.parameters[at].form, Form::Text);
        // SAFETY: promised to `new`.
        is_text.then(|| unsafe { c_string(from_word(self.words[at])) })?
    }

    /// Gives `visit` the first `most` numbers that a parameter points to; none if it is null, or is no list.
    #[inline(always)]
    pub fn visit_list(&self, at: usize, most: usize, mut visit: impl FnMut(u64)) {
        let (Form::List(list), address @ 1..) = (self.signature.parameters[at].form, self.words[at]) else {
            return;
        };
        // SAFETY: promised to `new`. An application's list need not be aligned for the driver to accept it.
        let item = |index: usize, size: usize| unsafe {
            let place = (address as usize + index * size) as *const u8;
            if size == 4 {
                place.cast::<u32>().read_unaligned().into()
            } else {
                place.cast::<u64>().read_unaligned()
            }
        };
        let (count, size) = match list {
            List::Handles(_) => (self.words[at - 1] as usize, size_of::<usize>()),
            List::Sizes(count) => {
                let count = count.map_or(3, |count| self.words[count] as usize);
                // The driver would refuse a larger number without reading any.
                (if count <= 3 { count } else { 0 }, size_of::<usize>())
            }
            List::Properties(size) => {
                (2 * (0..most / 2).take_while(|pair| item(2 * pair, size) != 0).count(), size)
            }
            List::ImageFormat => (2, size_of::<u32>()),
            List::ImageDesc => {
                // SAFETY: as above.
                let desc = unsafe { (address as usize as *const ImageDesc).read_unaligned() };
                let sizes =
                    [desc.width, desc.height, desc.depth, desc.array_size, desc.row_pitch, desc.mem.0];
                visit(desc.image_type.into());
                return sizes.into_iter().for_each(|size| visit(size as u64));
            }
        };
        (0..count.min(most)).for_each(|index| visit(item(index, size)));
    }

    pub fn list(&self, name: &str) -> Vec<u64> {
        let mut numbers = Vec::new();
        if let Some(at) = self.signature.place(name) {
            self.visit_list(at, 64, |number| numbers.push(number));
        }
        numbers
    }
}
