//! Helpers for the passes that change the type of a variable, a resource or a pointer.

use crate::Builder;
use spvc_ir::rewrite::Step;
use spvc_ir::{Function, Op, Type, Value};

/// Whether any of a function's operations passes a test.
pub(super) fn has_op(function: &Function, test: impl Fn(Op) -> bool) -> bool {
    function.instructions().iter().any(|it| test(it.op))
}

/// Copies an instruction. If it derives a reference from another whose type has changed, its own
/// type changes to match.
pub(super) fn copy_retyped(b: &mut Builder, step: &Step) -> Value {
    let is_derived = matches!(
        step.op,
        Op::Field(_) | Op::Element | Op::Descriptor | Op::Contents
    );
    if !is_derived || b.ty(step.operands[0]) == step.old_operand_type(b, 0) {
        return step.copy(b);
    }
    let whole = step.operands[0];
    match (step.op, b.types[b.ty(whole)]) {
        (Op::Field(index), _) => b.field(whole, index),
        (Op::Element, _) => b.element(whole, step.operands[1]),
        (_, Type::Descriptors { element, .. }) => b.push_exactly(step.op, element, step.operands),
        _ => b.contents(whole),
    }
}

/// A pointer to a global, as it is declared now.
pub(super) fn global_pointer(b: &mut Builder, index: u32) -> Value {
    let ty = b.global_pointer_type(index);
    b.push_exactly(Op::Global(index), ty, &[])
}

/// A resource, as it is declared now.
pub(super) fn resource(b: &mut Builder, index: u32) -> Value {
    let ty = b.shader.resources[index as usize].ty;
    b.push_exactly(Op::Imported(spvc_ir::Imported::Resource(index)), ty, &[])
}

/// One lane, column or element of a value, by an index that need not be a constant.
pub(super) fn extract_dynamic(b: &mut Builder, whole: Value, index: Value) -> Value {
    let (types, ty) = (&b.types, b.ty(whole));
    let (count, part) = (types.part_count(ty).unwrap_or(0), types.part(ty, 0).ty);
    match b.known(index) {
        Some(known) if known < count.into() => b.extract(whole, known as u32),
        _ => b.push_exactly(Op::ExtractDynamic, part, &[whole, index]),
    }
}
