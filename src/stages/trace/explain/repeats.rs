//! One line in the log for each different failure, and a count of the rest.

use std::mem;

use crate::api::*;
use crate::stages::trace::signature::Signature;
use crate::stages::trace::text::Printable;
use crate::sync::Mutex;

/// A loop may fail with new numbers each time, so only so many causes are told for one function and error.
const MOST_CAUSES: usize = 8;

struct Seen {
    function: &'static str,
    code: cl_int,
    causes: Vec<String>,
    repeats: u64,
}

static SEEN: Mutex<Vec<Seen>> = Mutex::new(Vec::new());

pub fn report(signature: &Signature, code: cl_int, cause: Option<&str>) {
    if !log::log_enabled!(log::Level::Info) {
        return;
    }
    let (function, cause) = (signature.name, cause.unwrap_or_default());
    let mut all = SEEN.lock();
    let place =
        all.iter().position(|seen| seen.code == code && seen.function == function).unwrap_or_else(|| {
            all.push(Seen { function, code, causes: Vec::new(), repeats: 0 });
            all.len() - 1
        });
    let seen = &mut all[place];
    if seen.causes.len() == MOST_CAUSES || seen.causes.iter().any(|known| known == cause) {
        seen.repeats += 1;
    } else {
        seen.causes.push(cause.into());
        let colon = if cause.is_empty() { "" } else { ": " };
        log::info!("{function}: {}{colon}{}", names::error(code), Printable(cause));
    }
}

pub fn report_repeats() {
    for Seen { function, code, repeats, .. } in mem::take(&mut *SEEN.lock()) {
        if repeats > 0 {
            log::info!(
                "{function} failed with {code} {repeats} more time{}",
                if repeats == 1 { "" } else { "s" }
            );
        }
    }
}
