//! Guards against two faults with an `OpCompositeInsert` whose object has parts of its own.
//!
//! After `m[0].x = a; m[0] = v; m[0].y = b`, a folding rule builds the column from `a` and `b`. And
//! after `v.x = a; array[0] = v`, the pass that removes dead inserts takes the first one for dead.

use foldhash::{HashMap, HashSet};
use rspirv::spirv::{Op, StorageClass};

use super::{
    module::{Edit, Module},
    passes::Guard,
    veils,
};

const OBJECT: usize = 2;
const COMPOSITE: usize = 3;

pub(super) const GUARD: Guard = Guard { may_apply, apply };

/// Stores to the parts of a variable become inserts.
fn may_apply(module: &Module) -> bool {
    let local = [StorageClass::Function, StorageClass::Private].map(|it| it as u32);
    let pointers = module.all(Op::TypePointer).map(|it| it.1);
    let pointees = pointers.filter(|it| local.contains(&it[1])).map(|it| it[2]);
    let mut types = pointees.chain(module.all(Op::CompositeInsert).map(|it| it.1[0]));
    types.any(|ty| (parts(module, ty).iter()).any(|part| !parts(module, *part).is_empty()))
}

fn apply<'a>(module: &'a Module<'a>) -> Edit<'a> {
    let mut longest = HashMap::default();
    for (_, insert) in module.all(Op::CompositeInsert) {
        let length = longest.entry(insert[0]).or_insert(0);
        *length = insert.len().max(*length);
    }
    let arrays: HashSet<_> = module.all(Op::TypeArray).map(|it| it.1[0]).collect();
    let mut edit = module.edit();
    for (place, insert) in module.all(Op::CompositeInsert) {
        if insert.len() < longest[&insert[0]] {
            veils::draw(&mut edit, place, COMPOSITE);
        }
        let object = module.type_of(insert[OBJECT]);
        if arrays.contains(&insert[0]) && object.is_some_and(|it| longest.contains_key(&it)) {
            veils::draw(&mut edit, place, OBJECT);
        }
    }
    edit
}

/// The types of a type's members, elements, columns or lanes.
fn parts<'a>(module: &Module<'a>, ty: u32) -> &'a [u32] {
    match module.definition(ty) {
        Some((Op::TypeStruct, operands)) => &operands[1..],
        Some((Op::TypeArray | Op::TypeMatrix | Op::TypeVector, operands)) => &operands[1..2],
        _ => &[],
    }
}
