//! What a whole workgroup does together: OpenCL's `work_group_` functions, which go through shared memory,
//! and its asynchronous copies.

use super::{images, sizes, storage};
use crate::Builder;
use crate::builtins::{invocation_count, invocation_index};
use crate::rewrite::try_rebuild;
use foldhash::HashMap;
use spvc_codegen::Target;
use spvc_import::{ImportedModule, Result};
use spvc_ir::build::{ones, power_of_two};
use spvc_ir::{Imported, Math, MemoryAccess, Op, Scan, Space, Subgroup, TypeId, Value, formula};

/// A workgroup is combined in runs of so many invocations, and then across the runs.
const RUN: u32 = 32;

pub(super) fn run(module: &mut ImportedModule, _: &Target) -> Result<()> {
    let is_copy = |module: &ImportedModule, op| {
        images::operation(module, op) == Some(rspirv::spirv::Op::GroupAsyncCopy)
    };
    for entry in 0..module.entry_points.len() {
        let mut exchange = Exchange::new(entry);
        for index in module.entry_points[entry].functions.clone() {
            let mut ops = module.functions[index]
                .instructions()
                .iter()
                .map(|it| it.op);
            if ops
                .any(|op| matches!(op, Op::Imported(Imported::Workgroup(_))) || is_copy(module, op))
            {
                try_rebuild(module, index, |b, it, operands| {
                    Ok(match it.op {
                        Op::Imported(Imported::Workgroup(op)) => {
                            Some(exchange.in_workgroup(b, op, operands))
                        }
                        op => is_copy(b, op).then(|| copy(b, operands, it.ty)),
                    })
                })?;
            }
        }
    }
    Ok(())
}

/// Each invocation copies its share of the elements. It gives an event, which means nothing.
fn copy(b: &mut Builder, operands: &[Value], event: TypeId) -> Value {
    let &[to, from, count, to_stride, from_stride, element] = operands else {
        unreachable!("the importer gives a copy these operands")
    };
    // Three lanes are copied as four.
    let (lanes, lane) = (
        b.lanes(element).next_power_of_two(),
        b.element_type(element),
    );
    let ty = b.types.vector(lanes, lane);
    let (size, own, all) = (b.types.size(ty), invocation_index(b), invocation_count(b));
    let access = MemoryAccess::aligned(size);
    let turns = formula!(
        b,
        DivUnchecked(
            Add(Cast(count, { TypeId::U32 }), Sub(Sub(all, own), 1)),
            all
        )
    );
    b.repeat(turns, |b, turn| {
        let [to, from] = [(to, to_stride), (from, from_stride)].map(|(start, stride)| {
            let index = formula!(
                b,
                Mul(Add(Mul(turn, all), own), Cast(stride, { TypeId::U32 }))
            );
            b.offset_address(start, index, size)
        });
        let value = b.push_exactly(Op::Imported(Imported::Load(access)), ty, &[from]);
        b.effect(Op::Imported(Imported::Store(access)), &[to, value]);
    });
    b.zero(event)
}

/// Shared memory with a slot for each of a kernel's invocations. All of them must use it together.
pub(super) struct Exchange {
    entry: usize,
    /// By how many words a slot has: the global.
    arrays: HashMap<u16, u32>,
}

/// The scalars that the invocations have just put in their slots.
pub(super) struct Published {
    array: u32,
    ty: TypeId,
}

impl Exchange {
    pub(super) fn new(entry: usize) -> Self {
        Self {
            entry,
            arrays: HashMap::default(),
        }
    }

    pub(super) fn publish(&mut self, b: &mut Builder, value: Value) -> Published {
        let (ty, words) = (b.ty(value), b.bits(value).div_ceil(32));
        let (array, slot) = (self.array(b, words), b.types.vector(words, TypeId::U32));
        let bits = if b.types.is_bool(ty) {
            value
        } else {
            b.unsigned(value)
        };
        let bits = b.resize(bits, words * 32);
        let (bits, own) = (b.bitcast(bits, slot), invocation_index(b));
        // Others may still be reading what was there.
        b.effect(Op::Barrier, &[]);
        let pointer = slot_of(b, array, own);
        b.store(pointer, bits);
        b.effect(Op::Barrier, &[]);
        Published { array, ty }
    }

    /// Whether the flag holds for any invocation.
    pub(super) fn any(&mut self, b: &mut Builder, flag: Value) -> Value {
        let (no, yes) = (b.word(0), b.word(1));
        let array = self.publish(b, no).array;
        b.when(flag, |b| {
            let pointer = slot_of(b, array, no);
            b.store(pointer, yes);
        });
        b.effect(Op::Barrier, &[]);
        Published {
            array,
            ty: TypeId::BOOL,
        }
        .read(b, no)
    }

    fn in_workgroup(&mut self, b: &mut Builder, op: Subgroup, operands: &[Value]) -> Value {
        let value = operands[0];
        match op {
            Subgroup::Any => self.any(b, value),
            Subgroup::All => {
                let fails = b.math(Math::Not, &[value]);
                let any = self.any(b, fails);
                b.math(Math::Not, &[any])
            }
            Subgroup::Combine(math, scan) => {
                b.map_lanes(value, |b, lane| self.combine(b, math, scan, lane))
            }
            _ => b.map_lanes(value, |b, lane| self.publish(b, lane).read(b, operands[1])),
        }
    }

    fn combine(&mut self, b: &mut Builder, math: Math, scan: Scan, value: Value) -> Value {
        let (own, all, zero) = (invocation_index(b), invocation_count(b), b.word(0));
        let (run, within) = (
            formula!(b, DivUnchecked(own, RUN)),
            formula!(b, RemUnchecked(own, RUN)),
        );
        let first = formula!(b, Sub(own, within));
        let (values, length) = (
            self.publish(b, value),
            formula!(b, Min(Sub(all, first), RUN)),
        );
        let total = values.fold(b, math, first, length, 1);
        let (runs, near) = match scan {
            Scan::Whole => (formula!(b, DivUnchecked(Add(all, { RUN - 1 }), RUN)), None),
            _ => {
                let count = formula!(b, Add(within, { u32::from(scan == Scan::Inclusive) }));
                (run, Some(values.fold(b, math, first, count, 1)))
            }
        };
        let far = self.publish(b, total).fold(b, math, zero, runs, RUN);
        near.map_or(far, |near| b.math(math, &[far, near]))
    }

    fn array(&mut self, module: &mut ImportedModule, words: u16) -> u32 {
        *self.arrays.entry(words).or_insert_with(|| {
            let entry = &module.entry_points[self.entry];
            let (site, sizes) = (
                entry.site,
                entry.workgroup.or(module.kernel.launch_workgroup),
            );
            let sizes = sizes
                .expect("each kernel has been given a size")
                .into_iter();
            let count = sizes.fold(sizes::fixed(1), |count, size| {
                sizes::derive(module, Math::Mul, count, size)
            });
            let slot = module.types.vector(words, TypeId::U32);
            storage::add_array(module, Space::Shared, slot, count, site)
        })
    }
}

impl Published {
    /// The value of the invocation with this index. Past the last, it is the last's.
    pub(super) fn read(&self, b: &mut Builder, index: Value) -> Value {
        let all = invocation_count(b);
        let index = formula!(b, Min(index, Sub(all, 1)));
        let pointer = slot_of(b, self.array, index);
        let (words, bits) = (b.load(pointer), b.types.bits(self.ty));
        let whole = b.types.int(bits.next_multiple_of(32), false);
        let whole = b.bitcast(words, whole);
        if self.ty == TypeId::BOOL {
            return formula!(b, Ne(whole, 0));
        }
        let bits = b.resize(whole, bits);
        b.bitcast(bits, self.ty)
    }

    /// Combines so many values, which are `step` apart.
    pub(super) fn fold(
        &self,
        b: &mut Builder,
        math: Math,
        first: Value,
        count: Value,
        step: u32,
    ) -> Value {
        let start = identity(b, math, self.ty);
        let result = b.variable(start);
        b.repeat(count, |b, position| {
            let index = formula!(b, Add(first, Mul(position, step)));
            let operands = [b.load(result), self.read(b, index)];
            let next = b.math(math, &operands);
            b.store(result, next);
        });
        b.load(result)
    }
}

/// The scalar that changes nothing when it is combined.
pub(super) fn identity(b: &mut Builder, math: Math, ty: TypeId) -> Value {
    let magnitude = b.types.bits(ty) - u16::from(b.types.is_signed(ty));
    match (math, b.types.is_float(ty)) {
        (Math::Mul, _) => b.number(ty, 1),
        (Math::And, _) => b.constant(ty, u64::MAX),
        (Math::Min, true) => b.number(ty, f64::INFINITY),
        (Math::Max, true) => b.number(ty, f64::NEG_INFINITY),
        (Math::Min, false) => b.number(ty, ones(magnitude)),
        (Math::Max, false) => b.number(ty, power_of_two(magnitude)),
        _ => b.zero(ty),
    }
}

fn slot_of(b: &mut Builder, array: u32, index: Value) -> Value {
    let array = super::global_pointer(b, array);
    b.element(array, index)
}
