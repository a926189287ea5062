//! Turns kernel source into a shared library, through a cache that processes share.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

const LANGUAGE: &str = include_str!("../runtime/language.h");
const RUNTIME: &str = include_str!("../runtime/threads.cpp");

/// What `__global__` becomes, so that kernels can be found after preprocessing.
const MARK: &str = "EMULATED_KERNEL";

/// The shadow stack of `-fcf-protection` cannot follow a fiber.
const COMMON: &str = "-std=c++17 -fPIC -fvisibility=hidden -fcf-protection=none -fno-exceptions \
                      -nostdinc++ -Wall -Wextra -Wno-unknown-pragmas";

/// The sanitizers only insert calls; the runtime defines them.
const KERNEL: &str = "-O1 -ffp-contract=off -fno-strict-aliasing -fno-threadsafe-statics \
                      -fsanitize=kernel-address,alignment,bounds \
                      --param=asan-instrumentation-with-call-threshold=0 --param=asan-stack=0 \
                      --param=asan-globals=0";

/// Compiles `source`, and returns the library's bytes.
pub fn compile(source: &str) -> io::Result<Vec<u8>> {
    let runtime = cached((RUNTIME, COMMON), "o", |out| {
        run(&out.with_extension("cpp"), RUNTIME, "-O2 -c -Werror", out)
    })?;
    let library = cached((source, LANGUAGE, KERNEL, &runtime), "so", |out| {
        let (file, object) = (out.with_extension("cpp"), out.with_extension("obj"));
        run(&file, &format!("{LANGUAGE}\n#line 1 \"source\"\n{source}"), "-E", out)?;
        let expanded = fs::read_to_string(out)?;
        let source = expanded.replace(MARK, "") + &entries(&expanded);
        // Linked in a step of its own, or the compiler would add the sanitizers' own libraries.
        run(&out.with_extension("ii"), &source, &format!("{KERNEL} -c"), &object)?;
        let linked = call(
            Command::new("g++")
                .args(["-shared", "-Wl,-z,defs", "-o"])
                .args([out, &object, &runtime]),
        );
        fs::remove_file(object).and(linked)
    })?;
    fs::read(library)
}

/// A file that holds `image`, for the loader.
pub fn file_of(image: &[u8]) -> io::Result<PathBuf> {
    cached(image, "so", |out| fs::write(out, image))
}

/// An exported `Entry` for each `extern "C"` kernel.
fn entries(expanded: &str) -> String {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let marks = expanded.match_indices(MARK).map(|(at, _)| expanded.split_at(at));
    let mut names: Vec<_> = marks
        .filter(|(before, _)| !before.trim_end().ends_with('>'))
        .filter_map(|(_, after)| after.split('(').next()?.trim_end().rsplit(|c| !is_word(c)).next())
        .collect();
    names.sort_unstable();
    names.dedup();
    let entry = |name: &&str| {
        format!(
            "extern \"C\" __attribute__((visibility(\"default\"))) const emulated::Entry \
             emulated_entry_{name} = emulated::entry<{name}>({name});\n"
        )
    };
    names.iter().map(entry).collect()
}

fn run(file: &Path, source: &str, flags: &str, out: &Path) -> io::Result<()> {
    fs::write(file, source)?;
    let flags = COMMON.split_whitespace().chain(flags.split_whitespace());
    let compiled = call(Command::new("g++").args(flags).arg(file).arg("-o").arg(out));
    fs::remove_file(file).and(compiled)
}

fn call(compiler: &mut Command) -> io::Result<()> {
    let cannot_run = |cause: io::Error| io::Error::other(format!("cannot run g++: {cause}"));
    let output = compiler.output().map_err(cannot_run)?;
    match output.status.success() {
        true => Ok(()),
        false => Err(io::Error::other(String::from_utf8_lossy(&output.stderr))),
    }
}

/// The file for `key`. Under a lock, one process has `make` write it, and renames it into place.
fn cached(
    key: impl Hash,
    extension: &str,
    make: impl FnOnce(&Path) -> io::Result<()>,
) -> io::Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    let folder = folder()?;
    let path = folder.join(format!("{:016x}.{extension}", hasher.finish()));
    if !path.exists() {
        fs::create_dir_all(&folder)?;
        let lock = File::create(path.with_extension("lock"))?;
        lock.lock()?;
        if !path.exists() {
            let draft = path.with_extension("draft");
            make(&draft)?;
            fs::rename(draft, &path)?;
        }
    }
    Ok(path)
}

/// In Cargo's target folder, if the program lies in one; otherwise beside the program.
fn folder() -> io::Result<PathBuf> {
    let program = std::env::current_exe()?;
    let target = program.ancestors().find(|folder| folder.join("CACHEDIR.TAG").exists());
    Ok(target.or(program.parent()).unwrap_or(Path::new(".")).join("emulated-kernels"))
}
