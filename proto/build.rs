//! Generates the messages, their JSON mapping and the stubs, with no need for `protoc`.

use std::{env, error::Error, fs, path::PathBuf};

use prost::Message;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=spvc");
    let descriptors = protox::compile(["spvc/v1/compiler.proto"], ["."])?;
    let encoded = descriptors.encode_to_vec();
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out_dir.join("descriptors.bin"), &encoded)?;

    tonic_prost_build::configure()
        .bytes(".")
        .btree_map(".")
        .generate_default_stubs(true)
        .compile_fds(descriptors)?;

    // Zeros and empty lists are written out: binding 0 should not look like no binding. In a KIR
    // module they would be most of the text.
    const KIR: &str = ".spvc.v1.Kir";
    pbjson_build::Builder::new()
        .register_descriptors(&encoded)?
        .btree_map(["."])
        .emit_fields()
        .exclude([KIR])
        .build(&[".spvc"])?;
    fs::create_dir_all(out_dir.join("kir"))?;
    pbjson_build::Builder::new()
        .register_descriptors(&encoded)?
        .out_dir(out_dir.join("kir"))
        .build(&[KIR])?;
    Ok(())
}
