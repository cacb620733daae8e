//! Declares a buffer of words as what it is viewed as, if that is only ever arrays of scalars and
//! vectors. A load of a `vec<4, f32>` is then one load, and not four.
//!
//! On Vulkan each element type gets a variable at the buffer's binding. OpenGL allows a binding one
//! type, so there a buffer that is viewed in several ways stays as words.

#[cfg(test)]
mod tests;

use crate::Api;
use crate::unit::{Role, Unit};
use foldhash::HashMap;
use spvc_ir::rewrite::rewrite_instructions;
use spvc_ir::{Function, Op, ResourceKind, Type, TypeId};
use std::collections::BTreeMap;

pub(super) fn lower(unit: &mut Unit<'_>) {
    if unit.is_kernel() || !unit.functions.iter().any(has_views) {
        return;
    }
    // By buffer and array type: the global, and its new type.
    let mut declared = HashMap::default();
    for (first, arrays) in viewed_buffers(unit) {
        let (global, decorations) = (unit.globals[first], unit.decorations.get(&first).copied());
        let Type::Resource { kind, writable, .. } = unit.types[global.ty] else {
            continue;
        };
        for (position, &contents) in arrays.iter().enumerate() {
            let index = if position == 0 {
                first
            } else {
                unit.globals.len()
            };
            if position > 0 {
                unit.globals.push(global);
                unit.decorations.extend(decorations.map(|it| (index, it)));
                if writable {
                    unit.aliases.extend([(first, index), (index, first)]);
                }
            }
            unit.globals[index].ty = unit.types.intern(Type::Resource {
                kind,
                contents,
                writable,
            });
            declared.insert((first, contents), index);
        }
    }
    rewrite_instructions(unit, has_views, |b, step| {
        let viewed = (step.op == Op::View).then(|| step.source.root_global(step.old_operand(0)));
        let key = viewed
            .flatten()
            .zip(b.types.target_of(step.ty).map(|it| it.1));
        match key.and_then(|key| declared.get(&key)) {
            Some(&index) => {
                let resource = b.push_exactly(Op::Global(index as u32), b.globals[index].ty, &[]);
                b.push_exactly(Op::Contents, step.ty, &[resource])
            }
            None => step.copy(b),
        }
    });
}

fn has_views(function: &Function) -> bool {
    function.uses().contains(spvc_ir::Uses::VIEW)
}

/// The buffers that are only viewed as such arrays, each with its array types in order of first use.
fn viewed_buffers(unit: &Unit<'_>) -> BTreeMap<usize, Vec<TypeId>> {
    let (mut found, mut is_ruled_out) = (
        BTreeMap::<_, Vec<_>>::new(),
        vec![false; unit.globals.len()],
    );
    for function in &unit.functions {
        for it in function.instructions() {
            for operand in function.operands(it) {
                let is_whole = function
                    .definition(*operand)
                    .is_some_and(|it| it.op == Op::Contents);
                let Some(global) = is_whole.then(|| function.root_global(*operand)).flatten()
                else {
                    continue;
                };
                match unit
                    .types
                    .target_of(it.ty)
                    .filter(|to| it.op == Op::View && is_plain_array(unit, to.1))
                {
                    Some((_, array)) => {
                        let arrays = found.entry(global).or_default();
                        arrays.extend((!arrays.contains(&array)).then_some(array));
                    }
                    None => is_ruled_out[global] = true,
                }
            }
        }
    }
    found.retain(|&global, arrays| {
        let it = unit.globals[global];
        let is_buffer = matches!(
            (it.role, unit.types[it.ty]),
            (
                Role::Descriptor { .. },
                Type::Resource {
                    kind: ResourceKind::Buffer,
                    ..
                }
            )
        );
        is_buffer
            && !is_ruled_out[global]
            && (arrays.len() == 1 || unit.target.api() == Api::Vulkan)
    });
    found
}

fn is_plain_array(unit: &Unit<'_>, ty: TypeId) -> bool {
    matches!(unit.types[ty], Type::RuntimeArray { element, .. } if unit.types.is_scalar_or_vector(element))
}
