//! The gate to MPI: one caller at a time, from a thread that may call, and only while MPI lives.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::fmt::Display;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use comm_core::{Error, Result};
use mpi::{Threading, ffi};

static GATE: Mutex<()> = Mutex::new(());
static FINALISED: AtomicBool = AtomicBool::new(false);
static THREADING: OnceLock<Threading> = OnceLock::new();

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cold]
pub(crate) fn failure(reason: impl Display) -> Error {
    Error::Transport { rank: None, reason: reason.to_string() }
}

/// Proof that this thread may call MPI. Take it before any other lock of this crate.
pub(crate) struct Mpi(#[expect(dead_code, reason = "held for its drop")] MutexGuard<'static, ()>);

impl Mpi {
    /// The first entry, once someone has initialised MPI.
    pub(crate) fn attach() -> Result<Self> {
        if THREADING.get().is_none() {
            let _gate = lock(&GATE);
            if !mpi::environment::is_initialized() || mpi::environment::is_finalized() {
                return Err(failure("MPI is not initialised, or has been finalised"));
            }
            let threading = mpi::environment::threading_support();
            check_thread(threading)?;
            if THREADING.set(threading).is_ok() {
                watch_for_finalize()?;
            }
        }
        Self::enter()
    }

    #[inline]
    pub(crate) fn enter() -> Result<Self> {
        let gate = lock(&GATE);
        status_here().map(|()| Self(gate))
    }

    /// Makes a communicator's errors come back as codes, instead of ending the job.
    pub(crate) fn return_errors(&self, comm: ffi::MPI_Comm) -> Result<()> {
        extern "C" fn ignore(_: *mut ffi::MPI_Comm, _: *mut c_int) {}
        type Handler = unsafe extern "C" fn(*mut ffi::MPI_Comm, *mut c_int, ...);
        // SAFETY: `MPI_ERRORS_RETURN` is not bound. A function that reads no argument can stand
        // for a variadic one, and MPI keeps its own reference to the handler.
        unsafe {
            let ignore = std::mem::transmute::<extern "C" fn(_, _), Handler>(ignore);
            let mut handler = output("MPI_Comm_create_errhandler", |out| {
                ffi::MPI_Comm_create_errhandler(Some(ignore), out)
            })?;
            check("MPI_Comm_set_errhandler", ffi::MPI_Comm_set_errhandler(comm, handler))?;
            check("MPI_Errhandler_free", ffi::MPI_Errhandler_free(&mut handler))
        }
    }
}

#[inline]
pub(crate) fn status() -> Result<()> {
    if FINALISED.load(Ordering::Relaxed) { Err(failure("MPI has been finalised")) } else { Ok(()) }
}

/// As [`status`], and whether this thread may communicate, even by a route that needs no MPI call.
#[inline]
pub(crate) fn status_here() -> Result<()> {
    status()?;
    check_thread(*THREADING.get().ok_or_else(|| failure("MPI is not initialised"))?)
}

#[inline]
fn check_thread(threading: Threading) -> Result<()> {
    // SAFETY: any thread may ask this.
    let is_main = || unsafe { output("MPI_Is_thread_main", |out| ffi::MPI_Is_thread_main(out)) };
    if matches!(threading, Threading::Serialized | Threading::Multiple) || is_main()? != 0 {
        return Ok(());
    }
    Err(failure(format_args!(
        "MPI was initialised with the thread level {threading:?}, so only its main thread may \
         communicate; ask MPI_Init_thread for MPI_THREAD_SERIALIZED"
    )))
}

/// `MPI_Finalize` first deletes the attributes of `MPI_COMM_SELF`, whoever calls it.
fn watch_for_finalize() -> Result<()> {
    unsafe extern "C" fn not_copied(
        _: ffi::MPI_Comm,
        _: c_int,
        _: *mut c_void,
        _: *mut c_void,
        _: *mut c_void,
        flag: *mut c_int,
    ) -> c_int {
        // SAFETY: MPI passes a place for the answer.
        unsafe { flag.write(0) };
        0
    }
    extern "C" fn deleted(_: ffi::MPI_Comm, _: c_int, _: *mut c_void, _: *mut c_void) -> c_int {
        crate::communicators::report_all();
        let mpi = Mpi(lock(&GATE));
        crate::communicators::release_all(&mpi);
        FINALISED.store(true, Ordering::Relaxed);
        0
    }
    let none = std::ptr::null_mut();
    // SAFETY: the callbacks have MPI's signatures, and the caller holds the gate.
    unsafe {
        let mut key = output("MPI_Comm_create_keyval", |out| {
            ffi::MPI_Comm_create_keyval(Some(not_copied), Some(deleted), out, none)
        })?;
        check("MPI_Comm_set_attr", ffi::MPI_Comm_set_attr(ffi::RSMPI_COMM_SELF, key, none))?;
        check("MPI_Comm_free_keyval", ffi::MPI_Comm_free_keyval(&mut key))
    }
}

/// Turns an MPI function's return code into a result.
#[inline]
pub(crate) fn check(function: &str, code: c_int) -> Result<()> {
    if code == 0 { Ok(()) } else { Err(describe(function, code)) }
}

#[cold]
fn describe(function: &str, code: c_int) -> Error {
    let (mut text, mut len) = ([0_u8; ffi::MPI_MAX_ERROR_STRING as usize], 0);
    // SAFETY: `text` has the length that MPI asks for.
    unsafe { ffi::MPI_Error_string(code, text.as_mut_ptr().cast(), &mut len) };
    let text = String::from_utf8_lossy(text.get(..len as usize).unwrap_or_default());
    failure(format_args!("{function} failed with code {code}: {text}"))
}

/// The value that an MPI function writes through its argument.
///
/// # Safety
/// `call` writes a `T`, unless it returns an error code.
#[inline]
pub(crate) unsafe fn output<T>(function: &str, call: impl FnOnce(*mut T) -> c_int) -> Result<T> {
    let mut value = MaybeUninit::zeroed();
    check(function, call(value.as_mut_ptr()))?;
    // SAFETY: it succeeded.
    Ok(unsafe { value.assume_init() })
}

/// Prints the cause, and ends every process of the job.
pub(crate) fn abort(cause: &dyn Display) -> ! {
    use std::io::Write;
    // One write, so that ranks' lines do not mix. Nothing can be done if it fails.
    let _ = std::io::stderr().write_all(format!("starforest: {cause}\n").as_bytes());
    #[cfg(unix)]
    let_stderr_drain();
    if let Ok(_mpi) = Mpi::enter() {
        // SAFETY: MPI lives, and the gate is held.
        unsafe { ffi::MPI_Abort(ffi::RSMPI_COMM_WORLD, 1) };
    }
    std::process::exit(1)
}

/// Gives the launcher about a second to read the pipe. MPICH's drops what is unread at an abort.
#[cfg(unix)]
fn let_stderr_drain() {
    for _ in 0..1000 {
        let mut unread: c_int = 0;
        // SAFETY: it only writes `unread`, which a failure leaves at 0.
        unsafe { libc::ioctl(libc::STDERR_FILENO, libc::FIONREAD, &raw mut unread) };
        if unread == 0 {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
}
