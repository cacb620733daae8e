//! Moves each of OpenGL's loose uniforms that `shapes` has made too long for its locations.
//!
//! A vector takes one location, but three or four 64-bit numbers have become two vectors, and a matrix of
//! doubles an array. Such a uniform goes after all the others.

use rspirv::spirv::{Decoration, StorageClass};
use spvc_codegen::Target;
use spvc_import::shader::Declaration;
use spvc_import::{ImportedModule, Result};
use spvc_ir::{Type, TypeId, Types};

pub(super) fn run(imported: &mut ImportedModule, _: &Target) -> Result<()> {
    let (module, shader) = (&imported.editor.module, &mut imported.shader);
    let types = &module.types;
    let end = |it: &Declaration, count: u32| {
        let location = it.decorations.get(Decoration::Location);
        location.map(|it| it.saturating_add(count))
    };
    let uniforms = shader.variables.iter_mut().zip(&module.globals);
    let uniforms: Vec<_> = uniforms
        .filter(|(it, _)| it.class == StorageClass::UniformConstant)
        .filter(|(it, _)| it.declaration.decorations.has(Decoration::Location))
        .collect();
    let handles = shader.resources.iter();
    let ends = (uniforms.iter())
        .map(|(it, _)| end(&it.declaration, locations(types, it.value_type)))
        .chain(handles.map(|it| end(&it.declaration, it.count(types))));
    let mut free = ends.flatten().max().unwrap_or(0);
    for (variable, global) in uniforms {
        let count = locations(types, global.ty);
        if count > locations(types, variable.value_type) {
            (variable.declaration.decorations).set(Decoration::Location, &[free]);
            free = free.saturating_add(count);
        }
    }
    Ok(())
}

/// How many locations a variable takes, if each matrix takes one, as a loose uniform's does.
pub(super) fn locations(types: &Types, ty: TypeId) -> u32 {
    match types[ty] {
        Type::Array {
            length, element, ..
        } => length.saturating_mul(locations(types, element)),
        Type::Struct(_) if types.is_empty(ty) => 0,
        Type::Struct(id) => {
            (types.fields(id).iter()).fold(0, |sum, it| sum.saturating_add(locations(types, it.ty)))
        }
        _ => 1,
    }
}
