//! Guards against two faults with an `OpCompositeInsert` whose object has parts of its own.
//!
//! After `m[0].x = a; m[0] = v; m[0].y = b`, a folding rule builds the column from `a` and `b`. And
//! after `v.x = a; array[0] = v`, the pass that removes dead inserts takes the first one for dead.

use foldhash::{HashMap, HashSet};
use rspirv::spirv::{Op, StorageClass};
use spvc_spirv::{Binary, Id, Patch, scan_declarations, scan_for};

use super::{barriers, passes::Guard};

const OBJECT: usize = 0;
const COMPOSITE: usize = 1;

pub(super) const GUARD: Guard = Guard { may_apply, apply };

/// Local variables count too, since stores to their parts become inserts.
fn may_apply(words: &[u32]) -> bool {
    const FUNCTION: u32 = StorageClass::Function as u32;
    const PRIVATE: u32 = StorageClass::Private as u32;
    // The types that have parts, and those of them that have a part with parts.
    let (mut composite, mut nested) = (HashSet::<Id>::default(), HashSet::default());
    for it in scan_declarations(words) {
        let parts = match (it.op, it.operands) {
            (Op::TypeStruct, members @ [_, ..]) => members,
            (Op::TypeArray | Op::TypeMatrix | Op::TypeVector, [_, _]) => &it.operands[..1],
            (Op::TypePointer, [FUNCTION | PRIVATE, to]) if nested.contains(to) => return true,
            _ => continue,
        };
        if parts.iter().any(|part| composite.contains(part)) {
            nested.insert(it.id);
        }
        composite.insert(it.id);
    }
    scan_for(words, Op::CompositeInsert).any(|it| nested.contains(&it.ty))
}

fn apply<'a>(module: &Binary<'a>) -> Patch<'a> {
    // For each type that is inserted into, the most operands that such an insert has.
    let mut longest = HashMap::default();
    let inserts: Vec<_> = module.all(Op::CompositeInsert).collect();
    for insert in &inserts {
        let length = longest.entry(insert.ty).or_insert(0);
        *length = insert.operands.len().max(*length);
    }
    let mut patch = Patch::new(module.words);
    for insert in &inserts {
        if insert.operands.len() < longest[&insert.ty] {
            barriers::insert(module, &mut patch, insert.offset, insert, COMPOSITE);
        }
        let object = module.type_id(insert.operands[OBJECT]);
        if module.is(insert.ty, Op::TypeArray) && object.is_some_and(|it| longest.contains_key(&it))
        {
            barriers::insert(module, &mut patch, insert.offset, insert, OBJECT);
        }
    }
    patch
}
