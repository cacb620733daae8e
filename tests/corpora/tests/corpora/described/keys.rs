//! A key has only as much of a device as bears on the module, and no less.

use std::fs;

use serde_json::json;
use spvc_client::{Includes, proto::CompileRequest};
use spvc_drivers::Driver;
use spvc_harness::{corpora::llama, repository};

use super::{device, job, real_device};
use crate::fixture::{Fixture, request, slice};

#[test]
fn devices_that_differ_in_nothing_that_matters_share_one_compile() {
    let fixture = Fixture::new();
    let devices = [Driver::Lavapipe, Driver::SwiftShader].map(real_device);
    let roadmap = spvc_client::read_device("VP_KHR_roadmap_2024").unwrap();
    let sources = [
        (
            "kir",
            "kernel k(x: buffer<f32>, a: f32) workgroup(64) { x[global_id(0)] = div(exp(a), a) }",
        ),
        (
            "comp",
            "layout(binding = 0) buffer B { vec4 v[]; }; void main() { v[0] += 1; }",
        ),
        (
            "wgsl",
            "@group(0) @binding(0) var<storage, read_write> n: u32; @compute @workgroup_size(1) fn main() { n++; }",
        ),
    ];
    for (kind, source) in sources {
        let first = fixture.compile(job(kind, source, &roadmap));
        let plain = CompileRequest {
            target: "vulkan1.3".into(),
            devices: Vec::new(),
            ..job(kind, source, &roadmap)
        };
        for request in devices
            .iter()
            .map(|it| job(kind, source, it))
            .chain([plain])
        {
            let other = fixture.compile(request);
            assert!(
                other.key == first.key && other.cache.starts_with("hit"),
                "{source}"
            );
        }
    }
    assert_eq!(fixture.server.stats().compiles, 3);
}

#[test]
fn a_feature_that_the_source_can_use_is_in_the_key() {
    let fixture = Fixture::new();
    let source = "kernel k(x: buffer<u64>) workgroup(1) { x[0] = mul(x[1], x[2]) }";
    let key = |features: &[&str]| {
        fixture
            .compile(job("kir", source, &device(2, features, json!({}))))
            .key
    };
    assert_ne!(key(&[]), key(&["shaderInt64"]));
    assert_eq!(
        key(&["shaderInt64"]),
        key(&["shaderInt64", "shaderInt8", "geometryShader"])
    );
    assert_eq!(
        key(&["shaderInt64"]),
        fixture
            .compile(crate::devices::job("kir", source, "vulkan Int64"))
            .key
    );
}

/// A feature list is taken whole, so the device's module must be the one that its list gives. The
/// conformance tests check the same of every KIR program that they compile.
#[test]
fn what_is_left_out_of_the_key_changes_no_module() {
    let mut requests = Vec::new();
    let folders = [
        "docs/examples",
        "tests/retarget/cases",
        "tests/retarget/contracts",
        "tests/retarget/kernels",
    ];
    for path in folders
        .iter()
        .flat_map(|it| fs::read_dir(repository(it)).unwrap())
        .map(|it| it.unwrap().path())
    {
        let language = match path.extension().and_then(|it| it.to_str()) {
            Some("kir") => "kir",
            Some("cl") => "opencl",
            Some("comp" | "vert" | "frag") => "glsl",
            _ => continue,
        };
        requests.push(CompileRequest {
            file_name: path.display().to_string(),
            stage: String::new(),
            cl_std: "CL2.0".into(),
            ..request(language, fs::read(&path).unwrap())
        });
    }
    requests.extend(
        slice(llama::jobs().unwrap(), 23)
            .iter()
            .map(super::loading::of_llama),
    );

    let (fixture, includes) = (Fixture::new(), Includes::default());
    let targets = fixture.client.targets().unwrap();
    let names = [
        "VP_ANDROID_baseline_2022",
        "VP_ANDROID_16_minimums",
        "VP_KHR_roadmap_2026",
    ];
    let extra = "Int64,Int64Atomics,Float64,StorageInputOutput16,StorageImageMultisample";
    let mut compared = 0;
    for (name, extra) in names.into_iter().zip(["", "", extra]) {
        let summary = targets.devices.iter().find(|it| it.name == name).unwrap();
        for request in &requests {
            let listed = CompileRequest {
                target: summary.environment.clone(),
                features: [&summary.features[..], &[extra.into()]].concat(),
                ..request.clone()
            };
            let described = CompileRequest {
                target: String::new(),
                devices: vec![spvc_client::read_device(name).unwrap()],
                features: vec![extra.into()],
                ..request.clone()
            };
            let [listed, described] =
                [listed, described].map(|it| fixture.client.compile_with(it, &includes));
            match (listed, described) {
                (Ok(listed), Ok(described)) => {
                    // The device's room is the one thing that a list cannot give.
                    let room = |it: &spvc_client::proto::CompileResponse| {
                        let entries = it.reflection.iter().flat_map(|it| &it.entry_points);
                        Vec::from_iter(entries.map(|it| (it.push_range, it.shared_bytes)))
                    };
                    assert!(
                        listed.module == described.module || room(&listed) != room(&described),
                        "{} for {name}",
                        request.file_name
                    );
                    compared += usize::from(listed.module == described.module);
                }
                (Ok(_), Err(error)) => {
                    let (error, ends) = (
                        error.to_string(),
                        [format!(" on {name}"), format!("which {name} lacks")],
                    );
                    assert!(ends.iter().any(|it| error.contains(it)), "{error}");
                }
                (Err(error), described) => assert!(described.is_err(), "{error}"),
            }
        }
    }
    assert!(
        compared > 2 * requests.len(),
        "{compared} of {}",
        3 * requests.len()
    );
}
