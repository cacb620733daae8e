//! What a host needs beyond kinds, bindings and offsets.

use spvc_client::proto::{ArrayLength, EntryPoint, Parameter, Reflection};

use crate::{devices::job, fixture::Fixture};

fn reflect(kind: &str, source: &str, target: &str) -> Reflection {
    Fixture::new()
        .compile(job(kind, source, target))
        .reflection
        .unwrap()
}

fn named<'a>(entry: &'a EntryPoint, name: &str) -> &'a Parameter {
    entry.parameters.iter().find(|it| it.name == name).unwrap()
}

#[test]
fn of_a_fragment_shader_natively_and_retargeted() {
    let source = "#extension GL_ARB_gpu_shader_int64 : require
        layout(constant_id = 7) const int N = 4; layout(constant_id = 1) const float GAIN = -0.5;
        layout(binding = 0) uniform U { layout(row_major) mat4 rows; mat4 columns; uint64_t spare; };
        layout(binding = 1) uniform sampler2DArrayShadow tex[N]; layout(binding = 2) uniform sampler2D unused;
        layout(binding = 3, input_attachment_index = 2) uniform subpassInput g;
        layout(push_constant) uniform P { layout(offset = 64) vec4 tint; };
        layout(location = 0) in vec2 uv; layout(location = 0, component = 2) in float w;
        layout(location = 1) in Block { vec3 n; flat vec3 t; } b;
        layout(location = 0, index = 0) out vec4 c0; layout(location = 0, index = 1) out vec4 c1;
        void main() { c0 = rows[0] + columns[0] + texture(tex[1], uv.xyxy) + subpassLoad(g); c1 = tint * w * GAIN + b.t.x; }";
    let reflection = reflect("frag", source, "vulkan all");
    let entry = &reflection.entry_points[0];
    let fields = &reflection.structs[named(entry, "U").struct_index() as usize].fields;
    assert_eq!(
        Vec::from_iter(fields.iter().map(|it| it.matrix.map(|it| it.row_major))),
        [Some(true), Some(false), None]
    );
    assert_eq!(named(entry, "U").unused_fields, [2]);
    let (tex, image) = (
        named(entry, "tex"),
        named(entry, "tex").image.as_ref().unwrap(),
    );
    assert!(
        tex.lengths[0].constant_ids == [7]
            && image.depth
            && image.arrayed
            && !tex.unused
            && named(entry, "unused").unused
    );
    assert_eq!(
        (
            named(entry, "g").input_attachment_index,
            &*named(entry, "g").descriptor_type
        ),
        (Some(2), "VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT")
    );
    assert_eq!(
        entry.push_range.map(|it| (it.offset, it.size)),
        Some((64, 16))
    );
    let defaults = reflection
        .specialization_constants
        .iter()
        .map(|it| (&*it.default_value, it.default_bits));
    assert!(defaults.eq([("-0.5", 0xbf00_0000), ("4", 4)]));
    let input = |name| entry.inputs.iter().find(|it| it.name == name).unwrap();
    let members = input("b")
        .members
        .iter()
        .map(|it| (&*it.name, it.location(), it.unused, it.decorations.concat()));
    assert!(
        members.eq([("n", 1, true, "".into()), ("t", 2, false, "Flat".into())]),
        "{entry:?}"
    );
    assert_eq!((input("w").component, entry.outputs[1].index), (2, 1));

    let retargeted = reflect("frag", &source.replace("[N]", "[4]"), "vulkan all,-Int64");
    assert_eq!(
        (&retargeted.emulated[..], &retargeted.entry_points[0].inputs),
        (&["Int64".to_owned()][..], &entry.inputs)
    );
    assert_eq!(retargeted.structs, reflection.structs);
}

#[test]
fn sizes_follow_specialization_constants() {
    let source = "layout(constant_id = 0) const int N = 5; layout(local_size_x = 6, local_size_x_id = 3) in;
        layout(binding = 0) buffer Sum { uint n; uint a[N + 1]; } sum;
        layout(binding = 1) uniform Twice { vec4 a[N > 2 ? N * 2 : 1]; } twice;
        layout(binding = 2) uniform sampler2D tex[(N << 2) / 3 - N % 4];
        shared float tile[gl_WorkGroupSize.x][N];
        void main() { sum.a[1] = uint(twice.a[1].x + textureLod(tex[1], vec2(0), 0).x + tile[0][0]); }";
    let reflection = reflect("comp", source, "vulkan");
    let entry = &reflection.entry_points[0];
    let sizes = (
        named(entry, "sum").size,
        named(entry, "twice").size,
        named(entry, "tex").descriptor.unwrap().count,
    );
    assert_eq!((sizes, entry.shared_bytes), ((28, 160, 5), 120));
    let length = ArrayLength {
        length: 5,
        constant_ids: vec![0],
        expression: "(((N << 2) / 3) - (N % 4))".into(),
    };
    assert_eq!(named(entry, "tex").lengths, [length]);
}

#[test]
fn an_emulated_input_has_the_format_that_the_module_reads() {
    let source = "layout(location = 0) in dvec3 at; void main() { gl_Position = vec4(at, 1); }";
    for (target, format) in [
        ("vulkan Float64", "VK_FORMAT_R64G64B64_SFLOAT"),
        ("vulkan", "VK_FORMAT_R32G32B32A32_UINT"),
    ] {
        let input = reflect("vert", source, target)
            .entry_points
            .remove(0)
            .inputs
            .remove(0);
        assert_eq!(
            (&*input.type_name, &*input.format, input.locations),
            ("vec<3, f64>", format, 2)
        );
    }
}

#[test]
fn a_shader_on_opengl_keeps_its_types_and_says_where_each_resource_was() {
    let source = "layout(set = 1, binding = 3) uniform U { layout(row_major) mat3 turn; } u;
        layout(location = 4) in vec3 at; void main() { gl_Position.xyz = u.turn * at; }";
    let reflection = reflect("vert", source, "opengl");
    let (entry, u) = (
        &reflection.entry_points[0],
        named(&reflection.entry_points[0], "u"),
    );
    let (origin, field) = (
        u.origin.unwrap(),
        &reflection.structs[u.struct_index() as usize].fields[0],
    );
    assert_eq!(
        (u.descriptor.unwrap().binding, origin.set, origin.binding),
        (19, 1, 3)
    );
    assert!(
        field.name == "turn"
            && field.matrix.unwrap().row_major
            && entry.inputs[0].location == Some(4)
    );
}

#[test]
fn of_kir() {
    let source = "shared tile: array<8, vec<2, f32>>
        kernel k(x: buffer<f32>, idle: buffer<u32>, texels: image<buffer, f32, sampled>, a: f32) workgroup(1) {
          tile[0] = make<vec<2, f32>>(a, a)
          x[0] = image_fetch(texels, 0)[0]
        }";
    let request = job("kir", source, "vulkan");
    let entry = Fixture::new()
        .compile(request)
        .reflection
        .unwrap()
        .entry_points
        .remove(0);
    assert!(named(&entry, "idle").unused && !named(&entry, "x").unused);
    assert_eq!(
        named(&entry, "texels").descriptor_type,
        "VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER"
    );
    assert_eq!(
        (entry.shared_bytes, entry.push_range.unwrap().size),
        (64, 4)
    );
}
