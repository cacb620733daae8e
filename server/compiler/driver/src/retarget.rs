//! All use of the importer, which reads a SPIR-V module into the IR for another target.

pub(crate) use spvc_import::opengl_collision;
use spvc_ir::Program;

use crate::Options;

pub(crate) struct Retargeted {
    /// The imported program, from which the module is reflected.
    pub(crate) program: Program,
    /// The module has not been validated.
    pub(crate) words: Vec<u32>,
}

pub(crate) enum RetargetError {
    Refused(Refusal),
    /// A bug in the compiler.
    Internal(String),
}

/// Why a module cannot be retargeted.
pub(crate) struct Refusal {
    pub(crate) message: String,
    pub(crate) is_over_limit: bool,
    /// The file and line of the construct, if the module's `OpLine` instructions give them.
    pub(crate) line: Option<(String, u32)>,
}

/// Imports a valid module, and compiles it for the job's target.
pub(crate) fn retarget(words: &[u32], options: &Options) -> Result<Retargeted, RetargetError> {
    match spvc_import::retarget_with_program(words, &options.target) {
        Ok((program, words)) => Ok(Retargeted { program, words }),
        Err(spvc_import::Error::Refused(refusal)) => Err(RetargetError::Refused(refusal.into())),
        Err(spvc_import::Error::Internal(message)) => Err(RetargetError::Internal(message)),
    }
}

/// Imports a valid module, and prints it as KIR text.
pub(crate) fn to_kir(words: &[u32], options: &Options) -> Result<String, Refusal> {
    Ok(spvc_import::to_kir(words, &options.target)?)
}

impl From<spvc_import::Refusal> for Refusal {
    fn from(refusal: spvc_import::Refusal) -> Self {
        Self {
            message: refusal.to_string(),
            is_over_limit: refusal.is_over_limit,
            line: None,
        }
    }
}
