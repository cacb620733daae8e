//! Optimizes a valid module, or else leaves it as it is.

use std::time::Instant;

use spvc_khronos::Recipe;
use spvc_proto::v1::CompileRequest;

use crate::{
    failure::Failure,
    pipeline::{
        Times,
        build::{validate, validator_environment},
        options::Options,
    },
};

/// The module has passed the target's checks, and so has the result.
pub(in crate::pipeline) fn optimized(
    words: Vec<u32>,
    options: &Options,
    times: &mut Times,
) -> Result<Vec<u32>, Failure> {
    let Options { target, recipe, .. } = options;
    let environment = validator_environment(target)?;
    // Our own code is shaped to avoid the faults of drivers, and the full passes would reshape it.
    let run = match spvc_codegen::is_own(&words) {
        true => spvc_khronos::tidy,
        false => spvc_khronos::transform,
    };
    let only_stripping = Recipe {
        goal: None,
        ..*recipe
    };
    let tries = [
        recipe.goal.map(|_| *recipe),
        recipe.strip_names.then_some(only_stripping),
    ];
    for recipe in tries.into_iter().flatten() {
        let start = Instant::now();
        let result = run(&words, environment, recipe);
        *times.optimize.get_or_insert_default() += start.elapsed();
        if let Ok(result) = result
            && let Ok(time) = validate(&result, target, environment)
        {
            times.validate += time;
            return Ok(result);
        }
    }
    Ok(words)
}

/// The job to fall back on, if this one asks for optimization.
pub(crate) fn without_optimizing(job: &CompileRequest) -> Option<CompileRequest> {
    Options::new(job).ok()?.recipe.goal.map(|_| CompileRequest {
        optimize: String::new(),
        ..job.clone()
    })
}
