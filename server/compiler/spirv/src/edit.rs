//! Small edits of a module. Each keeps the words that it has no reason to change.

mod block_order;
mod mixed_dots;
mod widened_constants;
mod widths;

pub use block_order::with_blocks_in_order;
pub use mixed_dots::{expand_mixed_dots, has_mixed_dots};
pub use widened_constants::{convert_constants_as_signed, has_early_unsigned_conversions};
pub use widths::{is_of_other_width, without_other_widths};

use crate::{Patch, scan, scan_declarations, scan_for, text};
use foldhash::HashSet;
use rspirv::spirv::{Decoration, ExecutionMode, ExecutionModel, GlslStd450Op, Op, StorageClass};

/// Removes every entry point with another name, but not its code.
pub fn keep_entry_point(words: &[u32], name: &str) -> Vec<u32> {
    let (mut patch, mut kept) = (Patch::new(words), HashSet::default());
    for it in scan_declarations(words) {
        match (it.op, it.operands) {
            (Op::EntryPoint, [_, _, own @ ..]) if text(own) != name => patch.remove(it.offset),
            (Op::EntryPoint, [_, function, ..]) => _ = kept.insert(function),
            (Op::ExecutionMode | Op::ExecutionModeId, [function, ..])
                if !kept.contains(function) =>
            {
                patch.remove(it.offset)
            }
            _ => {}
        }
    }
    patch.finish()
}

/// Gives this workgroup size to each OpenCL kernel that states none.
pub fn fix_workgroup_size(words: &[u32], [x, y, z]: [u32; 3]) -> Vec<u32> {
    const LOCAL_SIZE: u32 = ExecutionMode::LocalSize as u32;
    const LOCAL_SIZE_ID: u32 = ExecutionMode::LocalSizeId as u32;
    let mut patch = Patch::new(words);
    let (mut kernels, mut sized, mut after_entry_points) = (Vec::new(), HashSet::default(), 0);
    for it in scan_declarations(words) {
        match (it.op, it.operands) {
            (Op::EntryPoint, &[model, function, ..]) => {
                kernels.extend((model == ExecutionModel::Kernel as u32).then_some(function));
                after_entry_points = patch.end_of(it.offset);
            }
            (
                Op::ExecutionMode | Op::ExecutionModeId,
                &[function, LOCAL_SIZE | LOCAL_SIZE_ID, ..],
            ) => {
                sized.insert(function);
            }
            _ => {}
        }
    }
    for kernel in kernels.into_iter().filter(|it| !sized.contains(it)) {
        let mode = [kernel, LOCAL_SIZE, x, y, z];
        patch.insert(after_entry_points, Op::ExecutionMode, &mode);
    }
    patch.finish()
}

/// Makes `min`, `max` and `clamp` of floats return the operand that is not a NaN.
pub fn prefer_numbers_to_nans(words: &[u32]) -> Vec<u32> {
    use GlslStd450Op::{FClamp, FMax, FMin, NClamp, NMax, NMin};
    let (mut patch, mut glsl) = (Patch::new(words), None);
    for it in scan(words) {
        match (it.op, it.operands) {
            (Op::ExtInstImport, name) if text(name) == "GLSL.std.450" => glsl = Some(it.id),
            (Op::ExtInst, &[set, number, ..]) if Some(set) == glsl => {
                let preferring = match GlslStd450Op::from_u32(number) {
                    Some(FMin) => NMin,
                    Some(FMax) => NMax,
                    Some(FClamp) => NClamp,
                    _ => continue,
                };
                patch.set_operand(&it, 1, preferring as u32);
            }
            _ => {}
        }
    }
    patch.finish()
}

/// Takes the access decorations from the variables that no other invocation sees, where glslang puts them for a
/// `readonly` or `writeonly` buffer reference. SPIR-V allows only `NonWritable` there, and only from version 1.4.
pub fn without_access_of_locals(words: Vec<u32>) -> Vec<u32> {
    const LOCAL: [u32; 2] = [StorageClass::Function as u32, StorageClass::Private as u32];
    let is_forbidden = |decoration: &u32| {
        *decoration == Decoration::NonReadable as u32
            || (*decoration == Decoration::NonWritable as u32 && crate::minor_version(&words) < 4)
    };
    let decorations = || {
        scan_declarations(&words)
            .filter(|it| it.op == Op::Decorate && it.operands.get(1).is_some_and(is_forbidden))
    };
    if decorations().next().is_none() {
        return words;
    }
    let locals = scan_for(&words, Op::Variable)
        .filter(|it| it.operands.first().is_some_and(|it| LOCAL.contains(it)));
    let (locals, mut patch): (HashSet<_>, _) =
        (locals.map(|it| it.id).collect(), Patch::new(&words));
    decorations()
        .filter(|it| locals.contains(&it.operands[0]))
        .for_each(|it| patch.remove(it.offset));
    patch.finish()
}

/// Removes each `DescriptorSet 0` decoration, which glslang writes even for OpenGL. Vulkan requires
/// these, so the result is plainly an OpenGL module.
pub fn without_sets(words: &[u32]) -> Vec<u32> {
    const SET: u32 = Decoration::DescriptorSet as u32;
    let mut patch = Patch::new(words);
    for it in scan_declarations(words) {
        if let (Op::Decorate, [_, SET, 0]) = (it.op, it.operands) {
            patch.remove(it.offset);
        }
    }
    patch.finish()
}
