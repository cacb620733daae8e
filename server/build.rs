//! Gives the program the hash of its compiler's code, and the versions of glslang and naga.

#[path = "build/fingerprint.rs"]
mod fingerprint;

use std::path::Path;

fn main() -> fingerprint::Result<()> {
    for path in fingerprint::SOURCES.iter().chain([&fingerprint::LOCK_FILE]) {
        println!("cargo::rerun-if-changed={path}");
    }
    let inputs = fingerprint::Inputs::read(Path::new("."))?;
    println!("cargo::rustc-env=SPVC_CODE_HASH={}", inputs.hash());
    for (name, variable) in [("glslang-sys", "GLSLANG"), ("naga", "NAGA")] {
        let library = inputs.libraries.iter().find(|library| library.name == name);
        let version = &library.ok_or("a front end is not in Cargo.lock")?.version;
        println!("cargo::rustc-env=SPVC_{variable}_VERSION={name} {version}");
    }
    Ok(())
}
