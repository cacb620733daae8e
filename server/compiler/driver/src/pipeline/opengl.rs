//! Assigns OpenGL's bindings once for all the stages of a pipeline.
//!
//! A resource keeps the binding that it had when its stage was compiled alone, wherever that is free and
//! every device has it. So most stages of a pipeline are the very modules that they are alone.

use std::{collections::BTreeMap, ops::Range};

use spvc_spirv::{
    Module,
    reflection::{BindingKind, Origin},
};

use super::{LayoutBinding, PipelineStage};
use crate::{Error, error::internal};

/// How many bindings of a kind every device has.
fn guaranteed(kind: BindingKind) -> u32 {
    match kind {
        BindingKind::UniformBlock => 72,
        BindingKind::Texture => 80,
        BindingKind::StorageBlock | BindingKind::StorageImage => 8,
    }
}

/// The bindings of one kind that are taken: the end of each run, by its start.
#[derive(Default)]
struct Taken {
    runs: BTreeMap<u32, u32>,
    /// No search goes below this, so that all of them together take linear time.
    searched: u32,
}

pub(super) fn assign(
    bindings: &mut [LayoutBinding],
    stages: &mut [PipelineStage],
) -> Result<(), Error> {
    let (mut taken, mut homeless) = (BTreeMap::<BindingKind, Taken>::new(), Vec::new());
    // They are in order of their origins, so those that the source itself has put in set 0 come first.
    for binding in bindings.iter_mut() {
        let (Some(kind), at) = (binding.kind.binding_kind(), binding.descriptor) else {
            continue;
        };
        let run = at.binding..at.binding.saturating_add(at.count.max(1));
        let is_stated = binding.origin
            == Some(Origin::Descriptor {
                set: 0,
                binding: at.binding,
            });
        let taken = taken.entry(kind).or_default();
        match (is_stated || run.end <= guaranteed(kind)) && taken.first_clash(&run).is_none() {
            true => _ = taken.runs.insert(run.start, run.end),
            false => homeless.push((kind, binding)),
        }
    }
    for (kind, binding) in homeless {
        let at = &mut binding.descriptor;
        at.binding = taken.entry(kind).or_default().take_lowest(at.count.max(1));
    }

    let mut moves = vec![BTreeMap::new(); stages.len()];
    for binding in &*bindings {
        let new = binding.descriptor.binding;
        for &(stage, old) in binding.uses.iter().filter(|it| it.1 != new) {
            moves[stage].insert((binding.kind.binding_kind(), old), new);
        }
    }
    bindings.sort_by_key(|it| (it.kind.binding_kind(), it.descriptor.binding));
    let changed = stages.iter_mut().zip(moves).filter(|it| !it.1.is_empty());
    for (stage, moves) in changed {
        rebind(stage, |kind, old| {
            *moves.get(&(Some(kind), old)).unwrap_or(&old)
        })?;
    }
    Ok(())
}

fn rebind(stage: &mut PipelineStage, new: impl Fn(BindingKind, u32) -> u32) -> Result<(), Error> {
    let words = spvc_spirv::from_bytes(&stage.module);
    let module = Module::read_declarations(&words).map_err(internal("a stage cannot be read"))?;
    stage.module = spvc_spirv::to_bytes(&spvc_import::shader::rebound(&module, &new)).into();
    stage.is_rebound = true;
    for entry in &mut stage.reflection.entry_points {
        for parameter in &mut entry.parameters {
            if let (Some(kind), Some(at)) = (
                parameter.descriptor_kind().binding_kind(),
                &mut parameter.descriptor,
            ) {
                let (set, binding) = (0, at.binding);
                parameter
                    .origin
                    .get_or_insert(Origin::Descriptor { set, binding });
                at.binding = new(kind, binding);
            }
        }
        for binding in entry.values.iter_mut().flat_map(|it| &mut it.binding) {
            *binding = new(BindingKind::UniformBlock, *binding);
        }
    }
    Ok(())
}

impl Taken {
    /// The end of a run that has a binding of this one.
    fn first_clash(&self, run: &Range<u32>) -> Option<u32> {
        let (_, &end) = self.runs.range(..run.end).next_back()?;
        (end > run.start).then_some(end)
    }

    fn take_lowest(&mut self, count: u32) -> u32 {
        while let Some(end) =
            self.first_clash(&(self.searched..self.searched.saturating_add(count)))
        {
            self.searched = end;
        }
        self.runs
            .insert(self.searched, self.searched.saturating_add(count));
        self.searched
    }
}
