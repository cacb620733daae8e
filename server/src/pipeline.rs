//! From a request to a validated module.
//!
//! For KIR the daemon goes as far as the key ([`Checked`]), and a worker does it all. For the other
//! languages the daemon reduces the source ([`Shader`]), one job runs the front end, and its module
//! gives the key under which a second job fits it to the target, optimizes and validates it.
//!
//! The compiler's fingerprint covers this module, so whatever can change a module's bytes belongs
//! here and not in the service.

mod build;
mod diagnostics;
mod finish;
mod fit;
mod includes;
mod job;
mod options;
mod predefined;
mod reduce;
mod retarget;
mod shader;
mod source;
mod translate;

use std::panic::{AssertUnwindSafe, catch_unwind};

use spvc_codegen::Reflection;
use spvc_ir::Program;
use spvc_proto::v1::{CompileRequest, Diagnostic};

pub(crate) use self::{
    build::Refusal,
    finish::without_optimizing,
    includes::is_only_hash,
    job::{Note, Outcome, Runner, Step, Times},
    options::{LANGUAGES, Language, OPTION_BYTES},
    predefined::Predefined,
    retarget::reflection_of_job,
    shader::{Purpose, Shader, Unready},
    source::{SOURCE_BYTES, convert},
};
use self::{
    diagnostics::Places,
    options::{Options, stated},
};
use crate::{
    failure::{Failure, Kind},
    key::KeyPart,
};

/// A KIR request whose options and source are in order.
pub(crate) struct Checked {
    program: Program,
    options: Options,
    places: Places,
}

impl Checked {
    /// Needs a stack of `spvc_ir::limits::STACK_BYTES`.
    pub(crate) fn new(request: &CompileRequest) -> Result<Self, Failure> {
        let options = Options::new(request)?;
        let (module, places) =
            source::read(&request.source, request.kir.as_ref(), &options.file_name)?;
        let program = spvc_ir::check(&module, stated(&request.entry))
            .map_err(|found| places.failure(found))?;
        Ok(Self {
            program,
            options,
            places,
        })
    }

    /// All that decides the module's bytes. The choice of entry point is part of the structure.
    pub(crate) fn key_parts(&self) -> Vec<KeyPart> {
        let hex = |hash| blake3::Hash::from_bytes(hash).to_string();
        let mut parts = self.options.key_parts(hex(self.program.structure_hash()));
        if let Some(file_name) = self.options.debug_file() {
            parts.push(("names_and_lines", hex(self.program.debug_hash())));
            parts.push(("file_name", file_name.into()));
        }
        parts
    }

    /// In this source's own names, whichever source the module was compiled from.
    pub(crate) fn reflect(&self, words: &[u32]) -> Reflection {
        spvc_codegen::reflect(&self.program, &self.options.target, words)
    }

    pub(crate) fn warnings(&self) -> Vec<Diagnostic> {
        self.places.describe(self.program.warnings().to_vec())
    }

    /// At this source's own lines, whichever source the compile that refused was given.
    pub(crate) fn locate(&self, refusals: &[Refusal]) -> Failure {
        let located = refusals.iter().map(|refusal| refusal.locate(&self.program));
        self.places.failure(located.collect())
    }
}

/// Turns a panic, which is our bug and not the input's, into a failure of this one request.
pub(crate) fn guarded<T>(work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = (panic.downcast_ref::<String>().map(String::as_str))
            .or_else(|| panic.downcast_ref::<&str>().copied())
            .unwrap_or("no message");
        Err(Kind::Internal.because(format!("the compiler panicked: {message}")))
    })
}

/// Takes a request through all of the pipeline in this process, for the fuzzers. Only a bug is an
/// error. Needs a stack of `spvc_ir::limits::STACK_BYTES`.
pub fn fuzz_compile(request: &CompileRequest) -> Result<(), String> {
    let checked = match Checked::new(request) {
        Ok(checked) => checked,
        Err(failure) if failure.kind == Kind::Internal => return Err(failure.detail),
        Err(_) => return Ok(()),
    };
    checked.key_parts();
    checked.warnings();
    match job::outcome(Step::BuildKir, request, None) {
        Outcome::Validated(module, _) => drop(checked.reflect(&spvc_spirv::from_bytes(&module))),
        Outcome::Refused(refusals) => drop(checked.locate(&refusals)),
        Outcome::Failed(Kind::Internal, message) => return Err(message),
        Outcome::Failed(..) | Outcome::Translated { .. } => {}
    }
    Ok(())
}
