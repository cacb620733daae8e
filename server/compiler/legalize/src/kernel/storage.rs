//! Declares an array of words for each allocation that is accessed.

use crate::Builder;
use spvc_import::kernel::{Allocation, AllocationKind, Layout, Words};
use spvc_import::{ImportedModule, Refusal, Result, Size};
use spvc_ir::limits::MAX_VALUE_BYTES;
use spvc_ir::{
    ConstantId, GlobalVariable, Imported, Math, Op, Origin, ResourceKind, Space, Specialization,
    Type, TypeId, Value,
};

pub(super) fn declare_all(module: &mut ImportedModule) -> Result<()> {
    for index in 0..module.kernel.allocations.len() {
        let Allocation { storage, site, .. } = module.kernel.allocations[index];
        if storage.is_accessed {
            let words = declare(module, index).map_err(|it| it.within(site))?;
            module.kernel.allocations[index].storage.words = Some(words);
        }
    }
    Ok(())
}

/// The type of the resource that a buffer argument becomes.
pub(super) fn buffer_type(module: &mut ImportedModule, allocation: u32) -> TypeId {
    let buffer = Type::Resource {
        kind: ResourceKind::Buffer,
        contents: runtime_array(module, TypeId::U32),
        writable: module.kernel.allocations[allocation as usize]
            .storage
            .is_written,
    };
    module.types.intern(buffer)
}

/// A pointer to the bytes of an allocation that is accessed, as a `ty`.
pub(super) fn view(b: &mut Builder, allocation: u32, ty: TypeId) -> Value {
    let words = b.kernel.allocations[allocation as usize].storage.words;
    let words = match words.expect("the allocation is accessed") {
        Words::Global(index) => super::global_pointer(b, index),
        Words::Constant(constant) => {
            let array = b.constants.ty(constant);
            let pointer = b.types.pointer(Space::Constant, array, false);
            b.push_exactly(Op::AddressOf, pointer, &[constant.into()])
        }
        Words::Buffer => {
            let buffer = buffer_type(b, allocation);
            let buffer = b.push_exactly(Op::Imported(Imported::Resource(allocation)), buffer, &[]);
            b.contents(buffer)
        }
    };
    let pointer = b.pointer_like(words, ty);
    b.push_exactly(Op::View, pointer, &[words])
}

pub(super) fn runtime_array(module: &mut ImportedModule, element: TypeId) -> TypeId {
    let stride = module.types.stride(element);
    module.types.intern(Type::RuntimeArray { element, stride })
}

fn declare(module: &mut ImportedModule, index: usize) -> Result<Words> {
    let allocation = module.kernel.allocations[index].clone();
    let space = match allocation.kind {
        AllocationKind::Buffer => return Ok(Words::Buffer),
        AllocationKind::Constant(_) if allocation.storage.is_written => {
            refuse!("a constant is written to")
        }
        AllocationKind::Constant(bytes) => {
            let ty = word_array(module, allocation.size)?;
            return Ok(Words::Constant(constant_words(module, ty, &bytes?)));
        }
        // No function recurses, so one array serves all the calls that an invocation makes.
        AllocationKind::Private => Space::Private,
        AllocationKind::Workgroup => Space::Shared,
        AllocationKind::BuiltIn { .. } => refuse!("a pointer is taken to a built-in"),
        AllocationKind::External => refuse!(
            "a variable that outlives the kernel, or that is defined elsewhere, cannot be retargeted"
        ),
    };
    let is_volatile = space == Space::Shared
        && (allocation.is_volatile || allocation.storage.has_volatile_access);
    let global = GlobalVariable {
        space,
        ty: word_array(module, allocation.size)?,
        site: allocation.site,
        initial: None,
        decorations: Vec::from_iter(is_volatile.then(|| "Volatile".to_owned())),
    };
    module.globals.push(global);
    Ok(Words::Global(module.globals.len() as u32 - 1))
}

/// The type of an array of words that holds so many bytes.
fn word_array(module: &mut ImportedModule, bytes: Option<Size>) -> Result<TypeId> {
    let Size { default, from } = bytes.ok_or_else(Layout::missing)?;
    if u64::from(default) > MAX_VALUE_BYTES {
        let what = "a variable has too many bytes";
        return Err(Refusal::over_limit(what, MAX_VALUE_BYTES as usize));
    }
    let length_from = from.map(|bytes| {
        let padded = derive(module, Math::Add, bytes, 3, default + 3);
        derive(module, Math::DivUnchecked, padded, 4, default.div_ceil(4))
    });
    Ok(module.types.intern(Type::Array {
        length: default.div_ceil(4).max(1),
        element: TypeId::U32,
        stride: 4,
        length_from,
    }))
}

/// Adds a specialization that follows from another and a constant, and gives its index.
fn derive(module: &mut ImportedModule, math: Math, from: u32, by: u32, default: u32) -> u32 {
    let [by, default] = [by, default].map(|it| module.constants.scalar(TypeId::U32, it.into()));
    let origin = Origin::Derived(
        math,
        Box::new([Value::of_instruction(from as usize), by.into()]),
    );
    module
        .specializations
        .push(Specialization { origin, default });
    module.specializations.len() as u32 - 1
}

/// An array of words that starts with these bytes, and is zero after them.
fn constant_words(module: &mut ImportedModule, ty: TypeId, bytes: &[u8]) -> ConstantId {
    let plain = &mut module.editor.module;
    if bytes.iter().all(|it| *it == 0) {
        return plain.constants.zero(&plain.types, ty);
    }
    let mut padded = bytes.to_vec();
    padded.resize(plain.types.size(ty) as usize, 0);
    let word = |it: &[u8; 4]| {
        plain
            .constants
            .scalar(TypeId::U32, u32::from_le_bytes(*it).into())
    };
    let words: Vec<_> = padded.as_chunks().0.iter().map(word).collect();
    plain.constants.composite(ty, &words)
}
