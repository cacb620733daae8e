//! Gives each image the access qualifier that its uses need, since OpenCL requires one.

#[cfg(test)]
mod tests;

use crate::unit::Unit;
use spvc_ir::{Access, ImageOp, Op, Type, Uses};

pub(super) fn lower(unit: &mut Unit<'_>) {
    let has_images = |function: &&spvc_ir::Function| function.uses().contains(Uses::IMAGE);
    if !unit.is_kernel() {
        return;
    }
    // By global: whether it is read, and whether it is written.
    let mut uses = vec![(false, false); unit.globals.len()];
    for function in unit.functions.iter().filter(has_images) {
        for instruction in function.instructions() {
            if let Op::Image(op @ (ImageOp::Load | ImageOp::Store)) = instruction.op
                && let Some(global) = function.root_global(function.operands(instruction)[0])
            {
                uses[global].0 |= op == ImageOp::Load;
                uses[global].1 |= op == ImageOp::Store;
            }
        }
    }
    // The emitter takes an image with no access as one that is only read.
    for (global, (read, written)) in unit.globals.iter_mut().zip(uses) {
        if let (Type::Image(mut image), true) = (unit.types[global.ty], written) {
            let access = if read {
                Access::ReadWrite
            } else {
                Access::Write
            };
            image.access.get_or_insert(access);
            global.ty = unit.types.intern(Type::Image(image));
        }
    }
}
