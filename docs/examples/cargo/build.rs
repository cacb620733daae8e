//! Compiles a kernel into `OUT_DIR`, on `SPVC_SERVER` or else on a local daemon.

use std::{env, error::Error, fs, path::Path};

use spvc_client::{blocking::Client, proto::CompileRequest};

const KERNEL: &str = "kernels/double.kir";

fn main() {
    println!("cargo::rerun-if-changed={KERNEL}");
    println!("cargo::rerun-if-env-changed=SPVC_COMPILER");
    if let Err(error) = compile() {
        for line in error.to_string().lines() {
            println!("cargo::error={line}");
        }
    }
}

fn compile() -> Result<(), Box<dyn Error>> {
    let reply = Client::from_env()?.compile(CompileRequest {
        source: fs::read(KERNEL)?.into(),
        file_name: KERNEL.into(),
        target: "vulkan1.2".into(),
        ..Default::default()
    })?;
    for warning in &reply.warnings {
        // Cargo would take a second line for an instruction.
        for line in warning.to_string().lines() {
            println!("cargo::warning={line}");
        }
    }
    let output = Path::new(&env::var("OUT_DIR")?).join("double.spv");
    spvc_client::write_if_changed(output, &reply.module)?;
    Ok(())
}
