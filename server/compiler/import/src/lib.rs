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

mod block_order;
mod constants;
mod decorations;
mod formula;
mod function;
mod graph;
mod importer;
mod instruction;
mod kernel;
mod operations;
mod requirements;
mod shader;
mod source;
mod specializations;
mod structure;
mod types;
mod widths;

pub use refusal::Refusal;

use spvc_codegen::{Options, Target};
use spvc_ir::Program;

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
pub fn to_kir(words: &[u32], target: &Target) -> Result<String, Refusal> {
    if is_new() {
        let legalized = spvc_legalize::Legalized::import(words, target, true);
        return legalized.map(|it| it.program.to_kir()).map_err(from_new);
    }
    importer::import(&source::Source::read(words)?, target)
}

/// The module for another target, which has yet to be validated. Needs a stack of
/// `spvc_ir::limits::STACK_BYTES`.
pub fn retarget(words: &[u32], target: &Target) -> Result<Vec<u32>, Error> {
    Ok(retarget_with_program(words, target)?.1)
}

/// Like [`retarget`], and also gives the program that the module was compiled from.
pub fn retarget_with_program(words: &[u32], target: &Target) -> Result<(Program, Vec<u32>), Error> {
    if is_new() {
        let legalized = spvc_legalize::Legalized::import(words, target, true).map_err(from_new)?;
        let words = legalized.compile(target, true, true).map_err(from_new)?;
        return Ok((legalized.program, words));
    }
    let text = to_kir(words, target)?;
    let (program, options) = (
        check(&text)?,
        Options {
            names_interface: true,
            ..Options::default()
        },
    );
    let words = spvc_codegen::compile(&program, target, &options).map_err(|error| match error {
        spvc_codegen::Error::Internal(message) => Error::Internal(message),
        spvc_codegen::Error::Refused(refusals) => {
            let (first, at) = (&refusals[0], program.locate(refusals[0].site));
            Refusal::in_text(&text, at, first.kind, &first.message).into()
        }
    })?;
    Ok((program, words))
}

/// The same module with each block after those that dominate it, as the validator demands.
pub fn with_blocks_in_order(words: &[u32]) -> Result<Vec<u32>, Refusal> {
    block_order::sorted(words)
}

/// For the validator: the module without the instructions that only the importer can take at the
/// width that they have. `None` if there are none.
pub fn without_other_widths(words: &[u32]) -> Option<Vec<u32>> {
    widths::masked(words).ok()?
}

/// A binding that OpenGL cannot take as the module has it, since two resources claim it.
pub fn opengl_collision(words: &[u32]) -> Option<u32> {
    shader::collision(&source::Source::read(words).ok()?)
}

/// How a host binds `retargeted`, which [`retarget`] made of this module.
pub fn reflect(
    words: &[u32],
    target: &Target,
    retargeted: &[u32],
) -> Result<spvc_codegen::Reflection, Refusal> {
    let unplaced = |error: Error| Refusal::new(error.to_string());
    let (program, _) = retarget_with_program(words, target).map_err(unplaced)?;
    Ok(spvc_codegen::reflect(&program, target, retargeted))
}

fn is_new() -> bool {
    std::env::var_os("SPVC_NEW_IMPORTER").is_some()
}

fn from_new(error: spvc_legalize::Error) -> Refusal {
    match error {
        spvc_legalize::Error::Refused(it) => Refusal {
            message: it.message,
            place: it.owner,
            is_over_limit: it.is_over_limit,
        },
        spvc_legalize::Error::Internal(message) => Refusal::new(format!("INTERNAL: {message}")),
    }
}

fn check(text: &str) -> Result<Program, Refusal> {
    let checked = spvc_ir::parse(text.as_bytes()).and_then(|it| spvc_ir::check(&it, None));
    checked.map_err(|found| {
        Refusal::in_text(text, found[0].location, found[0].kind, &found[0].message)
    })
}
