//! Replaces each matrix by the array of a member's cells, and each operation by code on those.

use super::access::Access;
use super::hazards::Hazards;
use super::layout::{Cell, Layout};
use super::loops::{MOST_CELLS, branch, each, only_if};
use super::plan::Plan;
use super::prologue::{Prologue, local_index, workgroup_size};
use super::scalars::{self, Part, Source};
use super::tiles::{self, MOST_TILES, Tiles, Transfer};
use super::{Builder, elements, vectors};
use crate::{Api, Target, Workarounds, emulated};
use foldhash::HashMap;
use spvc_ir::build::Editor;
use spvc_ir::rewrite::{Rewriter, Step, rewrite};
use spvc_ir::{
    Cooperative, Function, Math, MatrixScope, Op, Order, Query, Traits, TypeId, Types, Uses, Value,
    formula,
};

pub(super) fn run(editor: &mut Editor, plan: &Plan, target: &Target, workarounds: Workarounds) {
    let layouts = plan
        .layouts
        .iter()
        .map(|(ty, layout)| (*ty, (*layout, layout.storage(editor))));
    let mut lowering = Lowering {
        layouts: layouts.collect(),
        is_one_subgroup: plan.is_one_subgroup,
        target,
        workarounds,
        prologue: Prologue::default(),
        hazards: Hazards::default(),
        deferred: HashMap::default(),
        variables: HashMap::default(),
        fills: HashMap::default(),
    };
    rewrite(editor, &mut lowering);
    if editor.overflow.is_none() {
        lowering.prologue.write(editor);
    }
}

struct Lowering<'t> {
    /// By matrix type: its layout, and the array that stands for it.
    layouts: HashMap<TypeId, (Layout, TypeId)>,
    is_one_subgroup: bool,
    target: &'t Target,
    workarounds: Workarounds,
    prologue: Prologue,
    hazards: Hazards,
    /// By old value: the loads that products do themselves.
    deferred: HashMap<Value, Access>,
    /// By new value: a variable that holds it.
    variables: HashMap<Value, Value>,
    /// By new value: the cell that fills it.
    fills: HashMap<Value, Value>,
}

impl Rewriter<Editor> for Lowering<'_> {
    fn concerns(&self, function: &Function) -> bool {
        let of_subgroups = Uses::QUERY | Uses::SUBGROUP_BARRIER;
        function.uses().contains(Uses::COOPERATIVE)
            || (self.is_one_subgroup && function.uses().intersects(of_subgroups))
    }

    fn replaced(&self) -> Traits {
        Traits::COOPERATIVE
    }

    fn replace_type(&mut self, _: &mut Types, ty: TypeId) -> Option<TypeId> {
        self.layouts.get(&ty).map(|it| it.1)
    }

    fn instruction(&mut self, b: &mut Builder, step: &Step<'_>) -> Value {
        if step.index == 0 {
            self.hazards =
                Hazards::of(b, step.source, step.function.index() < b.entry_points.len());
            self.deferred.clear();
            self.variables.clear();
            self.fills.clear();
        }
        match step.op {
            Op::Cooperative(Cooperative::Load(order)) => self.load(b, step, order),
            Op::Cooperative(Cooperative::Store(order)) => self.store(b, step, order),
            Op::Cooperative(Cooperative::MulAdd) => self.mul_add(b, step),
            Op::Cooperative(Cooperative::Each(math)) => self.by_element(b, step, math),
            Op::Cooperative(Cooperative::Length) => self.length(b, step),
            Op::Cooperative(Cooperative::MatVec(order)) => {
                let access = Access::new(b, step.operands, order, b.element_type(step.operands[3]));
                vectors::product(
                    b,
                    (self.target, self.workarounds),
                    &access,
                    step.operands[3],
                    step.ty,
                )
            }
            Op::Element | Op::ExtractDynamic => self
                .element_of_tiles(b, step)
                .unwrap_or_else(|| step.copy(b)),
            // SPIR-V selects neither a native matrix nor an array whose length the host sets.
            Op::Math(Math::Select) if step.ty != step.old().ty => {
                let chosen = b.undefined_variable(step.ty);
                branch(b, step.operands[0], |b, holds| {
                    _ = b.store(chosen, step.operands[2 - usize::from(holds)])
                });
                b.load(chosen)
            }
            _ if !self.is_one_subgroup => step.copy(b),
            Op::SubgroupBarrier => b.effect(Op::Barrier, &[]),
            Op::Query(Query::SubgroupSize, _) => workgroup_size(b),
            Op::Query(Query::SubgroupLocalId, _) => local_index(b),
            Op::Query(Query::SubgroupId, _) => b.word(0),
            Op::Query(Query::SubgroupCount, _) => b.word(1),
            _ => step.copy(b),
        }
    }
}

impl Lowering<'_> {
    fn load(&mut self, b: &mut Builder, step: &Step<'_>, order: Order) -> Value {
        let layout = self.layouts[&step.old().ty].0;
        let access = Access::new(b, step.operands, order, layout.matrix.element);
        if layout.cell == Cell::Element && self.hazards.deferrable.contains(&step.index) {
            let unpack = self.unpacking(b, access.element);
            self.deferred.insert(
                Value::of_instruction(step.index),
                Access { unpack, ..access },
            );
            return b.zero(step.ty);
        }
        let storage = b.undefined_variable(step.ty);
        self.transfer(b, layout, storage, access, false);
        self.result(b, storage)
    }

    /// A factor need not keep its subnormals, so the device can convert the halves that it cannot compute with.
    fn unpacking(&self, b: &mut Builder, element: TypeId) -> Option<Op> {
        const NAME: &str = "GLSL.std.450.UnpackHalf2x16";
        let is_emulated =
            (b.types.traits(element) & emulated(self.target)).contains(Traits::FLOAT16);
        (is_emulated && self.target.api() != Api::OpenCl).then(|| {
            let known = b.raw_instructions.iter().position(|it| it == NAME);
            Op::Raw(known.unwrap_or_else(|| {
                b.raw_instructions.push(NAME.into());
                b.raw_instructions.len() - 1
            }) as u32)
        })
    }

    /// A store waits for its scope before and after, since any member may hold any element.
    fn store(&mut self, b: &mut Builder, step: &Step<'_>, order: Order) -> Value {
        let layout = self.operand_layout(b, step, 3);
        let access = Access::new(b, step.operands, order, layout.matrix.element);
        let waits = layout.cell != Cell::Whole && !self.hazards.lone_stores.contains(&step.index);
        let barrier = match layout.matrix.scope {
            MatrixScope::Subgroup if !self.is_one_subgroup => Op::SubgroupBarrier,
            _ => Op::Barrier,
        };
        let storage = self.variable(b, step.operands[3]);
        if waits {
            b.effect(barrier, &[]);
        }
        self.transfer(b, layout, storage, access, true);
        if waits {
            b.effect(barrier, &[]);
        }
        storage
    }

    fn transfer(
        &mut self,
        b: &mut Builder,
        layout: Layout,
        storage: Value,
        access: Access,
        is_store: bool,
    ) {
        let share = layout.share(b, &mut self.prologue);
        let takes_part = if is_store {
            share.is_owner
        } else {
            b.constant(TypeId::BOOL, 1)
        };
        only_if(b, takes_part, |b| match (layout.cell, is_store) {
            (Cell::Element, false) => scalars::load(b, &access, &share, storage),
            (Cell::Element, true) => scalars::store(b, &access, &share, storage),
            _ => {
                let transfer = Transfer {
                    access,
                    is_store,
                    emulated: emulated(self.target),
                };
                transfer.build(
                    b,
                    &Tiles {
                        layout,
                        share,
                        storage,
                    },
                    &mut self.prologue,
                );
            }
        });
    }

    fn mul_add(&mut self, b: &mut Builder, step: &Step<'_>) -> Value {
        let layouts = [0, 1, 2].map(|position| self.operand_layout(b, step, position));
        let shares = layouts.map(|it| it.share(b, &mut self.prologue));
        let sums = b.variable(step.operands[2]);
        if layouts[2].cell == Cell::Element {
            let factors = [0, 1].map(|position| Part {
                share: shares[position],
                source: match self.deferred.get(&step.old_operand(position)) {
                    Some(access) => Source::Memory(*access),
                    None => Source::Held(self.variable(b, step.operands[position])),
                },
            });
            scalars::mul_add(b, factors, &shares[2], sums);
        } else {
            let tiles = |position: usize, storage| Tiles {
                layout: layouts[position],
                share: shares[position],
                storage,
            };
            let factors = [0, 1].map(|position| {
                let factor = tiles(position, self.variable(b, step.operands[position]));
                match step
                    .source
                    .definition(step.old_operand(position))
                    .map(|it| it.op)
                {
                    Some(Op::Cooperative(Cooperative::Load(_))) => factor,
                    _ => factor.trimmed(b, 1 - position, &mut self.prologue),
                }
            });
            tiles::mul_add(b, factors, &tiles(2, sums));
        }
        self.result(b, sums)
    }

    fn by_element(&mut self, b: &mut Builder, step: &Step<'_>, math: Math) -> Value {
        let layout = self.layouts[&step.old().ty].0;
        let count = layout.share(b, &mut self.prologue).count(b);
        let given: Vec<_> = step
            .operands
            .iter()
            .map(|it| *self.fills.get(it).unwrap_or(it))
            .collect();
        let matrix =
            |it: &Value| (!b.types.is_scalar_or_vector(b.ty(*it))).then(|| self.variable(b, *it));
        let matrices: Vec<_> = given.iter().map(matrix).collect();
        let (storage, cell) = (
            b.undefined_variable(step.ty),
            layout.cell_type(&mut b.types),
        );
        let most = if layout.cell == Cell::Element {
            MOST_CELLS
        } else {
            MOST_TILES
        };
        each(b, count, most, |b, index| {
            let operand = |(matrix, scalar): (&Option<Value>, &Value)| {
                matrix.map_or(*scalar, |cells| {
                    let slot = b.element(cells, index);
                    b.load(slot)
                })
            };
            let operands: Vec<_> = matrices.iter().zip(&given).map(operand).collect();
            let (value, slot) = (
                elements::apply(b, layout.cell, math, cell, &operands),
                b.element(storage, index),
            );
            b.store(slot, value);
        });
        let result = self.result(b, storage);
        if math == Math::Splat && layout.cell == Cell::Element {
            self.fills.insert(result, given[0]);
        }
        result
    }

    fn length(&mut self, b: &mut Builder, step: &Step<'_>) -> Value {
        let layout = self.operand_layout(b, step, 0);
        let (cells, cell) = (
            layout.share(b, &mut self.prologue).count(b),
            layout.cell_type(&mut b.types),
        );
        match layout.cell {
            Cell::Element => cells,
            _ => formula!(b, Mul(cells, { tiles::length(b, cell) })),
        }
    }

    /// An index into a matrix of tiles counts through each tile in turn.
    fn element_of_tiles(&mut self, b: &mut Builder, step: &Step<'_>) -> Option<Value> {
        let whole = step.old_operand_type(b, 0);
        let whole = b.types.target_of(whole).map_or(whole, |it| it.1);
        let (layout, array) = *self
            .layouts
            .get(&whole)
            .filter(|it| it.0.cell != Cell::Element)?;
        let (index, is_place) = (step.operands[1], step.op == Op::Element);
        let storage = if is_place {
            step.operands[0]
        } else {
            self.variable(b, step.operands[0])
        };
        let (tile, within) = if b.types.part_count(array) == Some(1) {
            (b.word(0), index)
        } else {
            let cell = layout.cell_type(&mut b.types);
            let length = tiles::length(b, cell);
            (
                formula!(b, DivUnchecked(index, length)),
                formula!(b, RemUnchecked(index, length)),
            )
        };
        let tile = b.element(storage, tile);
        let place = b.element(tile, within);
        Some(if is_place { place } else { b.load(place) })
    }

    fn operand_layout(&self, b: &Builder, step: &Step<'_>, position: usize) -> Layout {
        self.layouts[&step.old_operand_type(b, position)].0
    }

    /// The value in a variable that will not change.
    fn result(&mut self, b: &mut Builder, variable: Value) -> Value {
        let value = b.load(variable);
        self.variables.insert(value, variable);
        value
    }

    /// A variable that holds a value, and must not be changed.
    fn variable(&mut self, b: &mut Builder, value: Value) -> Value {
        self.variables
            .get(&value)
            .copied()
            .unwrap_or_else(|| b.variable(value))
    }
}
