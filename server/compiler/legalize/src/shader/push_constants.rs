//! Gives the push constants another home on the APIs that lack them.
//!
//! On OpenGL they become a uniform block. On OpenCL they become a private variable, which
//! `entry_points` fills from one argument for each member.

use super::references::{copy_retyped, global_pointer, has_op, resource};
use rspirv::spirv::{Decoration, StorageClass};
use spvc_codegen::{Api, Target};
use spvc_import::shader::{BindingKind, EntryInterface, Resource, Slot};
use spvc_import::{ImportedModule, Result};
use spvc_ir::rewrite::rewrite_instructions;
use spvc_ir::{Op, ResourceKind, Space, Type};

/// OpenGL's bindings are given out in order of set, so this one comes after all the others.
pub(super) const SLOT: Slot = Slot {
    set: u32::MAX,
    binding: 0,
    kind: BindingKind::UniformBlock,
};

#[derive(Clone, Copy)]
enum Home {
    Private,
    Resource(u32),
}

pub(super) fn run(imported: &mut ImportedModule, target: &Target) -> Result<()> {
    if target.api() == Api::Vulkan {
        return Ok(());
    }
    let mut homes = vec![None; imported.shader.variables.len()];
    for index in imported.shader.used_variables() {
        if imported.shader.variables[index].class != StorageClass::PushConstant {
            continue;
        }
        homes[index] = Some(match target.api() {
            Api::OpenGl => Home::Resource(declare_uniform_block(imported, index)),
            _ => {
                imported.editor.module.globals[index].space = Space::Private;
                Home::Private
            }
        });
    }
    for entry in &mut imported.shader.entry_points {
        for variables in [&mut entry.declared, &mut entry.accessed] {
            variables.retain(|index| match homes[*index as usize] {
                Some(Home::Resource(resource)) => {
                    entry.resources.push(resource);
                    false
                }
                _ => true,
            });
        }
    }
    let home_of = |op| match op {
        Op::Global(index) => homes[index as usize].map(|home| (index as usize, home)),
        _ => None,
    };
    rewrite_instructions(
        imported,
        |function| has_op(function, |op| home_of(op).is_some()),
        |b, step| match home_of(step.op) {
            Some((index, Home::Private)) => global_pointer(b, index as u32),
            Some((_, Home::Resource(index))) => {
                let block = resource(b, index);
                b.contents(block)
            }
            None => copy_retyped(b, step),
        },
    );
    Ok(())
}

/// The push constants of an entry point that takes their members as arguments, and for each member,
/// in the order that it was declared, which of the global's fields it is.
pub(super) fn members_as_arguments(
    imported: &ImportedModule,
    entry: &EntryInterface,
) -> Option<(u32, Vec<u32>)> {
    let shader = &imported.shader;
    let variable = entry.variables().find(|it| {
        shader.variables[*it].class == StorageClass::PushConstant
            && imported.globals[*it].space == Space::Private
    })?;
    let layout = shader.variables[variable].declaration.layout;
    let members = &shader.layouts.as_struct(layout)?.members;
    let mut by_offset: Vec<_> = (0..members.len()).collect();
    by_offset.sort_by_key(|it| members[*it].decorations.get(Decoration::Offset));
    let mut positions = vec![0; members.len()];
    for (position, member) in (0..).zip(by_offset) {
        positions[member] = position;
    }
    Some((variable as u32, positions))
}

fn declare_uniform_block(imported: &mut ImportedModule, variable: usize) -> u32 {
    let contents = imported.globals[variable].ty;
    let ty = imported.types.intern(Type::Resource {
        kind: ResourceKind::Uniform,
        contents,
        writable: false,
    });
    let shader = &mut imported.shader;
    shader.resources.push(Resource {
        declaration: shader.variables[variable].declaration.clone(),
        slot: SLOT,
        ty,
    });
    shader.resources.len() as u32 - 1
}
