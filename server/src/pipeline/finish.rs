//! A worker's job for a front end's module: fit it to the target, optimize if asked, validate.

mod optimize;

use std::time::Instant;

use spvc_proto::v1::CompileRequest;
use spvc_spirv::edit;

pub(super) use self::optimize::optimized;
pub(crate) use self::optimize::without_optimizing;
use super::{
    Outcome, Times,
    fit::fit,
    options::{Options, stated},
};
use crate::failure::{Failure, Kind};

/// The request's source is the module. It is the one that [`super::Shader::with_module`] made.
pub(super) fn finish(request: &CompileRequest) -> Result<Outcome, Failure> {
    let options = Options::new(request)?;
    let mut words = prepared(request, &options)?;
    let start = Instant::now();
    words = fit(words, &options)?;
    let mut times = Times {
        validate: start.elapsed(),
        ..Times::default()
    };
    words = optimized(words, &options, &mut times)?;
    Ok(Outcome::Validated(
        spvc_spirv::to_bytes(&words).into(),
        times,
    ))
}

/// The job's module, with the entry point and workgroup size that the request asks for.
pub(super) fn prepared(request: &CompileRequest, options: &Options) -> Result<Vec<u32>, Failure> {
    let mut words = spvc_spirv::from_bytes(&request.source);
    if !request.source.len().is_multiple_of(4) || words.len() < spvc_spirv::HEADER_WORDS {
        return Err(Kind::InvalidSource.because("the module is cut short"));
    }
    // A module that is not even a list of instructions is left as it is, for the validator.
    if spvc_spirv::has_valid_lengths(&words) {
        words = choose_entry_points(words, stated(&request.entry))?;
        if edit::has_mixed_dots(&words) {
            words = edit::expand_mixed_dots(&words);
        }
        if edit::has_early_unsigned_conversions(&words) {
            words = edit::convert_constants_as_signed(&words);
        }
        if let Some(size) = options.workgroup_size {
            words = edit::fix_workgroup_size(&words, size);
        }
    }

    Ok(words)
}

fn choose_entry_points(words: Vec<u32>, wanted: Option<&str>) -> Result<Vec<u32>, Failure> {
    let names = spvc_spirv::entry_point_names(&words);
    match wanted {
        _ if names.is_empty() => Err(Kind::InvalidSource.because("the module has no entry point")),
        None => Ok(words),
        Some(name) if names.iter().any(|it| it == name) => Ok(edit::keep_entry_point(&words, name)),
        Some(name) => Err(Kind::InvalidSource.because(format!(
            "there is no entry point `{name}`; the module has {}",
            names.join(", ")
        ))),
    }
}
