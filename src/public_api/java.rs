//! The native methods of `packaging/android/java/clshim/Clshim.java`.
//!
//! Text crosses as bytes of UTF-8, because JNI's own strings have another encoding, and ART aborts on a bad one.

use std::ffi::{CStr, c_char};
use std::ptr;

use jni_sys::{JNIEnv, jboolean, jbyteArray, jclass, jint};

use super::c::*;

/// The array's bytes, and a NUL after them.
///
/// # Safety
/// `env` is this thread's, and `array` is not null.
unsafe fn from_java(env: *mut JNIEnv, array: jbyteArray) -> Vec<u8> {
    // SAFETY: the caller's promise, and the vector has room for the whole array.
    unsafe {
        let length = ((**env).v1_1.GetArrayLength)(env, array);
        let mut bytes = vec![0_u8; length as usize + 1];
        ((**env).v1_1.GetByteArrayRegion)(env, array, 0, length, bytes.as_mut_ptr().cast());
        bytes
    }
}

/// # Safety
/// `env` is this thread's, and `text` is a C string.
unsafe fn to_java(env: *mut JNIEnv, text: *const c_char) -> jbyteArray {
    // SAFETY: the caller's promise, and the new array is as long as the text.
    unsafe {
        let length = CStr::from_ptr(text).count_bytes() as jint;
        let array = ((**env).v1_1.NewByteArray)(env, length);
        // Without one, an OutOfMemoryError is on its way.
        if !array.is_null() {
            ((**env).v1_1.SetByteArrayRegion)(env, array, 0, length, text.cast());
        }
        array
    }
}

fn bits(policy: Policy) -> jint {
    jint::from(policy.load_opencl) | jint::from(policy.unload_vulkan) << 1
}

#[unsafe(no_mangle)]
unsafe extern "C" fn Java_clshim_Clshim_nativeVersion(env: *mut JNIEnv, _: jclass) -> jbyteArray {
    // SAFETY: the virtual machine passes this thread's environment.
    unsafe { to_java(env, clshim_version()) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn Java_clshim_Clshim_nativeSetOption(
    env: *mut JNIEnv,
    _: jclass,
    name: jbyteArray,
    value: jbyteArray,
) -> jint {
    // SAFETY: the class passes no null array, and both copies end in NUL.
    unsafe { clshim_set_option(from_java(env, name).as_ptr().cast(), from_java(env, value).as_ptr().cast()) }
}

#[unsafe(no_mangle)]
extern "C" fn Java_clshim_Clshim_nativeIsUsable(_: *mut JNIEnv, _: jclass) -> jboolean {
    clshim_is_usable()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn Java_clshim_Clshim_nativeDiagnosis(env: *mut JNIEnv, _: jclass) -> jbyteArray {
    // SAFETY: the virtual machine passes this thread's environment.
    unsafe { to_java(env, clshim_diagnosis()) }
}

/// The descriptions have a NUL between them.
#[unsafe(no_mangle)]
unsafe extern "C" fn Java_clshim_Clshim_nativePolicyFor(
    env: *mut JNIEnv,
    _: jclass,
    descriptions: jbyteArray,
) -> jint {
    // SAFETY: the class passes no null array.
    let joined = unsafe { from_java(env, descriptions) };
    let texts: Vec<_> =
        joined.split_inclusive(|&byte| byte == 0).map(|text| ptr::from_ref(text).cast()).collect();
    // SAFETY: each of the texts ends in NUL.
    bits(unsafe { clshim_policy_for(texts.as_ptr(), texts.len()) })
}

#[unsafe(no_mangle)]
extern "C" fn Java_clshim_Clshim_nativePolicyForDevices(_: *mut JNIEnv, _: jclass) -> jint {
    bits(clshim_policy_for_devices())
}
