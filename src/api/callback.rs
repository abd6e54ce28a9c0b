//! Lending the driver what a callback of ours will need, as that callback's `user_data`.

use std::ffi::c_void;
use std::sync::Arc;

use super::*;
use crate::sync::Mutex;

/// Empty once the callback has run.
type Loan<T> = Mutex<Option<T>>;

/// Whether a call that ended with `code` owes its callback. A build that fails still calls back.
pub fn is_due(code: cl_int) -> bool {
    matches!(
        code,
        CL_SUCCESS | CL_BUILD_PROGRAM_FAILURE | CL_COMPILE_PROGRAM_FAILURE | CL_LINK_PROGRAM_FAILURE
    )
}

/// Whether `code` says that the driver turned the call away before it began any work.
fn is_refusal(code: cl_int) -> bool {
    let is_about_an_argument = (CL_INVALID_DEVICE_QUEUE..=CL_INVALID_VALUE).contains(&code);
    is_about_an_argument
        || matches!(code, CL_COMPILER_NOT_AVAILABLE | CL_LINKER_NOT_AVAILABLE | CL_OUT_OF_HOST_MEMORY)
}

/// Makes a call that registers a callback. If the driver refuses it, `contents` are dropped. After any other failure
/// the driver may still call, so they are kept, for ever if need be.
pub fn lend<T>(contents: T, register: impl FnOnce(*mut c_void) -> cl_int) -> cl_int {
    let loan = Arc::new(Loan::new(Some(contents)));
    let lent = Arc::into_raw(loan.clone());
    let code = register(lent.cast_mut().cast());
    // Some drivers call back before they refuse the arguments.
    if is_refusal(code) && loan.lock().is_some() {
        // SAFETY: the callback will never run, so the driver's count is ours again.
        drop(unsafe { Arc::from_raw(lent) });
    }
    code
}

/// Takes the contents back, in the callback.
///
/// # Safety
/// `lent` came from [`lend`] with this `T`, and is redeemed only once.
pub unsafe fn redeem<T>(lent: *mut c_void) -> T {
    // SAFETY: the caller's promise, by which the loan is also still full.
    unsafe { Arc::from_raw(lent.cast_const().cast::<Loan<T>>()).lock().take().unwrap_unchecked() }
}

#[cfg(test)]
mod tests {
    use std::ptr;
    use std::rc::Rc;

    use super::*;

    #[test]
    fn contents_are_dropped_once_whenever_the_driver_calls_back() {
        let contents = Rc::new(());
        // SAFETY: each loan below is redeemed at most once.
        let call_back = |lent| drop(unsafe { redeem::<Rc<()>>(lent) });
        for code in [CL_SUCCESS, CL_BUILD_PROGRAM_FAILURE, CL_OUT_OF_RESOURCES, -9999, CL_INVALID_VALUE] {
            lend(contents.clone(), |lent| {
                call_back(lent);
                assert_eq!(Rc::strong_count(&contents), 1);
                code
            });
            let mut kept = ptr::null_mut();
            lend(contents.clone(), |lent| {
                kept = lent;
                code
            });
            if code != CL_INVALID_VALUE {
                assert_eq!(Rc::strong_count(&contents), 2);
                call_back(kept);
            }
            assert_eq!(Rc::strong_count(&contents), 1);
        }
    }
}
