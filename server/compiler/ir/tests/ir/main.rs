//! The text form, the checker, the verifier and the structural hash, through the crate's public functions.

mod diagnostics;
mod key;
mod limits;
mod text;
mod verifier;

use spvc_ir::{Diagnostic, Program};

fn check(source: impl AsRef<[u8]>) -> Result<Program, Vec<Diagnostic>> {
    spvc_ir::check(&spvc_ir::parse(source.as_ref())?, None)
}

fn key(source: impl AsRef<[u8]>) -> [u8; 32] {
    let text = String::from_utf8_lossy(source.as_ref());
    let program = check(&source).unwrap_or_else(|errors| panic!("{errors:?} in\n{text}"));
    program.structure_hash()
}

fn kernel(body: &str) -> String {
    format!("kernel k(a: buffer<u32, read>, b: buffer<u32>, x: u32) workgroup(1) {{\n{body}\n}}")
}
