//! Barriers and atomics.
//!
//! KIR's atomics are relaxed, so one that orders other accesses gets a memory barrier on the side
//! that it orders. The output has the API's default memory model, in which a barrier also makes
//! coherent memory available and visible.

use super::Values;
use super::selection::{Call, Selector};
use crate::Builder;
use rspirv::spirv::{self, MemorySemantics as Semantics, Scope};
use spvc_codegen::Api;
use spvc_import::Result;
use spvc_ir::{Atomic, Imported, Op, Type, TypeId, Value};

#[cfg(test)]
mod tests;

const ORDERS: Semantics = Semantics::ACQUIRE
    .union(Semantics::RELEASE)
    .union(Semantics::ACQUIRE_RELEASE)
    .union(Semantics::SEQUENTIALLY_CONSISTENT);
const BUFFERS: Semantics = Semantics::UNIFORM_MEMORY.union(Semantics::CROSS_WORKGROUP_MEMORY);

pub(super) fn is_atomic(op: spirv::Op) -> bool {
    use spirv::Op::*;
    (AtomicLoad..=AtomicXor).contains(&op)
        || matches!(
            op,
            AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT | AtomicFlagTestAndSet | AtomicFlagClear
        )
}

pub(super) fn barrier(
    b: &mut Builder,
    selector: &mut Selector,
    op: spirv::Op,
    call: &Call,
) -> Result<Value> {
    if op == spirv::Op::MemoryBarrier {
        let [scope, semantics] = call.exactly()?;
        fence(b, selector, scope, semantics)?;
        // A barrier has no result, so nothing uses this.
        return Ok(scope);
    }
    let [execution, memory, semantics] = call.exactly()?;
    let (execution, memory) = (target_scope(b, execution)?, target_scope(b, memory)?);
    let semantics = target_semantics(b, selector, semantics)?;
    let is_local = memory == Scope::Workgroup || semantics.is_empty();
    // KIR's barrier knows nothing of one buffer that is passed twice, which a kernel's may have to order.
    let orders_arguments = b.is_kernel && semantics.intersects(BUFFERS);
    if !selector.is_same_family && execution == Scope::Workgroup && is_local && !orders_arguments {
        return Ok(b.effect(Op::Barrier, &[]));
    }
    let words = [execution as u32, memory as u32, semantics.bits()];
    Ok(selector.raw_effect(b, op, &words))
}

pub(super) fn atomic(
    b: &mut Builder,
    selector: &mut Selector,
    op: spirv::Op,
    call: &Call,
) -> Result<Value> {
    let &[_, scope, semantics, ..] = call.operands else {
        return Err(call.wrong_operands());
    };
    let order = Semantics::from_bits_retain(known_word(b, semantics)?) & ORDERS;
    if !order.is_empty() && order != Semantics::ACQUIRE {
        fence(b, selector, scope, semantics)?;
    }
    let result = match kir_atomic(b, op, call)? {
        Some(result) => result,
        None => raw_atomic(b, selector, op, call)?,
    };
    if !order.is_empty() && order != Semantics::RELEASE {
        fence(b, selector, scope, semantics)?;
    }
    Ok(result)
}

/// The atomic without its order, as KIR's own. `None` if KIR has none for it.
fn kir_atomic(b: &mut Builder, op: spirv::Op, call: &Call) -> Result<Option<Value>> {
    use spirv::Op::*;
    let (atomic, signed) = match op {
        AtomicFlagTestAndSet | AtomicFlagClear
            if b.types[b.ty(call.operands[0])] == Type::Address =>
        {
            let operands = [
                call.operands[0],
                b.word((op == AtomicFlagTestAndSet).into()),
            ];
            let old = b.push_exactly(Op::Atomic(Atomic::Exchange), TypeId::U32, &operands);
            return Ok(Some(spvc_ir::formula!(b, Ne(old, 0))));
        }
        AtomicLoad => (Atomic::Load, None),
        AtomicStore => (Atomic::Store, None),
        AtomicExchange => (Atomic::Exchange, None),
        AtomicCompareExchange | AtomicCompareExchangeWeak => (Atomic::CompareExchange, None),
        AtomicIAdd | AtomicIIncrement => (Atomic::Add, None),
        AtomicISub | AtomicIDecrement => (Atomic::Sub, None),
        AtomicSMin | AtomicUMin => (Atomic::Min, Some(op == AtomicSMin)),
        AtomicSMax | AtomicUMax => (Atomic::Max, Some(op == AtomicSMax)),
        AtomicAnd => (Atomic::And, None),
        AtomicOr => (Atomic::Or, None),
        AtomicXor => (Atomic::Xor, None),
        _ => return Ok(None),
    };
    let (pointer, rest) = (call.operands[0], &call.operands[3..]);
    let (values, ty): (&[Value], _) = match (op, rest) {
        (AtomicLoad | AtomicIIncrement | AtomicIDecrement, []) => (&[], call.ty),
        (AtomicStore, &[value]) => (rest, b.ty(value)),
        (AtomicCompareExchange | AtomicCompareExchangeWeak, &[_, new, expected]) => {
            (&[expected, new], call.ty)
        }
        (_, [_]) if atomic.operand_count() == 2 => (rest, call.ty),
        _ => return Err(call.wrong_operands()),
    };
    let is_number = matches!(b.types[ty], Type::Int { .. } | Type::Float { .. });
    let points_to_it = match b.types[b.ty(pointer)] {
        Type::Pointer { pointee, .. } => pointee == ty,
        other => other == Type::Address,
    };
    if !is_number || !points_to_it || values.iter().any(|it| b.ty(*it) != ty) {
        return Err(call.wrong_operands());
    }

    // A kernel's memory is untyped, so it can be read with any sign. A shader's cannot.
    let (bits, signed) = (b.types.bits(ty), signed.unwrap_or(b.types.is_signed(ty)));
    let integer = b.types.int(bits, signed);
    let is_texel = matches!(
        b.definition(pointer),
        Some((Op::Imported(Imported::TexelPointer), _))
    );
    if !b.is_kernel && (integer != ty || is_texel) {
        return Ok(None);
    }
    let mut operands = Values::from_slice(&[pointer]);
    operands.extend(values.iter().map(|it| b.bitcast(*it, integer)));
    if matches!(op, AtomicIIncrement | AtomicIDecrement) {
        operands.push(b.constant(integer, 1));
    }
    if atomic == Atomic::Store {
        return Ok(Some(b.effect(Op::Atomic(atomic), &operands)));
    }
    let old = b.push_exactly(Op::Atomic(atomic), integer, &operands);
    Ok(Some(b.bitcast(old, ty)))
}

/// The atomic without its order, under its SPIR-V name.
fn raw_atomic(
    b: &mut Builder,
    selector: &mut Selector,
    op: spirv::Op,
    call: &Call,
) -> Result<Value> {
    if b.is_kernel || !selector.is_same_family {
        refuse!("`Op{op:?}` on this type has no meaning in KIR");
    }
    let mut operands = Values::from_slice(call.operands);
    let (scope, relaxed) = (target_scope(b, operands[1])?, b.zero(TypeId::U32));
    (operands[1], operands[2]) = (b.word(scope as u32), relaxed);
    // A comparison has a second order, for when it fails.
    if let (spirv::Op::AtomicCompareExchange, Some(order)) = (op, operands.get_mut(3)) {
        *order = relaxed;
    }
    let call = call.with_operands(&operands);
    if !selector.has_native_types(b, &call) {
        refuse!("`Op{op:?}` works on a type that the target lacks, and atomics have no emulation");
    }
    selector.pass_through(b, &call)
}

/// A memory barrier, unless it would order nothing.
fn fence(b: &mut Builder, selector: &mut Selector, scope: Value, semantics: Value) -> Result<()> {
    let (scope, semantics) = (
        target_scope(b, scope)?,
        target_semantics(b, selector, semantics)?,
    );
    if !semantics.is_empty() {
        selector.raw_effect(
            b,
            spirv::Op::MemoryBarrier,
            &[scope as u32, semantics.bits()],
        );
    }
    Ok(())
}

/// The nearest scope that every target has.
fn target_scope(b: &Builder, scope: Value) -> Result<Scope> {
    Ok(match Scope::from_u32(known_word(b, scope)?) {
        Some(it @ (Scope::Workgroup | Scope::Subgroup)) => it,
        Some(Scope::Invocation) => Scope::Workgroup,
        _ => Scope::Device,
    })
}

/// The semantics in the target's terms; empty if they order nothing.
fn target_semantics(b: &Builder, selector: &Selector, semantics: Value) -> Result<Semantics> {
    let stated = Semantics::from_bits_retain(known_word(b, semantics)?);
    let (order, buffers) = match selector.target.api() {
        Api::OpenCl => (
            Semantics::SEQUENTIALLY_CONSISTENT,
            Semantics::CROSS_WORKGROUP_MEMORY,
        ),
        _ => (Semantics::ACQUIRE_RELEASE, Semantics::UNIFORM_MEMORY),
    };
    let mut memory = stated & (Semantics::WORKGROUP_MEMORY | Semantics::IMAGE_MEMORY);
    memory.set(buffers, stated.intersects(BUFFERS));
    // OpenCL 1.2's fences state only what memory they are for.
    let is_ordered = stated.intersects(ORDERS) || b.is_kernel;
    Ok(match is_ordered && !memory.is_empty() {
        true => order | memory,
        false => Semantics::empty(),
    })
}

fn known_word(b: &Builder, value: Value) -> Result<u32> {
    match b.known(value) {
        Some(word) => Ok(word as u32),
        None => refuse!("a scope or a memory order is not a constant"),
    }
}
