//! Segments as anonymous files, which other processes open through `/proc`.

use std::ffi::CString;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::fd::{AsRawFd, FromRawFd};
use std::ptr::{NonNull, null_mut};

use super::Address;
use crate::Reach;

pub(super) struct Mapping {
    pub base: NonNull<u8>,
    pub len: usize,
    pub address: Address,
    /// The creator keeps it open for others to find.
    file: Option<File>,
}

fn file_name(name: u64) -> String {
    format!("starforest-{name:016x}")
}

impl Mapping {
    pub(super) fn create(len: usize) -> io::Result<Self> {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: writes only `limit`.
        unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
        if len as libc::rlim_t > limit.rlim_cur {
            // Growing the file past that limit would kill the process.
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let name = RandomState::new().hash_one(len);
        let label = CString::new(file_name(name))?;
        // SAFETY: the label is a C string.
        let descriptor = unsafe { libc::memfd_create(label.as_ptr(), libc::MFD_CLOEXEC) };
        if descriptor < 0 {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the descriptor is new, and ours.
        let file = unsafe { File::from_raw_fd(descriptor) };
        file.set_len(len as u64)?;
        let mut mapping = Self::map(&file, len)?;
        // SAFETY: the start of a new mapping.
        unsafe { mapping.base.cast().write(name) };
        let (process, base) = (std::process::id().into(), mapping.base.addr().get() as u64);
        mapping.address = [process, descriptor as u64, len as u64, name, base];
        mapping.file = Some(file);
        Ok(mapping)
    }

    pub(super) fn open(address: Address) -> io::Result<(Self, Reach)> {
        let [process, descriptor, len, name, base] = address;
        let path = format!("/proc/{process}/fd/{descriptor}");
        // In another container, the same numbers may be a stranger's file.
        if !std::fs::read_link(&path)?.to_string_lossy().contains(&file_name(name)) {
            return Err(io::ErrorKind::NotFound.into());
        }
        let file = File::options().read(true).write(true).open(path)?;
        if file.metadata()?.len() < len {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let mut seen = [0; 8];
        // SAFETY: `seen` has room.
        let read = unsafe { read_process(process as u32, base as usize, seen.as_mut_ptr(), 8) };
        let readable = read.is_ok() && seen == name.to_ne_bytes();
        let reach = if readable { Reach::Process(process as u32) } else { Reach::None };
        Ok((Self::map(&file, len as usize)?, reach))
    }

    fn map(file: &File, len: usize) -> io::Result<Self> {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: a new mapping, wherever the system likes.
        let base =
            unsafe { libc::mmap(null_mut(), len, access, libc::MAP_SHARED, file.as_raw_fd(), 0) };
        match NonNull::new(base.cast()).filter(|_| base != libc::MAP_FAILED) {
            Some(base) => Ok(Self { base, len, address: Address::default(), file: None }),
            None => Err(io::Error::last_os_error()),
        }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: every buffer in the mapping keeps it alive.
        unsafe { libc::munmap(self.base.as_ptr().cast(), self.len) };
    }
}

/// # Safety
/// The range is mapped and unused.
pub(super) unsafe fn discard(start: NonNull<u8>, len: usize, shared: bool) {
    // A multiple of every page size in use.
    const ALIGN: usize = 64 << 10;
    let skipped = start.align_offset(ALIGN).min(len);
    let advice = if shared { libc::MADV_REMOVE } else { libc::MADV_DONTNEED };
    // SAFETY: whole pages within the range. A failure only leaves them in place.
    unsafe {
        libc::madvise(start.add(skipped).as_ptr().cast(), (len - skipped) / ALIGN * ALIGN, advice)
    };
}

/// Copies `len` bytes from `address` in another process.
///
/// # Safety
/// `to` is valid for writing that many.
pub(crate) unsafe fn read_process(
    process: u32,
    address: usize,
    to: *mut u8,
    len: usize,
) -> io::Result<()> {
    let mut done = 0;
    while done < len {
        let local = libc::iovec { iov_base: to.wrapping_add(done).cast(), iov_len: len - done };
        let remote = libc::iovec { iov_base: (address + done) as *mut _, iov_len: len - done };
        // SAFETY: writes only within `to`; the system checks the other process's addresses.
        match unsafe { libc::process_vm_readv(process as libc::pid_t, &local, 1, &remote, 1, 0) } {
            ..=0 => return Err(io::Error::last_os_error()),
            read => done += read as usize,
        }
    }
    Ok(())
}
