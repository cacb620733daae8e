//! What a kernel works out once, when it starts and all its invocations are active.

use super::Builder;
use crate::MatrixShape;
use spvc_ir::build::Editor;
use spvc_ir::rewrite::{Step, rewrite_instructions};
use spvc_ir::{
    GlobalVariable, Math, Op, Query, Scan, Space, Stage, Subgroup, TypeId, Value, formula,
};

/// Each field names globals, which are added when they are first asked for.
#[derive(Default)]
pub(super) struct Prologue {
    /// The invocation's index among the active ones of its subgroup, and their count.
    lanes: Option<[u32; 2]>,
    /// By element type and length.
    rulers: Vec<((TypeId, u16), u32)>,
}

impl Prologue {
    pub(super) fn counted_lanes(&mut self, b: &mut Builder) -> [Value; 2] {
        let globals = self
            .lanes
            .get_or_insert_with(|| [(); 2].map(|()| declare(b, Space::Private, TypeId::U32)));
        globals.map(|index| {
            let pointer = global(b, index);
            b.load(pointer)
        })
    }

    /// A pointer to an array in shared memory whose elements are their own indices.
    pub(super) fn ruler(&mut self, b: &mut Builder, element: TypeId, length: u16) -> Value {
        debug_assert!(length <= MatrixShape::LONGEST);
        let known = self
            .rulers
            .iter()
            .find(|(it, _)| it.0 == element && it.1 >= length);
        let index = known.map(|it| it.1).unwrap_or_else(|| {
            // Whole multiples of 16 bytes, so that what follows it stays aligned.
            let length = length.next_multiple_of(16);
            let ty = b.types.array(length.into(), element);
            self.rulers
                .push(((element, length), declare(b, Space::Shared, ty)));
            self.rulers[self.rulers.len() - 1].1
        });
        global(b, index)
    }

    /// Puts the code at the start of each kernel.
    pub(super) fn write(&self, editor: &mut Editor) {
        if self.lanes.is_none() && self.rulers.is_empty() {
            return;
        }
        let starts_kernel = |b: &Builder, step: &Step<'_>| {
            let entry = b.entry_points.get(step.function.index());
            entry.is_some_and(|it| it.stage == Stage::Kernel)
                && step.index == step.source.parameters().len()
        };
        rewrite_instructions(
            editor,
            |_| true,
            |b, step| {
                if starts_kernel(b, step) {
                    self.count_lanes(b);
                    self.fill_rulers(b);
                }
                step.copy(b)
            },
        );
    }

    fn count_lanes(&self, b: &mut Builder) {
        for (&index, scan) in self
            .lanes
            .iter()
            .flatten()
            .zip([Scan::Exclusive, Scan::Whole])
        {
            let (one, pointer) = (b.word(1), global(b, index));
            let sum = b.push_exactly(
                Op::Subgroup(Subgroup::Combine(Math::Add, scan)),
                TypeId::U32,
                &[one],
            );
            b.store(pointer, sum);
        }
    }

    fn fill_rulers(&self, b: &mut Builder) {
        for &((element, length), index) in &self.rulers {
            let (own, step) = (local_index(b), workgroup_size(b));
            let turns = formula!(b, DivUnchecked(Sub(Add(step, { length - 1 }), own), step));
            b.repeat(turns, |b, turn| {
                let (ruler, number) = (global(b, index), formula!(b, Add(own, Mul(turn, step))));
                let (place, value) = (b.element(ruler, number), b.cast(number, element));
                b.store(place, value);
            });
        }
        if !self.rulers.is_empty() {
            b.effect(Op::Barrier, &[]);
        }
    }
}

/// The invocation's position in its workgroup, counted along each row in turn.
pub(super) fn local_index(b: &mut Builder) -> Value {
    let [x, y, z] = along_axes(b, Query::LocalId);
    let [width, height, _] = along_axes(b, Query::GroupSize);
    let is_flat = |it: &spvc_ir::EntryPoint| {
        it.workgroup[1..] == [1; 2] && it.workgroup_from[1..] == [None; 2]
    };
    match b.entry_points.iter().all(is_flat) {
        true => x,
        false => formula!(b, Add(x, Mul(width, Add(y, Mul(height, z))))),
    }
}

pub(super) fn workgroup_size(b: &mut Builder) -> Value {
    let [width, height, depth] = along_axes(b, Query::GroupSize);
    formula!(b, Mul(Mul(width, height), depth))
}

fn along_axes(b: &mut Builder, query: Query) -> [Value; 3] {
    [0, 1, 2].map(|axis| b.push_exactly(Op::Query(query, axis), TypeId::U32, &[]))
}

fn declare(b: &mut Builder, space: Space, ty: TypeId) -> u32 {
    let site = b.site;
    b.globals.push(GlobalVariable {
        space,
        ty,
        site,
        initial: None,
        decorations: Vec::new(),
    });
    b.globals.len() as u32 - 1
}

fn global(b: &mut Builder, index: u32) -> Value {
    let module = &mut b.module;
    let ty = module.globals[index as usize].pointer_type(&mut module.types);
    b.push_exactly(Op::Global(index), ty, &[])
}
