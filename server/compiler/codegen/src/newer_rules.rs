//! Rules of Vulkan that SPIRV-Tools has checked since 2026, and that the linked version does not.
//! Only the rules that a front end or a raw instruction can break are here.

mod semantics;

pub use semantics::mend_memory_semantics;
pub(crate) use semantics::position_of_semantics;

use crate::declarations::types::{Shape, Types};
use crate::{Api, Target};
use rspirv::spirv::{AddressingModel, ImageFormat, ImageOperands, MemoryAccess, Op, StorageClass};
use spvc_spirv::scan;

/// A rule that a module breaks, in words.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BrokenRule(String);

/// For a module that has passed the validator.
pub fn check_newer_rules(words: &[u32], target: &Target) -> Result<(), BrokenRule> {
    if target.api() != Api::Vulkan {
        return Ok(());
    }
    // Most modules have nothing in their functions that these rules apply to.
    let (mut types, mut reads_functions) = (Types::of(words), false);
    for it in scan(words) {
        match (it.op, it.operands) {
            (Op::MemoryModel, &[addressing, _]) => {
                reads_functions = addressing == AddressingModel::PhysicalStorageBuffer64 as u32;
            }
            (Op::TypeImage, &[channel, _, _, _, _, _, format, ..]) if format != 0 => {
                reads_functions = true;
                image_format(&types, channel, format)?;
            }
            (Op::Function, _) if !reads_functions => break,
            (Op::ImageRead | Op::ImageSparseRead, &[image, _, ref options @ ..])
            | (Op::ImageWrite, &[image, _, _, ref options @ ..]) => {
                texel_sign(&mut types, image, options.first().copied().unwrap_or(0))?;
            }
            (Op::Load, &[pointer, access, alignment, ..])
            | (Op::Store, &[pointer, _, access, alignment, ..])
                if access & MemoryAccess::ALIGNED.bits() != 0 =>
            {
                physical_access(&mut types, pointer, alignment)?;
            }
            _ => {}
        }
        types.note(&it);
    }
    Ok(())
}

fn image_format(types: &Types<'_>, channel: u32, format: u32) -> Result<(), BrokenRule> {
    let describe = |is_integer, is_wide| match (is_integer, is_wide) {
        (false, _) => "floats",
        (true, false) => "32-bit integers",
        (true, true) => "64-bit integers",
    };
    let (name, channel) = (format_name(format), types.get(channel));
    let is_integer = matches!(channel.shape, Shape::Integer { .. });
    let held = describe(name.ends_with('i'), name.starts_with("R64"));
    same_texels(&name, held, describe(is_integer, channel.widest == 8))
}

/// An access has the sign that its options give, or else that of the image's type.
fn texel_sign(types: &mut Types<'_>, image: u32, options: u32) -> Result<(), BrokenRule> {
    let Shape::Handle {
        format: format @ 1..,
        channel,
        ..
    } = types.of_value(image).shape
    else {
        return Ok(());
    };
    let Shape::Integer { is_signed } = types.get(channel).shape else {
        return Ok(());
    };
    let options = ImageOperands::from_bits_retain(options);
    let is_signed = options.contains(ImageOperands::SIGN_EXTEND)
        || is_signed && !options.contains(ImageOperands::ZERO_EXTEND);
    let describe = |is_signed| match is_signed {
        true => "signed integers",
        false => "unsigned integers",
    };
    let name = format_name(format);
    same_texels(&name, describe(!name.ends_with("ui")), describe(is_signed))
}

/// The name ends in `ui` for unsigned integers, and in `i` for integers of either sign.
fn format_name(format: u32) -> String {
    format!(
        "{:?}",
        ImageFormat::from_u32(format).unwrap_or(ImageFormat::Unknown)
    )
}

fn same_texels(format: &str, held: &str, used: &str) -> Result<(), BrokenRule> {
    match held == used {
        true => Ok(()),
        false => Err(BrokenRule(format!(
            "[VUID-StandaloneSpirv-Image-04965] an image of the format {format} holds {held}, and \
             is used for {used}"
        ))),
    }
}

fn physical_access(types: &mut Types<'_>, pointer: u32, alignment: u32) -> Result<(), BrokenRule> {
    const PHYSICAL: u32 = StorageClass::PhysicalStorageBuffer as u32;
    if alignment < 8
        && let Shape::Pointer {
            class: PHYSICAL,
            pointee,
        } = types.of_value(pointer).shape
        && let widest = types.get(pointee).widest
        && alignment < widest
    {
        return Err(BrokenRule(format!(
            "[VUID-StandaloneSpirv-PhysicalStorageBuffer64-06314] a scalar of {widest} bytes is \
             accessed through a buffer address that is aligned to only {alignment} (in GLSL, raise \
             `buffer_reference_align`)"
        )));
    }
    Ok(())
}
