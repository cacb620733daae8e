//! Finds where a module binds each resource, from its words alone.

use super::interface::{BindingKind, Slot};
use foldhash::HashSet;
use rspirv::spirv::{BuiltIn, Decoration, ExecutionMode, Op, StorageClass};
use spvc_spirv::{Id, Instruction, Module, Patch};

/// A binding of set 0 that OpenGL cannot take as it is, because two resources of one entry point
/// claim it.
///
/// Vulkan gives a whole array one binding. OpenGL gives one to each element, and cannot link two
/// blocks that share a binding.
pub fn opengl_collision(source: &Module) -> Option<u32> {
    let slots = variables(source).filter_map(|it| Some((slot(source, it)?, it.id)));
    let mut all: Vec<_> = slots.filter(|it| it.0.set == 0).collect();
    all.sort_by_key(|(slot, _)| (slot.kind, slot.binding));
    let handles_may_overlap = is_for_opengl(source);
    let collides = |&[(first, id), (next, _)]: &[(Slot, Id); 2]| {
        let is_covered = next.binding.wrapping_sub(first.binding) < count(source, id);
        let is_intended = handles_may_overlap || first.binding == next.binding;
        (first.kind == next.kind && is_covered && (first.kind.is_block() || !is_intended))
            .then_some(next.binding)
    };
    let among = |slots: &[(Slot, Id)]| slots.array_windows().find_map(collides);
    let found = among(&all)?;
    if source.entry_points.len() == 1 {
        return Some(found);
    }
    source.entry_points.iter().find_map(|entry| {
        let used = used_ids(source, entry.function);
        let own = all.iter().copied().filter(|it| used.contains(&it.1));
        among(&own.collect::<Vec<_>>())
    })
}

/// The module with the binding that `new` gives for each resource's kind and binding.
pub fn rebound(source: &Module, new: impl Fn(BindingKind, u32) -> u32) -> Vec<u32> {
    const BINDING: u32 = Decoration::Binding as u32;
    let mut patch = Patch::new(source.words);
    for it in source.all(Op::Decorate) {
        if let &[variable, BINDING, old] = it.operands
            && let Some(slot) = source.get(variable).and_then(|it| slot(source, &it))
        {
            patch.set_operand(&it, 2, new(slot.kind, old));
        }
    }
    patch.finish()
}

/// The variables outside the functions.
pub(super) fn variables<'s, 'a>(
    source: &'s Module<'a>,
) -> impl Iterator<Item = &'s Instruction<'a>> + Clone {
    let declarations = source.declarations.iter();
    declarations.filter(|it| it.op == Op::Variable)
}

/// `None` for a variable that is neither a block nor a handle, nor an array of either.
pub(super) fn slot(source: &Module, variable: &Instruction) -> Option<Slot> {
    let mut one = source.get(source.pointee(variable.id).ok()?)?;
    if matches!(one.op, Op::TypeArray | Op::TypeRuntimeArray) {
        one = source.get(one.word(0).ok()?)?;
    }
    let kind = match (StorageClass::from_u32(variable.word(0).ok()?)?, one.op) {
        (StorageClass::Uniform, _) if !source.has(one.id, Decoration::BufferBlock) => {
            BindingKind::UniformBlock
        }
        (StorageClass::Uniform | StorageClass::StorageBuffer, _) => BindingKind::StorageBlock,
        (StorageClass::UniformConstant, Op::TypeImage) if one.word(5) == Ok(2) => {
            BindingKind::StorageImage
        }
        (StorageClass::UniformConstant, Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage) => {
            BindingKind::Texture
        }
        _ => return None,
    };
    let stated = |it| source.decoration(variable.id, None, it).unwrap_or(0);
    Some(Slot {
        set: stated(Decoration::DescriptorSet),
        binding: stated(Decoration::Binding),
        kind,
    })
}

/// Whether the module has something that OpenGL allows and Vulkan does not.
pub(super) fn is_for_opengl(source: &Module) -> bool {
    let mut modes = source.entry_points.iter().flat_map(|it| source.modes(it));
    modes.any(|it| it.word(1) == Ok(ExecutionMode::OriginLowerLeft as u32))
        || variables(source).any(|it| {
            let is_bound = source.has(it.id, Decoration::Binding)
                || it.word(0) == Ok(StorageClass::UniformConstant as u32);
            matches!(
                source.builtin(it.id),
                Some(BuiltIn::VertexId | BuiltIn::InstanceId)
            ) || (is_bound && !source.has(it.id, Decoration::DescriptorSet))
        })
}

/// How many resources a variable stands for.
fn count(source: &Module, variable: Id) -> u32 {
    let ty = source.pointee(variable).ok().and_then(|it| source.get(it));
    let array = ty.filter(|it| it.op == Op::TypeArray);
    let length = array.and_then(|it| source.number(it.word(1).ok()?));
    length.unwrap_or(1) as u32
}

/// Every id that a function or its callees mention.
fn used_ids(source: &Module, function: Id) -> HashSet<Id> {
    let (mut used, mut pending) = (HashSet::default(), vec![function]);
    while let Some(id) = pending.pop() {
        let instructions = source.functions.get(&id).into_iter();
        let ids = instructions
            .flat_map(|it| it.instructions())
            .flat_map(|it| it.ids());
        pending.extend(ids.filter(|id| used.insert(*id)));
    }
    used
}
