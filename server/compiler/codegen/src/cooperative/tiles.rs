//! Loads, stores and products of matrices whose cells are the device's own tiles.
//!
//! The device loads and stores only whole tiles with aligned lines. Any other tile is accessed element by
//! element, for which each invocation must learn which elements it holds. So it loads two tiles from a
//! ruler, 0, 1, 2 and so on, with a stride of 0: in one each element is its row, and in the other its column.

use super::Builder;
use super::access::Access;
use super::layout::{Cell, Layout, Share};
use super::loops::{branch, each, each_cell, only_if};
use super::prologue::Prologue;
use spvc_ir::{Cooperative, Math, Op, Order, Traits, TypeId, Value, formula};

/// The most tiles for which code is written out.
pub(super) const MOST_TILES: u32 = 64;

/// A subgroup's part of a matrix.
#[derive(Clone, Copy)]
pub(super) struct Tiles {
    pub layout: Layout,
    pub share: Share,
    /// A pointer to the array of its tiles.
    pub storage: Value,
}

/// A load or a store.
pub(super) struct Transfer {
    pub access: Access,
    pub is_store: bool,
    /// The traits of the types that the target lacks.
    pub emulated: Traits,
}

impl Transfer {
    pub(super) fn build(&self, b: &mut Builder, tiles: &Tiles, prologue: &mut Prologue) {
        let (layout, zero) = (&tiles.layout, b.word(0));
        let is_aligned = match self.alignment(b, layout) {
            _ if layout.cell == Cell::Whole => b.constant(TypeId::BOOL, 1),
            alignment @ 4.. => self.access.is_aligned(b, alignment, alignment),
            _ => b.constant(TypeId::BOOL, 0),
        };
        let is_inside = self.access.holds(b, [zero; 2], layout.matrix.size);
        let is_unpadded = b.constant(
            TypeId::BOOL,
            (!layout.is_padded(0) && !layout.is_padded(1)).into(),
        );
        let is_plain = formula!(b, And(And(is_aligned, is_inside), is_unpadded));
        branch(b, is_plain, |b, is_plain| {
            if is_plain {
                return each_cell(b, &tiles.share, MOST_TILES, |b, own| {
                    self.whole_tile(b, tiles, own)
                });
            }
            // This indexes a copy, so that the array itself can stay in registers.
            let storage = b.undefined_variable(b.pointee(tiles.storage));
            copy_if(b, self.is_store, tiles.storage, storage);
            let copy = Tiles { storage, ..*tiles };
            each_cell(b, &copy.share, 1, |b, own| {
                let (corner, size) = (copy.corner(b, own), layout.cell_size());
                let (is_inside, is_full) = (
                    self.access.holds(b, corner, size),
                    copy.has_block(b, corner, size),
                );
                let is_plain = formula!(b, And(And(is_aligned, is_inside), is_full));
                branch(b, is_plain, |b, is_plain| match is_plain {
                    true => self.whole_tile(b, &copy, own),
                    false => self.by_element(b, &copy, own, prologue),
                });
            });
            copy_if(b, !self.is_store, storage, tiles.storage);
        });
    }

    /// Vulkan wants 16 bytes, or the length of a tile's line if that is less.
    fn alignment(&self, b: &Builder, layout: &Layout) -> u32 {
        let line = u32::from(layout.cell_size()[self.access.minor_axis()])
            * b.types.size(self.access.element);
        match line.next_power_of_two().min(16) {
            _ if layout.cell == Cell::Whole => 16,
            alignment if line.is_multiple_of(alignment) => alignment,
            _ => 0,
        }
    }

    fn whole_tile(&self, b: &mut Builder, tiles: &Tiles, own: [Value; 2]) {
        let (corner, slot) = (
            tiles.corner(b, own),
            tiles.share.slot(b, tiles.storage, own),
        );
        let [array, start, stride] =
            self.access
                .operands(b, corner, self.alignment(b, &tiles.layout), self.emulated);
        if self.is_store {
            let tile = b.load(slot);
            b.effect(
                Op::Cooperative(Cooperative::Store(self.access.order)),
                &[array, start, stride, tile],
            );
        } else {
            let op = Op::Cooperative(Cooperative::Load(self.access.order));
            let tile = b.push_exactly(op, b.pointee(slot), &[array, start, stride]);
            b.store(slot, tile);
        }
    }

    fn by_element(&self, b: &mut Builder, tiles: &Tiles, own: [Value; 2], prologue: &mut Prologue) {
        let (slot, zero) = (
            tiles.share.slot(b, tiles.storage, own),
            b.zero(self.access.element),
        );
        let tile = if self.is_store {
            b.load(slot)
        } else {
            b.zero(b.pointee(slot))
        };
        let (tile, corner) = (b.variable(tile), tiles.corner(b, own));
        each_element(b, tile, prologue, |b, place, within| {
            let at = [0, 1].map(|axis| formula!(b, Add({ corner[axis] }, { within[axis] })));
            let is_real = tiles.has_block(b, at, [1; 2]);
            branch(b, is_real, |b, is_real| match (is_real, self.is_store) {
                (true, true) => {
                    let value = b.load(place);
                    self.access.write(b, at, value);
                }
                (false, true) => {}
                (_, false) => {
                    let value = if is_real {
                        self.access.read(b, at)
                    } else {
                        zero
                    };
                    b.store(place, value);
                }
            });
        });
        copy_if(b, !self.is_store, tile, slot);
    }
}

impl Tiles {
    /// The row and column of a tile's first element.
    fn corner(&self, b: &mut Builder, own: [Value; 2]) -> [Value; 2] {
        let (place, size) = (self.share.place(b, own), self.layout.cell_size());
        [0, 1].map(|axis| formula!(b, Mul({ place[axis] }, { size[axis] })))
    }

    /// Whether no part of a block is padding.
    fn has_block(&self, b: &mut Builder, at: [Value; 2], size: [u16; 2]) -> Value {
        let padded = (0..2).filter(|axis| self.layout.is_padded(*axis));
        padded.fold(b.constant(TypeId::BOOL, 1), |all, axis| {
            formula!(
                b,
                And(
                    all,
                    Le(Add({ at[axis] }, { size[axis] }), {
                        self.layout.matrix.size[axis]
                    })
                )
            )
        })
    }

    /// A factor whose padding along K, which is this axis, is zero. Arithmetic may have changed it.
    pub(super) fn trimmed(self, b: &mut Builder, axis: usize, prologue: &mut Prologue) -> Self {
        if !self.layout.is_padded(axis) {
            return self;
        }
        let (all, spans) = (b.load(self.storage), self.share.spans);
        let (storage, last) = (b.variable(all), formula!(b, Sub({ spans[axis].count }, 1)));
        let real = self.layout.matrix.size[axis] % self.layout.cell_size()[axis];
        each(b, spans[1 - axis].count, 1, |b, other| {
            let slot = self.share.slot(
                b,
                storage,
                if axis == 0 {
                    [last, other]
                } else {
                    [other, last]
                },
            );
            let tile = b.load(slot);
            let (tile, zero) = (b.variable(tile), b.zero(self.layout.matrix.element));
            each_element(b, tile, prologue, |b, place, within| {
                let is_padding = formula!(b, Ge({ within[axis] }, real));
                only_if(b, is_padding, |b| _ = b.store(place, zero));
            });
            copy_if(b, true, tile, slot);
        });
        Self { storage, ..self }
    }
}

/// Adds the product of two factors to the tiles in `sums`.
pub(super) fn mul_add(b: &mut Builder, [left, right]: [Tiles; 2], sums: &Tiles) {
    let cells = sums
        .share
        .known(b)
        .map_or(u32::MAX, |[rows, columns]| (rows * columns).max(1));
    each(
        b,
        left.share.spans[1].count,
        (4 * MOST_TILES / cells).max(1),
        |b, k| {
            each_cell(b, &sums.share, MOST_TILES, |b, [row, column]| {
                let slots = [
                    (&left, [row, k]),
                    (&right, [k, column]),
                    (sums, [row, column]),
                ];
                let slots = slots.map(|(tiles, own)| tiles.share.slot(b, tiles.storage, own));
                let operands = slots.map(|it| b.load(it));
                let sum = b.push_exactly(
                    Op::Cooperative(Cooperative::MulAdd),
                    b.ty(operands[2]),
                    &operands,
                );
                b.store(slots[2], sum);
            });
        },
    );
}

/// How many elements of a tile of this type the invocation holds.
pub(super) fn length(b: &mut Builder, tile: TypeId) -> Value {
    let any = b.zero(tile);
    b.push_exactly(Op::Cooperative(Cooperative::Length), TypeId::U32, &[any])
}

/// Builds `body` for a pointer to each element that the invocation holds of the tile in a variable,
/// with the element's row and column.
fn each_element(
    b: &mut Builder,
    tile: Value,
    prologue: &mut Prologue,
    body: impl FnOnce(&mut Builder, Value, [Value; 2]),
) {
    let (ty, zero) = (b.pointee(tile), b.word(0));
    let matrix = b.types.coop_matrix(ty).expect("a tile is a matrix");
    let ruler = prologue.ruler(b, matrix.element, matrix.size[0].max(matrix.size[1]));
    let coordinates = [Order::ColumnMajor, Order::RowMajor].map(|order| {
        let all = b.push_exactly(
            Op::Cooperative(Cooperative::Load(order)),
            ty,
            &[ruler, zero, zero],
        );
        b.variable(all)
    });
    let cast = if b.types.is_float(matrix.element) {
        Math::CastUnchecked
    } else {
        Math::Cast
    };
    let count = length(b, ty);
    b.repeat(count, |b, index| {
        let within = coordinates.map(|all| {
            let own = b.element(all, index);
            let own = b.load(own);
            if b.ty(own) == TypeId::U32 {
                own
            } else {
                b.push(Op::Math(cast), TypeId::U32, &[own])
            }
        });
        let place = b.element(tile, index);
        body(b, place, within);
    });
}

fn copy_if(b: &mut Builder, is_wanted: bool, from: Value, to: Value) {
    if is_wanted {
        let value = b.load(from);
        b.store(to, value);
    }
}
