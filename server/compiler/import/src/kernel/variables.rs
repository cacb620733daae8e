//! Makes an allocation of each variable.

use super::{Allocation, AllocationKind, Storage, accesses, initializers, layout};
use crate::reader::{Builder, Reader, value};
use crate::{Result, Size};
use rspirv::spirv::{Decoration, StorageClass};
use spvc_ir::{Imported, Op, Spelling, Type, Value};
use spvc_spirv::{Id, Instruction};

/// Reads an `OpVariable` in a function, and gives its address.
pub(super) fn local(b: &mut Builder, it: &Instruction) -> Result<Value> {
    let address = private(b, it.id)?;
    if let Some(&initial) = it.operands.get(1) {
        b.define(it.id, address);
        let initial = value(b, initial)?;
        accesses::store(b, it.id, initial)?;
    }
    Ok(address)
}

/// The address of the private memory that a variable or a parameter stands for.
pub(super) fn private(b: &mut Builder, id: Id) -> Result<Value> {
    address_of(b, id, |_| Ok(AllocationKind::Private))
}

/// The address of a variable that is declared outside the functions.
pub(super) fn global(b: &mut Builder, it: &Instruction) -> Result<Value> {
    address_of(b, it.id, |reader| global_kind(reader, it))
}

/// Adds an allocation for what a pointer points to, and gives its index.
pub(super) fn allocate(reader: &mut Reader, pointer: Id, kind: AllocationKind) -> Result<u32> {
    let size = layout::find(reader, reader.source.pointee(pointer)?).map(|it| Size {
        default: it.size,
        from: None,
    });
    let (site, name) = (
        reader.declaration_site("variable", pointer),
        reader.source.name(pointer, None),
    );
    if !name.is_empty() {
        reader.source_map.declare(site, &name, Spelling::NONE);
    }
    let is_volatile = reader.source.has(pointer, Decoration::Volatile);
    let allocations = &mut reader.kernel.allocations;
    allocations.push(Allocation {
        kind,
        size,
        is_volatile,
        site,
        storage: Storage::default(),
    });
    Ok(allocations.len() as u32 - 1)
}

fn address_of(
    b: &mut Builder,
    id: Id,
    kind: impl FnOnce(&mut Reader) -> Result<AllocationKind>,
) -> Result<Value> {
    let index = match b.kernel_state.allocations.get(&id) {
        Some(known) => *known,
        None => {
            let kind = kind(b)?;
            let index = allocate(b, id, kind)?;
            b.kernel_state.allocations.insert(id, index);
            index
        }
    };
    let address = b.types.intern(Type::Address);
    Ok(b.push_exactly(Op::Imported(Imported::Allocation(index)), address, &[]))
}

fn global_kind(reader: &mut Reader, it: &Instruction) -> Result<AllocationKind> {
    let (source, pointee) = (reader.source, reader.source.pointee(it.id)?);
    if let Some(number) = source.decoration(it.id, None, Decoration::BuiltIn) {
        let ty = reader.value_type(pointee)?;
        return Ok(AllocationKind::BuiltIn { number, ty });
    }
    let class = source.type_of(it.id)?.known(0, StorageClass::from_u32)?;
    let is_constant =
        class == StorageClass::UniformConstant || source.has(it.id, Decoration::Constant);
    Ok(match (class, it.operands.get(1)) {
        (StorageClass::Workgroup, _) => AllocationKind::Workgroup,
        (_, Some(&initial)) if is_constant => {
            AllocationKind::Constant(initializers::bytes(reader, initial))
        }
        _ => AllocationKind::External,
    })
}
