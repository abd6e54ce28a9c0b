//! Callbacks, which must be given our handles in place of the real driver's.

use std::sync::{Arc, OnceLock};

use super::handles;
use crate::{Kind, Word};

pub struct Callback {
    function: Word,
    user_data: usize,
    /// Set late for `clLinkProgram`, whose callback may fire before the call returns.
    handle: OnceLock<usize>,
    parents: Vec<usize>,
}

impl Callback {
    /// Replaces the callback and user data at the start of `args`. `handle` is unknown for a link.
    pub fn install(kind: Kind, args: &mut [Word], handle: Option<usize>, parents: &[usize]) -> Arc<Callback> {
        let callback = Arc::new(Callback {
            function: args[0],
            user_data: args[1].size(),
            handle: handle
                .inspect(|handle| handles::hold(*handle))
                .map_or_else(OnceLock::new, OnceLock::from),
            parents: parents.to_vec(),
        });
        args[0] = Word::pointing_to(match kind {
            Kind::EventNotify => on_event as *const (),
            Kind::FreeNotify => on_free as *const (),
            _ => on_object as *const (),
        });
        args[1] = Word::pointing_to(Arc::into_raw(callback.clone()));
        callback
    }

    pub fn handle(&self, real: usize) -> usize {
        *self.handle.get_or_init(|| {
            let program = handles::issue(real, &self.parents);
            handles::hold(program);
            program
        })
    }

    /// Takes back the real driver's reference.
    pub fn reclaim(user_data: *const Callback) -> Arc<Callback> {
        // SAFETY: `install` made this pointer, and a callback either fires once or was refused.
        unsafe { Arc::from_raw(user_data) }
    }
}

impl Drop for Callback {
    fn drop(&mut self) {
        if let Some(handle) = self.handle.get() {
            handles::let_go(*handle);
        }
    }
}

extern "C" fn on_object(real: usize, user_data: *const Callback) {
    let callback = Callback::reclaim(user_data);
    callback.function.function::<extern "C" fn(usize, usize)>()(callback.handle(real), callback.user_data);
}

extern "C" fn on_event(real: usize, status: i32, user_data: *const Callback) {
    let callback = Callback::reclaim(user_data);
    let function: extern "C" fn(usize, i32, usize) = callback.function.function();
    function(callback.handle(real), status, callback.user_data);
}

extern "C" fn on_free(real: usize, count: u32, pointers: usize, user_data: *const Callback) {
    let callback = Callback::reclaim(user_data);
    let function: extern "C" fn(usize, u32, usize, usize) = callback.function.function();
    function(callback.handle(real), count, pointers, callback.user_data);
}
