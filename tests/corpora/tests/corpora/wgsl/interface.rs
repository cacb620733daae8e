//! What a host binds, and what reflection says of it.

use spvc_client::proto::{CompileRequest, Field, ShaderOptions};
use spvc_drivers::{Binding, Format, Image, Resource, Shape};
use spvc_harness::bytes;

use crate::{
    fixture::{Fixture, request, storage},
    known_faults::{check, shader},
};

fn arrays(declarations: &str, body: &str) -> CompileRequest {
    let mut shader = shader("wgsl", declarations, body);
    shader.source = [b"enable wgpu_binding_array;", &shader.source[..]]
        .concat()
        .into();
    shader.features = vec!["all".into()];
    shader
}

fn element(element: u32, binding: Binding) -> Binding {
    Binding { element, ..binding }
}

#[test]
fn an_element_of_a_binding_array_can_be_an_argument() {
    let declarations = "@group(0) @binding(1) var maps: binding_array<texture_2d<i32>, 2>;
        fn inner(t: texture_2d<i32>) -> i32 { return textureLoad(t, vec2(0), 0).x; }
        fn outer(t: texture_2d<i32>) -> i32 { return inner(t); }";
    let image = Resource::Texture(Image {
        shape: Shape::Plane,
        format: Format::Rgba32i,
        extent: [1; 3],
    });
    let maps = [0, 1].map(|it| element(it, Binding::new(1, image, bytes(&[10 + it; 4]))));
    let shader = arrays(
        declarations,
        "let second = maps[1]; x[0] = outer(second); x[1] = inner(maps[0]);",
    );
    check(
        &Fixture::new(),
        &shader,
        &["vulkan1.0", "vulkan1.3"],
        &maps,
        &[],
        &[11, 10],
    );
}

#[test]
fn an_index_that_varies_is_marked_where_it_is_sampled() {
    let source = "enable wgpu_binding_array;
        @group(0) @binding(0) var maps: binding_array<texture_2d<f32>>; @group(0) @binding(1) var s: sampler;
        fn corner(t: texture_2d<f32>) -> vec4f { return textureSampleLevel(t, s, vec2(0), 0); }
        @fragment fn main(@location(0) @interpolate(flat) i: u32) -> @location(0) vec4f { return corner(maps[i]); }";
    let response = Fixture::new().compile(CompileRequest {
        features: vec!["all".into()],
        disassemble: true,
        ..request("wgsl", source)
    });
    let text = response.disassembly;
    let sampled = text
        .lines()
        .find(|it| it.contains("OpSampledImage"))
        .unwrap();
    let id = sampled.split_whitespace().next().unwrap();
    for wanted in [
        &format!("OpDecorate {id} NonUniform"),
        "SampledImageArrayNonUniformIndexing",
        "RuntimeDescriptorArray",
    ] {
        assert!(text.contains(wanted), "no {wanted} in {text}");
    }
}

#[test]
fn buffers_need_no_extension_on_vulkan_1_0() {
    let declarations = "struct A { n: i32 } struct B { n: i32 } struct Tail { all: array<i32> }
        @group(0) @binding(1) var<storage> a: binding_array<A, 2>;
        @group(0) @binding(2) var<uniform> b: binding_array<B, 1>;
        @group(0) @binding(3) var<storage> tail: Tail;";
    let shader = arrays(
        declarations,
        "x[0] = a[1].n; x[1] = b[0].n; x[2] = i32(arrayLength(&tail.all));",
    );
    let others = [
        storage(1, &[4]),
        element(1, storage(1, &[5])),
        Binding::new(2, Resource::UniformBuffer, bytes(&[6; 4])),
        storage(3, &[0; 7]),
    ];
    for response in check(
        &Fixture::new(),
        &shader,
        &["vulkan1.0"],
        &others,
        &[],
        &[5, 6, 7],
    ) {
        assert_eq!(response.reflection.unwrap().extensions, [""; 0]);
    }
}

#[test]
fn a_half_in_an_expression_compiles_for_spirv_1_0() {
    let mut shader = shader("wgsl", "", "x[0] = i32(f16(x[0]) * 1.5);");
    shader.source = [b"enable f16;", &shader.source[..]].concat().into();
    check(
        &Fixture::new(),
        &shader,
        &["vulkan1.0", "opengl"],
        &[],
        &[4],
        &[6],
    );
}

#[test]
fn built_in_arrays_are_as_vulkan_wants_them() {
    let source = "enable clip_distances;
        struct Out { @builtin(position) at: vec4f, @builtin(clip_distances) planes: array<f32, 2> }
        @vertex fn corner() -> Out { return Out(vec4(1), array(1, 2)); }
        @fragment fn main(@builtin(sample_mask) mask: u32) -> @builtin(sample_mask) u32 { return mask & 1; }";
    let response = Fixture::new().compile(CompileRequest {
        features: vec!["ClipDistance".into()],
        disassemble: true,
        ..request("wgsl", source)
    });
    let text = response.disassembly;
    assert!(
        text.contains("OpTypePointer Input %_arr_uint_uint_1"),
        "{text}"
    );
    let planes = text
        .lines()
        .find(|it| it.contains("OpTypePointer Output %_arr_float"))
        .unwrap();
    let array = planes.split_whitespace().last().unwrap();
    assert!(
        !text.contains(&format!("OpDecorate {array} ArrayStride")),
        "{text}"
    );
}

#[test]
fn reflection_has_the_sizes_that_wgsl_defines() {
    let source = "struct Pair { a: vec3f, b: vec3f }
        struct Padded { @align(32) a: f32, @size(40) b: f32 }
        struct View { m: mat3x2f, pair: Pair, n: f32 }
        @group(0) @binding(0) var<uniform> pair: Pair;
        @group(0) @binding(1) var<storage, read_write> padded: Padded;
        @group(0) @binding(2) var<uniform> view: View;
        @group(0) @binding(3) var<storage> pairs: array<Pair>;
        var<immediate> pushed: Pair; var<workgroup> copy: Pair;
        @compute @workgroup_size(1) fn main() { copy = pair; padded.a = copy.b.x + view.m[1].x + pairs[0].a.x + pushed.b.x; }";
    let fixture = Fixture::new();
    for (target, optimize, strip_names) in [
        ("vulkan1.0", "none", false),
        ("vulkan1.3", "size", false),
        ("vulkan1.2", "none", true),
    ] {
        let response = fixture.compile(CompileRequest {
            target: target.into(),
            optimize: optimize.into(),
            shader: Some(ShaderOptions {
                strip_names,
                ..ShaderOptions::default()
            }),
            ..request("wgsl", source)
        });
        let reflection = response.reflection.unwrap();
        let entry = &reflection.entry_points[0];
        let at = |binding| {
            let mut all = entry.parameters.iter();
            let found = all
                .find(|it| it.descriptor.is_some_and(|it| it.binding == binding))
                .unwrap();
            (
                found,
                &reflection.structs[found.struct_index.unwrap() as usize],
            )
        };
        let sizes = [0, 1, 2]
            .map(at)
            .map(|(it, layout)| (it.size, layout.size, layout.alignment));
        assert_eq!(
            sizes,
            [(32, 32, 16), (64, 64, 32), (80, 80, 16)],
            "{target}"
        );
        assert_eq!((at(3).0.stride, entry.values.unwrap().size), (Some(32), 32));
        if !strip_names {
            let describe = |it: &Field| {
                format!(
                    "{}: {} at {}, {}",
                    it.name, it.type_name, it.offset, it.size
                )
            };
            let fields: Vec<_> = at(2).1.fields.iter().map(describe).collect();
            assert_eq!(
                fields,
                [
                    "m: mat<3, 2, f32> at 0, 24",
                    "pair: Pair at 32, 32",
                    "n: f32 at 64, 4"
                ]
            );
            assert_eq!(at(2).0.type_name, "View");
        }
    }
}
