//! Compiles the C++ that `spirv-tools-sys` and `glslang-sys` carry, many source files at a time.
//!
//! Their own scripts compile each of some 240 files alone, and spend most of their time on the same
//! headers and templates again and again.

#[path = "build/glslang.rs"]
mod glslang;
#[path = "build/spirv_tools.rs"]
mod spirv_tools;
#[path = "build/units.rs"]
mod units;

use std::{env, error::Error, path::PathBuf};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=build");
    // Clippy runs this script a second time, in a folder of its own, and links nothing.
    if cfg!(clippy) {
        return Ok(());
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("run this through Cargo")?);
    let [tools, glslang] = units::package_folders(&out)?;
    let mut libraries = Vec::new();
    // The workspace's `.cargo/config.toml` says so, and turns that crate's script off.
    if env::var_os("DEP_GLSLANG_DEFERRED").is_some() {
        libraries.push(("glslang", glslang::units(&glslang, &out)?));
    }
    libraries.push(("spirv-tools", spirv_tools::units(&tools, &out)?));
    units::compile(libraries)
}
