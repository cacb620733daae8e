//! Imports a valid module into the IR, and compiles or prints it for the job's target.

use spvc_codegen::{Api, Capability, Reflection};
pub(crate) use spvc_legalize::{Error as RetargetError, LocatedRefusal as Refusal};
use spvc_legalize::{Legalized, PROGRAM_VARIABLES};

use crate::{Note, Severity, Target};

pub(crate) struct Retargeted {
    /// The imported program, from which the module is reflected.
    pub(crate) legalized: Legalized,
    /// The module has not been validated.
    pub(crate) words: Vec<u32>,
}

pub(crate) fn retarget(
    words: &[u32],
    target: &Target,
    settings: spvc_codegen::Options,
) -> Result<Retargeted, RetargetError> {
    let legalized = Legalized::import(words, target, settings.verify_passes)?;
    let words = legalized.compile(target, settings)?;
    Ok(Retargeted { legalized, words })
}

impl Retargeted {
    /// The reflection of the imported program.
    pub(crate) fn reflect(&self, target: &Target) -> Reflection {
        let mut reflection = spvc_codegen::reflect(&self.legalized.program, target);
        let parameters = reflection
            .entry_points
            .iter_mut()
            .flat_map(|it| &mut it.parameters);
        for parameter in parameters.filter(|it| it.name == PROGRAM_VARIABLES) {
            parameter
                .initial
                .clone_from(&self.legalized.program_variables);
        }
        reflection
    }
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

/// The warning for a kernel that prints, if the target cannot.
pub(crate) fn dropped_printf(words: &[u32], target: &Target) -> Option<Note> {
    let is_dropped = target.api() != Api::OpenCl
        && spvc_spirv::declares(words, Capability::Kernel)
        && spvc_spirv::translated::prints(words);
    is_dropped.then(|| Note {
        severity: Severity::Warning,
        ..Note::error(
            0,
            0,
            format!(
                "calls to `printf` are dropped, since {} cannot print",
                target.api()
            ),
        )
    })
}

/// A binding that OpenGL cannot take as the module has it, since two resources claim it.
pub(crate) fn opengl_collision(words: &[u32]) -> Option<u32> {
    spvc_import::shader::opengl_collision(&spvc_spirv::Module::read(words).ok()?)
}
