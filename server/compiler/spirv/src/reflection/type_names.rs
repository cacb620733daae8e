//! Spells the parts of SPIR-V's types as KIR does.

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
pub(super) fn image_name(channel: &str, operands: &[u32]) -> Option<String> {
    let &[dimension, depth, arrayed, multisampled, usage, format, ..] = operands else {
        return None;
    };
    let dimension = format!("{:?}", Dim::from_u32(dimension)?).to_lowercase();
    let dimension = dimension.trim_start_matches("dim");
    let usage = ["unknown", "sampled", "storage"].get(usage as usize)?;
    let format_name = format!("{:?}", ImageFormat::from_u32(format)?).to_lowercase();
    let mut parts = vec![dimension, channel, usage];
    parts.extend((format != 0).then_some(&*format_name));
    parts.extend((depth == 1).then_some("depth"));
    parts.extend((arrayed == 1).then_some("arrayed"));
    parts.extend((multisampled == 1).then_some("multisampled"));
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
