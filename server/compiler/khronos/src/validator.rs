use spirv_tools_sys::{shared::Binary, val};

use crate::{
    Environment, Error,
    ffi::{self, Owned},
};

/// The rules for offsets and strides in buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockLayout {
    /// What every device of the environment takes.
    Standard,
    /// Everything aligned like its scalars, which is an optional feature.
    Scalar,
}

/// Checks a module against the SPIR-V specification and the environment's own rules.
pub fn validate(words: &[u32], environment: Environment, layout: BlockLayout) -> Result<(), Error> {
    // Naming every id takes a third of the time and serves only the message, so it waits until
    // there is one.
    run(words, environment, layout, false).or_else(|_| run(words, environment, layout, true))
}

fn run(
    words: &[u32],
    environment: Environment,
    layout: BlockLayout,
    friendly_names: bool,
) -> Result<(), Error> {
    let context = ffi::context(environment);
    let binary = Binary {
        code: words.as_ptr(),
        size: words.len(),
    };
    // SAFETY: the context, the options and the words all outlive the calls that borrow them.
    unsafe {
        let options = Owned::new(
            val::validator_options_create(),
            val::validator_options_destroy,
        );
        let scalar = layout == BlockLayout::Scalar;
        val::validator_options_set_scalar_block_layout(options.pointer, scalar);
        ffi::spvValidatorOptionsSetWorkgroupScalarBlockLayout(options.pointer, scalar);
        ffi::spvValidatorOptionsSetFriendlyNames(options.pointer, friendly_names);
        ffi::diagnosed(|diagnostic| {
            val::validate_with_options(context.pointer, options.pointer, &binary, diagnostic)
        })
    }
}
