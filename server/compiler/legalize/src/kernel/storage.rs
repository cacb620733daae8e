//! Declares an array for each allocation that is accessed.
//!
//! A variable's array has the type that its accesses have in common, or else is of words. A buffer is
//! always words to its host, and each access views it as an array of its own unit.

use super::{images, integers, sizes};
use crate::Builder;
use spvc_import::kernel::{Allocation, AllocationKind, Contents, Layout, Memory};
use spvc_import::{ImportedModule, Refusal, Result, Size};
use spvc_ir::limits::MAX_VALUE_BYTES;
use spvc_ir::{
    ConstantId, GlobalVariable, Imported, Math, Op, ResourceKind, Space, Traits, Type, TypeId,
    Value,
};

/// `emulated` has the traits of the types that the target lacks.
pub(super) fn declare_all(module: &mut ImportedModule, emulated: Traits) -> Result<()> {
    // The pointers among the program's variables must mean the same in kernels that are compiled apart,
    // so these get the first tags.
    if let Some(allocation) = module.kernel.program_variables {
        module.kernel.tag(allocation);
        program_variables(module);
    }
    for index in 0..module.kernel.allocations.len() {
        let Allocation { storage, site, .. } = module.kernel.allocations[index];
        if storage.is_accessed {
            let memory = declare(module, index, emulated).map_err(|it| it.within(site))?;
            module.kernel.allocations[index].storage.memory = Some(memory);
        }
    }
    Ok(())
}

/// What the buffer of the program's variables holds at first.
pub(crate) fn program_variables(module: &mut ImportedModule) -> Vec<u8> {
    let allocation = module
        .kernel
        .program_variables
        .map(|it| module.kernel.allocations[it as usize].clone());
    match allocation.map(|it| (it.kind, it.size)) {
        Some((AllocationKind::Program(Ok(contents)), Some(size))) => {
            bytes_of(module, contents, size.default)
        }
        _ => Vec::new(),
    }
}

/// The type of what the host binds for a buffer, an image or a sampler.
pub(super) fn resource_type(module: &mut ImportedModule, allocation: u32) -> TypeId {
    let it = &module.kernel.allocations[allocation as usize];
    let ty = match it.kind {
        AllocationKind::Sampler => Type::Sampler,
        AllocationKind::Image(_) => Type::Image(images::image(module, allocation)),
        _ => Type::Resource {
            kind: ResourceKind::Buffer,
            writable: it.storage.is_written,
            contents: runtime_array(module, TypeId::U32),
        },
    };
    module.types.intern(ty)
}

pub(super) fn resource(b: &mut Builder, allocation: u32) -> Value {
    let ty = resource_type(b, allocation);
    b.push_exactly(Op::Imported(Imported::Resource(allocation)), ty, &[])
}

/// A pointer to the array through which an access with this unit goes. Its elements may be smaller.
pub(super) fn array_of(b: &mut Builder, allocation: u32, unit: TypeId) -> Value {
    let whole = whole(b, allocation);
    let is_buffer = b.types.runtime_array(b.pointee(whole)).is_some();
    let is_words = b.types.element(b.pointee(whole)) == Some((TypeId::U32, 4));
    match is_buffer || (is_words && b.types.size(unit) < 4) {
        true => view_as_array(b, allocation, unit),
        false => whole,
    }
}

pub(super) fn view_as_array(b: &mut Builder, allocation: u32, element: TypeId) -> Value {
    let array = runtime_array(b, element);
    view(b, allocation, array)
}

/// A pointer to the bytes of an allocation that is words, as a `ty`.
pub(super) fn view(b: &mut Builder, allocation: u32, ty: TypeId) -> Value {
    let words = whole(b, allocation);
    let pointer = b.pointer_like(words, ty);
    b.push_exactly(Op::View, pointer, &[words])
}

/// Adds a global that is an array, and gives its index.
pub(super) fn add_array(
    module: &mut ImportedModule,
    space: Space,
    element: TypeId,
    length: Size,
    site: spvc_ir::Site,
) -> u32 {
    let ty = array_type(module, element, length);
    module.globals.push(GlobalVariable {
        space,
        ty,
        site,
        initial: None,
        decorations: Vec::new(),
    });
    module.globals.len() as u32 - 1
}

/// The scalar, vector or array that starts with these bytes. An address must be null.
pub(super) fn constant_from_bytes(
    module: &mut ImportedModule,
    ty: TypeId,
    bytes: &[u8],
) -> ConstantId {
    let (size, bits) = (module.types.size(ty) as usize, module.types.bits(ty));
    let bytes = &bytes[..size.min(bytes.len())];
    if bytes.iter().all(|it| *it == 0) {
        let plain = &mut module.editor.module;
        return plain.constants.zero(&plain.types, ty);
    }
    let Some((count, (part, stride))) = module.types.part_count(ty).zip(module.types.element(ty))
    else {
        let pattern = bytes
            .iter()
            .rfold(0, |high, byte| high << 8 | u64::from(*byte));
        return module
            .constants
            .scalar(ty, pattern & (u64::MAX >> (64 - bits)));
    };
    let part = |index: u32| {
        constant_from_bytes(
            module,
            part,
            bytes.get((index * stride) as usize..).unwrap_or_default(),
        )
    };
    let parts: Vec<_> = (0..count).map(part).collect();
    module.constants.composite(ty, &parts)
}

fn whole(b: &mut Builder, allocation: u32) -> Value {
    let memory = b.kernel.allocations[allocation as usize].storage.memory;
    match memory.expect("the allocation is accessed") {
        Memory::Global(index) => super::global_pointer(b, index),
        Memory::Constant(constant) => {
            let array = b.constants.ty(constant);
            let pointer = b.types.pointer(Space::Constant, array, false);
            b.push_exactly(Op::AddressOf, pointer, &[constant.into()])
        }
        Memory::Resource => {
            let buffer = resource(b, allocation);
            b.contents(buffer)
        }
    }
}

fn runtime_array(module: &mut ImportedModule, element: TypeId) -> TypeId {
    let stride = module.types.stride(element);
    module.types.intern(Type::RuntimeArray { element, stride })
}

fn declare(module: &mut ImportedModule, index: usize, emulated: Traits) -> Result<Memory> {
    let Allocation {
        kind,
        size,
        storage,
        site,
        is_volatile,
        ..
    } = module.kernel.allocations[index].clone();
    let is_table = matches!(kind, AllocationKind::Constant(_));
    let keeps_type = |unit: &TypeId| {
        let is_narrow_table = is_table && module.types.bits(*unit) < 32;
        let is_native = !module.types.traits(*unit).intersects(emulated);
        is_native
            && !is_narrow_table
            && !storage.needs_words
            && !matches!(kind, AllocationKind::Passed)
    };
    let element = storage.unit.filter(keeps_type).unwrap_or(TypeId::U32);
    let space = match kind {
        AllocationKind::Buffer { .. } => return Ok(Memory::Resource),
        AllocationKind::Program(contents) => return contents.map(|_| Memory::Resource),
        AllocationKind::Constant(_) if storage.is_written => refuse!("a constant is written to"),
        AllocationKind::Constant(contents) => {
            let length = length(module, element, size)?;
            let (ty, bytes) = (
                array_type(module, element, length),
                bytes_of(module, contents?, 0),
            );
            return Ok(Memory::Constant(constant_from_bytes(module, ty, &bytes)));
        }
        // No function recurses, so one array serves all the calls that an invocation makes.
        AllocationKind::Private | AllocationKind::Passed => Space::Private,
        AllocationKind::Workgroup => Space::Shared,
        AllocationKind::BuiltIn { .. } => refuse!("a pointer to a built-in is passed on"),
        _ => refuse!("a variable is declared but not defined: link the module first"),
    };
    let length = length(module, element, size)?;
    let global = add_array(module, space, element, length, site);
    if space == Space::Shared && (is_volatile || storage.has_volatile_access) {
        module.globals[global as usize]
            .decorations
            .push("Volatile".to_owned());
    }
    Ok(Memory::Global(global))
}

/// How many elements hold so many bytes.
fn length(module: &mut ImportedModule, element: TypeId, bytes: Option<Size>) -> Result<Size> {
    let (bytes, stride) = (
        bytes.ok_or_else(Layout::missing)?,
        module.types.stride(element),
    );
    if u64::from(bytes.default) > MAX_VALUE_BYTES {
        let what = "a variable has too many bytes";
        return Err(Refusal::over_limit(what, MAX_VALUE_BYTES as usize));
    }
    let padded = sizes::derive(module, Math::Add, bytes, sizes::fixed(stride - 1));
    Ok(sizes::derive(
        module,
        Math::DivUnchecked,
        padded,
        sizes::fixed(stride),
    ))
}

fn array_type(module: &mut ImportedModule, element: TypeId, length: Size) -> TypeId {
    let stride = module.types.stride(element);
    module.types.intern(Type::Array {
        length: length.default.max(1),
        element,
        stride,
        length_from: length.from,
    })
}

/// At least so many bytes, with each pointer as an integer.
fn bytes_of(
    module: &mut ImportedModule,
    Contents {
        mut bytes,
        pointers,
    }: Contents,
    least: u32,
) -> Vec<u8> {
    bytes.resize(bytes.len().max(least as usize), 0);
    for pointer in pointers {
        let (tag, size) = (
            module.kernel.tag(pointer.allocation),
            module.kernel.pointer_bytes as usize,
        );
        let number = integers::of_constant(module, pointer.offset, tag).to_le_bytes();
        bytes[pointer.position as usize..][..size].copy_from_slice(&number[..size]);
    }
    bytes
}
