//! What a host binds, beyond buffers and values.

use std::{collections::BTreeSet, fs};

use anyhow::{Error, Result, ensure};
use spvc_client::proto::CompileRequest;
use spvc_drivers::{
    Attribute, Binding, Driver, Format, Image, Job, Resource, Sampler, Shape, Work,
};
use spvc_harness::run_job;
use spvc_retarget::{Compiler, Module, as_declared, clang, launch::PositionalLaunch, request};

const VERTEX: &str = "#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(location = 1) in vec2 corner;
layout(location = 0) out Varyings { noperspective vec2 uv; flat uint code; } varyings;
layout(location = 3, component = 2) centroid out float shade;
invariant gl_Position;
void main() {
  varyings.uv = corner;
  varyings.code = uint((uint64_t(corner.x * 0.0 + 3.0) << 40) / 0x4000000000ul);
  shade = float(float16_t(0.25) + float16_t(corner.y * 0.0));
  gl_Position = vec4(corner * 2.0 - 1.0, 0.0, 1.0);
}";

const FRAGMENT: &str = "#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(early_fragment_tests) in;
layout(location = 0) in Varyings { noperspective vec2 uv; flat uint code; } varyings;
layout(location = 3, component = 2) centroid in float shade;
layout(binding = 2) uniform sampler2D picture;
layout(location = 0) out vec4 color;
void main() {
  float16_t slope = float16_t(abs(dFdx(varyings.uv.x)) * 2.0);
  if (uint8_t(gl_FragCoord.x) == uint8_t(2)) discard;
  vec4 texel = texture(picture, varyings.uv) + texelFetchOffset(picture, textureSize(picture, 0) - 2, 0, ivec2(1));
  color = vec4(texel.r, slope * 0.5hf, shade, float(uint16_t(varyings.code) * 10us) / 255.0);
}";

pub(crate) fn a_draw_keeps_its_interface_and_its_pixels(compiler: &Compiler) -> Result<()> {
    let stages = |compiler: &Compiler, target| {
        let compile = |(source, stage): (&str, &str)| {
            compiler.compile(CompileRequest {
                stage: stage.into(),
                ..request("glsl", source, target)
            })
        };
        anyhow::Ok([
            compile((VERTEX, "vertex"))?,
            compile((FRAGMENT, "fragment"))?,
        ])
    };
    let (native, bare, opengl) = (
        stages(compiler, "vulkan1.1 all")?,
        stages(compiler, "vulkan1.1")?,
        stages(compiler, "opengl")?,
    );
    for (native, bare) in native.iter().zip(&bare) {
        ensure!(bare.reflection.entry_points == native.reflection.entry_points);
        ensure!(
            !bare
                .reflection
                .capabilities
                .iter()
                .any(|it| it.contains("Int") || it.contains("Float"))
        );
        let (before, after) = (interface(native)?, interface(bare)?);
        ensure!(
            before.len() > 6 && before == after,
            "{before:?} became {after:?}"
        );
    }
    let expected = draw(&native, Driver::Lavapipe)?;
    ensure!(
        expected[..4] == [10 + 40, 64, 64, 120] && expected[8..12] == [0; 4],
        "{expected:?}"
    );
    for (stages, driver) in [
        (&bare, Driver::SwiftShader),
        (&bare, Driver::Lavapipe),
        (&opengl, Driver::Llvmpipe),
    ] {
        let found = draw(stages, driver)?;
        ensure!(found == expected, "{driver} draws {found:?}");
    }
    Ok(())
}

pub(crate) fn physical_pointers_need_no_int64(compiler: &Compiler) -> Result<()> {
    let source = "#version 450
        #extension GL_EXT_buffer_reference2 : require
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(buffer_reference) buffer Node;
        layout(buffer_reference, buffer_reference_align = 8) buffer Node { Node next; uint64_t wide; uint8_t bytes[8]; };
        layout(push_constant) uniform Values { Node first; };
        void main() {
          first.next = Node(uint64_t(first) + 24);
          first.next.wide = first.wide + 1;
          (first + 1).bytes[5] = first.bytes[2];
          first.next = Node(0ul);
        }";
    let module = compiler.compile(request(
        "glsl",
        source,
        "vulkan1.2 PhysicalStorageBufferAddresses",
    ))?;
    ensure!(module.reflection.capabilities == ["Shader", "PhysicalStorageBufferAddresses"]);
    let node = |wide: u64, bytes: [u8; 8]| [[0; 8], wide.to_le_bytes(), bytes].concat();
    let first = node(0xffff_ffff, [1, 2, 3, 4, 5, 6, 7, 8]);
    let memory = Binding::new(
        0,
        Resource::Pointee { address_offset: 0 },
        [&first[..], &node(0, [9; 8])].concat(),
    );
    let bindings = vec![memory, Binding::new(0, Resource::Value, vec![0; 8])];
    let found = module.dispatch(bindings, [1; 3], Driver::Lavapipe)?;
    ensure!(
        found[0] == [first, node(1 << 32, [9, 9, 9, 9, 9, 3, 9, 9])].concat(),
        "{:?}",
        found[0]
    );
    Ok(())
}

pub(crate) fn images_cross_between_apis(compiler: &Compiler) -> Result<()> {
    let shader = "#version 450
        layout(local_size_x = 2, local_size_y = 2) in;
        layout(binding = 0) uniform texture2D from;
        layout(binding = 1, rgba32f) writeonly uniform image2D to;
        #extension GL_EXT_samplerless_texture_functions : require
        void main() {
          ivec2 at = ivec2(gl_GlobalInvocationID.xy);
          imageStore(to, at, texelFetch(from, at.yx, 0) * float(imageSize(to).x));
        }";
    let kernel = opencl(
        "kernel void k(read_only image2d_t from, write_only image2d_t to) {
           int2 at = (int2)(get_global_id(0), get_global_id(1));
           write_imagef(to, at, read_imagef(from, at.yx) * get_image_width(to));
         }",
    )?;
    let kernel = CompileRequest {
        workgroup_size: vec![2, 2],
        ..request("spirv", kernel, "vulkan StorageImageWriteWithoutFormat")
    };
    let texels = |values: [f32; 4]| {
        values
            .iter()
            .flat_map(|it| it.to_le_bytes().repeat(4))
            .collect::<Vec<_>>()
    };
    let image = Image {
        shape: Shape::Plane,
        format: Format::Rgba32f,
        extent: [2, 2, 1],
    };
    for (request, driver) in [
        (request("glsl", shader, "opencl"), Driver::Pocl),
        (kernel, Driver::Lavapipe),
    ] {
        let bindings = vec![
            Binding::new(0, Resource::Texture(image), texels([1.0, 2.0, 3.0, 4.0])),
            Binding::new(1, Resource::StorageImage(image), texels([0.0; 4])),
        ];
        let found = compiler
            .compile(request)?
            .dispatch(bindings, [2, 2, 1], driver)?;
        ensure!(
            found[1] == texels([2.0, 6.0, 4.0, 8.0]),
            "on {driver}: {:?}",
            found[1]
        );
    }
    Ok(())
}

pub(crate) fn image_atomics_pass_through(compiler: &Compiler) -> Result<()> {
    let source = "#version 450
        #extension GL_ARB_gpu_shader_int64 : require
        layout(local_size_x = 4) in;
        #pragma use_vulkan_memory_model
        #extension GL_KHR_memory_scope_semantics : require
        layout(binding = 0, r32ui) coherent uniform uimage2D counts;
        void main() {
          imageAtomicAdd(counts, ivec2(0), uint(uint64_t(gl_LocalInvocationIndex) << 33 >> 32));
          imageAtomicCompSwap(counts, ivec2(1, 0), 5, 9);
          imageStore(counts, ivec2(2, 0), imageLoad(counts, ivec2(3, 0)));
        }";
    let texels = |values: [u32; 4]| values.map(u32::to_le_bytes).concat();
    let image = Image {
        shape: Shape::Plane,
        format: Format::R32ui,
        extent: [4, 1, 1],
    };
    let bindings = vec![Binding::new(
        0,
        Resource::StorageImage(image),
        texels([1, 5, 0, 7]),
    )];
    let newest = compiler
        .client
        .compile(request("glsl", source, "vulkan1.3 all"))?
        .module;
    let module = compiler.compile(request("spirv", newest, "vulkan1.0"))?;
    ensure!(module.dispatch(bindings, [4, 1, 1], Driver::SwiftShader)? == [texels([13, 9, 7, 7])]);
    Ok(())
}

/// Nothing here can run these, so they are only validated.
pub(crate) fn unusual_inputs_and_images_keep_their_reflection(compiler: &Compiler) -> Result<()> {
    let source = "#version 450
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        #extension GL_EXT_nonuniform_qualifier : require
        layout(location = 0) in f16vec2 uv;
        layout(location = 1) flat in int16_t which;
        layout(location = 2) in mat2 turn;
        layout(location = 4) flat in i64vec3 wide;
        layout(location = 0) out f16vec4 color;
        layout(binding = 0) uniform sampler2DShadow shadow;
        layout(binding = 1) uniform texture2D pictures[];
        layout(binding = 2) uniform sampler linear;
        layout(binding = 3, input_attachment_index = 1) uniform subpassInput below;
        layout(binding = 4) uniform samplerBuffer table;
        layout(binding = 5) uniform sampler2D several[4];
        float gathered(sampler2D picture) { return textureGather(picture, vec2(uv)).x; }
        void main() {
          vec4 texel = texture(nonuniformEXT(sampler2D(pictures[int(which)], linear)), turn * interpolateAtCentroid(turn[0]));
          color = f16vec4(texel + subpassLoad(below) + texelFetch(table, int(wide.z)));
          color.y = float16_t(texture(shadow, vec3(uv, 1)) + gathered(several[2])) + length(uv) + determinant(f16mat2(uv, uv.yx));
          gl_FragDepth = float(normalize(uv).x);
          gl_SampleMask[0] = 1;
        }";
    let compile = |target| {
        compiler.compile(CompileRequest {
            stage: "fragment".into(),
            ..request("glsl", source, target)
        })
    };
    let (native, retargeted) = (
        compile("vulkan all")?,
        compile("vulkan all,-Int16,-Int64,-Float16,-StorageInputOutput16")?,
    );
    ensure!(as_declared(&native.reflection) == as_declared(&retargeted.reflection));
    let (before, after) = (interface(&native)?, interface(&retargeted)?);
    ensure!(before == after, "{before:?} became {after:?}");
    Ok(())
}

pub(crate) fn the_host_sets_what_an_opencl_kernel_leaves_open(compiler: &Compiler) -> Result<()> {
    let kernel = opencl(
        "kernel void reverse(global uchar *data, local uchar *scratch, uchar added) {
           scratch[get_local_id(0)] = data[get_global_id(0)];
           barrier(CLK_LOCAL_MEM_FENCE);
           data[get_global_id(0)] = scratch[get_local_size(0) - 1 - get_local_id(0)] + added;
         }",
    )?;
    let open = compiler.compile(request("spirv", &kernel[..], "vulkan"))?;
    let fixed = compiler.compile(CompileRequest {
        workgroup_size: vec![4],
        ..request("spirv", kernel, "vulkan")
    })?;
    let constants = open
        .reflection
        .specialization_constants
        .iter()
        .map(|it| (it.id, &*it.name));
    let names = [
        "workgroup_size_x",
        "workgroup_size_y",
        "workgroup_size_z",
        "scratch_bytes",
        "global_offset_x",
    ];
    ensure!(
        BTreeSet::from_iter(constants) == (0..).zip(names).collect(),
        "{:?}",
        open.reflection
    );
    let [open_entry, fixed_entry] = [&open, &fixed].map(|it| &it.reflection.entry_points[0]);
    ensure!(
        open_entry.workgroup_size_ids["x"] == 0
            && open_entry
                .parameters
                .iter()
                .map(|it| &it.name)
                .eq(["data", "added"])
    );
    ensure!(fixed_entry.workgroup_size == [4, 1, 1] && fixed_entry.workgroup_size_ids.is_empty());
    let launch = PositionalLaunch {
        groups: [2, 1, 1],
        workgroup: [4, 1, 1],
        buffers: vec![(0..8).collect()],
        values: vec![vec![10]],
        specialization: vec![(3, 4)],
        ..PositionalLaunch::default()
    };
    for module in [open, fixed] {
        ensure!(launch.run(&module, Driver::SwiftShader)? == [[13, 12, 11, 10, 17, 16, 15, 14]]);
    }
    Ok(())
}

pub(crate) fn opencl(source: &str) -> Result<Vec<u8>> {
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, source)?;
    clang::compile(file.path(), &["-O0", "-cl-std=CL1.2"])?.map_err(Error::msg)
}

/// Each decoration and execution mode, without its id.
fn interface(module: &Module) -> Result<BTreeSet<String>> {
    let text = spvc_khronos::disassemble(&module.words)?;
    let lines = text.lines().map(|line| {
        line.split_whitespace()
            .filter(|it| !it.starts_with('%'))
            .collect::<Vec<_>>()
            .join(" ")
    });
    Ok(lines
        .filter(|it| it.contains("Decorate") || it.contains("ExecutionMode"))
        .collect())
}

fn draw([vertex, fragment]: &[Module; 2], driver: Driver) -> Result<Vec<u8>> {
    let corners = [0.0_f32, 0.0, 2.0, 0.0, 0.0, 2.0]
        .iter()
        .flat_map(|it| it.to_le_bytes());
    let image = Image {
        shape: Shape::Plane,
        format: Format::Rgba8,
        extent: [2, 2, 1],
    };
    let texels = [10, 20, 30, 40].map(|it| [it; 4]).concat();
    let job = Job {
        work: Work::Draw {
            vertex: vertex.stage(),
            fragment: fragment.stage(),
            vertices: 3,
            attributes: vec![Attribute {
                location: 1,
                lanes: 2,
                bytes: corners.collect(),
            }],
            size: [4, 4],
        },
        bindings: vec![Binding::new(
            2,
            Resource::SampledImage(image, Sampler::Nearest),
            texels,
        )],
        specialization: Vec::new(),
        runs: 1,
    };
    Ok(run_job(driver, &job)?.pixels)
}
