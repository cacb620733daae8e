//! SPIR-V to the kernel IR, so that any language gets emulation and all three APIs.
//!
//! [`to_kir`] writes a module as KIR text, and [`retarget`] compiles that text. Text is the only way
//! in, so whatever is imported has passed the same checker as a kernel written by hand, and what is
//! printed is what was compiled.
//!
//! A module should have passed the Khronos validator. One that has not is refused or imported as it
//! reads, and never causes a panic.

#[macro_use]
mod refusal;

mod constants;
mod formula;
mod function;
mod graph;
mod importer;
mod instruction;
mod kernel;
mod operations;
mod shader;
mod source;
mod structure;
mod types;

pub use refusal::Refusal;

use spvc_codegen::Target;
use spvc_ir::Program;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    /// The one entry point to keep.
    pub entry: Option<&'a str>,
    /// For OpenCL kernels that state none. Without it, the host sets the size.
    pub workgroup: Option<[u32; 3]>,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// A fault of the compiler.
    #[error("{0}")]
    Internal(String),
}

/// The module as KIR text. The text suits this target: it binds as the target's API does, and names
/// directly the SPIR-V instructions that the target can keep.
pub fn to_kir(words: &[u32], target: &Target, options: &Options) -> Result<String, Refusal> {
    importer::import(&source::Source::read(words)?, target, options)
}

/// The module for another target, and the program that it was compiled from. The words still have
/// to be validated. Needs a stack of `spvc_ir::limits::STACK_BYTES`.
pub fn retarget(
    words: &[u32],
    target: &Target,
    options: &Options,
) -> Result<(Vec<u32>, Program), Error> {
    let text = to_kir(words, target, options)?;
    let checked = spvc_ir::parse(text.as_bytes()).and_then(|it| spvc_ir::check(&it, None));
    let program = checked.map_err(|found| {
        let first = &found[0];
        Refusal::in_text(&text, first.location, first.kind, &first.message)
    })?;
    match spvc_codegen::compile(&program, target, &spvc_codegen::Options::default()) {
        Ok(words) => Ok((words, program)),
        Err(spvc_codegen::Error::Internal(message)) => Err(Error::Internal(message)),
        Err(spvc_codegen::Error::Refused(refusals)) => {
            let (first, at) = (&refusals[0], program.locate(refusals[0].site));
            Err(Refusal::in_text(&text, at, first.kind, &first.message).into())
        }
    }
}
