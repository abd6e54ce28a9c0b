//! Whose function is in a slot of a loader's table, or behind a layer's name.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::elf::Object;
use super::linker::dlopen;
use crate::api::Function;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Provider {
    /// This copy or another.
    Clshim,
    Layer,
    Loader,
}

impl Provider {
    /// The libraries are kept loaded from now on, so that the functions can be kept too.
    pub fn of_each(functions: impl Iterator<Item = Function>) -> Vec<Self> {
        let mut known: Vec<(Object, Self)> = Vec::new();
        let of = |function: Function| {
            let address = function.address() as usize;
            if let Some(&(_, provider)) = known.iter().find(|(object, _)| object.contains(address)) {
                return provider;
            }
            // Code that was made at run time can only be a tool's.
            let Some(object) = Object::containing(address) else { return Self::Layer };
            _ = dlopen(OsStr::from_bytes(object.path.to_bytes()).as_ref(), libc::RTLD_NOLOAD);
            known.push((object, Self::of(&object)));
            Self::of(&object)
        };
        functions.map(of).collect()
    }

    fn of(object: &Object) -> Self {
        let exports = |name| object.cl_exports().any(|(exported, _)| exported == name);
        match (exports(c"clshim_version"), exports(c"clGetLayerInfo")) {
            (true, _) => Self::Clshim,
            (_, true) => Self::Layer,
            _ => Self::Loader,
        }
    }
}

/// Keeps the layer that `function` is in from reaching our exports when it calls its own of the same names.
pub fn bind_layer(function: Function) {
    Object::containing(function.address() as usize).inspect(Object::bind_own_functions);
}
