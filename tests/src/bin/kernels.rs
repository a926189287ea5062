//! Compiles every CUDA/HIP program for some architectures, and validates every WGSL module.
//!
//! `cargo xtask kernels` runs it as `kernels OUT ARCHITECTURE... [FILE.cu]...`. The files are only
//! checked.

use std::fs;
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use comm_gpu::driver::{Program, compile};
use starforest::BoxError;

fn build(folder: &Path, architecture: &str, files: &[&str]) -> Result<(), BoxError> {
    for file in files {
        let program = Program::new("user", &[&fs::read_to_string(file)?]);
        compile(architecture, &program).map_err(|error| format!("{file}: {error}"))?;
    }
    let (programs, start) = (Program::all(), Instant::now());
    let images = programs.iter().map(|program| compile(architecture, program));
    let images = images.collect::<Result<Vec<_>, _>>()?;
    let cannot_write = |cause| format!("cannot write into {}: {cause}", folder.display());
    fs::create_dir_all(folder).map_err(cannot_write)?;
    for (program, image) in programs.iter().zip(&images) {
        // A job that is running never sees half an image.
        let file = folder.join(program.file_name());
        let draft = file.with_extension("draft");
        fs::write(&draft, Program::file_contents(image))
            .and_then(|()| fs::rename(&draft, file))
            .map_err(cannot_write)?;
    }
    let (count, kib) = (images.len(), images.iter().map(Vec::len).sum::<usize>() >> 10);
    let (folder, seconds) = (folder.display(), start.elapsed().as_secs());
    println!("{architecture}: {count} programs, {kib} KiB in {folder}, after {seconds} s");
    Ok(())
}

fn run() -> Result<(), BoxError> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [out, rest @ ..] = &arguments[..] else {
        return Err("usage: kernels OUT ARCHITECTURE... [FILE.cu]...".into());
    };
    let (files, architectures): (Vec<_>, Vec<_>) =
        rest.iter().map(String::as_str).partition(|word| word.ends_with(".cu"));
    let files = &files;
    std::thread::scope(|scope| {
        let start = |name| scope.spawn(move || build(&Path::new(out).join(name), name, files));
        let builds: Vec<_> = architectures.into_iter().map(start).collect();
        builds.into_iter().try_for_each(|build| build.join().expect("a build does not panic"))
    })?;
    let shaders = comm_wgpu::shaders();
    shaders.iter().try_for_each(|shader| shader.validate())?;
    println!("wgsl: {} modules are valid", shaders.len());
    Ok(())
}

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
