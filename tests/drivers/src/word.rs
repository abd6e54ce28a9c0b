//! Arguments and results, and the memory that they point to.

use std::ffi::{CStr, CString, c_char};

/// An argument or result of any C type. Where the specification makes it a pointer, the C caller vouches
/// for it; that promise is what lets these methods be safe to call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Word(pub u64);

impl Word {
    pub const NULL: Word = Word(0);

    pub fn pointing_to<T: ?Sized>(value: *const T) -> Word {
        value.cast::<u8>().expose_provenance().into()
    }

    pub fn is_null(self) -> bool {
        self == Word::NULL
    }

    pub fn size(self) -> usize {
        self.0 as usize
    }

    /// The `index`th `T` at this address.
    pub fn get<T: Copy>(self, index: usize) -> T {
        // SAFETY: see the type.
        unsafe { (self.size() as *const T).add(index).read_unaligned() }
    }

    /// Writes the `index`th `T` at this address, unless the address is NULL.
    pub fn set<T>(self, index: usize, value: T) {
        if !self.is_null() {
            // SAFETY: see the type.
            unsafe { (self.size() as *mut T).add(index).write_unaligned(value) }
        }
    }

    /// The first `count` items at this address; none at NULL.
    pub fn items<T: Copy>(self, count: usize) -> Vec<T> {
        (0..if self.is_null() { 0 } else { count }).map(|index| self.get(index)).collect()
    }

    /// The C string at this address; empty at NULL.
    pub fn text(self) -> String {
        if self.is_null() {
            return String::new();
        }
        // SAFETY: see the type.
        unsafe { CStr::from_ptr(self.size() as *const c_char) }.to_string_lossy().into_owned()
    }

    /// The function at this address. `F` is its `extern "C" fn` type.
    pub fn function<F: Copy>(self) -> F {
        assert!(size_of::<F>() == size_of::<usize>() && !self.is_null());
        Word::pointing_to(&self.size()).get(0)
    }
}

macro_rules! conversions {
    ($($number:ty)*) => {$(
        impl From<$number> for Word {
            fn from(number: $number) -> Word {
                Word(number as u64)
            }
        }
        impl From<Word> for $number {
            fn from(word: Word) -> $number {
                word.0 as $number
            }
        }
    )*};
}
conversions!(i32 u32 u64 usize);

impl From<()> for Word {
    fn from((): ()) -> Word {
        Word::NULL
    }
}

impl From<Word> for () {
    fn from(_: Word) {}
}

/// `dlsym` on `dlopen`. An error is `dlerror`'s.
pub fn symbol(library: &str, name: &str) -> Result<Word, String> {
    let [library, name] = [library, name].map(|text| CString::new(text).unwrap());
    // SAFETY: both strings end in NUL, and the library is one that the test chose.
    unsafe {
        let library = libc::dlopen(library.as_ptr(), libc::RTLD_LAZY);
        let address = if library.is_null() { library } else { libc::dlsym(library, name.as_ptr()) };
        if address.is_null() {
            Err(Word::pointing_to(libc::dlerror()).text())
        } else {
            Ok(Word::pointing_to(address))
        }
    }
}
