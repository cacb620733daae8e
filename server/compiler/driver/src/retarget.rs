//! Imports a valid module into the IR, and compiles or prints it for the job's target.

use spvc_ir::Program;
use spvc_legalize::Legalized;
pub(crate) use spvc_legalize::{Error as RetargetError, LocatedRefusal as Refusal};

use crate::Target;

pub(crate) struct Retargeted {
    /// The imported program, from which the module is reflected.
    pub(crate) program: Program,
    /// The module has not been validated.
    pub(crate) words: Vec<u32>,
}

pub(crate) fn retarget(
    words: &[u32],
    target: &Target,
    verify_passes: bool,
) -> Result<Retargeted, RetargetError> {
    let legalized = Legalized::import(words, target, verify_passes)?;
    Ok(Retargeted {
        words: legalized.compile(target, verify_passes)?,
        program: legalized.program,
    })
}

pub(crate) fn to_kir(
    words: &[u32],
    target: &Target,
    verify_passes: bool,
) -> Result<String, RetargetError> {
    Ok(Legalized::import(words, target, verify_passes)?
        .program
        .to_kir())
}

/// A binding that OpenGL cannot take as the module has it, since two resources claim it.
pub(crate) fn opengl_collision(words: &[u32]) -> Option<u32> {
    spvc_import::shader::opengl_collision(&spvc_spirv::Module::read(words).ok()?)
}
