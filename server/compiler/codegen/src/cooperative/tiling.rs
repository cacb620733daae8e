//! Chooses, among a target's shapes, the tiles for a group of matrices.

use super::elements::Conversion;
use super::groups::Group;
use crate::{MatrixElement, MatrixShape};
use spvc_ir::{CoopMatrix, MatrixUse, Type, TypeId, Types};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

/// The rows and columns of a tile of each of the group's matrices. `None` if the shapes will not do.
pub(super) fn tiles(
    types: &Types,
    group: &Group,
    shapes: &BTreeSet<MatrixShape>,
) -> Option<Vec<[u16; 2]>> {
    let matrices: Vec<_> = group
        .matrices
        .iter()
        .filter_map(|it| types.coop_matrix(*it))
        .collect();
    let converts = |(math, pair): &(_, [TypeId; 2])| {
        let [from, to] = pair.map(|it| types.part(it, 0).ty);
        Conversion::of(types, *math, from, to).is_some()
    };
    if matrices.iter().any(|it| it.is_specialized()) || !group.conversions.iter().all(converts) {
        return None;
    }
    let search = Search {
        types,
        group,
        shapes,
        matrices,
    };
    let outer: BTreeSet<_> = shapes.iter().map(|it| it.size_of(2)).collect();
    let choices = outer
        .into_iter()
        .filter_map(|it| search.with_accumulator(it));
    // Padding would count among an invocation's elements.
    let choices = choices.filter(|tiles| !group.is_counted || search.padding(tiles) == 0);
    choices.min_by_key(|tiles| {
        (
            search.padding(tiles),
            Reverse(tiles.iter().map(|it| area(*it)).sum::<u64>()),
        )
    })
}

struct Search<'a> {
    types: &'a Types,
    group: &'a Group,
    shapes: &'a BTreeSet<MatrixShape>,
    matrices: Vec<CoopMatrix>,
}

impl Search<'_> {
    /// Factors of one width have one K, since devices have a longer one for narrower numbers.
    fn with_accumulator(&self, [m, n]: [u16; 2]) -> Option<Vec<[u16; 2]>> {
        let mut depths = BTreeMap::new();
        let mut tile = |matrix: &CoopMatrix| {
            let bits = self.types.bits(matrix.element);
            let mut depth = || {
                *depths
                    .entry(bits)
                    .or_insert_with(|| self.depth([m, n], bits))
            };
            let tile = match matrix.usage {
                MatrixUse::A => [m, depth()?],
                MatrixUse::B => [depth()?, n],
                MatrixUse::Accumulator => [m, n],
            };
            self.has_matrix(matrix, tile).then_some(tile)
        };
        let tiles = self
            .matrices
            .iter()
            .map(&mut tile)
            .collect::<Option<Vec<_>>>()?;
        let factors = self.group.products.iter().map(|it| [it[0], it[1]]);
        let mut pairs = factors.chain(self.group.conversions.iter().map(|it| it.1));
        let agree = pairs.all(|pair| {
            let [one, other] = pair.map(|it| {
                self.types
                    .coop_matrix(it)
                    .and_then(|it| tile(&it).map(|tile| (it, tile)))
            });
            one.zip(other)
                .is_some_and(|(one, other)| match one.0.usage == other.0.usage {
                    true => one.1 == other.1,
                    false => one.1[1] == other.1[0],
                })
        });
        agree.then_some(tiles)
    }

    /// The K with the least padding that every factor of this width, and every product of them, can have.
    fn depth(&self, [m, n]: [u16; 2], bits: u16) -> Option<u16> {
        let is_of_width = |it: &&CoopMatrix| {
            it.usage != MatrixUse::Accumulator && self.types.bits(it.element) == bits
        };
        let factors = self.matrices.iter().filter(is_of_width);
        let products = self
            .group
            .products
            .iter()
            .map(|all| all.map(|it| self.types.part(it, 0).ty));
        let products = products.filter(|it| self.types.bits(it[0]) == bits);
        let fits = |&k: &u16| {
            let has_product = |elements: [TypeId; 3]| {
                let elements = elements.map(|it| self.element(it));
                self.shapes.contains(&MatrixShape {
                    size: [m, n, k],
                    elements,
                })
            };
            let tile = |it: &CoopMatrix| {
                if it.usage == MatrixUse::A {
                    [m, k]
                } else {
                    [k, n]
                }
            };
            factors.clone().all(|it| self.has_matrix(it, tile(it)))
                && products.clone().all(has_product)
        };
        let padding = |k: u16| {
            let depths = factors
                .clone()
                .map(|it| it.size[usize::from(it.usage == MatrixUse::A)]);
            depths
                .map(|it| u64::from(it.next_multiple_of(k) - it))
                .sum::<u64>()
        };
        let all: BTreeSet<_> = self.shapes.iter().map(|it| it.size[2]).collect();
        all.into_iter()
            .filter(fits)
            .min_by_key(|k| (padding(*k), Reverse(*k)))
    }

    fn has_matrix(&self, matrix: &CoopMatrix, tile: [u16; 2]) -> bool {
        let (operand, element) = (matrix.usage as usize, self.element(matrix.element));
        self.shapes
            .iter()
            .any(|it| it.takes(operand, tile, element))
    }

    fn padding(&self, tiles: &[[u16; 2]]) -> u64 {
        let of_one = |(matrix, tile): (&CoopMatrix, &[u16; 2])| {
            area([0, 1].map(|axis| matrix.size[axis].next_multiple_of(tile[axis])))
                - area(matrix.size)
        };
        self.matrices.iter().zip(tiles).map(of_one).sum()
    }

    fn element(&self, ty: TypeId) -> MatrixElement {
        match self.types[ty] {
            Type::Int { bits, signed: true } => MatrixElement::Signed(bits),
            Type::Int { bits, .. } => MatrixElement::Unsigned(bits),
            _ => MatrixElement::Float(self.types.bits(ty)),
        }
    }
}

fn area([rows, columns]: [u16; 2]) -> u64 {
    u64::from(rows) * u64::from(columns)
}
