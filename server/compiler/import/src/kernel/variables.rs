//! Makes an allocation of each variable.

use super::{
    Allocation, AllocationKind, Contents, Sampling, Storage, accesses, initializers, layout,
};
use crate::reader::{Builder, Reader, value};
use crate::{Result, Size, within_size};
use rspirv::spirv::{
    self, Decoration, LinkageType, SamplerAddressingMode, SamplerFilterMode, StorageClass,
};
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

/// clang 22 may declare an array or a struct of pointers as only its first pointer. This makes room in such a
/// variable for all that a cast or a constant step from it reaches.
pub(super) fn grow(reader: &mut Reader, derived: &Instruction) -> Option<()> {
    let variable = *derived.operands.first()?;
    let index = *reader.kernel_state.allocations.get(&variable)? as usize;
    let (source, allocation) = (reader.source, &reader.kernel.allocations[index]);
    let is_own = matches!(
        allocation.kind,
        AllocationKind::Private | AllocationKind::Workgroup
    );
    if !is_own || !source.is(source.pointee(variable).ok()?, spirv::Op::TypePointer) {
        return None;
    }
    let count = match derived.operands {
        [_] => 1,
        [_, element] => u32::try_from(source.number(*element)?)
            .ok()?
            .checked_add(1)?,
        _ => return None,
    };
    let each = layout::of(reader, source.get(derived.ty)?.word(1).ok()?)
        .ok()?
        .size;
    let (needed, allocation) = (
        each.checked_mul(count)?,
        &mut reader.kernel.allocations[index],
    );
    allocation
        .size
        .as_mut()
        .filter(|it| it.default < needed)?
        .default = needed;
    allocation.layout = None;
    Some(())
}

/// The address of the private memory that a variable or a parameter stands for.
pub(super) fn private(b: &mut Builder, id: Id) -> Result<Value> {
    address_of(b, id, |_| Ok(AllocationKind::Private))
}

/// The address of a variable that is declared outside the functions.
pub(super) fn global(b: &mut Builder, it: &Instruction) -> Result<Value> {
    if !outlives_kernel(b, it) {
        return address_of(b, it.id, |reader| global_kind(reader, it));
    }
    let allocation = match b.kernel.program_variables {
        Some(known) => known,
        None => lay_out_program_variables(b, it.id)?,
    };
    let (start, offset) = (
        start_of(b, allocation),
        b.kernel_state.program_offsets[&it.id],
    );
    let offset = b.word(offset);
    Ok(b.offset_address(start, offset, 1))
}

pub(super) fn sampler(b: &mut Builder, it: &Instruction) -> Result<Value> {
    let sampling = Sampling {
        addressing: it.known(0, SamplerAddressingMode::from_u32)?,
        is_normalized: it.word(1)? != 0,
        is_linear: it.word(2)? == SamplerFilterMode::Linear as u32,
    };
    address_of(b, it.id, |_| Ok(AllocationKind::ConstantSampler(sampling)))
}

/// Adds an allocation for what a pointer points to, or for an image or a sampler, and gives its index.
pub(super) fn allocate(reader: &mut Reader, id: Id, kind: AllocationKind) -> Result<u32> {
    let pointee = kind
        .space()
        .map(|_| reader.source.pointee(id))
        .transpose()?;
    let layout = pointee.and_then(|it| layout::index_of(reader, it));
    let size = layout.map(|it| Size {
        default: reader.kernel.layouts[it as usize].size,
        from: None,
    });
    let (site, name) = (
        reader.declaration_site("variable", id),
        reader.source.name(id, None),
    );
    if !name.is_empty() {
        reader.source_map.declare(site, &name, Spelling::NONE);
    }
    let is_volatile = reader.source.has(id, Decoration::Volatile);
    let allocations = &mut reader.kernel.allocations;
    allocations.push(Allocation {
        kind,
        size,
        layout,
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
    Ok(start_of(b, index))
}

fn start_of(b: &mut Builder, allocation: u32) -> Value {
    let address = b.types.intern(Type::Address);
    b.push_exactly(Op::Imported(Imported::Allocation(allocation)), address, &[])
}

/// Its allocation must be the next.
fn global_kind(reader: &mut Reader, it: &Instruction) -> Result<AllocationKind> {
    let (source, pointee) = (reader.source, reader.source.pointee(it.id)?);
    if let Some(number) = source.decoration(it.id, None, Decoration::BuiltIn) {
        let ty = reader.value_type(pointee)?;
        return Ok(AllocationKind::BuiltIn { number, ty });
    }
    let class = it.known(0, StorageClass::from_u32)?;
    let is_constant =
        class == StorageClass::UniformConstant || source.has(it.id, Decoration::Constant);
    Ok(match (class, it.operands.get(1)) {
        (StorageClass::Workgroup, _) => AllocationKind::Workgroup,
        (_, Some(&initial)) if is_constant => {
            let allocation = reader.kernel.allocations.len() as u32;
            reader.kernel_state.unread.push((allocation, initial));
            AllocationKind::Constant(Ok(Contents::default()))
        }
        _ => AllocationKind::External,
    })
}

fn outlives_kernel(reader: &Reader, it: &Instruction) -> bool {
    let linkage = (reader.source.decorations(it.id, None).iter())
        .find(|it| it.0 == Decoration::LinkageAttributes);
    it.op == spirv::Op::Variable
        && it.word(0) == Ok(StorageClass::CrossWorkgroup as u32)
        && !reader.source.has(it.id, Decoration::Constant)
        && linkage.is_none_or(|it| it.1.last() != Some(&(LinkageType::Import as u32)))
}

/// Gives each such variable its place, used or not, so that all the module's kernels agree on them even
/// if they are compiled apart.
fn lay_out_program_variables(reader: &mut Reader, first: Id) -> Result<u32> {
    let allocation = allocate(
        reader,
        first,
        AllocationKind::Program(Ok(Contents::default())),
    )?;
    reader.kernel.program_variables = Some(allocation);
    let (source, mut end, mut initial) = (reader.source, 0_u32, Vec::new());
    for it in &source.declarations {
        if outlives_kernel(reader, it) {
            let layout = layout::of(reader, source.pointee(it.id)?)?;
            let stated = source
                .decoration(it.id, None, Decoration::Alignment)
                .unwrap_or(1);
            let offset =
                within_size(u64::from(end).next_multiple_of(layout.alignment.max(stated).into()))?;
            end = within_size(u64::from(offset) + u64::from(layout.size))?;
            reader.kernel_state.program_offsets.insert(it.id, offset);
            initial.extend(it.operands.get(1).map(|id| (offset, *id)));
        }
    }
    let contents = initializers::read(reader, &initial);
    let it = &mut reader.kernel.allocations[allocation as usize];
    (it.kind, it.layout) = (AllocationKind::Program(contents), None);
    it.size = Some(Size {
        default: end.next_multiple_of(16),
        from: None,
    });
    Ok(allocation)
}
