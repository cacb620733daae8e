//! Which cells of a matrix each member of a team holds.

use super::Builder;
use super::prologue::{Prologue, local_index, workgroup_size};
use super::storage::HostSize;
use spvc_ir::{
    CoopMatrix, Math, MatrixScope, MatrixUse, Op, Query, Type, TypeId, Types, Value, formula,
};

#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub matrix: CoopMatrix,
    pub cell: Cell,
    pub team: Team,
    /// By axis: whether a member's cells are neighbours, so that one load can fetch several. Otherwise
    /// the members take turns, so that neighbours read from different banks of shared memory.
    pub is_in_runs: [bool; 2],
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cell {
    Element,
    /// A native matrix of so many rows and columns.
    Tile([u16; 2]),
    /// The matrix is native as it is, on its author's word.
    Whole,
}

/// Only as many members as the largest power of two take part. The rest hold nothing.
#[derive(Clone, Copy)]
pub(super) struct Team {
    pub members: Members,
    /// How many there are, if that is known when compiling.
    pub count: Option<u32>,
    /// The logarithms of the grid's rows and columns. If the count is not known, they are the least.
    pub grid: [u32; 2],
    pub set_by_host: Option<HostSize>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Members {
    Alone,
    /// Of the workgroup.
    Invocations,
    /// Of the workgroup.
    Subgroups,
    /// Of a subgroup that is full.
    Lanes,
    /// Of any subgroup. They are counted when the kernel starts, because a subgroup may not be full, and
    /// some drivers report another size than they run.
    CountedLanes,
}

/// A member's cells along one axis: `first`, `first + step` and so on. If the step is 1, `first` is a
/// multiple of `count`.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub first: Value,
    pub step: Value,
    pub count: Value,
}

/// The cells that this member holds. They are stored row by row, with no gaps.
#[derive(Clone, Copy)]
pub(super) struct Share {
    pub spans: [Span; 2],
    /// Whether it is the one that stores them, of all the members that hold them.
    pub is_owner: Value,
}

impl Team {
    pub(super) fn new(members: Members, least: u32, is_exact: bool) -> Self {
        let bits = least.ilog2();
        Self {
            members,
            count: is_exact.then_some(least),
            grid: [bits.div_ceil(2), bits / 2],
            set_by_host: None,
        }
    }

    /// This member's row and column, the logarithms of the grid's, and whether it takes part.
    fn position(self, b: &mut Builder, prologue: &mut Prologue) -> ([Value; 2], [Value; 2], Value) {
        let query = |b: &mut Builder, it| b.push_exactly(Op::Query(it, 0), TypeId::U32, &[]);
        let [index, count] = match self.members {
            Members::Alone => [b.word(0), b.word(1)],
            Members::Invocations => [local_index(b), workgroup_size(b)],
            Members::Subgroups => [Query::SubgroupId, Query::SubgroupCount].map(|it| query(b, it)),
            Members::Lanes => [Query::SubgroupLocalId, Query::SubgroupSize].map(|it| query(b, it)),
            Members::CountedLanes => prologue.counted_lanes(b),
        };
        let grid = match self.count {
            Some(_) => self.grid.map(|it| b.word(it)),
            None => {
                let bits = formula!(b, Sub(31, Clz(count)));
                [formula!(b, Shr(Add(bits, 1), 1)), formula!(b, Shr(bits, 1))]
            }
        };
        let [rows, columns] = grid.map(|it| power_of_two(b, it));
        let position = [
            formula!(b, ShrUnchecked(index, { grid[1] })),
            formula!(b, And(index, Sub(columns, 1))),
        ];
        let takes_part = match self.count.is_some_and(u32::is_power_of_two) {
            true => b.constant(TypeId::BOOL, 1),
            false => formula!(b, Lt({ position[0] }, rows)),
        };
        (position, grid, takes_part)
    }
}

impl Layout {
    /// The type of a cell.
    pub(super) fn cell_type(&self, types: &mut Types) -> TypeId {
        let scope = MatrixScope::Subgroup;
        match self.cell {
            Cell::Element => self.matrix.element,
            Cell::Tile(size) => types.intern(Type::CoopMatrix(CoopMatrix {
                size,
                scope,
                ..self.matrix
            })),
            Cell::Whole => types.intern(Type::CoopMatrix(self.matrix)),
        }
    }

    /// A cell's rows and columns.
    pub(super) fn cell_size(&self) -> [u16; 2] {
        match self.cell {
            Cell::Element => [1; 2],
            Cell::Tile(size) => size,
            Cell::Whole => self.matrix.size,
        }
    }

    /// Whether the last cells along this axis reach past the matrix.
    pub(super) fn is_padded(&self, axis: usize) -> bool {
        !self.matrix.size[axis].is_multiple_of(self.cell_size()[axis])
    }

    /// The most cells that a member of this grid holds, at the default sizes.
    pub(super) fn most_cells(&self, grid: [u32; 2]) -> u32 {
        let along = |axis: usize| {
            self.cells(axis)
                .div_ceil(1 << (grid[axis] * u32::from(self.is_dealt(axis))))
        };
        along(0) * along(1)
    }

    pub(super) fn share(&self, b: &mut Builder, prologue: &mut Prologue) -> Share {
        let (position, grid, takes_part) = self.team.position(b, prologue);
        let [zero, one] = [0, 1].map(|it| b.word(it));
        let mut is_owner = b.constant(TypeId::BOOL, 1);
        let spans = [0, 1].map(|axis| {
            let cells = match self.matrix.size_from[axis].filter(|_| self.cell == Cell::Element) {
                Some(index) => b.push_exactly(Op::Specialization(index), TypeId::U32, &[]),
                None => b.word(self.cells(axis)),
            };
            let (own, bits) = (position[axis], grid[axis]);
            if !self.is_dealt(axis) {
                is_owner = formula!(b, Eq(own, 0));
                return Span {
                    first: zero,
                    step: one,
                    count: cells,
                };
            }
            let members = power_of_two(b, bits);
            // A driver folds this once it knows the sizes, and can then unroll the loops.
            let is_even = formula!(b, Eq(And(cells, Sub(members, 1)), 0));
            let extra = formula!(b, Select(is_even, zero, Sub(Sub(members, 1), own)));
            let count = formula!(b, ShrUnchecked(Add(cells, extra), bits));
            let (first, step) = match self.is_in_runs[axis] && b.known(is_even) == Some(1) {
                true => (formula!(b, Mul(own, count)), one),
                false => (own, members),
            };
            Span {
                first,
                step,
                count: b.select(takes_part, count, zero),
            }
        });
        Share { spans, is_owner }
    }

    pub(super) fn cells(&self, axis: usize) -> u32 {
        self.matrix.size[axis]
            .div_ceil(self.cell_size()[axis])
            .into()
    }

    /// Whether the members part the cells along this axis among them. Along K, each holds all.
    pub(super) fn is_dealt(&self, axis: usize) -> bool {
        self.matrix.usage != [MatrixUse::B, MatrixUse::A][axis]
    }
}

impl Span {
    /// The cell that is the member's own number `index`.
    pub(super) fn at(self, b: &mut Builder, index: Value) -> Value {
        formula!(b, Add({ self.first }, Mul(index, { self.step })))
    }
}

impl Share {
    pub(super) fn count(&self, b: &mut Builder) -> Value {
        formula!(b, Mul({ self.spans[0].count }, { self.spans[1].count }))
    }

    /// The member's rows and columns of cells, if they are constants.
    pub(super) fn known(&self, b: &Builder) -> Option<[u32; 2]> {
        Some([
            b.known(self.spans[0].count)? as u32,
            b.known(self.spans[1].count)? as u32,
        ])
    }

    pub(super) fn has_at_most(&self, b: &Builder, cells: u32) -> bool {
        self.known(b)
            .is_some_and(|[rows, columns]| rows * columns <= cells)
    }

    /// A pointer to one of its own cells, in `storage`.
    pub(super) fn slot(&self, b: &mut Builder, storage: Value, [row, column]: [Value; 2]) -> Value {
        let index = formula!(b, Add(Mul(row, { self.spans[1].count }), column));
        b.element(storage, index)
    }

    /// Where one of its own cells is in the matrix, in cells.
    pub(super) fn place(&self, b: &mut Builder, own: [Value; 2]) -> [Value; 2] {
        [0, 1].map(|axis| self.spans[axis].at(b, own[axis]))
    }
}

fn power_of_two(b: &mut Builder, bits: Value) -> Value {
    let one = b.word(1);
    b.math(Math::ShlUnchecked, &[one, bits])
}
