//! Replaces Vulkan's `VertexIndex` and `InstanceIndex` with OpenGL's `VertexId` and `InstanceId`.
//!
//! `InstanceId` does not count from the draw's first instance, so `BaseInstance` is added to it. A
//! target without `DrawParameters` cannot tell a shader that number, which must then be 0.

use super::references::{global_pointer, has_op};
use rspirv::spirv::{BuiltIn, Capability, Decoration, StorageClass};
use spvc_codegen::{Api, Target};
use spvc_import::shader::{Declaration, Decorations, LayoutId, Variable};
use spvc_import::{ImportedModule, Result};
use spvc_ir::rewrite::rewrite_instructions;
use spvc_ir::{GlobalVariable, Math, Op, Space, Spelling, TypeId};

pub(super) fn run(imported: &mut ImportedModule, target: &Target) -> Result<()> {
    if target.api() != Api::OpenGl {
        return Ok(());
    }
    let mut is_instance = vec![false; imported.shader.variables.len()];
    for index in imported.shader.used_variables() {
        let variable = &mut imported.shader.variables[index];
        let decorations = &mut variable.declaration.decorations;
        let replacement = match decorations.builtin() {
            Some(BuiltIn::VertexIndex) => BuiltIn::VertexId,
            Some(BuiltIn::InstanceIndex) => BuiltIn::InstanceId,
            _ => continue,
        };
        decorations.set(Decoration::BuiltIn, &[replacement as u32]);
        is_instance[index] = replacement == BuiltIn::InstanceId && is_word(variable.value_type);
    }
    if is_instance.contains(&true) && target.has(Capability::DrawParameters) {
        add_base_instance(imported, &is_instance);
    }
    Ok(())
}

/// `is_instance` is by variable.
fn add_base_instance(imported: &mut ImportedModule, is_instance: &[bool]) {
    let is_base = |it: &Variable| {
        it.declaration.decorations.builtin() == Some(BuiltIn::BaseInstance)
            && is_word(it.value_type)
    };
    let base = imported.shader.variables.iter().position(is_base);
    let base = base.unwrap_or_else(|| declare_base_instance(imported));
    let is_instance = |index: u32| is_instance.get(index as usize) == Some(&true);
    for entry in &mut imported.shader.entry_points {
        if entry.accessed.iter().any(|it| is_instance(*it)) {
            entry.accessed.push(base as u32);
        }
    }
    let gives_instance = |op| matches!(op, Op::Global(index) if is_instance(index));
    rewrite_instructions(
        imported,
        |function| has_op(function, gives_instance),
        |b, step| {
            let value = step.copy(b);
            let pointer = step.operands.first().and_then(|it| b.definition(*it));
            if step.op != Op::Load || !pointer.is_some_and(|it| gives_instance(it.0)) {
                return value;
            }
            let base = global_pointer(b, base as u32);
            let base = b.load(base);
            let base = b.cast(base, step.ty);
            b.math(Math::Add, &[value, base])
        },
    );
}

fn declare_base_instance(imported: &mut ImportedModule) -> usize {
    let site = imported.declare(imported.entry_points[0].site, "", Spelling::NONE);
    let mut decorations = Decorations::default();
    decorations.set(Decoration::BuiltIn, &[BuiltIn::BaseInstance as u32]);
    imported.editor.module.globals.push(GlobalVariable {
        space: Space::Input,
        ty: TypeId::I32,
        site,
        initial: None,
        decorations: Vec::new(),
    });
    imported.shader.variables.push(Variable {
        declaration: Declaration {
            id: 0,
            name: "gl_BaseInstance".to_owned(),
            site,
            layout: LayoutId::LEAF,
            decorations,
        },
        class: StorageClass::Input,
        value_type: TypeId::I32,
    });
    imported.shader.variables.len() - 1
}

fn is_word(ty: TypeId) -> bool {
    ty == TypeId::I32 || ty == TypeId::U32
}
