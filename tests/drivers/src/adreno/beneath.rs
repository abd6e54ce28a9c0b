//! The real driver, opened as a loader would open it.

use std::ffi::CString;
use std::sync::{LazyLock, OnceLock};

use crate::answer::NameVersion;
use crate::constants::*;
use crate::switches::{parse_version, switch};
use crate::{FUNCTIONS, Function, Version, Word, die, icd, symbol};

pub static BENEATH: LazyLock<Beneath> = LazyLock::new(Beneath::open);

pub struct Beneath {
    pub platform: usize,
    pub version: Version,
    lookup: usize,
    addresses: [OnceLock<usize>; FUNCTIONS.len()],
}

fn look_up(lookup: usize, name: &str) -> Word {
    let name = CString::new(name).unwrap();
    Word::from(lookup).function::<extern "C" fn(*const libc::c_char) -> usize>()(name.as_ptr()).into()
}

impl Beneath {
    fn open() -> Beneath {
        let name = switch("ADRENO_BENEATH").unwrap_or("libpocl.so.2".into());
        let lookup = symbol(&name, "clGetExtensionFunctionAddress");
        let lookup = lookup.unwrap_or_else(|error| die(format_args!("{error}"))).size();
        // Oclgrind's lookup answers with the first export of that name in the process, which may be clshim's.
        let list = symbol(&name, "clIcdGetPlatformIDsKHR")
            .unwrap_or_else(|_| look_up(lookup, "clIcdGetPlatformIDsKHR"));
        let list: extern "C" fn(u32, &mut usize, usize) -> i32 = list.function();
        let mut platform = 0;
        if list(1, &mut platform, 0) != CL_SUCCESS || platform == 0 {
            die(format_args!("{name} has no platform"));
        }
        let addresses = [const { OnceLock::new() }; FUNCTIONS.len()];
        let mut beneath = Beneath { platform, version: (1, 0), lookup, addresses };
        let version = beneath.text("clGetPlatformInfo", platform, CL_PLATFORM_VERSION);
        beneath.version = parse_version(version.split(' ').nth(1).unwrap());
        beneath
    }

    /// The address of a function, or 0.
    pub fn address(&self, function: &Function) -> usize {
        *self.addresses[function.index].get_or_init(|| {
            let table = Word::from(Word::from(self.platform).get::<usize>(0));
            match function.slot {
                None => self.extension_function(function.name),
                Some(_) if table.get::<usize>(0) == icd::TAG => {
                    let lookup = look_up(self.lookup, "clIcdGetFunctionAddressForPlatformKHR");
                    self.look_up_for_platform(lookup.size(), function.name)
                }
                Some(_) if function.node > Some(self.version) => 0,
                Some(slot) => table.get(slot),
            }
        })
    }

    pub fn extension_function(&self, name: &str) -> usize {
        match self.address(Function::named("clGetExtensionFunctionAddressForPlatform").unwrap()) {
            0 => look_up(self.lookup, name).size(),
            lookup => self.look_up_for_platform(lookup, name),
        }
    }

    fn look_up_for_platform(&self, lookup: usize, name: &str) -> usize {
        let name = CString::new(name).unwrap();
        let lookup: extern "C" fn(usize, *const libc::c_char) -> usize = Word::from(lookup).function();
        lookup(self.platform, name.as_ptr())
    }

    fn call(&self, name: &str, args: &[Word]) -> i32 {
        let function = Function::named(name).unwrap();
        (function.invoke)(self.address(function), args).into()
    }

    /// The answer to a query about a real handle; empty if there is none.
    pub fn query<T: Copy>(&self, name: &str, handle: usize, query: u32) -> Vec<T> {
        let mut size = 0usize;
        let mut args =
            [handle.into(), query.into(), Word::NULL, Word::NULL, Word::pointing_to(&raw mut size)];
        if self.call(name, &args) != CL_SUCCESS {
            return Vec::new();
        }
        let mut answer = vec![0u64; size / 8 + 1];
        (args[2], args[3]) = (size.into(), Word::pointing_to(answer.as_mut_ptr()));
        self.call(name, &args);
        args[3].items(size / size_of::<T>())
    }

    pub fn text(&self, name: &str, handle: usize, query: u32) -> String {
        String::from_utf8_lossy(&self.query(name, handle, query)).trim_end_matches('\0').into()
    }

    pub fn command_buffer_revision(&self) -> u32 {
        let mut device = 0usize;
        let place = Word::pointing_to(&raw mut device);
        self.call(
            "clGetDeviceIDs",
            &[self.platform.into(), CL_DEVICE_TYPE_ALL.into(), Word(1), place, Word(0)],
        );
        self.query::<NameVersion>("clGetDeviceInfo", device, CL_DEVICE_EXTENSIONS_WITH_VERSION)
            .iter()
            .find(|extension| extension.name() == "cl_khr_command_buffer")
            .map_or(0, |extension| extension.version)
    }
}
