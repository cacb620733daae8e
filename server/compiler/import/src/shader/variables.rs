//! Reads a shader's module-level variables, each at its first use.

use super::{Declaration, Decorations, Resource, Variable, slots};
use crate::reader::{Builder, Reader};
use crate::{Refusal, Result};
use rspirv::spirv::{self, Decoration, StorageClass};
use spvc_ir::{ConstantId, GlobalVariable, Imported, Op, ResourceKind};
use spvc_ir::{Site, Space, Type, TypeId, Value};
use spvc_spirv::{Id, Instruction};

/// An index in the interface's variables or resources.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Declared {
    Variable(u32),
    Resource(u32),
}

/// A module-level variable as an operand: a pointer to it or, for a handle or an array of resources,
/// the thing itself.
pub(crate) fn global(b: &mut Builder, id: Id) -> Result<Value> {
    let declared = declare(b, id)?;
    b.shader_state.accessed.push(declared);
    Ok(match declared {
        Declared::Variable(index) => global_pointer(b, index),
        Declared::Resource(index) => {
            let ty = b.shader.resources[index as usize].ty;
            let resource = b.push_exactly(Op::Imported(Imported::Resource(index)), ty, &[]);
            super::pointers::enter_block(b, resource)
        }
    })
}

pub(super) fn global_pointer(b: &mut Builder, index: u32) -> Value {
    let ty = b.global_pointer_type(index);
    b.push_exactly(Op::Global(index), ty, &[])
}

pub(super) fn declare(reader: &mut Reader, id: Id) -> Result<Declared> {
    if let Some(known) = reader.shader_state.declared.get(&id) {
        return Ok(*known);
    }
    let it = reader.source.definition(id)?;
    if it.op != spirv::Op::Variable {
        refuse!("a pointer is selected, returned or kept in memory");
    }
    let site = reader.declaration_site("variable", id);
    let declared = read(reader, &it, site).map_err(|it| it.within(site))?;
    reader.shader_state.declared.insert(id, declared);
    Ok(declared)
}

fn read(reader: &mut Reader, it: &Instruction, site: Site) -> Result<Declared> {
    let class = it.known(0, StorageClass::from_u32)?;
    let pointee = reader.source.pointee(it.id)?;
    if let StorageClass::Uniform | StorageClass::StorageBuffer = class {
        return block(reader, it, pointee, site);
    }
    let ty = reader.value_type(pointee)?;
    let declaration = declaration(reader, it, pointee, site)?;
    match class {
        StorageClass::UniformConstant if reader.types.is_reference(ty) => {
            add_resource(reader, it, declaration, ty)
        }
        _ => variable(reader, it, declaration, (class, ty)),
    }
}

fn declaration(reader: &mut Reader, it: &Instruction, ty: Id, site: Site) -> Result<Declaration> {
    let source = reader.source;
    Ok(Declaration {
        id: it.id,
        name: source.name(it.id, None),
        site,
        layout: reader.shader.layouts.read(source, ty)?,
        decorations: Decorations::new(source.decorations(it.id, None)),
    })
}

fn variable(
    reader: &mut Reader,
    it: &Instruction,
    declaration: Declaration,
    (class, ty): (StorageClass, TypeId),
) -> Result<Declared> {
    let declared = reader.shader.layouts.innermost_struct(declaration.layout);
    let space = match class {
        StorageClass::Workgroup if declared.is_some_and(|it| it.is_block) => {
            refuse!("blocks in workgroup memory, which overlap, cannot be retargeted")
        }
        StorageClass::Workgroup if it.operands.len() > 1 => {
            refuse!("workgroup memory that starts at zero cannot be retargeted")
        }
        StorageClass::Workgroup => Space::Shared,
        StorageClass::Private => Space::Private,
        StorageClass::PushConstant => Space::Values,
        StorageClass::Input => Space::Input,
        StorageClass::Output => Space::Output,
        StorageClass::UniformConstant => Space::Uniform,
        other => refuse!("{other:?} memory cannot be retargeted"),
    };
    check_variable_type(reader, ty)?;
    if space == Space::Values && !matches!(reader.types[ty], Type::Struct(_)) {
        return Err(Refusal::malformed("the push constants are not a struct"));
    }
    let initial = initial_value(reader, it, space, ty)?;
    reader.globals.push(GlobalVariable {
        space,
        ty,
        site: declaration.site,
        initial,
        decorations: Vec::new(),
    });
    let variables = &mut reader.shader.variables;
    variables.push(Variable {
        declaration,
        class,
        value_type: ty,
    });
    Ok(Declared::Variable(variables.len() as u32 - 1))
}

pub(super) fn check_variable_type(reader: &Reader, ty: TypeId) -> Result<()> {
    if reader.types.is_reference(ty) {
        refuse!("an image or a sampler is kept in a variable");
    } else if !reader.types.is_data(ty) {
        return Err(Refusal::malformed("a variable's type has no size"));
    }
    Ok(())
}

/// The initial value, if a global can hold it. The entry point stores any other.
fn initial_value(
    reader: &Reader,
    it: &Instruction,
    space: Space,
    ty: TypeId,
) -> Result<Option<ConstantId>> {
    let Some(id) = it.operands.get(1) else {
        return Ok(None);
    };
    let constant = reader.declared_constant(*id)?;
    match (space, constant.as_plain()) {
        _ if constant.ty(reader) != ty => {
            Err(Refusal::malformed("an initial value has the wrong type"))
        }
        (Space::Uniform, None) => refuse!("a uniform starts as a specialization constant"),
        (Space::Private | Space::Uniform, plain) => Ok(plain),
        _ => Ok(None),
    }
}

/// A block, or an array of them.
fn block(reader: &mut Reader, it: &Instruction, pointee: Id, site: Site) -> Result<Declared> {
    let (source, pointee) = (reader.source, reader.source.definition(pointee)?);
    let is_array = matches!(
        pointee.op,
        spirv::Op::TypeArray | spirv::Op::TypeRuntimeArray
    );
    let block = if is_array {
        pointee.word(0)?
    } else {
        pointee.id
    };
    let contents = reader.value_type(block)?;
    if !matches!(reader.types[contents], Type::Struct(_)) || reader.types.is_reference(contents) {
        refuse!("a resource of this kind cannot be retargeted");
    }
    let declaration = declaration(reader, it, block, site)?;
    let is_storage = it.word(0)? == StorageClass::StorageBuffer as u32
        || source.has(block, Decoration::BufferBlock);
    let is_read_only = declaration.decorations.has(Decoration::NonWritable)
        || (reader.shader.layouts).all_members_have(declaration.layout, Decoration::NonWritable);
    let mut ty = reader.types.intern(Type::Resource {
        kind: match is_storage {
            true => ResourceKind::Block,
            false => ResourceKind::Uniform,
        },
        contents,
        writable: is_storage && !is_read_only,
    });
    if is_array {
        ty = reader.array_type(&pointee, ty)?;
    }
    add_resource(reader, it, declaration, ty)
}

fn add_resource(
    reader: &mut Reader,
    it: &Instruction,
    declaration: Declaration,
    ty: TypeId,
) -> Result<Declared> {
    let Some(slot) = slots::slot(reader.source, it) else {
        refuse!("a resource of this kind cannot be retargeted");
    };
    let resources = &mut reader.shader.resources;
    resources.push(Resource {
        declaration,
        slot,
        ty,
    });
    Ok(Declared::Resource(resources.len() as u32 - 1))
}
