//! Splits an array of buffers into one variable for each buffer, if `len` is asked of any. NVIDIA's
//! OpenGL driver otherwise gives the same length for all of them, or does not link the program.
//!
//! OpenGL gives each element its own binding anyway, so the host sees no change. An access to an
//! element that is chosen at run time becomes a `switch`.

#[cfg(test)]
mod tests;

use crate::Workaround;
use crate::unit::{Builder, Global, Role, Unit};
use foldhash::HashMap;
use spvc_ir::rewrite::{Rewriter, Step, rewrite};
use spvc_ir::{Function, Op, Type, TypeId, Uses, Value};

pub(super) fn lower(unit: &mut Unit<'_>) {
    if !unit.needs(Workaround::SplitMeasuredBufferArrays) {
        return;
    }
    let measuring = (unit.functions.iter()).filter(|it| it.uses().contains(Uses::LENGTH));
    let measured = measuring.flat_map(|function| {
        let lengths = (function.instructions().iter()).filter(|it| it.op == Op::Length);
        lengths.filter_map(|it| function.root_global(function.operands(it)[0]))
    });
    let mut lowering = BufferArrays::default();
    for index in measured.collect::<Vec<_>>() {
        if let Type::Descriptors {
            length: Some(length),
            element,
        } = unit.types[unit.globals[index].ty]
        {
            let elements = split(unit, index, length, element);
            lowering.elements.insert(index as u32, elements);
        }
    }
    if !lowering.elements.is_empty() {
        rewrite(unit, &mut lowering);
    }
}

/// The global of each element. The first takes the array's place.
fn split(unit: &mut Unit<'_>, index: usize, length: u32, element: TypeId) -> Vec<u32> {
    unit.globals[index].ty = element;
    let mut elements = vec![index as u32];
    for offset in 1..length {
        let mut global: Global = unit.globals[index];
        if let Role::Descriptor { binding, .. } = &mut global.role {
            *binding += offset;
        }
        if let Some(&decorations) = unit.decorations.get(&index) {
            unit.decorations.insert(unit.globals.len(), decorations);
        }
        elements.push(unit.globals.len() as u32);
        unit.globals.push(global);
    }
    elements
}

#[derive(Default)]
struct BufferArrays {
    /// By the global that was an array.
    elements: HashMap<u32, Vec<u32>>,
    /// For each value that stands in for an element chosen at run time: the array and the index.
    chosen: HashMap<Value, (u32, Value)>,
}

impl Rewriter<Unit<'_>> for BufferArrays {
    fn concerns(&self, function: &Function) -> bool {
        let is_split = |op| matches!(op, Op::Global(index) if self.elements.contains_key(&index));
        function.instructions().iter().any(|it| is_split(it.op))
    }

    fn start(&mut self, _: &Function) {
        self.chosen.clear();
    }

    fn instruction(&mut self, b: &mut Builder<'_, '_>, step: &Step<'_>) -> Value {
        match (step.op, step.operands) {
            (Op::Global(index), _) => global(b, index),
            (Op::Descriptor, &[array, index]) => {
                let array = b.function.root_global(array).unwrap_or(0) as u32;
                let Some(elements) = self.elements.get(&array) else {
                    return step.copy(b);
                };
                if let Some(index) = b.known(index) {
                    return global(b, *elements.get(index as usize).unwrap_or(&array));
                }
                let stand_in = global(b, array);
                self.chosen.insert(stand_in, (array, index));
                stand_in
            }
            (Op::Load | Op::Store | Op::Atomic(_) | Op::Length | Op::Raw(_), operands) => {
                self.access(b, step, operands)
            }
            _ => step.copy(b),
        }
    }
}

impl BufferArrays {
    fn access(&self, b: &mut Builder<'_, '_>, step: &Step<'_>, operands: &[Value]) -> Value {
        let choice = operands
            .iter()
            .enumerate()
            .find_map(|(position, it)| Some((position, *self.chosen.get(&b.function.root(*it))?)));
        let Some((position, (array, index))) = choice else {
            return b.push_exactly(step.op, step.ty, operands);
        };
        let result = (step.ty != TypeId::VOID).then(|| b.undefined_variable(step.ty));
        b.effect(Op::Switch, &[index]);
        for (&element, number) in self.elements[&array].iter().zip(0..) {
            // The first is the default.
            let values = (number > 0).then(|| b.word(number));
            b.effect(Op::Case, values.as_slice());
            let mut operands = operands.to_vec();
            operands[position] = derive_from(b, element, operands[position]);
            let value = self.access(b, step, &operands);
            if let Some(result) = result {
                b.store(result, value);
            }
        }
        let end = b.effect(Op::End, &[]);
        result.map_or(end, |it| b.load(it))
    }
}

/// The same pointer, into another buffer.
fn derive_from(b: &mut Builder<'_, '_>, buffer: u32, pointer: Value) -> Value {
    let Some((op, operands)) = b.definition(pointer).filter(|it| !it.1.is_empty()) else {
        return global(b, buffer);
    };
    let mut operands = operands.to_vec();
    operands[0] = derive_from(b, buffer, operands[0]);
    b.push_exactly(op, b.ty(pointer), &operands)
}

fn global(b: &mut Builder<'_, '_>, index: u32) -> Value {
    b.push_exactly(Op::Global(index), b.globals[index as usize].ty, &[])
}
