//! An address as an integer, which is how memory holds one.
//!
//! The integer is the allocation's tag, shifted up, plus the offset with its sign. Allocations are then
//! far apart, so differences, order, equality and alignment all come out right, even for an address just
//! before one. Any integer gives an address that gives that integer back.

use crate::Builder;
use spvc_codegen::Target;
use spvc_import::{ImportedModule, Result};
use spvc_ir::rewrite::rewrite_instructions;
use spvc_ir::{Function, Imported, Instruction, Op, Type, TypeId, Value, formula};

/// Makes each load and store of an address one of an integer.
pub(super) fn run(module: &mut ImportedModule, _: &Target) -> Result<()> {
    let address = module.types.intern(Type::Address);
    let moves_address = |function: &Function, it: &Instruction| match it.op {
        Op::Imported(Imported::Load(_)) => it.ty == address,
        Op::Imported(Imported::Store(_)) => {
            function.type_of(function.operands(it)[1], &module.constants) == address
        }
        _ => false,
    };
    if !super::any_instruction(module, moves_address) {
        return Ok(());
    }
    let integer = pointer_type(module);
    rewrite_instructions(module, super::has_addresses, |b, step| {
        match (step.op, step.operands) {
            (Op::Imported(Imported::Load(_)), _) if step.ty == address => {
                let number = b.push_exactly(step.op, integer, step.operands);
                b.push_exactly(Op::Imported(Imported::IntegerToAddress), address, &[number])
            }
            (Op::Imported(Imported::Store(_)), &[to, value]) if b.ty(value) == address => {
                let number =
                    b.push_exactly(Op::Imported(Imported::AddressToInteger), integer, &[value]);
                b.effect(step.op, &[to, number])
            }
            _ => b.push_exactly(step.op, step.ty, step.operands),
        }
    });
    Ok(())
}

/// The integer that is as wide as a pointer.
pub(super) fn pointer_type(module: &mut ImportedModule) -> TypeId {
    let bits = module.kernel.pointer_bytes as u16 * 8;
    module.types.int(bits, false)
}

/// How many bits an offset has.
pub(super) fn offset_bits(module: &ImportedModule) -> u32 {
    if module.kernel.pointer_bytes == 8 {
        32
    } else {
        26
    }
}

pub(super) fn of_constant(module: &ImportedModule, offset: u32, tag: u32) -> u64 {
    (u64::from(tag) << offset_bits(module)).wrapping_add_signed((offset as i32).into())
}

pub(super) fn of_address(b: &mut Builder, offset: Value, tag: Value) -> Value {
    let (ty, shift) = (pointer_type(b), offset_bits(b));
    formula!(
        b,
        Add(
            Shl(Cast(tag, ty), shift),
            Cast(Cast(offset, { TypeId::I32 }), ty)
        )
    )
}

/// The offset and the tag.
pub(super) fn to_address(b: &mut Builder, number: Value) -> [Value; 2] {
    let (ty, shift) = (pointer_type(b), offset_bits(b));
    let number = b.cast(number, ty);
    let tag = formula!(
        b,
        Cast(Shr(Add(number, { 1_u64 << (shift - 1) }), shift), {
            TypeId::U32
        })
    );
    [
        formula!(b, Sub(Cast(number, { TypeId::U32 }), Shl(tag, shift))),
        tag,
    ]
}
