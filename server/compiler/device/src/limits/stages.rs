//! The limits on one entry point.

use super::{Demand, descriptors};
use crate::Subject;
use spvc_spirv::reflection::{EntryPoint, ParameterKind, Stage, Varying};
use std::collections::BTreeMap;

/// The limits on a workgroup's axes, its invocations and its memory.
#[rustfmt::skip]
const WORKGROUPS: [(Stage, [&str; 3], &str, &str); 3] = [
    (Stage::Compute, ["maxComputeWorkGroupSize[0]", "maxComputeWorkGroupSize[1]", "maxComputeWorkGroupSize[2]"],
     "maxComputeWorkGroupInvocations", "maxComputeSharedMemorySize"),
    (Stage::Task, ["maxTaskWorkGroupSize[0]", "maxTaskWorkGroupSize[1]", "maxTaskWorkGroupSize[2]"],
     "maxTaskWorkGroupInvocations", "maxTaskSharedMemorySize"),
    (Stage::Mesh, ["maxMeshWorkGroupSize[0]", "maxMeshWorkGroupSize[1]", "maxMeshWorkGroupSize[2]"],
     "maxMeshWorkGroupInvocations", "maxMeshSharedMemorySize"),
];

/// The limits on the components of a stage's inputs and of its outputs.
#[rustfmt::skip]
const COMPONENTS: [(Stage, Option<&str>, Option<&str>); 6] = [
    (Stage::Vertex, None, Some("maxVertexOutputComponents")),
    (Stage::TessellationControl, Some("maxTessellationControlPerVertexInputComponents"), Some("maxTessellationControlPerVertexOutputComponents")),
    (Stage::TessellationEvaluation, Some("maxTessellationEvaluationInputComponents"), Some("maxTessellationEvaluationOutputComponents")),
    (Stage::Geometry, Some("maxGeometryInputComponents"), Some("maxGeometryOutputComponents")),
    (Stage::Mesh, None, Some("maxMeshOutputComponents")),
    (Stage::Fragment, Some("maxFragmentInputComponents"), None),
];

/// The limits on an execution mode's operand.
#[rustfmt::skip]
const MODES: [(Stage, &str, &str, &str); 5] = [
    (Stage::TessellationControl, "OutputVertices", "maxTessellationPatchSize", "vertices in a patch"),
    (Stage::Geometry, "OutputVertices", "maxGeometryOutputVertices", "output vertices"),
    (Stage::Geometry, "Invocations", "maxGeometryShaderInvocations", "invocations"),
    (Stage::Mesh, "OutputVertices", "maxMeshOutputVertices", "output vertices"),
    (Stage::Mesh, "OutputPrimitivesEXT", "maxMeshOutputPrimitives", "output primitives"),
];

pub(crate) fn of_entry_point(entry: &EntryPoint) -> Vec<Demand> {
    let mut demands = Vec::new();
    add_workgroup(entry, &mut demands);
    add_varyings(entry, &mut demands);
    for (stage, mode, limit, unit) in MODES {
        if let Some(&[amount]) = entry.mode(mode).filter(|_| stage == entry.stage) {
            demands.push(Demand::new(limit, amount, unit, Subject::EntryPoint));
        }
    }
    if let Some(range) = entry.push_range {
        let values = entry
            .parameters
            .iter()
            .filter(|it| it.kind == ParameterKind::Value);
        let last = values.max_by_key(|it| it.offset).map_or("", |it| &it.name);
        let (end, subject) = (range.offset + range.size, Subject::Named(last.into()));
        demands.push(Demand::new(
            "maxPushConstantsSize",
            end,
            "bytes of push constants",
            subject,
        ));
    }
    let colours = entry
        .outputs
        .iter()
        .filter(|_| entry.stage == Stage::Fragment);
    demands.extend(descriptors::of_stage(entry, locations_taken(colours)));
    demands
}

fn add_workgroup(entry: &EntryPoint, demands: &mut Vec<Demand>) {
    let Some((_, axes, invocations, memory)) =
        WORKGROUPS.into_iter().find(|it| it.0 == entry.stage)
    else {
        return;
    };
    let (size, ids) = (
        entry.workgroup_size.unwrap_or([1; 3]),
        entry.workgroup_size_ids,
    );
    let units = [
        "invocations along x of a workgroup",
        "invocations along y of a workgroup",
        "invocations along z of a workgroup",
    ];
    for axis in 0..3 {
        let demand = Demand::new(axes[axis], size[axis], units[axis], Subject::Workgroup);
        demands.push(demand.by_default(ids[axis].is_some()));
    }
    let all = size.into_iter().map(u64::from).fold(1, u64::saturating_mul);
    let demand = Demand::new(
        invocations,
        all,
        "invocations in a workgroup",
        Subject::Workgroup,
    );
    demands.push(demand.by_default(ids != [None; 3]));
    let subject = Subject::Shared(entry.largest_shared.clone());
    let demand = Demand::new(
        memory,
        entry.shared_bytes,
        "bytes of shared memory",
        subject,
    );
    demands.push(demand.by_default(entry.is_shared_specialized));
}

fn add_varyings(entry: &EntryPoint, demands: &mut Vec<Demand>) {
    let (inputs, outputs) = (entry.inputs.iter(), entry.outputs.iter());
    let per_vertex = |it: &&Varying| !it.has("Patch");
    if let Some((_, of_inputs, of_outputs)) = COMPONENTS.into_iter().find(|it| it.0 == entry.stage)
    {
        let (inputs, outputs) = (
            inputs.clone().filter(per_vertex),
            outputs.clone().filter(per_vertex),
        );
        demands.extend(of_inputs.map(|it| components(it, "components of inputs", inputs)));
        demands.extend(of_outputs.map(|it| components(it, "components of outputs", outputs)));
    }
    match entry.stage {
        Stage::Vertex => demands.push(locations(
            "maxVertexInputAttributes",
            "locations of vertex inputs",
            inputs,
        )),
        Stage::TessellationControl => {
            let (limit, unit) = (
                "maxTessellationControlPerPatchOutputComponents",
                "components of outputs",
            );
            let taken = locations_taken(outputs.clone().filter(|it| !per_vertex(it)));
            demands.push(Demand::new(limit, 4 * taken, unit, Subject::EntryPoint));
        }
        Stage::Geometry => {
            let used = outputs
                .clone()
                .flat_map(Varying::leaves)
                .filter(|it| !it.unused);
            let one = used.filter_map(|it| it.loaded.as_ref());
            let one: u64 = one
                .map(|it| u64::from(it.components()) * u64::from(it.count))
                .sum();
            let vertices = entry
                .mode("OutputVertices")
                .and_then(|it| it.first().copied());
            let (all, unit) = (
                one.saturating_mul(vertices.unwrap_or(0).into()),
                "components in all its vertices",
            );
            demands.push(Demand::new(
                "maxGeometryTotalOutputComponents",
                all,
                unit,
                Subject::EntryPoint,
            ));
        }
        Stage::Fragment => {
            let has_second_colour = outputs.clone().any(|it| it.index > 0);
            let limits = ["maxFragmentOutputAttachments", "maxColorAttachments"].into_iter();
            let limits = limits.chain(has_second_colour.then_some("maxFragmentDualSrcAttachments"));
            demands.extend(limits.map(|it| locations(it, "colour attachments", outputs.clone())));
        }
        _ => {}
    }
    for side in [&entry.inputs, &entry.outputs] {
        let [clip, cull] =
            ["clip_distance", "cull_distance"].map(|it| built_in_components(side, it));
        let demand =
            |limit, amount: u64, unit| Demand::new(limit, amount, unit, Subject::EntryPoint);
        demands.extend([
            demand("maxClipDistances", clip, "clip distances"),
            demand("maxCullDistances", cull, "cull distances"),
            demand(
                "maxCombinedClipAndCullDistances",
                clip + cull,
                "clip and cull distances",
            ),
        ]);
    }
}

/// The locations up to the last that is taken.
fn locations<'a>(
    limit: &'static str,
    unit: &'static str,
    varyings: impl Iterator<Item = &'a Varying>,
) -> Demand {
    let end =
        |it: &'a Varying| Some((u64::from(it.location?) + u64::from(it.locations), &*it.name));
    let with_members = varyings.flat_map(|it| it.members.iter().chain([it]));
    let (end, name) = with_members
        .filter_map(end)
        .max_by_key(|it| it.0)
        .unwrap_or_default();
    Demand::new(limit, end, unit, Subject::Named(name.into()))
}

/// Each location must be among those that the limit gives, and the built-ins must have room too.
fn components<'a>(
    limit: &'static str,
    unit: &'static str,
    varyings: impl Iterator<Item = &'a Varying> + Clone,
) -> Demand {
    let built_ins = ["position", "point_size", "clip_distance", "cull_distance"].into_iter();
    let built_ins: u64 = built_ins
        .map(|it| built_in_components(varyings.clone(), it))
        .sum();
    let mut demand = locations(limit, unit, varyings.clone());
    demand.amount = (4 * demand.amount).max(4 * locations_taken(varyings) + built_ins);
    demand
}

fn locations_taken<'a>(varyings: impl Iterator<Item = &'a Varying>) -> u64 {
    // Variables share a location if they have different components of it.
    let starts = varyings.filter_map(|it| Some((it.location?, u64::from(it.locations))));
    starts.collect::<BTreeMap<_, _>>().values().sum()
}

fn built_in_components<'a>(varyings: impl IntoIterator<Item = &'a Varying>, name: &str) -> u64 {
    let mut used = varyings.into_iter().filter(|it| !it.unused);
    let found = used.find(|it| it.builtin.as_deref() == Some(name));
    let shape = found.and_then(|it| it.loaded.as_ref());
    shape.map_or(0, |it| u64::from(it.lanes) * u64::from(it.count))
}
