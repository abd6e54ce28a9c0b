//! What the driver's preprocessor has told us, in the logs of failed builds.

use rustc_hash::FxHashMap;

/// Names the condition of an `#if` or `#elif` in a way that lasts from one version of the text to the next.
///
/// These are hashes. Two conditions that collide cost a build and no more, since every condition is guarded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition {
    pub as_written: u64,
    /// With the source's own macros expanded. `None` if we did not get as far as evaluating it.
    pub as_expanded: Option<u64>,
}

#[derive(Clone, Default)]
pub struct Facts {
    as_written: FxHashMap<u64, bool>,
    as_expanded: FxHashMap<u64, bool>,
    /// What the compiler's macros say of the generic address space.
    pub has_generic: Option<bool>,
    /// They promise it, yet nothing has built that needs it.
    pub lacks_generic_anyway: bool,
    /// Macros to which the driver gives another value than the options do.
    pub overridden: Vec<Vec<u8>>,
    /// Names that we made up, and that are the driver's macros.
    pub taken_names: Vec<Vec<u8>>,
}

impl Facts {
    pub fn learn(&mut self, condition: Condition, holds: bool) {
        self.as_written.insert(condition.as_written, holds);
        self.as_expanded.extend(condition.as_expanded.map(|key| (key, holds)));
    }

    /// What was found for this condition or, if it depends on the driver, for another in the same words.
    pub fn verdict(&self, condition: Condition, depends_on_driver: bool) -> Option<bool> {
        let exact = condition.as_expanded.and_then(|key| self.as_expanded.get(&key));
        exact.or(self.as_written.get(&condition.as_written).filter(|_| depends_on_driver)).copied()
    }
}
