//! Maps KIR's memory layout onto types that the target can store. Each buffer and block is declared
//! again in such types, and each access to it becomes one or more accesses to those.
//!
//! Locals and shared memory keep their types, with three exceptions. A vector becomes an array if
//! the target cannot point to one of its lanes. A variable that a generic pointer may point into is
//! laid out like a buffer. And `packing` keeps some variables as words.

mod access;
mod aliases;
mod bytes;
mod flat;
mod form;
mod length;
mod lvalue;
mod matrices;
mod ownership;
mod packing;
mod push_range;
mod roots;
mod shared_bindings;
mod subword;
mod tables;
#[cfg(test)]
mod tests;

use super::indexing::{has_no_lane_pointer, in_memory};
use crate::unit::{Builder, Unit};
use bytes::{Base, Bytes};
use foldhash::HashMap;
use lvalue::Lvalue;
use roots::Roots;
use spvc_ir::rewrite::{Rewriter, Step, rewrite};
use spvc_ir::{Function, Lowered, Op, Space, Type, TypeId, Value};

pub(super) fn lower(unit: &mut Unit<'_>) {
    let owners = ownership::owners(unit);
    shared_bindings::merge(unit);
    let roots = Roots::declare(unit);
    let mut memory = Memory {
        roots,
        owners,
        lvalues: Vec::new(),
        tables: HashMap::default(),
    };
    rewrite(unit, &mut memory);
}

struct Memory {
    roots: Roots,
    /// By global.
    owners: Vec<Option<ownership::Owner>>,
    /// For each old instruction, the memory that it points to. `None` if it is no pointer, or is
    /// unchanged.
    lvalues: Vec<Option<Lvalue>>,
    tables: HashMap<Value, Value>,
}

impl Rewriter<Unit<'_>> for Memory {
    fn concerns(&self, function: &Function) -> bool {
        let may_be_laid_out = |it: &spvc_ir::Instruction| {
            matches!(
                it.op,
                Op::Global(_) | Op::AddressOf | Op::View | Op::Lowered(Lowered::FromAddress)
            )
        };
        self.roots.changes_locals() || function.instructions().iter().any(may_be_laid_out)
    }

    fn start(&mut self, source: &Function) {
        self.lvalues.clear();
        self.lvalues.reserve(source.instructions().len());
    }

    fn instruction(&mut self, b: &mut Builder<'_, '_>, step: &Step<'_>) -> Value {
        let first = step.source.operands(step.old()).first();
        let (value, lvalue) = match first.and_then(|it| self.lvalues[it.as_instruction()?].as_ref())
        {
            Some(lvalue) if !matches!(step.op, Op::Call(_) | Op::Raw(_)) => {
                self.through(b, step, lvalue)
            }
            _ => self.root(b, step),
        };
        self.lvalues.push(lvalue);
        value
    }
}

impl Memory {
    /// Rewrites an instruction whose first operand is not a changed pointer. Its result may be one.
    fn root(&mut self, b: &mut Builder<'_, '_>, step: &Step<'_>) -> (Value, Option<Lvalue>) {
        match step.op {
            Op::Global(index) => {
                let value = b.push_exactly(step.op, b.globals[index as usize].ty, &[]);
                let is_pointer = b.types.target_of(step.ty).is_some();
                (
                    value,
                    self.roots.global(b, index as usize, value, is_pointer),
                )
            }
            Op::Descriptor => match b.types[b.ty(step.operands[0])] {
                Type::Descriptors { element, .. } => {
                    (b.push_exactly(step.op, element, step.operands), None)
                }
                _ => (step.copy(b), None),
            },
            Op::Contents => {
                let index = step.source.root_global(step.old_operand(0));
                let index = index.expect("a resource is a global");
                (
                    step.operands[0],
                    self.roots.contents(b, index, step.operands[0]),
                )
            }
            Op::Variable | Op::Parameter => self.roots.local(b, step.op, step.ty),
            Op::Lowered(Lowered::FromAddress) => {
                let pointee = b.types.target_of(step.ty).map_or(TypeId::VOID, |it| it.1);
                let address = Base::Address(step.operands[0]);
                let bytes = Bytes::at(address, b.types.scalar_alignment(pointee));
                (step.operands[0], Some(Lvalue::Bytes(bytes)))
            }
            Op::AddressOf => tables::as_words(b, &mut self.tables, step.operands[0])
                .unwrap_or_else(|| (step.copy(b), None)),
            // This table keeps its type, but its lane cannot be pointed to. It is read-only, so a
            // copy of the vector will do.
            Op::Element
                if matches!(b.types.target_of(step.ty), Some((Space::Table, _)))
                    && has_no_lane_pointer(b, b.pointee(step.operands[0]), step.operands[1]) =>
            {
                let vector = b.load(step.operands[0]);
                let lanes = in_memory(b, vector);
                (b.element(lanes, step.operands[1]), None)
            }
            Op::View => (
                step.operands[0],
                Some(Lvalue::Plain(step.operands[0]).as_bytes()),
            ),
            Op::Cooperative(op) if op.order().is_some() => {
                let array = pointee(b, step, 0);
                (
                    matrices::access(b, step, &Lvalue::Plain(step.operands[0]), array),
                    None,
                )
            }
            Op::Raw(_) => (self.raw(b, step), None),
            _ => (step.copy(b), None),
        }
    }

    /// Rewrites an instruction whose first operand points to `lvalue`.
    fn through(
        &self,
        b: &mut Builder<'_, '_>,
        step: &Step<'_>,
        lvalue: &Lvalue,
    ) -> (Value, Option<Lvalue>) {
        let ty = pointee(b, step, 0);
        let value = match step.op {
            Op::Field(index) => return (step.operands[0], Some(lvalue.field(b, ty, index))),
            Op::Element => {
                return (
                    step.operands[0],
                    Some(lvalue.element(b, ty, step.operands[1])),
                );
            }
            Op::View => return (step.operands[0], Some(lvalue.as_bytes())),
            Op::Load => access::load(b, lvalue, ty),
            Op::Store => {
                let global = step.source.root_global(step.old_operand(0));
                access::store(
                    b,
                    lvalue,
                    step.operands[1],
                    global.and_then(|it| self.owners[it]),
                );
                step.operands[0]
            }
            Op::Length => lvalue.length(b, ty),
            Op::Atomic(_) => match aliases::widened(b, lvalue, ty)
                .as_ref()
                .unwrap_or(lvalue)
                .pointer_to_whole(b, ty)
            {
                Some(pointer) => {
                    let operands = [&[pointer], &step.operands[1..]].concat();
                    b.push_exactly(step.op, step.ty, &operands)
                }
                None => b.zero(step.ty),
            },
            Op::ConvertPointer => lvalue.to_generic(b, ty),
            Op::Cooperative(_) => matrices::access(b, step, lvalue, ty),
            op => unreachable!("{op:?} takes no pointer"),
        };
        (value, None)
    }

    fn raw(&self, b: &mut Builder<'_, '_>, step: &Step<'_>) -> Value {
        let mut operands = step.operands.to_vec();
        for (position, operand) in operands.iter_mut().enumerate() {
            let old = step.old_operand(position).as_instruction();
            if let Some(lvalue) = old.and_then(|index| self.lvalues[index].as_ref()) {
                let ty = pointee(b, step, position);
                *operand = lvalue.pointer_to_whole(b, ty).unwrap_or(*operand);
            }
        }
        b.push_exactly(step.op, step.ty, &operands)
    }
}

/// The KIR type that an operand pointed to.
fn pointee(b: &Builder<'_, '_>, step: &Step<'_>, position: usize) -> TypeId {
    let target = b.types.target_of(step.old_operand_type(b, position));
    target.expect("only a pointer has a place").1
}
