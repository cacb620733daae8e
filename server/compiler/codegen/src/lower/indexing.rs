//! Replaces `ExtractDynamic` by a load, since SPIR-V can index only memory and native vectors at
//! run time. A constant is put in a table. Any other value is spilled to a variable, once, where it
//! is defined.

#[cfg(test)]
mod tests;

use super::specialize::table;
use crate::Workaround;
use crate::unit::{Builder, Unit};
use foldhash::{HashMap, HashSet};
use spvc_ir::rewrite::{Rewriter, Step, rewrite};
use spvc_ir::{Function, Op, Traits, Type, TypeId, Uses, Value};

pub(super) fn lower(unit: &mut Unit<'_>) {
    rewrite(unit, &mut Indexing::default());
}

/// Whether a vector will be split by length or into limbs, and so has no lanes to point to.
fn is_split(unit: &Unit<'_>, ty: TypeId) -> bool {
    let is_held_in_integers = unit.types.is_int(ty) || !unit.is_native(ty);
    let widest = if unit.emulated.contains(Traits::INT64) {
        32
    } else {
        64
    };
    let lengths = unit.emulated & (Traits::VECTOR16 | Traits::ODD_VECTOR);
    matches!(unit.types[ty], Type::Vector { .. })
        && (unit.types.traits(ty).intersects(lengths)
            || (is_held_in_integers && unit.types.bits(ty) > widest))
}

/// Whether a vector variable must be declared as an array, so that a pointer can reach this lane.
pub(super) fn has_no_lane_pointer(unit: &Unit<'_>, ty: TypeId, index: Value) -> bool {
    let is_fragile = index.as_constant().is_none() || unit.types.is_bool(ty);
    is_split(unit, ty)
        || (unit.needs(Workaround::IndexedVectorsAsArrays)
            && unit.types.lanes(ty) > 1
            && is_fragile)
}

/// A pointer to a copy of a value, with a vector as an array of its lanes.
pub(super) fn in_memory(b: &mut Builder<'_, '_>, mut value: Value) -> Value {
    if let Type::Vector { lanes, element } = b.types[b.ty(value)] {
        let lanes: Vec<_> = (0..lanes.into())
            .map(|lane| b.extract(value, lane))
            .collect();
        let array = b.types.array(lanes.len() as u32, element);
        value = b.push(Op::Make, array, &lanes);
    }
    match value.as_constant() {
        Some(_) => table(b, value),
        None => b.variable(value),
    }
}

#[derive(Default)]
struct Indexing {
    /// The old values that are indexed, or have a part that is.
    indexed: HashSet<Value>,
    /// A pointer to each new value that is in memory.
    spills: HashMap<Value, Value>,
    /// The values still to be spilled. A parameter waits here until the last one has been declared.
    unspilled: Vec<Value>,
}

impl Rewriter<Unit<'_>> for Indexing {
    fn concerns(&self, function: &Function) -> bool {
        function.uses().contains(Uses::EXTRACT_DYNAMIC)
    }

    fn start(&mut self, source: &Function) {
        self.spills.clear();
        let instructions = source.instructions().iter();
        let indexings = instructions.filter(|it| it.op == Op::ExtractDynamic);
        self.indexed = indexings.map(|it| source.operands(it)[0]).collect();
    }

    fn instruction(&mut self, b: &mut Builder<'_, '_>, step: &Step<'_>) -> Value {
        if step.op != Op::Parameter {
            while let Some(value) = self.unspilled.pop() {
                let spill = in_memory(b, value);
                self.spills.insert(value, spill);
            }
        }
        let value = match (step.op, step.operands) {
            (Op::ExtractDynamic, &[whole, index]) if needs_spill(b, whole) => {
                let spill = self.spills.get(&whole).copied();
                let spill = spill.unwrap_or_else(|| in_memory(b, whole));
                let element = b.element(spill, index);
                let value = b.load(element);
                if b.types.lanes(step.ty) == 1 {
                    self.spills.insert(value, element);
                }
                value
            }
            _ => step.copy(b),
        };
        // A value that simplified to an older one may also be used outside this arm, so it cannot
        // be spilled here.
        let is_new = value.as_instruction() == b.function.instructions().len().checked_sub(1);
        let is_indexed = self.indexed.contains(&Value::of_instruction(step.index));
        if is_indexed && is_new && needs_spill(b, value) && !self.spills.contains_key(&value) {
            self.unspilled.push(value);
        }
        value
    }
}

fn needs_spill(b: &Builder<'_, '_>, value: Value) -> bool {
    let ty = b.ty(value);
    b.types.lanes(ty) == 1 || is_split(b, ty)
}
