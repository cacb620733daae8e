use std::ffi::{CStr, c_char, c_void};

use spirv_tools_sys::{
    diagnostics::{MessageLevel, Position},
    opt,
    shared::SpirvResult,
};

use crate::{
    Environment, Error,
    ffi::{self, Owned},
};

/// What the optimizer aims for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// The passes of `spirv-opt -O`.
    Performance,
    /// The passes of `spirv-opt -Os`.
    Size,
}

/// What to do to a module, in the order of these fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Recipe {
    /// Turns what an HLSL front end writes, such as handles in variables, into valid SPIR-V.
    pub legalize: bool,
    pub strip_names: bool,
    pub goal: Option<Goal>,
    /// Lets the other steps remove unused resources and specialization constants.
    pub remove_unused_bindings: bool,
}

/// Optimizes a module that has passed [`validate`](crate::validate). The result has not.
///
/// Unused bindings and specialization constants stay, so a host binds the result as it would have
/// bound the input.
pub fn optimize(words: &[u32], environment: Environment, goal: Goal) -> Result<Vec<u32>, Error> {
    let recipe = Recipe {
        goal: Some(goal),
        ..Recipe::default()
    };
    transform(words, environment, recipe)
}

/// Runs the optimizer's passes. The result has not been validated.
pub fn transform(
    words: &[u32],
    environment: Environment,
    recipe: Recipe,
) -> Result<Vec<u32>, Error> {
    let mut messages = Vec::<String>::new();
    // SAFETY: every object outlives the calls that borrow it, and `collect` is given the type of
    // context that it expects.
    unsafe {
        // An optimizer works once: on a second run it returns its input unchanged.
        let optimizer = Owned::new(opt::optimizer_create(environment.0), opt::optimizer_destroy);
        if recipe.legalize {
            opt::optimizer_register_hlsl_legalization_passes(optimizer.pointer);
        }
        if recipe.strip_names {
            opt::optimizer_register_pass(optimizer.pointer, opt::Passes::StripDebugInfo);
        }
        match recipe.goal {
            Some(Goal::Performance) => {
                opt::optimizer_register_performance_passes(optimizer.pointer)
            }
            Some(Goal::Size) => opt::optimizer_register_size_passes(optimizer.pointer),
            None => {}
        }
        let options = Owned::new(
            opt::optimizer_options_create(),
            opt::optimizer_options_destroy,
        );
        opt::optimizer_options_run_validator(options.pointer, false);
        let preserve = !recipe.remove_unused_bindings;
        opt::optimizer_options_preserve_bindings(options.pointer, preserve);
        opt::optimizer_options_preserve_spec_constants(options.pointer, preserve);
        ffi::produced(|binary| {
            match opt::optimizer_run(
                optimizer.pointer,
                words.as_ptr(),
                words.len(),
                binary,
                collect,
                (&raw mut messages).cast(),
                options.pointer,
            ) {
                SpirvResult::Success => Ok(()),
                result if messages.is_empty() => Err(Error::new(result.to_string())),
                _ => Err(Error::new(messages.join("\n"))),
            }
        })
    }
}

extern "C" fn collect(
    _level: MessageLevel,
    _source: *const c_char,
    _position: *const Position,
    message: *const c_char,
    messages: *mut c_void,
) {
    // SAFETY: `transform` passes its list as the context, and the library a NUL-terminated message.
    let (messages, message) = unsafe {
        (
            &mut *messages.cast::<Vec<String>>(),
            CStr::from_ptr(message),
        )
    };
    messages.push(message.to_string_lossy().into_owned());
}
