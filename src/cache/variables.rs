//! The environment variables through which drivers' compilers are steered.

use std::collections::BTreeSet;
use std::env;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;

use memchr::memmem;

use super::Doubt;
use super::key::Digest;
use crate::quirks::is_drivers_variable;
use crate::sync::Mutex;

/// Parts of the names of those that hold build options.
const WITH_OPTIONS: &str = "build_ compile_options clang_options clspv_options";

/// Parts of the names of those that make a compiler read or write files, or heed any other variable.
const BEYOND_US: &str = "dump replace shaderoverride _plugins neoreaddebugkeys";

const MAX_STATES: usize = 16;

/// Names with their values, in the order of the names.
type State = Vec<(Vec<u8>, Vec<u8>)>;

/// Each state that the variables have been seen in, and the present one. A driver may have read any, and kept it.
pub struct Variables {
    /// The whole environment, to tell quickly that nothing has changed.
    all: Vec<(OsString, OsString)>,
    states: Vec<State>,
    pub digest: Result<Digest, Doubt>,
    /// The build options that they hold, in any state.
    pub options: Vec<Vec<u8>>,
}

fn has_any(name: &[u8], parts: &str) -> bool {
    let name = name.to_ascii_lowercase();
    parts.split_ascii_whitespace().any(|part| memmem::find(&name, part.as_bytes()).is_some())
}

impl Variables {
    /// Takes note of the present state.
    pub fn now() -> Arc<Self> {
        static LATEST: Mutex<Option<Arc<Variables>>> = Mutex::new(None);
        let all: Vec<_> = env::vars_os().collect();
        let mut latest = LATEST.lock();
        if let Some(same) = latest.as_ref().filter(|latest| latest.all == all) {
            return same.clone();
        }
        let earlier = latest.take().map(|latest| latest.states.clone()).unwrap_or_default();
        latest.insert(Arc::new(Self::after(earlier, all))).clone()
    }

    fn after(mut states: Vec<State>, all: Vec<(OsString, OsString)>) -> Self {
        let drivers = all.iter().filter(|(name, _)| is_drivers_variable(name.as_bytes()));
        let mut now: State =
            drivers.map(|(name, value)| (name.as_bytes().into(), value.as_bytes().into())).collect();
        // A name may come twice, and then a driver reads the first.
        tiny_sort::stable::sort_by(&mut now, |a, b| a.0.cmp(&b.0));
        if states.len() <= MAX_STATES && !states.contains(&now) {
            states.push(now.clone());
        }
        let digest = if states.len() > MAX_STATES {
            Err("the driver's variables keep changing")
        } else if states.iter().flatten().any(|(name, _)| has_any(name, BEYOND_US)) {
            Err("one of the driver's variables is for debugging its compiler")
        } else {
            Ok(Digest::of(&(&states, now)))
        };
        let options = states.iter().flatten().filter(|(name, _)| has_any(name, WITH_OPTIONS));
        let options = Vec::from_iter(options.map(|(_, value)| value.clone()).collect::<BTreeSet<_>>());
        Self { all, states, digest, options }
    }

    /// Whether the application has left them as they were when the driver started.
    pub fn are_steady(&self) -> bool {
        self.states.len() == 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn order_counts_only_among_the_values_of_one_name() {
        let digest = |pairs: [(&str, &str); 2]| {
            let all = pairs.map(|(name, value)| (name.into(), value.into())).into();
            Variables::after(Vec::new(), all).digest.unwrap()
        };
        let (one, two, other) = (("POCL_A", "1"), ("POCL_A", "2"), ("POCL_B", "1"));
        assert_eq!(digest([one, other]), digest([other, one]));
        assert_ne!(digest([one, two]), digest([two, one]));
    }
}
