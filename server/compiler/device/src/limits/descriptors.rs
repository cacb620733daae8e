//! The limits on descriptors.

use super::Demand;
use crate::Subject;
use spvc_spirv::reflection::ParameterKind::{self, *};
use spvc_spirv::reflection::{Descriptor, EntryPoint};
use std::collections::BTreeMap;

/// One binding of a layout.
#[derive(Clone, Copy)]
pub struct Bound<'a> {
    pub name: &'a str,
    pub kind: ParameterKind,
    pub descriptor: Descriptor,
}

/// The kinds of descriptor that count towards the same limits.
struct Class {
    unit: &'static str,
    kinds: &'static [ParameterKind],
    /// For one stage and for a whole layout. The second of each is for sets that are updated after they
    /// are bound.
    limits: [[&'static str; 2]; 2],
}

const RESOURCES: [&str; 2] = [
    "maxPerStageResources",
    "maxPerStageUpdateAfterBindResources",
];

#[rustfmt::skip]
const CLASSES: [Class; 7] = [
    Class { unit: "samplers", kinds: &[Sampler, SampledImage], limits: [
        ["maxPerStageDescriptorSamplers", "maxPerStageDescriptorUpdateAfterBindSamplers"],
        ["maxDescriptorSetSamplers", "maxDescriptorSetUpdateAfterBindSamplers"]] },
    Class { unit: "uniform buffers", kinds: &[Uniform], limits: [
        ["maxPerStageDescriptorUniformBuffers", "maxPerStageDescriptorUpdateAfterBindUniformBuffers"],
        ["maxDescriptorSetUniformBuffers", "maxDescriptorSetUpdateAfterBindUniformBuffers"]] },
    Class { unit: "storage buffers", kinds: &[Buffer, Block], limits: [
        ["maxPerStageDescriptorStorageBuffers", "maxPerStageDescriptorUpdateAfterBindStorageBuffers"],
        ["maxDescriptorSetStorageBuffers", "maxDescriptorSetUpdateAfterBindStorageBuffers"]] },
    Class { unit: "sampled images", kinds: &[Image, SampledImage, TexelBuffer], limits: [
        ["maxPerStageDescriptorSampledImages", "maxPerStageDescriptorUpdateAfterBindSampledImages"],
        ["maxDescriptorSetSampledImages", "maxDescriptorSetUpdateAfterBindSampledImages"]] },
    Class { unit: "storage images", kinds: &[StorageImage, StorageTexelBuffer], limits: [
        ["maxPerStageDescriptorStorageImages", "maxPerStageDescriptorUpdateAfterBindStorageImages"],
        ["maxDescriptorSetStorageImages", "maxDescriptorSetUpdateAfterBindStorageImages"]] },
    Class { unit: "input attachments", kinds: &[InputAttachment], limits: [
        ["maxPerStageDescriptorInputAttachments", "maxPerStageDescriptorUpdateAfterBindInputAttachments"],
        ["maxDescriptorSetInputAttachments", "maxDescriptorSetUpdateAfterBindInputAttachments"]] },
    Class { unit: "acceleration structures", kinds: &[AccelerationStructure], limits: [
        ["maxPerStageDescriptorAccelerationStructures", "maxPerStageDescriptorUpdateAfterBindAccelerationStructures"],
        ["maxDescriptorSetAccelerationStructures", "maxDescriptorSetUpdateAfterBindAccelerationStructures"]] },
];

fn pairs() -> impl Iterator<Item = [&'static str; 2]> {
    CLASSES.iter().flat_map(|it| it.limits).chain([RESOURCES])
}

pub(crate) fn names_after_bind() -> impl Iterator<Item = &'static str> {
    pairs().map(|it| it[1])
}

/// The limit that takes this one's place for sets that are updated after they are bound.
pub(crate) fn after_bind(limit: &str) -> Option<&'static str> {
    pairs().find(|it| it[0] == limit).map(|it| it[1])
}

pub(crate) fn of_layout(bindings: &[Bound]) -> impl Iterator<Item = Demand> {
    let demand = |it: &Class| {
        count(bindings, it.limits[1][0], it.unit, |kind| {
            it.kinds.contains(&kind)
        })
    };
    CLASSES.iter().map(demand)
}

/// `attachments` is how many colours the stage writes.
pub(super) fn of_stage(entry: &EntryPoint, attachments: u64) -> Vec<Demand> {
    let mut demands = Vec::new();
    let mut bindings = Vec::new();
    // A layout needs only what is used, and one file may declare the resources of many entry points.
    for it in entry.parameters.iter().filter(|it| !it.unused) {
        let Some(descriptor) = it.descriptor else {
            continue;
        };
        let (name, kind) = (&*it.name, it.descriptor_kind());
        bindings.push(Bound {
            name,
            kind,
            descriptor,
        });
        let mut add = |limit, amount, unit| {
            demands.push(Demand::new(
                limit,
                amount,
                unit,
                Subject::Named(name.into()),
            ))
        };
        add(
            "maxBoundDescriptorSets",
            u64::from(descriptor.set) + 1,
            "descriptor sets",
        );
        match kind {
            Uniform => add(
                "maxUniformBufferRange",
                it.size.into(),
                "bytes in a uniform buffer",
            ),
            Block => add(
                "maxStorageBufferRange",
                it.size.into(),
                "bytes in a storage buffer",
            ),
            _ => {}
        }
    }
    if let Some(binding) = entry.values.and_then(|it| it.binding) {
        bindings.push(Bound {
            name: "",
            kind: Uniform,
            descriptor: Descriptor {
                set: 0,
                binding,
                count: 1,
            },
        });
    }
    for class in &CLASSES {
        let is_counted = |kind| class.kinds.contains(&kind);
        demands.push(count(&bindings, class.limits[0][0], class.unit, is_counted));
    }
    let is_resource = |kind| !matches!(kind, Sampler | AccelerationStructure);
    let mut resources = count(
        &bindings,
        RESOURCES[0],
        "resources and attachments",
        is_resource,
    );
    resources.amount += attachments;
    demands.push(resources);
    if entry.stage == spvc_spirv::reflection::Stage::Fragment {
        let (limit, unit) = (
            "maxFragmentCombinedOutputResources",
            "storage buffers, storage images and attachments",
        );
        let mut outputs = count(&bindings, limit, unit, |it| {
            matches!(it, Buffer | Block | StorageImage)
        });
        outputs.amount += attachments;
        demands.push(outputs);
    }
    demands.extend(of_layout(&bindings));
    demands
}

/// Variables that share a binding count once, and an array of unknown length as one. The subject is
/// the last of the longest.
fn count(
    bindings: &[Bound],
    limit: &'static str,
    unit: &'static str,
    is_counted: impl Fn(ParameterKind) -> bool,
) -> Demand {
    let counted = bindings.iter().filter(|it| is_counted(it.kind));
    let mut counts = BTreeMap::new();
    for Bound { descriptor: at, .. } in counted.clone() {
        let known = counts.entry((at.set, at.binding)).or_insert(1);
        *known = u64::from(at.count).max(*known);
    }
    let longest = counted.max_by_key(|it| it.descriptor.count);
    let subject = Subject::Named(longest.map_or("", |it| it.name).into());
    Demand::new(limit, counts.values().sum::<u64>(), unit, subject)
}
