//! Reads a kernel's arguments, and the structs that any function takes by value.

use super::{AllocationKind, Argument, ArgumentKind, addresses, layout, variables};
use crate::reader::{Builder, Reader};
use crate::{Refusal, Result};
use foldhash::HashSet;
use rspirv::spirv::{self, Decoration, FunctionParameterAttribute, StorageClass};
use spvc_ir::{Field, Imported, MemoryAccess, Op, Space, Spelling, Type, TypeId};
use spvc_spirv::{EntryPoint, Function, Id, Module};

/// The most bytes in a struct that the host passes by value.
const MAX_STRUCT_BYTES: u32 = 4096;

/// Gives a function its own copy of each struct that it takes by value, since it may change that.
pub(crate) fn start_function(b: &mut Builder, function: &Function) -> Result<()> {
    let source = b.source;
    for it in (function.parameters.iter()).filter(|it| is_by_value(source, it.id)) {
        let (passed, copy) = (addresses::address(b, it.id)?, variables::private(b, it.id)?);
        let layout = layout::of(b, source.pointee(it.id)?)?;
        let (access, size) = (MemoryAccess::aligned(layout.alignment), layout.size);
        let size = b.word(size);
        b.effect(Op::Imported(Imported::Copy(access)), &[copy, passed, size]);
        b.define(it.id, copy);
    }
    Ok(())
}

/// Describes the arguments of the entry point that has just been read.
pub(crate) fn entry_point(reader: &mut Reader, entry: &EntryPoint) -> Result<()> {
    let (source, mut arguments, mut names) = (reader.source, Vec::new(), HashSet::default());
    for it in &source.functions[&entry.function].parameters {
        let stated = source.name(it.id, None);
        let is_usable = crate::is_usable_name(&stated);
        let name = match is_usable && names.insert(stated.clone()) {
            true => stated,
            false => format!("_g{}", it.id),
        };
        let kind = argument_kind(reader, it.id)?;
        arguments.push(Argument { name, kind });
    }
    reader.kernel.arguments.push(arguments);
    reader.kernel.pointer_bytes = source.pointer_bytes;
    super::initializers::read_all(reader);
    Ok(())
}

fn is_by_value(source: &Module, parameter: Id) -> bool {
    has_attribute(source, parameter, FunctionParameterAttribute::ByVal)
}

fn has_attribute(source: &Module, parameter: Id, attribute: FunctionParameterAttribute) -> bool {
    (source.decorations(parameter, None))
        .contains(&(Decoration::FuncParamAttr, &[attribute as u32]))
}

fn argument_kind(reader: &mut Reader, id: Id) -> Result<ArgumentKind> {
    let source = reader.source;
    let ty = source.type_of(id)?;
    let kind = match ty.op {
        spirv::Op::TypeImage => AllocationKind::Image(reader.image(&ty)?),
        spirv::Op::TypeSampler => AllocationKind::Sampler,
        spirv::Op::TypePointer => return pointer_kind(reader, id),
        _ if super::holds_address(reader, id) => {
            refuse!("an argument is an event, or holds a pointer")
        }
        _ => return Ok(ArgumentKind::Value),
    };
    Ok(ArgumentKind::Pointer(allocation(reader, id, kind)?))
}

fn pointer_kind(reader: &mut Reader, id: Id) -> Result<ArgumentKind> {
    let source = reader.source;
    let is_restrict = has_attribute(source, id, FunctionParameterAttribute::NoAlias)
        || source.has(id, Decoration::Restrict);
    let kind = match source.type_of(id)?.known(0, StorageClass::from_u32)? {
        StorageClass::CrossWorkgroup => AllocationKind::Buffer {
            space: Space::Global,
            may_alias: !is_restrict,
        },
        StorageClass::UniformConstant => AllocationKind::Buffer {
            space: Space::Constant,
            may_alias: false,
        },
        StorageClass::Workgroup => AllocationKind::Workgroup,
        StorageClass::Function if is_by_value(source, id) => {
            let (ty, spelling) = laid_out_type(reader, source.pointee(id)?)?;
            let allocation = allocation(reader, id, AllocationKind::Passed)?;
            return Ok(ArgumentKind::Struct {
                allocation,
                ty,
                spelling,
            });
        }
        other => refuse!("an argument that points to {other:?} memory cannot be retargeted"),
    };
    let index = allocation(reader, id, kind)?;
    reader.kernel.allocations[index as usize].size = None;
    Ok(ArgumentKind::Pointer(index))
}

/// Two entry points with one function have the same allocations.
fn allocation(reader: &mut Reader, id: Id, kind: AllocationKind) -> Result<u32> {
    if let Some(known) = reader.kernel_state.arguments.get(&id) {
        return Ok(*known);
    }
    let index = variables::allocate(reader, id, kind)?;
    reader.kernel_state.arguments.insert(id, index);
    Ok(index)
}

/// The KIR type that has the same bytes as a type has in OpenCL C, with fields `m0`, `m1` and so on.
/// A packed struct is an array of bytes, and a pointer is an integer.
fn laid_out_type(reader: &mut Reader, ty: Id) -> Result<(TypeId, Spelling)> {
    let (value, size) = (reader.value_type(ty)?, layout::of(reader, ty)?.size);
    if size > MAX_STRUCT_BYTES {
        let what = "an argument has too many bytes";
        return Err(Refusal::over_limit(what, MAX_STRUCT_BYTES as usize));
    }
    Ok(match reader.types[value] {
        Type::Address => (reader.types.int(size as u16 * 8, false), Spelling::NONE),
        _ if reader.types.is_empty(value) => (value, Spelling::NONE),
        Type::Struct(_) if reader.source.has(ty, Decoration::CPacked) => {
            let byte = reader.types.int(8, false);
            (reader.types.array(size, byte), Spelling::NONE)
        }
        Type::Struct(_) => {
            let (mut fields, mut names) = (Vec::new(), Vec::new());
            for index in 0..reader.types.part_count(value).unwrap_or(0) {
                let (member, offset) = layout::part(reader, ty, index)?;
                let (ty, spelling) = laid_out_type(reader, member)?;
                fields.push(Field { ty, offset });
                names.push((format!("m{index}"), spelling));
            }
            let names = names.iter().map(|(name, spelling)| (&name[..], *spelling));
            let spelling = reader.source_map.add_struct("", names);
            (reader.types.structure_at(&fields), spelling)
        }
        Type::Array { length, .. } => {
            let (element, stride) = layout::part(reader, ty, 1)?;
            let (element, spelling) = laid_out_type(reader, element)?;
            let array = Type::Array {
                length,
                element,
                stride,
                length_from: None,
            };
            (reader.types.intern(array), spelling)
        }
        _ => (value, Spelling::NONE),
    })
}
