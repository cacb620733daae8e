//! Optimizes a valid module and strips its names, as far as that works.

use spvc_khronos::Recipe;

use crate::{
    Error, Goal, Options, Timings,
    fit::hints::without_debug_info,
    session::timed,
    validate::{environment, validate_own},
};

/// The result has passed the target's checks. It is `None` if there is nothing to do, or if the
/// optimizer fails or makes an invalid module.
pub(crate) fn optimize(
    words: &[u32],
    options: &Options,
    goal: Option<Goal>,
    timings: &mut Timings,
) -> Result<Option<Vec<u32>>, Error> {
    let recipe = |goal| Recipe {
        legalize: false,
        strip_names: options.strip_names,
        goal,
        remove_unused_bindings: options.remove_unused_bindings,
    };
    let goal = goal.map(|goal| match goal {
        Goal::Performance => spvc_khronos::Goal::Performance,
        Goal::Size => spvc_khronos::Goal::Size,
    });
    let full = goal.map(|goal| recipe(Some(goal)));
    let only_stripping = options.strip_names.then(|| recipe(None));
    // Our own code is shaped to avoid the faults of drivers, and the full passes would reshape it.
    let run = match spvc_codegen::is_own(words) {
        true => spvc_khronos::tidy,
        false => spvc_khronos::transform,
    };
    // The pass that strips names leaves these in a debugger's information, or crashes on it.
    let bare = options
        .strip_names
        .then(|| without_debug_info(words))
        .flatten();
    let words = bare.as_deref().unwrap_or(words);
    for recipe in [full, only_stripping].into_iter().flatten() {
        let environment = environment(&options.target)?;
        if let Ok(result) = timed(&mut timings.optimize, || run(words, environment, recipe))
            && timed(&mut timings.validate, || {
                validate_own(&result, &options.target)
            })
            .is_ok()
        {
            return Ok(Some(result));
        }
    }
    Ok(None)
}
