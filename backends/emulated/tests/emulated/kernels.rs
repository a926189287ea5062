//! The user's own kernels, streams and memory.

use comm_core::backend::Stage;
use comm_core::{DeviceSlice, Error};
use comm_gpu::driver::Program;
use comm_gpu::{Gpu, Grid};

use crate::{SOURCE, assert_fails, gpu};

#[test]
fn a_grid_has_three_axes() {
    let gpu = gpu();
    let out = gpu.device().zeros::<u32>(4 * 6 * 6).unwrap();
    let (kernel, grid) =
        (gpu.kernel(SOURCE, "coordinates").unwrap(), Grid::new([2, 3, 2], [2, 2, 3]));
    // SAFETY: a value a thread.
    unsafe { gpu.launch(&kernel, grid, &[&gpu.address(&out).unwrap()]) }.unwrap();
    let expected: Vec<u32> = (0..144).map(|i| i / 24 * 100 + i / 4 % 6 * 10 + i % 4).collect();
    assert_eq!(out.to_vec().unwrap(), expected);
}

#[test]
fn a_multiply_and_an_add_round_twice() {
    let gpu = gpu();
    let tiny = 2_f64.powi(-30);
    let x = gpu.device().upload(&[1.0 + tiny, 1.0 - tiny, -1.0]).unwrap();
    let kernel = gpu.kernel(SOURCE, "multiply_add").unwrap();
    // SAFETY: it uses three values.
    unsafe { gpu.launch(&kernel, Grid::covering(1, 1), &[&gpu.address(&x).unwrap()]) }.unwrap();
    assert_eq!(x.to_vec().unwrap()[0], 0.0);
}

#[test]
fn mistakes_are_errors() {
    let (gpu, other) = (gpu(), gpu());
    assert_fails(gpu.kernel(SOURCE, "absent"), "no `extern \"C\"` kernel named \"absent\"");
    assert_fails(gpu.kernel("void f() { undeclared(); }", "f"), "source:1:");
    assert_fails(gpu.address(&[1, 2]), "the array belongs neither");
    assert_fails(gpu.address(&other.device().zeros::<u8>(1).unwrap()), "the array belongs neither");
    assert_fails(gpu.follow(&other.event().unwrap()), "the event belongs neither");
    let foreign = other.kernel(SOURCE, "fill").unwrap();
    // SAFETY: it is refused.
    assert_fails(unsafe { gpu.launch(&foreign, Grid::covering(1, 1), &[]) }, "the kernel belongs");
    assert!(matches!(gpu.device().zeros::<u8>(1 << 50), Err(Error::OutOfMemory { .. })));
    assert_fails(Gpu::of(&comm_host::device()).map(drop), "host is not a CUDA or HIP device");
}

#[test]
fn raw_memory_is_wrapped_without_a_copy() {
    let gpu = gpu();
    let owner = gpu.device().upload(&[1_i32, 2, 3, 4]).unwrap();
    let address = gpu.address(&owner).unwrap();
    // SAFETY: `owner` outlives the wrapper, and the others are refused.
    unsafe {
        let mut middle = gpu.view_raw_mut::<i32>(address + 4, 2).unwrap();
        middle.as_slice_mut().copy_from(&[7, 8]).unwrap();
        assert_fails(gpu.view_raw::<i32>(address + 2, 1), "not aligned to 4");
        assert_fails(gpu.view_raw::<i32>(0, 1), "null");
        assert_fails(gpu.view_raw::<i32>(address, usize::MAX), "no memory holds");
        assert!(gpu.view_raw::<i32>(0, 0).unwrap().as_slice().is_empty());
    }
    assert_eq!(owner.to_vec().unwrap(), [1, 7, 8, 4]);
}

#[test]
fn staging_is_refilled_only_after_its_last_copy() {
    let device = comm_emulated::open().unwrap();
    let mut stage = Stage::new(&device, 2).unwrap();
    let mut kept = device.zeros::<u8>(6).unwrap();
    for (i, value) in [3, 4, 5].into_iter().enumerate() {
        stage.upload(2, |twin| twin.fill(value)).unwrap();
        let staged = DeviceSlice::<u8>::from_region(stage.region()).unwrap();
        staged.copy_to(&mut kept.slice_mut(2 * i..2 * i + 2).unwrap()).unwrap();
    }
    drop(stage);
    assert_eq!(kept.to_vec().unwrap(), [3, 3, 4, 4, 5, 5]);
}

#[test]
fn prebuilt_kernels_are_loaded_and_never_replaced_silently() {
    use comm_core::backend::{Combine, Indices, Prepared};
    use comm_core::{Data, DataMut};

    const NAME: &str = "kernels::prebuilt_kernels_are_loaded_and_never_replaced_silently";
    if std::env::var_os("STARFOREST_KERNELS").is_some() {
        let device = comm_emulated::open().unwrap();
        let (x, mut y) = (device.upload(&[1_u8, 2]).unwrap(), device.zeros::<u8>(2).unwrap());
        let [from, to] = [[0, 1], [1, 0]].map(|list| Indices::new(list.into()).unwrap());
        let mut moves = Prepared::new(&device, &from, &to, 1).unwrap();
        let ran = moves.run(x.as_view(), y.as_view_mut(), Combine::Replace, None);
        return println!("result: {:?}", ran.and_then(|()| y.to_vec()));
    }
    let folder = format!("{}/prebuilt-{}", env!("CARGO_TARGET_TMPDIR"), std::process::id());
    let child = || {
        let output = crate::again(NAME).env("STARFOREST_KERNELS", &folder).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    assert!(child().contains("cargo xtask kernels --arch emulated"));

    let program =
        Program::all().into_iter().find(|known| known.name() == "moves_replace_1").unwrap();
    std::fs::create_dir_all(format!("{folder}/emulated")).unwrap();
    let contents = Program::file_contents(&comm_emulated::compile(&program).unwrap());
    let file = format!("{folder}/emulated/{}", program.file_name());
    std::fs::write(&file, &contents[..contents.len() - 1]).unwrap();
    assert!(child().contains("cut short"));
    std::fs::write(&file, contents).unwrap();
    assert!(child().contains("result: Ok([2, 1])"));
    std::fs::remove_dir_all(&folder).unwrap();
}
