//! Retargeted stages draw, bound by their merged layout or by their own reflection.

use std::collections::BTreeMap;

use spvc_client::proto::{CompileResponse, PipelineLayout};
use spvc_drivers::{Binding, Driver, Job, Resource, Stage, Work};
use spvc_harness::{bytes, run_job, words};

use super::{bindings, link, stages};
use crate::{
    described::{assert_loads, real_device},
    fixture::Fixture,
};

/// `{push}` stands for the members of each stage's push constants.
const VERTEX: &str = "layout(binding = 0) uniform Camera { uint64_t red; } camera;
    layout(set = 1, binding = 0) readonly buffer Scale { uint by; } scale;
    layout(push_constant) uniform Push { {push} } push;
    layout(location = 0) flat out uint64_t shade; layout(location = 1) out float16_t fade;
    void main() {
      gl_Position = vec4((gl_VertexIndex & 1) * 4 - 1, (gl_VertexIndex & 2) * 2 - 1, 0, 1);
      shade = (camera.red * scale.by) << 32 | push.green; fade = 0.2hf;
    }";
const FRAGMENT: &str = "layout(binding = 1) uniform Material { uint blue; } material;
    layout(set = 2, binding = 0) readonly buffer Extra { uint more; } extra;
    layout(push_constant) uniform Push { {push} } push;
    layout(location = 0) flat in uint64_t shade; layout(location = 1) in float16_t fade;
    layout(location = 0) out vec4 c;
    void main() { c = vec4(vec3(uint(shade >> 32), uint(shade), material.blue + extra.more + push.last) / 255, fade); }";
const PIXEL: [u8; 4] = [21, 40, 3 + 50 + 100, 51];

fn sources(vertex: &str, fragment: &str) -> [String; 2] {
    [
        VERTEX.replace("{push}", vertex),
        FRAGMENT.replace("{push}", fragment),
    ]
}

/// Each is a name, a set and a binding.
fn draw<'a>(
    driver: Driver,
    stages: &[CompileResponse],
    places: impl Iterator<Item = (&'a str, u32, u32)>,
) -> Vec<u8> {
    let push = bytes(&[40, 100, 0, 0]);
    let bind = |(name, set, number)| {
        let (resource, contents) = match name {
            "camera" => (Resource::UniformBuffer, bytes(&[7, 0, 0, 0])),
            "material" => (Resource::UniformBuffer, bytes(&[3, 0, 0, 0])),
            "scale" => (Resource::StorageBuffer, bytes(&[3])),
            "extra" => (Resource::StorageBuffer, bytes(&[50])),
            _ => (Resource::UniformBuffer, push.clone()),
        };
        Binding {
            set,
            ..Binding::new(number, resource, contents)
        }
    };
    let mut bindings: Vec<_> = places.map(bind).collect();
    bindings.extend(
        (driver != Driver::Llvmpipe).then(|| Binding::new(0, Resource::Value, push.clone())),
    );
    let [vertex, fragment] = [0, 1].map(|it| Stage {
        words: words(&stages[it].module),
        entry: "main".into(),
    });
    let work = Work::Draw {
        vertex,
        fragment,
        vertices: 3,
        attributes: Vec::new(),
        size: [1, 1],
    };
    let job = Job {
        work,
        bindings,
        specialization: Vec::new(),
        runs: 1,
    };
    run_job(driver, &job).unwrap().pixels
}

fn places(layout: &PipelineLayout) -> impl Iterator<Item = (&str, u32, u32)> {
    let bindings = layout.bindings.iter();
    bindings.map(|it| {
        (
            &*it.name,
            it.descriptor.unwrap().set,
            it.descriptor.unwrap().binding,
        )
    })
}

#[test]
fn by_the_merged_layout() {
    let fixture = Fixture::new();
    // Each stage declares only its own part of the push constants, so on OpenGL each has a block of its own.
    let [vertex, fragment] = sources("uint green;", "layout(offset = 4) uint last;");
    let sources = [("vert", &*vertex), ("frag", &*fragment)];

    let mut requests = stages(&sources, "");
    requests[0].devices = vec![real_device(Driver::SwiftShader)];
    let response = link(&fixture, requests).unwrap();
    assert!(response.stages.iter().all(|it| {
        it.reflection
            .as_ref()
            .unwrap()
            .emulated
            .contains(&"Int64".into())
    }));
    assert_eq!(
        draw(
            Driver::SwiftShader,
            &response.stages,
            places(response.layout.as_ref().unwrap())
        ),
        PIXEL
    );
    assert_loads(Driver::SwiftShader, &[("retargeted".into(), response)]);

    let response = link(&fixture, stages(&sources, "opengl")).unwrap();
    let layout = response.layout.as_ref().unwrap();
    let expected = [
        "0.0 x1 uniform camera: vertex",
        "0.1 x1 uniform material: fragment",
        "0.2 x1 uniform push: fragment",
        "0.71 x1 uniform push: vertex",
        "0.0 x1 block scale: vertex",
        "0.1 x1 block extra: fragment",
    ];
    assert_eq!(bindings(layout), expected);
    assert_eq!(
        draw(Driver::Llvmpipe, &response.stages, places(layout)),
        PIXEL
    );
    for stage in &response.stages {
        assert_eq!(
            fixture.client.module(&stage.key).unwrap().module,
            stage.module
        );
        for it in &stage.reflection.as_ref().unwrap().entry_points[0].parameters {
            assert!(
                places(layout).any(|place| place == (&*it.name, 0, it.descriptor.unwrap().binding)),
                "{it:?}"
            );
        }
    }
}

#[test]
fn stages_that_are_compiled_apart_for_opengl_do_not_clash() {
    let fixture = Fixture::new();
    let [vertex, fragment] = sources("uint green, last;", "uint green, last;");
    let requests = stages(&[("vert", &vertex), ("frag", &fragment)], "opengl");
    let stages: Vec<_> = requests.into_iter().map(|it| fixture.compile(it)).collect();
    let entries = stages
        .iter()
        .flat_map(|it| &it.reflection)
        .flat_map(|it| &it.entry_points);
    let parameters = entries.flat_map(|it| &it.parameters);
    let found = Vec::from_iter(parameters.map(|it| (&*it.name, it.descriptor.unwrap().binding)));
    let expected = [
        ("camera", 0),
        ("scale", 16),
        ("push", 71),
        ("material", 1),
        ("extra", 32),
        ("push", 71),
    ];
    assert_eq!(found, expected);
    let places = BTreeMap::from_iter(found)
        .into_iter()
        .map(|it| (it.0, 0, it.1));
    assert_eq!(draw(Driver::Llvmpipe, &stages, places), PIXEL);
}

#[test]
fn an_array_in_one_stage_covers_nothing_of_another() {
    let sources = [
        ("vert", "layout(binding = 0) uniform sampler2D heights[3];"),
        (
            "frag",
            "layout(binding = 1) uniform sampler2D colour; layout(binding = 0) uniform sampler2D heights[2];",
        ),
    ];
    let layout = link(&Fixture::new(), stages(&sources, "opengl"))
        .unwrap()
        .layout
        .unwrap();
    assert_eq!(
        bindings(&layout),
        [
            "0.0 x3 sampled_image heights: vertex fragment",
            "0.3 x1 sampled_image colour: fragment"
        ]
    );
}
