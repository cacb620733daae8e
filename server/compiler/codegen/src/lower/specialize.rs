//! Specializes functions on the resources and pointers that they are passed. This also removes
//! generic pointers, if the target has none.
//!
//! A shader cannot pass a pointer into a buffer, or into part of a variable. So a function is
//! copied for each way in which its pointer arguments were derived. The copy derives them again
//! from the same globals, and is passed only the indices, and pointers to whole locals. Afterwards
//! every pointer leads back to its variable within its own function, and has that variable's space.

#[cfg(test)]
mod tests;

use super::{parameters, queries};
use crate::Capability;
use crate::interface::specialization_bits;
use crate::unit::{Builder, Global, Role, Unit};
use foldhash::HashMap;
use spvc_ir::build::Context;
use spvc_ir::{
    EntryPoint, FunctionId, ImageOp, Instruction, Op, Space, Stage, Traits, TypeId, Uses, Value,
    callees_first,
};

pub(super) fn lower(unit: &mut Unit<'_>) {
    let (source, interfaces) = (unit.source, unit.interfaces);
    unit.globals.reserve(source.globals.len() + 8);
    for (index, variable) in source.globals.iter().enumerate() {
        let (space, role) = match variable.space {
            Space::Shared => (Space::Shared, Role::Shared),
            // OpenCL has no private globals, so the entry point declares a local and passes it to
            // its callees.
            Space::Private if unit.is_kernel() => (Space::Local, Role::Private),
            Space::Private => (Space::Private, Role::Private),
            Space::Values => (Space::Values, Role::PushConstants),
            other => (other, Role::Decorated),
        };
        if !variable.decorations.is_empty() {
            unit.decorations.insert(index, &variable.decorations);
        }
        unit.globals.push(Global {
            ty: unit.types.pointer(space, variable.ty, true),
            role,
            entry_point: None,
            site: variable.site,
        });
    }
    let narrow = Traits::INT8 | Traits::INT16;
    let mut specializer = Specializer {
        copies: Vec::new(),
        ids: HashMap::default(),
        lengths: HashMap::default(),
        depends_on_entry: depends_on_entry(unit),
        // Without narrow integers a narrow store is an atomic, which a local cannot have.
        has_generic: unit.target.has(Capability::GenericPointer)
            && !unit.emulated.intersects(narrow),
    };
    for entry in &source.entry_points {
        specializer.copies.push((entry.function, Vec::new(), entry));
    }
    while let Some((original, shape, entry)) = specializer.copies.get_mut(unit.functions.len())
        && !unit.is_exhausted()
    {
        let (id, shape, entry) = (unit.functions.len(), std::mem::take(shape), *entry);
        let original = &source.functions[original.index()];
        let mut b = Builder::new(unit, original.result, original.site);
        b.function
            .reserve(original.instructions().len() * 5 / 4 + 8);
        let mut values = match interfaces.get(id) {
            Some(interface) => parameters::bind(&mut b, id, interface, &mut specializer.lengths),
            None => derive_parameters(&mut b, &shape, original.parameters()),
        };
        if id < interfaces.len() {
            fill_private_variables(&mut b);
        }
        values.reserve(original.instructions().len());
        let mut operands = Vec::new();
        for instruction in &original.instructions()[values.len()..] {
            let new = |it: &Value| it.as_instruction().map_or(*it, |index| values[index]);
            operands.clear();
            operands.extend(original.operands(instruction).iter().map(new));
            b.site = instruction.site;
            values.push(specializer.instruction(&mut b, instruction, &operands, entry));
        }
        let Builder { function, .. } = b;
        unit.functions.push(function);
    }
}

/// How a call's arguments were derived, in prefix order.
type Shape = Vec<Node>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    /// An instruction to repeat in the callee, on this many operands.
    Repeated(Op, TypeId, usize),
    Constant(Value),
    Passed(TypeId),
    /// The same pointer as the argument at this position. No variable is passed twice, because a
    /// driver may copy each argument in and out, as GLSL does.
    Again(usize),
}

/// The properties of an entry point that can change the code of a function that it calls.
type EntryFacts = Option<(Stage, [u32; 3], [Option<u32>; 3])>;

struct Specializer<'a> {
    /// For each new function: the original, the shape of its arguments, and an entry point that
    /// reaches it.
    copies: Vec<(FunctionId, Shape, &'a EntryPoint)>,
    ids: HashMap<(FunctionId, Shape, EntryFacts), FunctionId>,
    lengths: HashMap<usize, u32>,
    depends_on_entry: Vec<bool>,
    has_generic: bool,
}

impl<'a> Specializer<'a> {
    fn instruction(
        &mut self,
        b: &mut Builder<'_, 'a>,
        &Instruction { op, ty, .. }: &Instruction,
        operands: &[Value],
        entry: &'a EntryPoint,
    ) -> Value {
        match op {
            Op::Global(index) => b.push_exactly(op, b.globals[index as usize].ty, &[]),
            Op::View => {
                let (_, pointee) = b.types.target_of(ty).expect("a view is a place");
                let pointer = b.pointer_like(operands[0], pointee);
                b.push_exactly(op, pointer, operands)
            }
            Op::Length if is_viewed(b, operands[0]) => {
                let site = b.site;
                b.refuse(
                    site,
                    "a `view` has no length: measure the words that it is of",
                );
                b.zero(ty)
            }
            Op::Field(index) => b.field(operands[0], index),
            Op::Element => b.element(operands[0], operands[1]),
            Op::Contents => {
                // The resource may have been made read-only by a conversion that is now gone.
                let (space, contents) = b.types.target_of(ty).expect("contents are a place");
                let pointer = b.types.pointer(space, contents, true);
                b.push_exactly(op, pointer, operands)
            }
            Op::ConvertPointer if b.types.is_reference(ty) => operands[0],
            Op::AddressOf => table(b, operands[0]),
            Op::Query(query, axis) => queries::lower(b, query, axis, entry),
            Op::Call(callee) => self.call(b, callee, operands, entry),
            Op::Length if b.is_kernel() => {
                let buffer = b.function.root_global(operands[0]);
                let length = buffer.map(|it| self.lengths[&it]);
                b.push_exactly(
                    Op::Global(length.expect("only a buffer has a length")),
                    ty,
                    &[],
                )
            }
            Op::Specialization(_) if !b.is_native(ty) => {
                let (bits, signed) = (
                    specialization_bits(&b.types, ty, b.target),
                    b.types.is_signed(ty),
                );
                let carrier = b.types.int(bits, signed);
                let value = b.push_exactly(op, carrier, &[]);
                match b.types.is_float(ty) {
                    true => b.bitcast(value, ty),
                    false => b.cast(value, ty),
                }
            }
            // Only a fragment stage has the derivatives that choose a level.
            Op::Image(ImageOp::Sample) if operands.len() == 2 && entry.stage != Stage::Fragment => {
                let level = b.zero(TypeId::F32);
                b.push_exactly(op, ty, &[operands[0], operands[1], level])
            }
            Op::Atomic(_)
                if is_in(
                    b,
                    b.ty(operands[0]),
                    &[Space::Local, Space::Private, Space::Output],
                ) =>
            {
                let site = b.site;
                b.refuse(
                    site,
                    "this atomic's generic pointer points to a local variable",
                );
                b.zero(TypeId::U32)
            }
            _ => b.push(op, ty, operands),
        }
    }

    fn call(
        &mut self,
        b: &mut Builder<'_, 'a>,
        callee: FunctionId,
        operands: &[Value],
        entry: &'a EntryPoint,
    ) -> Value {
        let original = &b.source.functions[callee.index()];
        let (mut shape, mut arguments) = (Shape::new(), Vec::new());
        for (&(mut operand), parameter) in operands.iter().zip(original.parameters()) {
            if let Some((Space::Generic, pointee)) = b.types.target_of(parameter.ty)
                && self.has_generic
                && b.types.is_data(pointee)
                && !b.types.is_empty(pointee)
            {
                operand = b.push_exactly(Op::ConvertPointer, parameter.ty, &[operand]);
            }
            describe(b, operand, &mut shape, &mut arguments);
        }
        let context = self.depends_on_entry[callee.index()].then_some((
            entry.stage,
            entry.workgroup,
            entry.workgroup_from,
        ));
        let id = *self
            .ids
            .entry((callee, shape, context))
            .or_insert_with_key(|key| {
                self.copies.push((callee, key.1.clone(), entry));
                FunctionId(self.copies.len() as u32 - 1)
            });
        b.push_exactly(Op::Call(id), original.result, &arguments)
    }
}

/// A pointer to a constant.
pub(super) fn table(b: &mut Builder<'_, '_>, constant: Value) -> Value {
    let ty = b.ty(constant);
    let pointer = b.types.pointer(Space::Table, ty, false);
    b.push_exactly(Op::AddressOf, pointer, &[constant])
}

fn fill_private_variables(b: &mut Builder<'_, '_>) {
    for (index, variable) in b.source.globals.iter().enumerate() {
        if let (Some(initial), Space::Private) = (variable.initial, variable.space) {
            b.site = variable.site;
            let pointer = b.push_exactly(Op::Global(index as u32), b.globals[index].ty, &[]);
            b.store(pointer, initial.into());
        }
    }
}

fn is_viewed(b: &Builder<'_, '_>, pointer: Value) -> bool {
    match b.definition(pointer) {
        Some((Op::Field(_), operands)) => is_viewed(b, operands[0]),
        other => matches!(other, Some((Op::View, _))),
    }
}

fn is_in(b: &Builder<'_, '_>, pointer: TypeId, spaces: &[Space]) -> bool {
    (b.types.target_of(pointer)).is_some_and(|(space, _)| spaces.contains(&space))
}

/// Adds how a value was derived to `shape`, and what must be passed for it to `arguments`.
fn describe(b: &Builder<'_, '_>, value: Value, shape: &mut Shape, arguments: &mut Vec<Value>) {
    let ty = b.ty(value);
    match b.definition(value).filter(|_| b.types.is_reference(ty)) {
        None | Some((Op::Variable | Op::Parameter | Op::ConvertPointer, _)) => {
            let earlier = arguments
                .iter()
                .position(|it| *it == value)
                .filter(|_| b.types.is_reference(ty));
            shape.push(earlier.map_or(Node::Passed(ty), Node::Again));
            arguments.extend(earlier.is_none().then_some(value));
        }
        Some((op, operands)) => {
            shape.push(Node::Repeated(op, ty, operands.len()));
            for &operand in operands {
                // Any other constant is passed, or each index would make a copy.
                match (op, operand.as_constant()) {
                    (Op::AddressOf | Op::Descriptor, Some(_)) => {
                        shape.push(Node::Constant(operand))
                    }
                    _ => describe(b, operand, shape, arguments),
                }
            }
        }
    }
}

/// Declares a copy's parameters, and derives the original's from them.
fn derive_parameters(
    b: &mut Builder<'_, '_>,
    shape: &[Node],
    originals: &[Instruction],
) -> Vec<Value> {
    let (mut passed, mut nodes) = (Vec::new(), shape.iter());
    for original in originals {
        b.site = original.site;
        let mut awaited = 1;
        while awaited > 0
            && let Some(node) = nodes.next()
        {
            awaited -= 1;
            match node {
                Node::Passed(ty) => passed.push(b.push_exactly(Op::Parameter, *ty, &[])),
                Node::Repeated(.., operands) => awaited += operands,
                Node::Constant(_) | Node::Again(_) => {}
            }
        }
    }
    // Reading prefix order backwards leaves each instruction's operands on the stack, with the
    // first on top.
    let mut stack = Vec::new();
    for node in shape.iter().rev() {
        let value = match *node {
            Node::Passed(_) => passed.pop().expect("each was declared"),
            Node::Again(position) => passed[position],
            Node::Constant(value) => value,
            Node::Repeated(op, ty, count) => {
                let operands: Vec<_> = stack.drain(stack.len() - count..).rev().collect();
                b.push_exactly(op, ty, &operands)
            }
        };
        stack.push(value);
    }
    stack.reverse();
    stack
}

/// By function: whether it or a callee does what depends on the stage or the workgroup's size.
fn depends_on_entry(unit: &Unit<'_>) -> Vec<bool> {
    let functions = &unit.source.functions;
    let mut depends = vec![false; functions.len()];
    let all = (0..functions.len() as u32).map(FunctionId);
    let may_differ = unit.source.entry_points.len() > 1;
    for id in callees_first(functions, all.filter(|_| may_differ), |_, _| {}) {
        let function = &functions[id.index()];
        depends[id.index()] = function.uses().intersects(Uses::QUERY | Uses::IMAGE)
            || function
                .callees()
                .any(|(callee, _)| depends[callee.index()]);
    }
    depends
}
