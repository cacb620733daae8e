//! Reflection that is read from a module.

mod facts;
mod peer;

use spvc_client::proto::{CompileRequest, Parameter, Reflection, Varying};

use crate::{
    fixture::{Fixture, request},
    languages::KERNEL,
};

fn reflect(language: &str, stage: &str, target: &str, source: &str) -> Reflection {
    let request = CompileRequest {
        stage: stage.into(),
        target: target.into(),
        features: vec!["all".into()],
        optimize: "performance".into(),
        ..request(language, source)
    };
    Fixture::new().compile(request).reflection.unwrap()
}

/// Describes each parameter in one line, in order of name.
fn parameters(parameters: &[Parameter]) -> Vec<String> {
    let describe = |it: &Parameter| {
        let mut line = format!(
            "{} {}: {}, {} bytes",
            it.kind, it.name, it.type_name, it.size
        );
        line.extend(
            it.descriptor
                .map(|at| format!(", at {}.{} x{}", at.set, at.binding, at.count)),
        );
        line.extend(it.argument.map(|index| format!(", argument {index}")));
        line.extend(it.offset.map(|offset| format!(", offset {offset}")));
        line.extend(it.stride.map(|stride| format!(", stride {stride}")));
        line + if it.writable { ", writable" } else { "" }
    };
    let mut sorted: Vec<_> = parameters.iter().collect();
    sorted.sort_by_key(|it| it.name.to_lowercase());
    sorted.into_iter().map(describe).collect()
}

fn varyings(varyings: &[Varying]) -> Vec<String> {
    let place = |it: &Varying| it.builtin.clone().or(it.location.map(|it| it.to_string()));
    let mut lines: Vec<_> = varyings
        .iter()
        .map(|it| format!("{} {}", place(it).unwrap(), it.type_name))
        .collect();
    lines.sort();
    lines
}

#[test]
fn of_a_compute_shader() {
    let source = "#version 450
        #extension GL_EXT_nonuniform_qualifier : require
        layout(local_size_x = 8, local_size_x_id = 5, local_size_y = 4) in;
        layout(constant_id = 2) const bool FAST = true;
        struct Particle { vec3 at; float mass; };
        layout(set = 1, binding = 0) readonly buffer A { uint count; Particle particles[]; } a;
        layout(binding = 1) buffer B { int b; };
        layout(binding = 2) uniform C { mat3 turn; layout(row_major) mat4x2 flat_; } c[2];
        layout(binding = 3, rgba8) writeonly uniform image2DArray d;
        layout(binding = 4) uniform sampler2D e[];
        layout(push_constant) uniform P { vec2 f; layout(offset = 16) int g; };
        void main() { if (FAST) b = g + int(a.count); }";
    for target in ["vulkan1.0", "vulkan1.3"] {
        let Reflection {
            entry_points,
            specialization_constants,
            structs,
            ..
        } = reflect("glsl", "compute", target, source);
        let entry = &entry_points[0];
        assert_eq!(
            parameters(&entry.parameters),
            [
                "block a: A, 16 bytes, at 1.0 x1, stride 16",
                "block B: B, 4 bytes, at 0.1 x1, writable",
                "uniform c: array<2, C>, 80 bytes, at 0.2 x2",
                "storage_image d: image<2d, f32, storage, rgba8, arrayed>, 0 bytes, at 0.3 x1, writable",
                "sampled_image e: array<1, sampled_image<image<2d, f32, sampled>>>, 0 bytes, at 0.4 x1",
                "value f: vec<2, f32>, 8 bytes, offset 0",
                "value g: i32, 4 bytes, offset 16",
            ]
        );
        assert_eq!(
            (entry.values.unwrap().size, &entry.workgroup_size[..]),
            (20, &[8, 4, 1][..])
        );
        assert_eq!(entry.workgroup_size_ids, [("x".into(), 5)].into());
        let constants: Vec<_> = specialization_constants
            .iter()
            .map(|it| (it.id, &*it.name, it.size))
            .collect();
        assert_eq!(constants, [(2, "FAST", 4), (5, "", 4)]);

        let a = entry.parameters.iter().find(|it| it.name == "a").unwrap();
        let particles = &structs[a.struct_index.unwrap() as usize].fields[1];
        let mass = &structs[particles.struct_index.unwrap() as usize].fields[1];
        assert_eq!(
            (particles.offset, &*mass.name, mass.offset),
            (16, "mass", 12)
        );
    }
}

#[test]
fn of_graphics_stages_in_each_language() {
    let glsl = "#version 450\nlayout(location = 2) in vec3 at; layout(location = 1) out vec2 uv;
        out gl_PerVertex { vec4 gl_Position; };
        void main() { uv = at.xy; gl_Position = vec4(at, gl_VertexIndex); }";
    let hlsl = "float4 main([[vk::location(2)]] float3 at : P, uint i : SV_VertexID,
        [[vk::location(1)]] out float2 uv : T) : SV_Position { uv = at.xy; return float4(at, i); }";
    let wgsl = "struct Out { @builtin(position) at: vec4f, @location(1) uv: vec2f }
        @vertex fn main(@location(2) at: vec3f, @builtin(vertex_index) i: u32) -> Out {
          return Out(vec4(at, f32(i)), at.xy); }";
    for (language, source, index) in [
        ("glsl", glsl, "i32"),
        ("hlsl", hlsl, "u32"),
        ("wgsl", wgsl, "u32"),
    ] {
        let entry = reflect(language, "vertex", "vulkan", source)
            .entry_points
            .remove(0);
        assert_eq!(
            varyings(&entry.inputs),
            ["2 vec<3, f32>", &format!("vertex_index {index}")]
        );
        assert_eq!(
            varyings(&entry.outputs),
            ["1 vec<2, f32>", "position vec<4, f32>"]
        );
    }
}

#[test]
fn of_an_opencl_kernel() {
    let entry = reflect("spirv", "", "opencl", KERNEL)
        .entry_points
        .remove(1);
    assert_eq!(
        parameters(&entry.parameters),
        [
            "buffer data: ptr<global, vec<3, f32>>, 0 bytes, argument 0, stride 16, writable",
            "value factor: f32, 4 bytes, argument 1",
        ]
    );
}
