//! Replaces each parameter of an entry point by a global, or by a load from one.

#[cfg(test)]
mod tests;

use crate::interface::{Interface, Slot, is_native_scalar};
use crate::unit::{Builder, Global, Role};
use foldhash::HashMap;
use spvc_ir::{Field, ImageOp, Op, Passing, ResourceKind, Space, Stage, Type, TypeId, Value};

/// The value of each parameter. `lengths` gets the global that holds each OpenCL buffer's length.
pub(super) fn bind(
    b: &mut Builder<'_, '_>,
    entry_point: usize,
    interface: &Interface,
    lengths: &mut HashMap<usize, u32>,
) -> Vec<Value> {
    let entry = &b.source.entry_points[entry_point];
    let parameters = b.source.functions[entry.function.index()].parameters();
    let declare = |b: &mut Builder<'_, '_>, ty, role| {
        let global = Global {
            ty,
            role,
            entry_point: Some(entry_point),
            site: b.site,
        };
        b.globals.push(global);
        b.push_exactly(Op::Global(b.globals.len() as u32 - 1), ty, &[])
    };

    let block = interface.values.map(|values| {
        let field = |(it, slot): (&spvc_ir::Instruction, &Slot)| {
            slot.offset.map(|offset| Field { ty: it.ty, offset })
        };
        let fields: Vec<_> = parameters
            .iter()
            .zip(&interface.slots)
            .filter_map(field)
            .collect();
        let contents = b.types.structure_at(&fields);
        let Some(binding) = values.binding else {
            let pointer = b.types.pointer(Space::Values, contents, false);
            return declare(b, pointer, Role::PushConstants);
        };
        let uniform = b.types.intern(Type::Resource {
            kind: ResourceKind::Uniform,
            contents,
            writable: false,
        });
        let uniform = declare(b, uniform, descriptor(0, binding));
        let pointer = b.types.pointer(Space::Constant, contents, false);
        b.push_exactly(Op::Contents, pointer, &[uniform])
    });

    let mut fields = 0..;
    let mut values = Vec::with_capacity(parameters.len());
    for (index, parameter) in parameters.iter().enumerate() {
        let (ty, passing, slot) = (parameter.ty, &entry.passing[index], &interface.slots[index]);
        if !entry.decorations[index].is_empty() {
            let global = b.globals.len();
            b.decorations.insert(global, &entry.decorations[index]);
        }
        b.site = parameter.site;
        let argument = |after| Role::Argument(slot.argument.unwrap_or(0) + after);
        let loaded = |b: &mut Builder<'_, '_>, space, role| {
            let pointer = b.types.pointer(space, ty, false);
            let pointer = declare(b, pointer, role);
            b.load(pointer)
        };
        values.push(match (*passing, slot.descriptor, b.types[ty]) {
            (Passing::Input(varying), ..) => loaded(b, Space::Input, Role::Input(varying)),
            (Passing::Output(varying), ..) => {
                let pointee = b.types.target_of(ty).map_or(ty, |(_, pointee)| pointee);
                let pointer = b.types.pointer(Space::Output, pointee, true);
                declare(b, pointer, Role::Output(varying))
            }
            (Passing::Value, ..) => match block.zip(fields.next()) {
                Some((block, index)) => {
                    let field = b.field(block, index);
                    b.load(field)
                }
                None if b.types.is_empty(ty) => b.zero(ty),
                None if is_native_scalar(&b.types, ty, b.emulated) => declare(b, ty, argument(0)),
                None => loaded(b, Space::Values, argument(0)),
            },
            // A driver takes a read-only buffer never to change, which one that is aliased may.
            (
                _,
                Some(it),
                Type::Resource {
                    kind: kind @ ResourceKind::Buffer,
                    contents,
                    ..
                },
            ) if entry.stage == Stage::Kernel
                && entry.decorations[index].iter().any(|it| it == "Aliased") =>
            {
                let writable = b.types.intern(Type::Resource {
                    kind,
                    contents,
                    writable: true,
                });
                declare(b, writable, descriptor(it.set, it.binding))
            }
            (_, Some(it), _) => declare(b, ty, descriptor(it.set, it.binding)),
            (_, None, Type::SampledImage(image)) => {
                let sampler = b.types.intern(Type::Sampler);
                let both = [
                    declare(b, image, argument(0)),
                    declare(b, sampler, argument(1)),
                ];
                b.push_exactly(Op::Image(ImageOp::Combine), ty, &both)
            }
            (_, None, _) => declare(b, ty, argument(0)),
        });
        if let Some(position) = slot.length_argument {
            let next = b.globals.len();
            lengths.insert(next - 1, next as u32);
            declare(b, TypeId::U32, Role::Argument(position));
        }
    }
    values
}

fn descriptor(set: u32, binding: u32) -> Role {
    Role::Descriptor {
        set,
        binding,
        coherent: false,
    }
}
