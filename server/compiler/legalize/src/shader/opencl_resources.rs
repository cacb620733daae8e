//! Gives resources the types of an OpenCL kernel's arguments.
//!
//! A storage image's type says whether it is read or written, where a shader has decorations. Blocks
//! that share a binding become one buffer of words, of which each is a view.

use super::references::{copy_retyped, has_op, resource};
use foldhash::HashMap;
use rspirv::spirv::Decoration;
use spvc_codegen::{Api, Target};
use spvc_import::shader::{Resource, Slot};
use spvc_import::{ImportedModule, Refusal, Result};
use spvc_ir::rewrite::rewrite_instructions;
use spvc_ir::{Access, Op, ResourceKind, Type, TypeId, Types, Usage};

pub(super) fn run(imported: &mut ImportedModule, target: &Target) -> Result<()> {
    if target.api() != Api::OpenCl {
        return Ok(());
    }
    let (types, shader) = (&mut imported.editor.module.types, &mut imported.shader);
    let old_types: Vec<_> = shader.resources.iter().map(|it| it.ty).collect();
    for resource in &mut shader.resources {
        state_access(types, resource);
    }
    let buffers = merge_shared_bindings(types, &mut shader.resources)?;
    for index in (shader.entry_points.iter_mut()).flat_map(|it| &mut it.resources) {
        *index = buffers[*index as usize].unwrap_or(*index);
    }

    let resources = shader.resources.iter().zip(old_types).zip(&buffers);
    let is_changed: Vec<_> = resources
        .map(|((it, old), buffer)| it.ty != old || buffer.is_some())
        .collect();
    let index_of = |op| match op {
        Op::Imported(spvc_ir::Imported::Resource(index)) => Some(index as usize),
        _ => None,
    };
    rewrite_instructions(
        imported,
        |function| has_op(function, |op| index_of(op).is_some_and(|it| is_changed[it])),
        |b, step| {
            if let Some(index) = index_of(step.op) {
                return resource(b, buffers[index].unwrap_or(index as u32));
            }
            let first = step.operands.first().and_then(|it| b.definition(*it));
            let is_merged = first.and_then(|it| buffers[index_of(it.0)?]).is_some();
            match (step.op, b.types.target_of(step.ty)) {
                (Op::Contents, Some((_, block))) if is_merged => {
                    let words = b.contents(step.operands[0]);
                    let ty = b.pointer_like(words, block);
                    b.push_exactly(Op::View, ty, &[words])
                }
                _ => copy_retyped(b, step),
            }
        },
    );
    Ok(())
}

fn state_access(types: &mut Types, resource: &mut Resource) {
    if let Type::Image(mut image) = types[resource.ty]
        && image.usage == Usage::Storage
    {
        let has = |decoration| resource.declaration.decorations.has(decoration);
        image.access = Some(match has(Decoration::NonWritable) {
            true => Access::Read,
            false if has(Decoration::NonReadable) => Access::Write,
            false => Access::ReadWrite,
        });
        resource.ty = types.intern(Type::Image(image));
    }
}

/// Makes the first block of each shared binding a buffer of words. Gives, by resource, the buffer
/// that stands for it.
fn merge_shared_bindings(
    types: &mut Types,
    resources: &mut [Resource],
) -> Result<Vec<Option<u32>>> {
    let mut by_slot = HashMap::<Slot, Vec<usize>>::default();
    for (index, it) in resources.iter().enumerate() {
        by_slot.entry(it.slot).or_default().push(index);
    }
    by_slot.retain(|slot, sharing| slot.kind.is_block() && sharing.len() > 1);
    let is_array = |it: &&Resource| matches!(types[it.ty], Type::Descriptors { .. });
    let mut merged = resources.iter().filter(|it| by_slot.contains_key(&it.slot));
    if let Some(array) = merged.find(is_array) {
        let message = "an array of blocks shares its binding, and OpenCL has no such argument";
        return Err(Refusal::at(array.declaration.site, message));
    }
    let words = types.intern(Type::RuntimeArray {
        element: TypeId::U32,
        stride: 4,
    });
    let buffer = types.intern(Type::Resource {
        kind: ResourceKind::Buffer,
        contents: words,
        writable: true,
    });
    let mut buffers = vec![None; resources.len()];
    for mut sharing in by_slot.into_values() {
        sharing.sort_by_key(|it| resources[*it].declaration.id);
        resources[sharing[0]].ty = buffer;
        for index in &sharing {
            buffers[*index] = Some(sharing[0] as u32);
        }
    }
    Ok(buffers)
}
