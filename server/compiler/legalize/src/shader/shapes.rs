//! Gives memory that the host or another stage sees the type that it must be declared with, and
//! converts at each load and store.
//!
//! A block gets its declared offsets and strides. An input, output or loose uniform gets numbers that
//! the target can have there.

mod accesses;
mod declared;
mod form;
mod located;

use super::references::{global_pointer, has_op, resource};
use crate::{Builder, try_rewrite};
use accesses::{Referent, no_address};
use declared::DeclaredForms;
use form::{Direction, Form};
use located::LocatedForms;
use rspirv::spirv::{Capability, StorageClass};
use spvc_codegen::{Target, emulated};
use spvc_import::shader::LayoutId;
use spvc_import::{ImportedModule, Refusal, Result};
use spvc_ir::Imported::{Dereference, Resource};
use spvc_ir::rewrite::Step;
use spvc_ir::{Op, Type, TypeId, Types, Value};
use std::rc::Rc;

pub(super) fn run(imported: &mut ImportedModule, target: &Target) -> Result<()> {
    let mut declared = DeclaredForms::default();
    let globals = reshape_variables(imported, target, &mut declared)?;
    let resources = reshape_resources(imported, &mut declared)?;
    let is_reshaped = |op| match op {
        Op::Global(index) => globals[index as usize].is_some(),
        Op::Imported(Resource(index)) => resources[index as usize].is_some(),
        _ => matches!(op, Op::Imported(Dereference(_))),
    };
    // By instruction of the function that is being rewritten.
    let mut referents: Vec<Option<Referent>> = Vec::new();
    try_rewrite(
        imported,
        |function| has_op(function, is_reshaped),
        |b, step| {
            referents.truncate(step.index);
            let (value, referent) = match step.op {
                Op::Global(index) => (global_pointer(b, index), globals[index as usize].clone()),
                Op::Imported(Resource(index)) => {
                    (resource(b, index), resources[index as usize].clone())
                }
                Op::Imported(Dereference(layout)) => {
                    dereference(b, step, LayoutId(layout), &mut declared)?
                }
                _ => instruction(b, step, &referents)?,
            };
            referents.push(referent);
            Ok(value)
        },
    )
}

/// Retypes the globals, and gives the referent of each.
fn reshape_variables(
    imported: &mut ImportedModule,
    target: &Target,
    declared: &mut DeclaredForms,
) -> Result<Vec<Option<Referent>>> {
    let keeps_16_bits = target.has(Capability::StorageInputOutput16);
    let mut varyings = LocatedForms::new(emulated(target), keeps_16_bits);
    let mut uniforms = LocatedForms::new(emulated(target), false);
    let mut referents = vec![None; imported.editor.module.globals.len()];
    for index in imported.shader.used_variables() {
        let (variable, module) = (
            &imported.shader.variables[index],
            &mut imported.editor.module,
        );
        let (value, it) = (module.globals[index].ty, &variable.declaration);
        let form = match variable.class {
            StorageClass::PushConstant => {
                let tables = (&mut module.types, &imported.shader.layouts);
                declared.of(tables, value, it.layout, it.site)?
            }
            StorageClass::Input | StorageClass::Output => varyings.of(&mut module.types, value),
            StorageClass::UniformConstant => uniforms.of(&mut module.types, value),
            _ => continue,
        };
        reshape_global(imported, index, &form)?;
        referents[index] = Referent::of(&form);
    }
    Ok(referents)
}

fn reshape_global(imported: &mut ImportedModule, index: usize, form: &Form) -> Result<()> {
    let global = &mut imported.editor.module.globals[index];
    global.ty = form.memory;
    let (Some(initial), site) = (global.initial, global.site) else {
        return Ok(());
    };
    let mut b = Builder::new(imported, TypeId::VOID, site);
    let converted = form.convert(&mut b, initial.into(), Direction::ToMemory);
    let Some(converted) = converted.as_constant() else {
        let message = "an array or struct of numbers that the target lacks has an initial value";
        return Err(Refusal::at(site, message));
    };
    imported.editor.module.globals[index].initial = Some(converted);
    Ok(())
}

/// Retypes the blocks, and gives the referent of each resource.
fn reshape_resources(
    imported: &mut ImportedModule,
    declared: &mut DeclaredForms,
) -> Result<Vec<Option<Referent>>> {
    let (types, shader) = (&mut imported.editor.module.types, &mut imported.shader);
    let mut referents = Vec::new();
    for resource in &mut shader.resources {
        let (layout, site) = (resource.declaration.layout, resource.declaration.site);
        let mut form_of =
            |types: &mut Types, value| declared.of((types, &shader.layouts), value, layout, site);
        let (ty, form) = reshape_block(types, resource.ty, &mut form_of)?;
        resource.ty = ty;
        referents.push(form.and_then(|it| Referent::of(&it)));
    }
    Ok(referents)
}

/// The new type of a resource or an array of them, and the form of its contents if it has any.
fn reshape_block(
    types: &mut Types,
    ty: TypeId,
    form_of: &mut impl FnMut(&mut Types, TypeId) -> Result<Rc<Form>>,
) -> Result<(TypeId, Option<Rc<Form>>)> {
    let (mut reshaped, mut form) = (types[ty], None);
    match &mut reshaped {
        Type::Descriptors { element, .. } => {
            (*element, form) = reshape_block(types, *element, form_of)?;
        }
        Type::Resource { contents, .. } => {
            *contents = form.insert(form_of(types, *contents)?).memory;
        }
        _ => {}
    }
    Ok((types.intern(reshaped), form))
}

fn dereference(
    b: &mut Builder,
    step: &Step,
    layout: LayoutId,
    declared: &mut DeclaredForms,
) -> Result<(Value, Option<Referent>)> {
    let (site, imported) = (b.site, &mut **b);
    let types = &mut imported.editor.module.types;
    let (space, value) = types.target_of(step.ty).expect("it gives a pointer");
    let form = declared.of((types, &imported.shader.layouts), value, layout, site)?;
    let ty = types.pointer(space, form.memory, true);
    let pointer = b.push_exactly(step.op, ty, step.operands);
    Ok((pointer, Referent::of(&form)))
}

fn instruction(
    b: &mut Builder,
    step: &Step,
    referents: &[Option<Referent>],
) -> Result<(Value, Option<Referent>)> {
    for (position, operand) in step.source.operands(step.old()).iter().enumerate() {
        let Some(referent) = operand
            .as_instruction()
            .and_then(|it| referents[it].as_ref())
        else {
            continue;
        };
        if let Op::Call(_) = step.op {
            let message = "an output whose type changes on this target is passed to a function";
            return Err(Refusal::at(b.site, message));
        } else if position == 0 {
            return referent.access(b, step);
        } else if !referent.has_address() {
            return Err(no_address(b));
        }
    }
    Ok((step.copy(b), None))
}
