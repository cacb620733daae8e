//! Reflection agrees with that of SPIRV-Cross on other people's shaders.

use std::{collections::BTreeSet, fs};

use serde_json::Value;
use spvc_client::{
    Includes,
    proto::{CompileRequest, Field, Reflection},
};
use spvc_harness::{
    Run,
    corpora::{gpui, llama, vello},
};

use crate::fixture::{Fixture, request, slice};

/// SPIRV-Cross's lists of resources, and the kind of each.
const LISTS: [(&str, &str); 7] = [
    ("ubos", "uniform"),
    ("ssbos", "block"),
    ("textures", "sampled_image"),
    ("separate_images", "image"),
    ("separate_samplers", "sampler"),
    ("images", "storage_image"),
    ("subpass_inputs", "input_attachment"),
];

/// A line for each fact that both give.
type Facts = BTreeSet<String>;

fn ours(reflection: &Reflection) -> Facts {
    fn add_fields(place: &str, fields: &[Field], reflection: &Reflection, facts: &mut Facts) {
        for field in fields {
            let stride = field.stride.filter(|_| !field.lengths.is_empty());
            let (place, matrix) = (
                format!("{place}+{}", field.offset),
                field.matrix.map(|it| (it.stride, it.row_major)),
            );
            facts.insert(format!("{place} stride {stride:?} matrix {matrix:?}"));
            if let Some(index) = field
                .struct_index
                .filter(|_| !field.type_name.contains("ptr<"))
            {
                add_fields(
                    &place,
                    &reflection.structs[index as usize].fields,
                    reflection,
                    facts,
                );
            }
        }
    }
    let (entry, mut facts) = (&reflection.entry_points[0], Facts::new());
    for it in &entry.parameters {
        let Some(at) = it.descriptor else {
            facts.insert(format!("push+{}", it.offset()));
            continue;
        };
        let place = format!("{} {}.{}", it.kind, at.set, at.binding);
        facts.insert(format!(
            "{place} of {} bytes, {} dimensions",
            it.size,
            it.lengths.len()
        ));
        if it.kind == "block" {
            facts.insert(format!("{place} writable {}", it.writable));
        }
        let fields = it
            .struct_index
            .map(|it| &reflection.structs[it as usize].fields[..]);
        add_fields(&place, fields.unwrap_or_default(), reflection, &mut facts);
    }
    for (side, varyings) in [("inputs", &entry.inputs), ("outputs", &entry.outputs)] {
        facts.extend(
            varyings
                .iter()
                .filter_map(|it| Some(format!("{side} {} {}", it.location?, it.name))),
        );
    }
    let constants = reflection.specialization_constants.iter();
    facts.extend(constants.map(|it| format!("constant {} = {}", it.id, it.default_value)));
    let sizes = entry.workgroup_size.iter().zip(["x", "y", "z"]);
    facts.extend(sizes.map(|(size, axis)| {
        format!(
            "{axis} {}",
            entry.workgroup_size_ids.get(axis).unwrap_or(size)
        )
    }));
    facts
}

fn theirs(report: &Value) -> Facts {
    fn list(value: &Value) -> &[Value] {
        value.as_array().map_or(&[], Vec::as_slice)
    }
    fn add_members(place: &str, ty: &Value, report: &Value, facts: &mut Facts) {
        for member in list(&report["types"][ty.as_str().unwrap()]["members"]) {
            let place = format!("{place}+{}", member["offset"]);
            let matrix = member["matrix_stride"]
                .as_u64()
                .map(|it| (it, member["row_major"] == true));
            let stride = member["array_stride"]
                .as_u64()
                .filter(|_| member["array"].is_array());
            facts.insert(format!("{place} stride {stride:?} matrix {matrix:?}"));
            if member["physical_pointer"] != true {
                add_members(&place, &member["type"], report, facts);
            }
        }
    }
    let mut facts = Facts::new();
    for (name, kind) in LISTS {
        for it in list(&report[name]) {
            let place = format!("{kind} {}.{}", it["set"], it["binding"]);
            let size = it["block_size"].as_u64().unwrap_or(0);
            facts.insert(format!(
                "{place} of {size} bytes, {} dimensions",
                list(&it["array"]).len()
            ));
            if kind == "block" {
                facts.insert(format!("{place} writable {}", it["readonly"] != true));
            }
            add_members(&place, &it["type"], report, &mut facts);
        }
    }
    for block in list(&report["push_constants"]) {
        let members = list(&report["types"][block["type"].as_str().unwrap()]["members"]);
        facts.extend(members.iter().map(|it| format!("push+{}", it["offset"])));
    }
    for side in ["inputs", "outputs"] {
        facts.extend(
            list(&report[side])
                .iter()
                .map(|it| format!("{side} {} {}", it["location"], it["name"].as_str().unwrap())),
        );
    }
    // glslang declares a constant twice if it sets the workgroup's size, once without a name.
    let all = list(&report["specialization_constants"]);
    let is_named = |id: &Value| all.iter().any(|it| it["id"] == *id && it["name"] != "");
    let constants = all
        .iter()
        .filter(|it| it["name"] != "" || !is_named(&it["id"]));
    facts.extend(constants.map(|it| format!("constant {} = {}", it["id"], it["default_value"])));
    let sizes = list(&report["entryPoints"][0]["workgroup_size"])
        .iter()
        .zip(["x", "y", "z"]);
    facts.extend(sizes.map(|(size, axis)| format!("{axis} {size}")));
    facts
}

/// Gives how many facts agree.
fn compare(fixture: &Fixture, name: &str, request: CompileRequest) -> usize {
    let request = CompileRequest {
        features: vec!["all".into()],
        ..request
    };
    let module = fixture
        .client
        .compile_with(request.clone(), &Includes::default())
        .unwrap()
        .module;
    fixture.write("module.spv", &module);
    let report = Run::of(
        fixture
            .command("spirv-cross")
            .args(["module.spv", "--reflect"]),
    )
    .ok()
    .json();
    // Without its notes of WGSL's own types, reflection describes the very structs that the module has.
    let plain = spvc_spirv::raw_instructions(&spvc_harness::words(&module))
        .filter(|it| it.1[0] & 0xffff != 4)
        .flat_map(|it| spvc_harness::bytes(it.1))
        .collect::<Vec<_>>();
    let as_module = CompileRequest {
        source: [&module[..20], &plain].concat().into(),
        language: "spirv".into(),
        ..request
    };
    let (ours, theirs) = (
        ours(&fixture.compile(as_module).reflection.unwrap()),
        theirs(&report),
    );
    assert!(
        ours == theirs,
        "{name}: only ours {:#?}, only theirs {:#?}",
        &ours - &theirs,
        &theirs - &ours
    );
    ours.len()
}

#[test]
fn spirv_cross_agrees() {
    let (fixture, mut facts) = (Fixture::new(), Vec::new());
    for job in slice(llama::jobs().unwrap(), 14) {
        let request = CompileRequest {
            file_name: job.path.display().to_string(),
            defines: job.defines.iter().map(|it| it.to_string()).collect(),
            target: job.target.into(),
            ..request("glsl", fs::read(&job.path).unwrap())
        };
        facts.push(compare(&fixture, job.name, request));
    }
    for (name, source) in vello::shaders().unwrap() {
        facts.push(compare(&fixture, &name, request("wgsl", source)));
    }
    let (path, entry_points) = gpui::entry_points().unwrap();
    for (name, stage) in entry_points {
        let request = CompileRequest {
            file_name: path.display().to_string(),
            entry: name.clone(),
            stage: stage.into(),
            // From SPIR-V 1.4 on, SPIRV-Cross leaves out the resources that an HLSL entry point does not use.
            target: "vulkan1.1".into(),
            ..request("hlsl", fs::read(&path).unwrap())
        };
        facts.push(compare(&fixture, &name, request));
    }
    assert!(facts.iter().all(|it| *it > 0));
    println!(
        "SPIRV-Cross agrees about {} facts of {} modules",
        facts.iter().sum::<usize>(),
        facts.len()
    );
}
