//! Refuses the types, stages and resources that the target lacks and spvc cannot emulate. The
//! emitter checks the features that depend on how something is used.

#[cfg(test)]
mod tests;

use crate::interface::specialization_bits;
use crate::unit::Unit;
use crate::{Api, Capability};
use spvc_ir::{
    DiagnosticKind, Dimension, Format, Function, GlobalVariable, Image, Op, Passing, Site, Space,
    Stage, Traits, Type, TypeId, Usage, Uses,
};

/// The size of a uniform block that every Vulkan device supports.
const UNIFORM_BYTES: u32 = 16 << 10;

pub(super) fn refuse(unit: &mut Unit<'_>) {
    let (source, api) = (unit.source, unit.target.api());
    for (entry, interface) in source.entry_points.iter().zip(unit.interfaces) {
        let function = &source.functions[entry.function.index()];
        if entry.stage != Stage::Kernel && api == Api::OpenCl {
            let message = format!("OpenCL has no {} stage, only kernels", entry.stage);
            unit.refuse(function.site, message);
        }
        if api == Api::OpenCl && entry.decorations.iter().any(|it| !it.is_empty()) {
            unit.refuse(
                function.site,
                "on OpenCL, a kernel's arguments cannot be decorated",
            );
        }
        if let Some(values) = interface.values
            && api == Api::Vulkan
            && values.size > UNIFORM_BYTES
        {
            let message = format!(
                "the by-value arguments take {} bytes, and Vulkan's uniform blocks may hold only \
                 {UNIFORM_BYTES}: pass them in a `block`",
                values.size
            );
            unit.record(function.site, DiagnosticKind::Unsupported, message);
        }
        for (parameter, passing) in function.parameters().iter().zip(&entry.passing) {
            if api == Api::OpenGl && matches!(passing, Passing::Descriptor { set: 1.., .. }) {
                unit.refuse(parameter.site, "OpenGL has no descriptor sets: use set 0");
            }
            handle(unit, parameter.ty, parameter.site);
        }
    }
    for variable in &source.globals {
        storage(unit, variable);
    }
    for function in &source.functions {
        instructions(unit, function);
    }
}

fn storage(unit: &mut Unit<'_>, variable: &GlobalVariable) {
    let api = unit.target.api();
    let message = match (variable.space, api) {
        (Space::Shared | Space::Private, _) | (Space::Values, Api::Vulkan) => return,
        (Space::Values, _) => format!("{api} has no push constants"),
        (Space::Uniform, Api::Vulkan | Api::OpenCl) => {
            format!("{api} has no uniforms outside a block")
        }
        (Space::Output, Api::OpenCl) => "OpenCL has no outputs".to_owned(),
        _ if unit.is_native(variable.ty) => return,
        // The emitter converts these at each access, and asks for the feature that they need.
        (Space::Input | Space::Output, _)
            if (Traits::INT16 | Traits::FLOAT16)
                .contains(unit.types.traits(variable.ty) & unit.emulated) =>
        {
            return;
        }
        _ => "a variable with this `@storage` holds only types that the target has natively"
            .to_owned(),
    };
    unit.refuse(variable.site, message);
}

fn handle(unit: &mut Unit<'_>, ty: TypeId, site: Site) {
    let api = unit.target.api();
    let message = match (unit.types[ty], api) {
        (Type::Descriptors { .. }, Api::OpenCl) => "OpenCL has no arrays of descriptors".to_owned(),
        (Type::Descriptors { length, element }, _) => {
            if length.is_none() {
                let what = "a runtime_array of descriptors";
                unit.require(Capability::RuntimeDescriptorArray, site, what);
            }
            return handle(unit, element, site);
        }
        (Type::SampledImage(image), _) => return handle(unit, image, site),
        (Type::Sampler, Api::OpenGl) => {
            "OpenGL has no separate sampler: pass a `sampled_image`".to_owned()
        }
        (Type::Opaque(_), Api::Vulkan | Api::OpenGl) => format!("{api} has no opaque types"),
        (Type::Image(image), _) => match image_problem(unit, image) {
            Some(problem) => format!("{api} has no {problem}"),
            None if unit.types.bits(image.channel) == 64 => {
                unit.require(Capability::Int64, site, "a 64-bit image");
                return unit.require(Capability::Int64ImageEXT, site, "a 64-bit image");
            }
            None => return,
        },
        _ => return,
    };
    unit.refuse(site, message);
}

/// Describes the image, if the API has no image of this kind.
fn image_problem(unit: &Unit<'_>, image: Image) -> Option<String> {
    let (types, api) = (&unit.types, unit.target.api());
    let channel = spvc_ir::Spellings::default().describe(types, image.channel, Default::default());
    let format = image.format.name();
    let format_channel = match image.format {
        Format::Unknown => &channel,
        Format::R64ui => "u64",
        Format::R64i => "i64",
        _ if format.ends_with("ui") => "u32",
        _ if format.ends_with('i') => "i32",
        _ => "f32",
    };
    let has_channel = match &channel[..] {
        "u64" | "i64" => api == Api::Vulkan,
        name => matches!(name, "f32" | "i32" | "u32"),
    };
    Some(match api {
        _ if !has_channel => format!("image with {channel} channels: use f32, i32 or u32"),
        Api::OpenCl if image.dimension == Dimension::Cube => "cube images".to_owned(),
        Api::OpenCl | Api::OpenGl if image.dimension == Dimension::Subpass => {
            "subpass images".to_owned()
        }
        Api::OpenCl | Api::Vulkan if image.dimension == Dimension::Rect => "rect images".to_owned(),
        Api::OpenCl if image.multisampled => "multisampled images".to_owned(),
        Api::OpenCl if image.arrayed && image.dimension == Dimension::Three => {
            "arrayed 3d images".to_owned()
        }
        Api::OpenCl if image.depth == Some(true) && channel != "f32" => {
            format!("depth image with {channel} channels")
        }
        Api::Vulkan if image.usage == Usage::Unknown => {
            "image of unknown usage: say `sampled` or `storage`".to_owned()
        }
        Api::Vulkan if format_channel != channel => {
            format!(
                "image of format {format} with {channel} channels: that format has {format_channel}"
            )
        }
        _ => return None,
    })
}

fn instructions(unit: &mut Unit<'_>, function: &Function) {
    let suspect = function.traits().contains(Traits::PHYSICAL_POINTER)
        || function.uses().intersects(Uses::ATOMIC | Uses::RAW)
        || !unit.source.specializations.is_empty();
    for instruction in function.instructions().iter().filter(|_| suspect) {
        let (site, source) = (instruction.site, unit.source);
        let operands = function.operands(instruction).iter();
        let types = operands.map(|it| function.type_of(*it, &source.constants));
        let traits = (types.chain([instruction.ty]))
            .fold(Traits::empty(), |all, ty| all | source.types.traits(ty));
        if traits.contains(Traits::PHYSICAL_POINTER) {
            unit.require(
                Capability::PhysicalStorageBufferAddresses,
                site,
                "a physical pointer",
            );
        }
        match instruction.op {
            Op::Atomic(_) if traits.contains(Traits::INT64) => {
                unit.require(Capability::Int64Atomics, site, "a 64-bit atomic");
            }
            Op::Raw(_) if traits.intersects(unit.emulated) => unit.refuse(
                site,
                "a SPIR-V instruction takes and gives only types that the target has natively",
            ),
            Op::Specialization(_) if !unit.is_native(instruction.ty) => {
                let what = "a specialization constant of this width";
                match specialization_bits(&unit.types, instruction.ty, unit.target) {
                    16 => unit.require(Capability::Float16, site, what),
                    64 => unit.require(Capability::Int64, site, what),
                    _ => {}
                }
            }
            _ => {}
        }
    }
}
