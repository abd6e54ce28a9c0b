//! Both sides of the `clGet*Info` protocol: asking and answering.

use std::ffi::c_void;
use std::ptr;

use super::*;

/// The last three arguments of a query: room, value and size written back.
pub trait Query: Fn(usize, *mut c_void, *mut usize) -> cl_int {}
impl<F: Fn(usize, *mut c_void, *mut usize) -> cl_int> Query for F {}

/// Data for which any bytes that a driver writes are a valid value.
pub trait Answer: Copy + Default {}
impl Answer for u8 {}
impl Answer for i32 {}
impl Answer for u32 {}
impl Answer for u64 {}
impl Answer for usize {}
impl<const KIND: Kind> Answer for Handle<KIND> {}
impl Answer for NamedVersion {}

/// `cl_name_version`
#[repr(C)]
#[derive(Clone, Copy)]
pub struct NamedVersion {
    pub version: Version,
    name: [u8; 64],
}

impl NamedVersion {
    pub fn new(name: &str, version: Version) -> Self {
        let mut field = [0; 64];
        field[..63].iter_mut().zip(name.bytes()).for_each(|(to, from)| *to = from);
        Self { version, name: field }
    }

    pub fn name(&self) -> &[u8] {
        until_nul(&self.name)
    }
}

impl Default for NamedVersion {
    fn default() -> Self {
        Self::new("", Version::new(0, 0))
    }
}

fn until_nul(bytes: &[u8]) -> &[u8] {
    &bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())]
}

pub fn value<T: Answer>(query: impl Query) -> Result<T, cl_int> {
    let mut value = T::default();
    check(query(size_of::<T>(), (&raw mut value).cast(), ptr::null_mut())).map(|()| value)
}

pub fn list<T: Answer>(query: impl Query) -> Result<Vec<T>, cl_int> {
    let mut size = 0;
    check(query(0, ptr::null_mut(), &raw mut size))?;
    let mut list = vec![T::default(); size / size_of::<T>()];
    if !list.is_empty() {
        check(query(size_of_val(&*list), list.as_mut_ptr().cast(), ptr::null_mut()))?;
    }
    Ok(list)
}

/// A string's bytes, without the terminator.
pub fn bytes(query: impl Query) -> Result<Vec<u8>, cl_int> {
    let mut bytes = list(query)?;
    bytes.truncate(until_nul(&bytes).len());
    Ok(bytes)
}

pub fn text(query: impl Query) -> Result<String, cl_int> {
    bytes(query).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

/// Asks a function that counts and lists handles in the manner of `clGetDeviceIDs`.
pub fn handles<H: Answer>(ask: impl Fn(u32, *mut H, *mut u32) -> cl_int) -> Result<Vec<H>, cl_int> {
    let mut count = 0;
    check(ask(0, ptr::null_mut(), &raw mut count))?;
    let mut handles = vec![H::default(); count as usize];
    if count > 0 {
        check(ask(count, handles.as_mut_ptr(), ptr::null_mut()))?;
    }
    Ok(handles)
}

/// Lets the driver fill a list of handles in the manner of `clGetDeviceIDs`, and gives what it wrote.
///
/// # Safety
/// `out` is null or has `room` places, which outlive `'a`; `count` is null or writable.
pub unsafe fn filled<'a, H>(
    (room, out, count): (u32, *mut H, *mut u32),
    fill: impl FnOnce(*mut u32) -> cl_int,
) -> Result<&'a mut [H], cl_int> {
    // With nowhere to put handles, the driver must see the arguments as they are.
    if out.is_null() {
        return check(fill(count)).map(|()| &mut [][..]);
    }
    let mut own_count = 0;
    let count = if count.is_null() { &raw mut own_count } else { count };
    check(fill(count))?;
    // SAFETY: the driver has written the count, and that many handles if there was room.
    Ok(unsafe { std::slice::from_raw_parts_mut(out, room.min(*count) as usize) })
}

/// Answers in the manner of `clGetDeviceIDs`, with the error `none` when there is nothing to list.
///
/// # Safety
/// `out` is null or has `room` places; `count` is null or writable.
pub unsafe fn reply_handles<H: Copy>(
    all: &[H],
    none: cl_int,
    room: u32,
    out: *mut H,
    count: *mut u32,
) -> cl_int {
    if if out.is_null() { count.is_null() } else { room == 0 } {
        return CL_INVALID_VALUE;
    }
    // SAFETY: the caller's promise.
    unsafe {
        if !count.is_null() {
            count.write(all.len() as u32);
        }
        if !out.is_null() {
            out.copy_from_nonoverlapping(all.as_ptr(), all.len().min(room as usize));
        }
    }
    if all.is_empty() { none } else { CL_SUCCESS }
}

/// Where the application wants the answer to its query.
pub struct Reply {
    room: usize,
    value: *mut c_void,
    size: *mut usize,
}

impl Reply {
    /// # Safety
    /// `value` is null or has `room` bytes; `size` is null or writable.
    pub unsafe fn new(room: usize, value: *mut c_void, size: *mut usize) -> Self {
        Self { room, value, size }
    }

    pub fn list<T: Copy>(self, list: &[T]) -> cl_int {
        let size = size_of_val(list);
        if !self.value.is_null() {
            if self.room < size {
                return CL_INVALID_VALUE;
            }
            // SAFETY: there is room, as just checked.
            unsafe { self.value.copy_from_nonoverlapping(list.as_ptr().cast(), size) };
        }
        if !self.size.is_null() {
            // SAFETY: promised to `new`.
            unsafe { self.size.write(size) };
        }
        CL_SUCCESS
    }

    pub fn value<T: Copy>(self, value: T) -> cl_int {
        self.list(&[value])
    }

    pub fn text(self, text: impl AsRef<[u8]>) -> cl_int {
        self.list(&[text.as_ref(), b"\0"].concat())
    }

    /// Leaves the answer to the function below.
    pub fn pass(self, query: impl Query) -> cl_int {
        query(self.room, self.value, self.size)
    }
}

/// The queries that nearly every part of clshim makes.
impl Table {
    /// # Safety
    /// `platform` is a handle that this table accepts.
    pub unsafe fn platform_info(&self, platform: Platform, name: u32) -> impl Query {
        // SAFETY: the caller's promise.
        move |room, value, size| unsafe { (self.clGetPlatformInfo)(platform, name, room, value, size) }
    }

    /// # Safety
    /// `device` is a handle that this table accepts.
    pub unsafe fn device_info(&self, device: Device, name: u32) -> impl Query {
        // SAFETY: the caller's promise.
        move |room, value, size| unsafe { (self.clGetDeviceInfo)(device, name, room, value, size) }
    }

    /// The platform's devices of one type; none if the driver will not say.
    ///
    /// # Safety
    /// `platform` is a handle that this table accepts.
    pub unsafe fn devices(&self, platform: Platform, device_type: u64) -> Vec<Device> {
        // SAFETY: the caller's promise.
        handles(|room, out, count| unsafe { (self.clGetDeviceIDs)(platform, device_type, room, out, count) })
            .unwrap_or_default()
    }
}
