//! Spells the parts of SPIR-V's types as KIR does.

use super::Image;
use rspirv::spirv::{Dim, ImageFormat, StorageClass};

/// `column` is the name of the columns' vector type.
pub(super) fn matrix_name(column: &str, columns: usize) -> String {
    column.replacen("vec<", &format!("mat<{columns}, "), 1)
}

pub(super) fn space_name(class: StorageClass) -> &'static str {
    match class {
        StorageClass::PhysicalStorageBuffer => "physical",
        StorageClass::Workgroup => "shared",
        StorageClass::UniformConstant => "constant",
        StorageClass::Function => "local",
        StorageClass::Generic => "generic",
        _ => "global",
    }
}

/// `operands` are those of an `OpTypeImage` after its channel's type.
pub(super) fn image(channel: &str, operands: &[u32]) -> Option<Image> {
    let &[dimension, depth, arrayed, multisampled, _, format, ..] = operands else {
        return None;
    };
    let dimension = format!("{:?}", Dim::from_u32(dimension)?).to_lowercase();
    Some(Image {
        dimension: dimension.trim_start_matches("dim").into(),
        channel: channel.into(),
        format: match ImageFormat::from_u32(format)? {
            ImageFormat::Unknown => String::new(),
            format => format!("{format:?}").to_lowercase(),
        },
        depth: depth == 1,
        arrayed: arrayed == 1,
        multisampled: multisampled == 1,
    })
}

/// Takes the same as [`image`].
pub(super) fn image_name(channel: &str, operands: &[u32]) -> Option<String> {
    let image = image(channel, operands)?;
    let usage = ["unknown", "sampled", "storage"].get(operands[4] as usize)?;
    let mut parts = vec![&*image.dimension, channel, usage];
    parts.extend(Some(&*image.format).filter(|it| !it.is_empty()));
    parts.extend(image.depth.then_some("depth"));
    parts.extend(image.arrayed.then_some("arrayed"));
    parts.extend(image.multisampled.then_some("multisampled"));
    Some(format!("image<{}>", parts.join(", ")))
}

/// Turns `LaunchIdKHR` into `launch_id_khr`, which is how KIR spells built-ins.
pub(super) fn snake_case(name: &str) -> String {
    let (mut text, mut after_lower) = (String::new(), false);
    for character in name.chars() {
        text.extend((after_lower && character.is_uppercase()).then_some('_'));
        text.push(character.to_ascii_lowercase());
        after_lower = character.is_lowercase();
    }
    text
}
