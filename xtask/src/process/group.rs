//! A child in a process group of its own, so that it can be ended whole, and nothing else with it.

#![allow(unsafe_code)]

use std::ffi::c_int;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicI32, Ordering};
use std::time::{Duration, Instant};

/// The group that is running, or 0.
static RUNNING: AtomicI32 = AtomicI32::new(0);

/// Dropping it ends the group, unless its leader has ended.
pub struct Group {
    pub leader: Child,
}

fn signal_group(id: i32, signal: c_int) {
    if id > 0 {
        // SAFETY: touches no memory, and may be called in a signal handler.
        unsafe { libc::killpg(id, signal) };
    }
}

/// A terminal's Ctrl-C reaches only our own group.
extern "C" fn pass_on(signal: c_int) {
    signal_group(RUNNING.load(Ordering::Relaxed), libc::SIGTERM);
    // SAFETY: may be called in a signal handler.
    unsafe { libc::_exit(128 + signal) }
}

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        for signal in [libc::SIGINT, libc::SIGTERM] {
            // SAFETY: the handler has the right signature, and does only what a handler may.
            unsafe { libc::signal(signal, pass_on as *const () as libc::sighandler_t) };
        }
        let leader = command.process_group(0).spawn()?;
        RUNNING.store(leader.id().cast_signed(), Ordering::Relaxed);
        Ok(Self { leader })
    }

    pub fn wait_until(&mut self, deadline: Instant) -> io::Result<Option<ExitStatus>> {
        while self.leader.try_wait()?.is_none() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(2));
        }
        self.leader.try_wait()
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // A launcher's ranks have groups of their own, so it needs the chance to end them.
        for signal in [libc::SIGTERM, libc::SIGKILL] {
            // Until the leader is collected, its ID cannot be anybody else's.
            if matches!(self.leader.try_wait(), Ok(None)) {
                signal_group(self.leader.id().cast_signed(), signal);
                let _ = self.wait_until(Instant::now() + Duration::from_secs(5));
            }
        }
        RUNNING.store(0, Ordering::Relaxed);
    }
}
