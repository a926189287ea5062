//! Each test makes a mistake that hardware might forgive, and sees the emulation catch it.

use std::os::unix::process::ExitStatusExt;

use comm_core::{DeviceBuffer, Result};
use comm_gpu::{Address, Argument, Gpu, Grid};

use crate::{SOURCE, assert_fails, gpu};

fn launch(gpu: &Gpu, name: &str, grid: Grid, arguments: &[&dyn Argument]) -> Result<()> {
    // SAFETY: the emulation stops a kernel before it does harm.
    unsafe { gpu.launch(&gpu.kernel(SOURCE, name)?, grid, arguments) }
}

fn fill(gpu: &Gpu, x: &DeviceBuffer<i32>, value: i32, len: u32) -> Result<()> {
    launch(gpu, "fill", Grid::covering(len as usize, 64), &[&gpu.address(x)?, &value, &len])
}

/// The value at `index`, in an array of 0 to 4 whose address `pointer` may spoil.
fn pick(index: i64, pointer: impl Fn(Address) -> Address) -> Result<i32> {
    let gpu = gpu();
    let (x, out) = (gpu.device().upload(&[0, 1, 2, 3, 4])?, gpu.device().zeros::<i32>(1)?);
    let arguments: [&dyn Argument; 3] = [&pointer(gpu.address(&x)?), &index, &gpu.address(&out)?];
    launch(&gpu, "pick", Grid::covering(1, 1), &arguments)?;
    Ok(out.to_vec()?[0])
}

#[test]
fn the_host_faults_on_device_memory() {
    if std::env::var_os("TOUCH_DEVICE_MEMORY").is_some() {
        let gpu = gpu();
        let x = gpu.device().upload(&[7_u8]).unwrap();
        let address = std::ptr::with_exposed_provenance::<u8>(gpu.address(&x).unwrap() as usize);
        // SAFETY: the read faults, which ends this process as intended.
        unsafe {
            libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
            address.read_volatile();
        }
        return;
    }
    let mut child = crate::again("strictness::the_host_faults_on_device_memory");
    let status = child.env("TOUCH_DEVICE_MEMORY", "1").output().unwrap().status;
    assert!(matches!(status.signal(), Some(libc::SIGSEGV | libc::SIGBUS)), "{status}");
}

#[test]
fn a_kernel_stays_in_its_arrays() {
    assert_eq!(pick(4, |x| x), Ok(4));
    assert_fails(
        pick(5, |x| x),
        "in `pick`, thread (0, 0, 0) of block (0, 0, 0) reads out of bounds",
    );
    assert_fails(pick(-1, |x| x), "reads out of bounds");
    assert_fails(pick(0, |x| x + 1), "misaligned");
    let on_host = [1_i32];
    assert_fails(pick(0, |_| on_host.as_ptr() as Address), "reads out of bounds");
    assert_eq!(pick(1, |x| x + 8), Ok(3));

    let gpu = gpu();
    let x = gpu.device().zeros(100).unwrap();
    fill(&gpu, &x, 0, 101).unwrap();
    assert_fails(gpu.device().wait(), "thread (36, 0, 0) of block (1, 0, 0) writes out of bounds");
    assert_fails(x.to_vec(), "writes out of bounds");
}

#[test]
fn a_copy_stays_in_its_allocation() {
    let gpu = gpu();
    let x = gpu.device().zeros::<u8>(10).unwrap();
    // SAFETY: the emulation refuses the copy.
    let longer = unsafe { gpu.view_raw::<u8>(gpu.address(&x).unwrap(), 11) }.unwrap();
    assert_fails(longer.as_slice().to_vec(), "out of bounds");
}

#[test]
fn a_launch_must_fit_its_kernel_and_the_hardware() {
    let gpu = gpu();
    let one = Grid::covering(1, 1);
    assert_fails(launch(&gpu, "fill", one, &[&0_u64, &0_i32]), "of [8, 4, 4] bytes, not [8, 4]");
    assert_fails(launch(&gpu, "fill", one, &[&0_u64, &0_i32, &0_usize]), "not [8, 4, 8]");
    assert_fails(launch(&gpu, "coordinates", Grid::covering(1, 1025), &[&0_u64]), "no GPU can");
}

#[test]
fn shared_memory_needs_its_barriers_and_has_bounds() {
    let total = |synchronizes: i32, slack: u32| {
        let gpu = gpu();
        let (x, out) = (gpu.device().zeros(192)?, gpu.device().zeros::<i32>(1)?);
        fill(&gpu, &x, 1, 192)?;
        let (x, sum) = (gpu.address(&x)?, gpu.address(&out)?);
        launch(&gpu, "total", Grid::covering(192, 64), &[&x, &sum, &synchronizes, &slack])?;
        Ok(out.to_vec()?[0])
    };
    assert_ne!(total(0, 0).unwrap(), 192 * 193 / 2);
    assert_fails(total(1, 1), "out of bounds in a shared or local array, at index 0x40");
    assert_eq!(total(1, 0), Ok(192 * 193 / 2));
}

#[test]
fn a_missing_wait_gives_a_wrong_result() {
    let seen_from_a_fork = |waits: fn(&Gpu, &comm_gpu::Event) -> Result<()>| -> Result<i32> {
        let first = gpu();
        let second = first.fork()?;
        let (x, out) = (first.device().upload(&[0])?, second.device().zeros::<i32>(1)?);
        let mut filled = first.event()?;
        fill(&first, &x, 7, 1)?;
        filled.record()?;
        fill(&first, &x, 9, 1)?;
        waits(&second, &filled)?;
        let arguments: [&dyn Argument; 3] = [&second.address(&x)?, &0_i64, &second.address(&out)?];
        launch(&second, "pick", Grid::covering(1, 1), &arguments)?;
        Ok(out.to_vec()?[0])
    };
    assert_eq!(seen_from_a_fork(|_, _| Ok(())), Ok(0));
    assert_eq!(seen_from_a_fork(Gpu::follow), Ok(7));
    assert_eq!(seen_from_a_fork(|_, filled| filled.wait()), Ok(7));
}
