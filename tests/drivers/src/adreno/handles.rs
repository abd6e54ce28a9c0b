//! The small numbers that stand for the real driver's handles.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, MutexGuard};

use super::beneath::BENEATH;
use crate::{Function, die};

/// The platform handle seen on an Adreno 830.
pub const PLATFORM: usize = 0xde76_3ed3;

/// The others are `FIRST + 4 * n`: odd, and unlikely as a kernel's scalar argument.
const FIRST: usize = 0xde00_0001;

struct Object {
    real: usize,
    /// References by the application, by children and by callbacks yet to fire.
    holds: usize,
    parents: Vec<usize>,
}

#[derive(Default)]
struct Objects {
    all: Vec<Option<Object>>,
    /// The newest is taken first, so that values are used again as soon as possible.
    free: Vec<usize>,
    by_real: HashMap<usize, usize>,
}

fn objects() -> MutexGuard<'static, Objects> {
    static OBJECTS: LazyLock<Mutex<Objects>> = LazyLock::new(Mutex::default);
    OBJECTS.lock().unwrap()
}

impl Objects {
    /// `None` for a value that was never issued.
    fn place(&mut self, handle: usize) -> Option<&mut Option<Object>> {
        let offset = handle.checked_sub(FIRST).filter(|offset| offset % 4 == 0)?;
        self.all.get_mut(offset / 4)
    }

    fn hold(&mut self, handle: usize) {
        if let Some(Some(object)) = self.place(handle) {
            object.holds = object.holds.saturating_add(1);
        }
    }

    fn let_go(&mut self, handle: usize) {
        let Some(place) = self.place(handle) else { return };
        let last = place.take_if(|object| {
            object.holds -= 1;
            object.holds == 0
        });
        if let Some(object) = last {
            // The real driver may have used its own value again already.
            if self.by_real.get(&object.real) == Some(&handle) {
                self.by_real.remove(&object.real);
            }
            self.free.push(handle);
            object.parents.into_iter().for_each(|parent| self.let_go(parent));
        }
    }

    fn issue(&mut self, object: Object) -> usize {
        let handle = self.free.pop().unwrap_or_else(|| {
            self.all.push(None);
            FIRST + 4 * (self.all.len() - 1)
        });
        object.parents.iter().for_each(|parent| self.hold(*parent));
        self.by_real.insert(object.real, handle);
        *self.place(handle).unwrap() = Some(object);
        handle
    }
}

/// The real handle behind `handle`; `None` if it was released. Aborts if it was never issued.
pub fn real(handle: usize, function: &Function) -> Option<usize> {
    match handle {
        0 => Some(0),
        PLATFORM => Some(BENEATH.platform),
        _ => match objects().place(handle) {
            Some(place) => place.as_ref().map(|object| object.real),
            None => die(format_args!("{} got {handle:#x}, a handle that it did not issue", function.name)),
        },
    }
}

/// The real handle behind a value that may be no handle at all.
pub fn real_if_live(value: usize) -> Option<usize> {
    Some(objects().place(value)?.as_ref()?.real)
}

/// A handle for an object that was just created.
pub fn issue(real: usize, parents: &[usize]) -> usize {
    if real == 0 { 0 } else { objects().issue(Object { real, holds: 1, parents: parents.to_vec() }) }
}

/// The handle of an object that a query named. One that nobody created, such as a root device, lasts for ever.
pub fn known(real: usize) -> usize {
    match real {
        0 => 0,
        _ if real == BENEATH.platform => PLATFORM,
        _ => {
            let mut objects = objects();
            let handle = objects.by_real.get(&real).copied();
            handle
                .unwrap_or_else(|| objects.issue(Object { real, holds: usize::MAX / 2, parents: Vec::new() }))
        }
    }
}

pub fn hold(handle: usize) {
    objects().hold(handle);
}

pub fn let_go(handle: usize) {
    objects().let_go(handle);
}
