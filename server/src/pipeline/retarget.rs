//! Imports a module that is valid but not for the target, and compiles it again.

use spvc_frontend::words;
use spvc_import::Refusal;
use spvc_proto::v1::CompileRequest;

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

/// What a retargeted module was made from, for its reflection.
pub(crate) enum Original {
    /// A module whose host's code still fits.
    Module(Vec<u32>),
    /// For another API, where the host binds it as it does any KIR.
    Imported(spvc_codegen::Reflection),
}

/// `None` unless `finished`, which this job gave, went through the importer. `binds_alike` compares
/// the job's module with it.
pub(crate) fn original(
    job: &CompileRequest,
    finished: &[u32],
    binds_alike: impl FnOnce(&[u32]) -> bool,
) -> Result<Option<Original>, Failure> {
    let options = Options::new(job)?;
    let words = prepared(job, &options)?;
    let is_retargeted = spvc_codegen::is_own(finished) && words::to_bytes(finished) != job.source;
    Ok(match is_retargeted {
        false => None,
        true if binds_alike(&words) => Some(Original::Module(words)),
        true => spvc_import::reflect(&words, &options.target, finished)
            .ok()
            .map(Original::Imported),
    })
}

fn kind_of(refusal: &Refusal) -> Kind {
    if refusal.is_over_limit {
        Kind::OverLimit
    } else {
        Kind::Unsupported
    }
}
