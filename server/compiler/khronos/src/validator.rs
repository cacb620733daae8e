use rspirv::spirv::Op;
use spirv_tools_sys::{shared::Binary, val};
use spvc_spirv::{Patch, minor_version, scan, text_words};

use crate::{
    Environment, Error,
    ffi::{self, Owned},
};

/// The rules for offsets and strides in buffers. Each allows all that those before it do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum BlockLayout {
    /// What every device of the environment takes.
    Standard,
    /// Uniform blocks may be packed as storage blocks are.
    UniformAsStorage,
    /// Everything aligned like its scalars, which is an optional feature.
    Scalar,
}

/// Checks a module against the SPIR-V specification and the environment's own rules.
pub fn validate(words: &[u32], environment: Environment, layout: BlockLayout) -> Result<(), Error> {
    // Naming every id takes a third of the time and serves only the message, so it waits until
    // there is one.
    run(words, environment, layout, false).or_else(|error| {
        let mended = with_indexing_extension(words, &error);
        run(
            mended.as_deref().unwrap_or(words),
            environment,
            layout,
            true,
        )
    })
}

/// SPIRV-Tools 2025.3 does not know that Vulkan 1.2 includes `InputAttachmentArrayDynamicIndexing`.
/// So it is shown a copy of such a module that declares the extension too.
fn with_indexing_extension(words: &[u32], error: &Error) -> Option<Vec<u32>> {
    let complaint = "Capability InputAttachmentArrayDynamicIndexing is not allowed by Vulkan";
    if !error.message.starts_with(complaint) || minor_version(words) < 5 {
        return None;
    }
    let after_capabilities = scan(words).find(|it| it.op != Op::Capability)?;
    let (mut patch, name) = (Patch::new(words), text_words("SPV_EXT_descriptor_indexing"));
    patch.insert(after_capabilities.offset, Op::Extension, &name);
    Some(patch.finish())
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
        let packed = layout >= BlockLayout::UniformAsStorage;
        val::validator_options_set_uniform_buffer_standard_layout(options.pointer, packed);
        ffi::spvValidatorOptionsSetWorkgroupScalarBlockLayout(options.pointer, scalar);
        ffi::spvValidatorOptionsSetFriendlyNames(options.pointer, friendly_names);
        ffi::diagnosed(|diagnostic| {
            val::validate_with_options(context.pointer, options.pointer, &binary, diagnostic)
        })
    }
}
