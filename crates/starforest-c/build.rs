//! Names the shared library, so that programs look for it on their run path.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let name = match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("macos") => "-install_name,@rpath/libstarforest_c.dylib",
        Ok("windows") => return,
        _ => "-soname,libstarforest_c.so",
    };
    println!("cargo::rustc-link-arg-cdylib=-Wl,{name}");
}
