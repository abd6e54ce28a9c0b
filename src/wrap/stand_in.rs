//! Handles for objects that the driver does not have, in any chain, wrapped or not.

use super::wrapper::{Reserved, Wrapper};
use crate::api::*;
use crate::dispatch::Chain;

/// No error has this code, so nothing takes a stand-in for a wrapper of a real object.
const STAND_IN: Kind = 1;

/// A handle that leads calls to its chain and carries one word for the stage that made it. That stage must keep it from
/// the driver. It is freed when this is dropped.
pub struct StandIn(&'static Wrapper);

impl StandIn {
    pub fn new(chain: &'static Chain, word: usize) -> Result<Self, cl_int> {
        Reserved::new().map(|room| Self(room.fill(chain, STAND_IN, word, None)))
    }

    pub fn handle<const KIND: Kind>(&self) -> Handle<KIND> {
        self.0.handle()
    }

    /// The word, if `handle` is a live stand-in. Any other value is told by its address, and is not read through.
    #[inline(always)]
    pub fn word<const KIND: Kind>(handle: Handle<KIND>) -> Option<usize> {
        Wrapper::of(Handle::<STAND_IN>(handle.0)).ok().map(Wrapper::raw_value)
    }

    pub fn set_word(&self, word: usize) {
        self.0.set_raw(word);
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        self.0.release();
    }
}
