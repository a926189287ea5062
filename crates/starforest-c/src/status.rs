//! How a call ends: a status, and a message that the thread can fetch.

use std::cell::RefCell;
use std::ffi::{CString, c_char, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind};

use starforest::{Error, Result};

/// What a call returns. Later versions may add failures.
pub type starforest_status = c_int;

/// It succeeded.
pub const STARFOREST_OK: starforest_status = 0;
/// An argument is null, out of range, too short or otherwise wrong.
pub const STARFOREST_INVALID: starforest_status = 1;
/// Ranks made different calls, or differ in arguments that must agree.
pub const STARFOREST_MISMATCH: starforest_status = 2;
/// The object's state does not allow the call, such as ending what was never begun.
pub const STARFOREST_OUT_OF_ORDER: starforest_status = 3;
/// Memory could not be had.
pub const STARFOREST_OUT_OF_MEMORY: starforest_status = 4;
/// MPI failed or is not running, or another rank left or took too long.
pub const STARFOREST_COMMUNICATION: starforest_status = 5;
/// A device, its driver, or the feature for it is missing.
pub const STARFOREST_NO_DEVICE: starforest_status = 6;
/// A device failed, or lacks an arithmetic.
pub const STARFOREST_DEVICE: starforest_status = 7;
/// A fault in the library. Destroy the object that the call was on.
pub const STARFOREST_INTERNAL: starforest_status = 8;

thread_local! {
    static MESSAGE: RefCell<CString> = RefCell::default();
}

/// The message of this thread's last failed call, valid until its next. Never null.
#[unsafe(no_mangle)]
pub extern "C" fn starforest_error_message() -> *const c_char {
    MESSAGE.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn starforest_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Runs the body of a function, and lets no panic reach C.
#[inline]
pub(crate) fn guard(body: impl FnOnce() -> Result<()>) -> starforest_status {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => STARFOREST_OK,
        Ok(Err(error)) => fail(status_of(&error), &error.to_string()),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
            fail(STARFOREST_INTERNAL, &format!("starforest panicked: {text}"))
        }
    }
}

#[cold]
fn fail(status: starforest_status, message: &str) -> starforest_status {
    let message = CString::new(message.replace('\0', " ")).unwrap_or_default();
    // A C++ destructor may call after the thread's storage has gone.
    let _ = MESSAGE.try_with(|place| place.replace(message));
    status
}

fn status_of(error: &Error) -> starforest_status {
    use Error::*;
    match error {
        Mismatch { .. } => STARFOREST_MISMATCH,
        OutOfOrder { .. } => STARFOREST_OUT_OF_ORDER,
        OutOfMemory { .. } => STARFOREST_OUT_OF_MEMORY,
        PeerGone { .. } | Timeout { .. } | Deadlock { .. } => STARFOREST_COMMUNICATION,
        RankFailed { .. } | Launch { .. } | Transport { .. } => STARFOREST_COMMUNICATION,
        NoDevice { .. } => STARFOREST_NO_DEVICE,
        Unsupported { .. } | Device { .. } => STARFOREST_DEVICE,
        _ => STARFOREST_INVALID,
    }
}
