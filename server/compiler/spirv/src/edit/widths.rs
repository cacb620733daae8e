//! GLSL has some functions at widths that SPIR-V or Vulkan lacks, such as `findMSB` of 64 bits and
//! `dFdx` of 16, and glslang writes them as they are. The importer gives each a meaning.

use crate::{Instruction, Module, Patch, scan};
use rspirv::spirv::Op;

/// The module with an `OpUndef` in place of each such instruction, so that the rest can be validated.
/// `None` if it has none, or cannot be read.
pub fn without_other_widths(words: &[u32]) -> Option<Vec<u32>> {
    let (module, mut patch) = (Module::read(words).ok()?, Patch::new(words));
    for it in scan(words).filter(|it| is_of_other_width(&module, it)) {
        patch.replace(it.offset, Op::Undef, &[it.ty, it.id]);
    }
    (!patch.is_empty()).then(|| patch.finish())
}

/// Whether an instruction that a shader has only for 32 bits is given another width.
pub fn is_of_other_width<'a>(module: &Module<'a>, it: &Instruction<'a>) -> bool {
    let operand = match it.op {
        _ if module.is_kernel => return false,
        Op::ExtInst => match module.extended(it) {
            Ok((name, _)) if name.starts_with("InterpolateAt") => None,
            Ok((name, own)) if name.starts_with("Find") => own.operands.first(),
            _ => return false,
        },
        op if (Op::BitFieldInsert..=Op::FwidthCoarse).contains(&op) => it.operands.first(),
        _ => return false,
    };
    let mut values = operand.into_iter().chain([&it.id]);
    values.any(|value| {
        module
            .number_type_of(*value)
            .is_some_and(|ty| ty.bits != 32)
    })
}
