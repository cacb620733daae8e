//! Where the host binds each of a shader's resources.
//!
//! Vulkan gives a whole array one binding. OpenGL gives one to each element, counts each kind of
//! resource by itself, and cannot link two blocks at one binding.

use crate::instruction::Id;
use crate::source::Source;
use foldhash::{HashMap, HashSet};
use rspirv::spirv::{BuiltIn, Decoration, ExecutionMode, Op, StorageClass};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Kind {
    UniformBlock,
    StorageBlock,
    Texture,
    StorageImage,
}

/// Variables with the same slot are the same resource.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Slot {
    /// Push constants come after all the others.
    pub set: u32,
    pub binding: u32,
    pub kind: Kind,
}

impl Kind {
    pub(super) fn is_block(self) -> bool {
        matches!(self, Self::UniformBlock | Self::StorageBlock)
    }
}

/// `None` for a variable that is no block and no handle.
pub(super) fn slot(source: &Source, variable: Id) -> Option<Slot> {
    let class = source.definition(variable).ok()?.word(0).ok()?;
    let mut one = source.definition(source.pointee(variable).ok()?).ok()?;
    if matches!(one.op, Op::TypeArray | Op::TypeRuntimeArray) {
        one = source.definition(one.word(0).ok()?).ok()?;
    }
    let stated = |it| source.decoration(variable, None, it).unwrap_or(0);
    let (mut set, binding) = (
        stated(Decoration::DescriptorSet),
        stated(Decoration::Binding),
    );
    let kind = match (StorageClass::from_u32(class)?, one.op) {
        (StorageClass::PushConstant, _) => {
            set = u32::MAX;
            Kind::UniformBlock
        }
        (StorageClass::Uniform, _) if !source.has(one.id, Decoration::BufferBlock) => {
            Kind::UniformBlock
        }
        (StorageClass::Uniform | StorageClass::StorageBuffer, _) => Kind::StorageBlock,
        (StorageClass::UniformConstant, Op::TypeImage) if one.word(5) == Ok(2) => {
            Kind::StorageImage
        }
        (StorageClass::UniformConstant, Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage) => {
            Kind::Texture
        }
        _ => return None,
    };
    Some(Slot { set, binding, kind })
}

/// How many resources a variable stands for.
pub(super) fn count(source: &Source, variable: Id) -> u32 {
    let ty = source
        .pointee(variable)
        .and_then(|it| source.definition(it));
    let array = ty.ok().filter(|it| it.op == Op::TypeArray);
    let length = array.and_then(|it| source.number(it.word(1).ok()?));
    length.unwrap_or(1) as u32
}

/// OpenGL's binding for each slot. Set 0 keeps its bindings, but for one that an earlier array would
/// cover. That one, and then the later sets, follow the highest binding so far.
pub(super) fn on_opengl(source: &Source, variables: &[(Slot, Id)]) -> HashMap<Slot, u32> {
    let (mut bindings, mut ends) = (HashMap::default(), HashMap::<Kind, u32>::default());
    let (mut moved, mut free, may_move) = (Vec::new(), 0_u32, !is_for_opengl(source));
    for group in variables.chunk_by(|a, b| a.0 == b.0) {
        let (slot, counts) = (group[0].0, group.iter().map(|it| count(source, it.1)));
        let (count, end) = (
            counts.max().unwrap_or(1),
            ends.entry(slot.kind).or_default(),
        );
        if slot.set > 0 || (may_move && slot.binding < *end) {
            moved.push((slot, count));
        } else {
            *end = slot.binding.saturating_add(count).max(*end);
            free = free.max(*end);
            bindings.insert(slot, slot.binding);
        }
    }
    for group in moved.chunk_by(|a, b| (a.0.set, a.0.binding) == (b.0.set, b.0.binding)) {
        bindings.extend(group.iter().map(|it| (it.0, free)));
        free = free.saturating_add(group.iter().map(|it| it.1).max().unwrap_or(1));
    }
    bindings
}

/// A binding of set 0 that OpenGL cannot take as it is, since two resources of one entry point claim it.
pub(crate) fn collision(source: &Source) -> Option<u32> {
    let variables = source
        .declarations
        .iter()
        .filter(|it| it.op == Op::Variable);
    let slots = variables.filter_map(|it| Some((slot(source, it.id)?, it.id)));
    let mut all: Vec<_> = slots.filter(|it| it.0.set == 0).collect();
    all.sort_by_key(|(slot, _)| (slot.kind, slot.binding));
    let handles_may_overlap = is_for_opengl(source);
    let collides = |&[(first, id), (next, _)]: &[(Slot, Id); 2]| {
        let is_covered = next.binding.wrapping_sub(first.binding) < count(source, id);
        let is_meant = handles_may_overlap || first.binding == next.binding;
        (first.kind == next.kind && is_covered && (first.kind.is_block() || !is_meant))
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

fn used_ids(source: &Source, entry: Id) -> HashSet<Id> {
    let (mut used, mut pending) = (HashSet::default(), vec![entry]);
    while let Some(id) = pending.pop() {
        let instructions = source.functions.get(&id).into_iter();
        let ids = instructions
            .flat_map(|it| it.instructions())
            .flat_map(|it| it.ids());
        pending.extend(ids.filter(|id| used.insert(*id)));
    }
    used
}

/// Whether the module has something that Vulkan does not allow, and so counts bindings as OpenGL does.
fn is_for_opengl(source: &Source) -> bool {
    let mut modes = source.entry_points.iter().flat_map(|it| source.modes(it));
    let mut variables = source
        .declarations
        .iter()
        .filter(|it| it.op == Op::Variable);
    modes.any(|it| it.word(1) == Ok(ExecutionMode::OriginLowerLeft as u32))
        || variables.any(|it| {
            let builtin = source.decoration(it.id, None, Decoration::BuiltIn);
            let is_bound_by_set = source.has(it.id, Decoration::DescriptorSet);
            matches!(
                builtin.and_then(BuiltIn::from_u32),
                Some(BuiltIn::VertexId | BuiltIn::InstanceId)
            ) || (source.has(it.id, Decoration::Binding) && !is_bound_by_set)
                || (it.word(0) == Ok(StorageClass::UniformConstant as u32) && !is_bound_by_set)
        })
}
