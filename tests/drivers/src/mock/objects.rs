//! The mock's objects and their lifetimes.

use std::sync::{LazyLock, Mutex, MutexGuard};

use super::platform::{handle_at, index_of, setting};
use crate::constants::*;
use crate::{Class, Word, die};

/// Work to do once the lock is released, such as calling the application.
pub type Job = Box<dyn FnOnce() + Send>;

#[derive(Default)]
pub struct Details {
    pub device_type: u64,
    pub properties: Vec<u8>,
    pub source: String,
    /// Present once a program is built.
    pub options: Option<String>,
    pub has_argument_info: bool,
    pub last_argument: Vec<u8>,
    pub default_queue: usize,
    pub destructors: Vec<(Word, Word)>,
    /// Recorded commands, which last as long as their command buffer.
    pub commands: Vec<usize>,
}

pub struct Object {
    pub class: Class,
    /// No two objects ever have the same.
    pub serial: u64,
    pub references: u32,
    /// References by children and by work in flight.
    holds: u32,
    pub parents: Vec<usize>,
    pub details: Details,
}

#[derive(Default)]
pub struct Objects {
    all: Vec<Option<Object>>,
    /// The newest is taken first, so that values are used again as soon as possible.
    free: Vec<usize>,
    serial: u64,
    pub platforms: Vec<usize>,
    pub devices: Vec<usize>,
    /// For the end of this call.
    pub due: Vec<Job>,
    /// For the next `clFinish`.
    pub late: Vec<Job>,
}

pub fn objects() -> MutexGuard<'static, Objects> {
    static OBJECTS: LazyLock<Mutex<Objects>> = LazyLock::new(|| Mutex::new(Objects::new()));
    OBJECTS.lock().unwrap()
}

/// Runs `work` under the lock, and then whatever it made due.
pub fn with_objects<T>(work: impl FnOnce(&mut Objects) -> T) -> T {
    let mut objects = objects();
    let result = work(&mut objects);
    let due = std::mem::take(&mut objects.due);
    drop(objects);
    due.into_iter().for_each(|job| job());
    result
}

impl Objects {
    fn new() -> Objects {
        let mut objects = Objects::default();
        for devices in setting("DEVICES").unwrap_or("gpu gpu".into()).split(',') {
            let platform = objects.create(Class::Platform, Vec::new());
            objects.platforms.push(platform);
            for kind in devices.split_whitespace() {
                let device = objects.create(Class::Device, vec![platform]);
                objects.get(device).details.device_type = match kind {
                    "gpu" => CL_DEVICE_TYPE_GPU,
                    "cpu" => CL_DEVICE_TYPE_CPU,
                    _ => CL_DEVICE_TYPE_ACCELERATOR,
                };
                objects.devices.push(device);
            }
        }
        objects
    }

    pub fn places(&self) -> usize {
        self.all.len()
    }

    pub fn live(&self) -> usize {
        self.all.len() - self.free.len()
    }

    pub fn find(&mut self, handle: usize) -> Option<&mut Object> {
        self.all.get_mut(index_of(handle)?)?.as_mut()
    }

    pub fn get(&mut self, handle: usize) -> &mut Object {
        self.find(handle).unwrap_or_else(|| die(format_args!("{handle:#x} is not a live handle")))
    }

    pub fn create(&mut self, class: Class, parents: Vec<usize>) -> usize {
        parents.iter().for_each(|parent| self.hold(*parent));
        let index = self.free.pop().unwrap_or_else(|| {
            self.all.push(None);
            self.all.len() - 1
        });
        self.serial += 1;
        let details = Details::default();
        self.all[index] =
            Some(Object { class, serial: self.serial, references: 1, holds: 0, parents, details });
        handle_at(index)
    }

    /// The object's own parents of that class.
    pub fn parents(&mut self, handle: usize, class: Class) -> Vec<usize> {
        let mut parents = self.get(handle).parents.clone();
        parents.retain(|parent| self.get(*parent).class == class);
        parents
    }

    /// The nearest objects of that class among those that it was made from.
    pub fn ancestors(&mut self, handle: usize, class: Class) -> Vec<usize> {
        let parents = self.parents(handle, class);
        match self.get(handle).parents.first() {
            Some(&first) if parents.is_empty() => self.ancestors(first, class),
            _ => parents,
        }
    }

    pub fn hold(&mut self, handle: usize) {
        self.get(handle).holds += 1;
    }

    pub fn let_go(&mut self, handle: usize) {
        self.get(handle).holds -= 1;
        self.destroy_if_unused(handle);
    }

    pub fn retain(&mut self, handle: usize) {
        if !self.devices.contains(&handle) {
            self.get(handle).references += 1;
        }
    }

    pub fn release(&mut self, handle: usize) {
        if !self.devices.contains(&handle) {
            let references = &mut self.get(handle).references;
            *references =
                references.checked_sub(1).unwrap_or_else(|| die(format_args!("{handle:#x} over-released")));
            self.destroy_if_unused(handle);
        }
    }

    fn destroy_if_unused(&mut self, handle: usize) {
        let index = index_of(handle).unwrap();
        let Some(object) = self.all[index].take_if(|object| object.references == 0 && object.holds == 0)
        else {
            return;
        };
        self.free.push(index);
        for (function, user_data) in object.details.destructors.into_iter().rev() {
            let function: extern "C" fn(usize, usize) = function.function();
            self.due.push(Box::new(move || function(handle, user_data.size())));
        }
        object.details.commands.into_iter().for_each(|command| self.release(command));
        if object.class != Class::Command {
            object.parents.into_iter().for_each(|parent| self.let_go(parent));
        }
    }
}
