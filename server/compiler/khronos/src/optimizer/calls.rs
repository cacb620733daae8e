//! The calls into the optimizer.

use std::ffi::{CStr, c_char, c_void};

use spirv_tools_sys::{
    diagnostics::{MessageLevel, Position},
    opt,
    shared::SpirvResult,
};

use super::Recipe;
use crate::{
    Environment, Error,
    ffi::{self, Owned},
};

unsafe extern "C" {
    fn spvOptimizerRegisterPassFromFlag(
        optimizer: *mut opt::Optimizer,
        flag: *const c_char,
    ) -> bool;
}

/// Runs the passes that these flags of `spirv-opt` name.
pub(super) fn run(
    words: &[u32],
    environment: Environment,
    recipe: Recipe,
    flags: &[&CStr],
) -> Result<Vec<u32>, Error> {
    let mut messages = Vec::<String>::new();
    // SAFETY: every object outlives the calls that borrow it, and `collect` is given the type of
    // context that it expects. The crate's optimizer and the C interface's are the same C++ class.
    unsafe {
        // An optimizer works once: on a second run it returns its input unchanged.
        let optimizer = Owned::new(opt::optimizer_create(environment.0), opt::optimizer_destroy);
        for flag in flags {
            let is_known = spvOptimizerRegisterPassFromFlag(optimizer.pointer, flag.as_ptr());
            assert!(is_known, "the optimizer has no pass {flag:?}");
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
    // SAFETY: `run` passes its list as the context, and the library a NUL-terminated message.
    let (messages, message) = unsafe {
        (
            &mut *messages.cast::<Vec<String>>(),
            CStr::from_ptr(message),
        )
    };
    messages.push(message.to_string_lossy().into_owned());
}
