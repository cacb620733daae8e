//! Finds the matrix types that must be cut and dealt out alike, because they meet in an operation.

use foldhash::{HashMap, HashSet};
use spvc_ir::{Cooperative, Math, MatrixUse, Module, Op, Order, Traits, Type, TypeId, Types};

/// All its lists are in order of first use, and without repeats.
#[derive(Default)]
pub(super) struct Group {
    pub matrices: Vec<TypeId>,
    /// A, B and the accumulator.
    pub products: Vec<[TypeId; 3]>,
    pub conversions: Vec<(Math, [TypeId; 2])>,
    /// By axis of the accumulator: whether a factor lies in memory along it.
    pub is_read_along: [bool; 2],
    /// Whether an invocation counts the elements that it holds.
    pub is_counted: bool,
}

pub(super) fn groups(module: &Module) -> Vec<Group> {
    let (mut sets, mut uses, mut seen) = (Sets::default(), Vec::new(), HashSet::default());
    let types = &module.types;
    for function in &module.functions {
        sets.add_within(types, function.result);
        if !function.traits().contains(Traits::COOPERATIVE) {
            continue;
        }
        for it in function.instructions() {
            let operands = function
                .operands(it)
                .iter()
                .map(|it| function.type_of(*it, &module.constants));
            let all = operands.chain([it.ty]);
            all.clone().for_each(|ty| sets.add_within(types, ty));
            if let Op::Cooperative(op) = it.op {
                let matrices: Vec<_> = all.filter(|it| types.coop_matrix(*it).is_some()).collect();
                matrices
                    .windows(2)
                    .for_each(|pair| sets.join(pair[0], pair[1]));
                uses.extend(
                    seen.insert((op, matrices.clone()))
                        .then_some((op, matrices)),
                );
            }
        }
    }
    module
        .globals
        .iter()
        .for_each(|it| sets.add_within(types, it.ty));

    let mut groups: Vec<_> = sets.matrices.iter().map(|_| Group::default()).collect();
    for ty in sets.matrices.clone() {
        groups[sets.find(ty)].matrices.push(ty);
    }
    for (op, matrices) in uses.into_iter().filter(|it| !it.1.is_empty()) {
        let group = &mut groups[sets.find(matrices[0])];
        match (
            op,
            &matrices[..],
            types.coop_matrix(matrices[0]).map(|it| it.usage),
        ) {
            (Cooperative::MulAdd, &[a, b, c, _], _) => group.products.push([a, b, c]),
            (Cooperative::Each(math), &[from, to], _) if from != to => {
                group.conversions.push((math, [from, to]))
            }
            (Cooperative::Load(Order::ColumnMajor), _, Some(MatrixUse::A)) => {
                group.is_read_along[0] = true
            }
            (Cooperative::Load(Order::RowMajor), _, Some(MatrixUse::B)) => {
                group.is_read_along[1] = true
            }
            (Cooperative::Length, ..) => group.is_counted = true,
            _ => {}
        }
    }
    groups.retain(|it| !it.matrices.is_empty());
    groups
}

/// Disjoint sets of matrix types.
#[derive(Default)]
struct Sets {
    matrices: Vec<TypeId>,
    parents: Vec<usize>,
    positions: HashMap<TypeId, usize>,
    searched: HashSet<TypeId>,
}

impl Sets {
    /// Adds each matrix that a type is, holds or points to.
    fn add_within(&mut self, types: &Types, ty: TypeId) {
        if !types.traits(ty).contains(Traits::COOPERATIVE) || !self.searched.insert(ty) {
            return;
        }
        match types[ty] {
            Type::Struct(id) => types
                .fields(id)
                .iter()
                .for_each(|it| self.add_within(types, it.ty)),
            Type::Array { element: inner, .. } | Type::Pointer { pointee: inner, .. } => {
                self.add_within(types, inner)
            }
            _ => {
                self.positions.insert(ty, self.matrices.len());
                self.parents.push(self.matrices.len());
                self.matrices.push(ty);
            }
        }
    }

    fn find(&mut self, ty: TypeId) -> usize {
        let mut position = self.positions[&ty];
        while self.parents[position] != position {
            self.parents[position] = self.parents[self.parents[position]];
            position = self.parents[position];
        }
        position
    }

    fn join(&mut self, one: TypeId, other: TypeId) {
        let (one, other) = (self.find(one), self.find(other));
        self.parents[one.max(other)] = one.min(other);
    }
}
