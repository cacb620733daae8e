//! glslang converts an unsigned specialization constant to another width with `OpUConvert`, which a
//! shader's constants may use only from SPIR-V 1.4 on. A signed conversion and a mask do the same.

use crate::{Binary, Id, Number, Patch, declares, minor_version, scan_declarations};
use rspirv::spirv::{Capability, Op};

const UNSIGNED: u32 = Op::UConvert as u32;
const SIGNED: u32 = Op::SConvert as u32;
const AND: u32 = Op::BitwiseAnd as u32;

pub fn has_early_unsigned_conversions(words: &[u32]) -> bool {
    minor_version(words) < 4
        && !declares(words, Capability::Kernel)
        && scan_declarations(words)
            .any(|it| matches!((it.op, it.operands), (Op::SpecConstantOp, [UNSIGNED, _])))
}

pub fn convert_constants_as_signed(words: &[u32]) -> Vec<u32> {
    let (module, mut patch) = (Binary::new(words), Patch::new(words));
    let is_usual = |ty: &Number| ty.is_integer() && (1..=64).contains(&ty.bits) && ty.lanes <= 16;
    for it in module.all(Op::SpecConstantOp) {
        let &[UNSIGNED, value] = it.operands else {
            continue;
        };
        let types = [it.id, value].map(|id| module.number_type_of(id).filter(is_usual));
        let [Some(to), Some(from)] = types else {
            continue;
        };
        if to.bits <= from.bits {
            patch.set_operand(&it, 0, SIGNED);
            continue;
        }
        let at = it.offset;
        let extended = patch.insert_value(at, Op::SpecConstantOp, it.ty, &[SIGNED, value]);
        let ones = [u32::MAX >> 32_u32.saturating_sub(from.bits), 0];
        let ones = &ones[..to.bits.div_ceil(32) as usize];
        let mut mask = patch.insert_value(at, Op::Constant, lane_type(&module, it.ty), ones);
        if to.lanes > 1 {
            let lanes = vec![mask; to.lanes as usize];
            mask = patch.insert_value(at, Op::ConstantComposite, it.ty, &lanes);
        }
        patch.replace(at, Op::SpecConstantOp, &[it.ty, it.id, AND, extended, mask]);
    }
    patch.finish()
}

/// A scalar type itself, or the type of a vector's lanes.
fn lane_type(module: &Binary, ty: Id) -> Id {
    match module.get(ty).map(|it| (it.op, it.operands)) {
        Some((Op::TypeVector, &[lane, _])) => lane,
        _ => ty,
    }
}
