//! Imports a module that is valid but not for the target, and compiles it again.

use spvc_import::Refusal;
use spvc_proto::v1::CompileRequest;
use spvc_spirv::reflection::{self, Reflection};

use super::{
    Outcome,
    build::{validate, validator_environment},
    finish::prepared,
    fit::check_any_flavour,
    options::Options,
};
use crate::failure::{Failure, Kind};

/// `misfit` says why the module cannot be kept as it is. The result has passed the target's checks.
pub(super) fn retarget(
    words: &[u32],
    options: &Options,
    misfit: &str,
) -> Result<Vec<u32>, Failure> {
    let target = &options.target;
    let words = match spvc_import::retarget(words, target) {
        Ok(words) => words,
        Err(spvc_import::Error::Internal(message)) => return Err(Kind::Internal.because(message)),
        Err(spvc_import::Error::Refused(refusal)) => {
            return Err(kind_of(&refusal)
                .because(format!("{misfit}, and it cannot be retargeted: {refusal}")));
        }
    };
    // Instructions and decorations pass through unread, so only the validator knows if the target has them.
    match validate(&words, target, validator_environment(target)?) {
        Ok(_) => Ok(words),
        Err(failure) => Err(Kind::Unsupported.because(format!(
            "{misfit}, and after it was retargeted {}",
            failure.detail
        ))),
    }
}

/// A worker's job: a front end's module as KIR text.
pub(super) fn import(request: &CompileRequest) -> Result<Outcome, Failure> {
    let start = std::time::Instant::now();
    let options = Options::new(request)?;
    let words = prepared(request, &options)?;
    check_any_flavour(&words)?;
    let text = spvc_import::to_kir(&words, &options.target)
        .map_err(|refusal| kind_of(&refusal).because(&refusal))?;
    Ok(Outcome::Translated {
        product: Some(text.into()),
        notes: Vec::new(),
        time: start.elapsed(),
    })
}

/// The reflection of `finished`, which this job gave, unless the module alone tells it.
pub(crate) fn reflection_of_job(
    job: &CompileRequest,
    finished: &[u32],
) -> Result<Option<Reflection>, Failure> {
    let found = if spvc_codegen::is_own(finished) && spvc_spirv::to_bytes(finished) != job.source {
        let options = Options::new(job)?;
        let words = prepared(job, &options)?;
        let imported = || spvc_import::reflect(&words, &options.target, finished).ok();
        reflection::of_retargeted(&words, finished, imported)
    } else if job.shader.as_ref().is_some_and(|it| it.strip_names) {
        reflection::of_stripped(&spvc_spirv::from_bytes(&job.source), finished)
    } else {
        return Ok(None);
    };
    found.map(Some).map_err(|it| Kind::OverLimit.because(it))
}

fn kind_of(refusal: &Refusal) -> Kind {
    if refusal.is_over_limit {
        Kind::OverLimit
    } else {
        Kind::Unsupported
    }
}
