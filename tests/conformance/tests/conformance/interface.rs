//! Checks reflection against the binding rules of `docs/targets.md`.

use anyhow::{Result, ensure};
use libtest_mimic::Trial;
use spvc_codegen::{
    Reflection, Target,
    reflection::{Parameter, ValueBlock},
};
use spvc_conformance::Source;

use crate::trials_of;

const KERNEL: &str = "
    type Point = struct { at: vec<3, f32>, weight: f32, id: u33 }
    type Cloud = struct { count: u8, points: runtime_array<Point> }
    fn size(bytes: buffer<u8, read>) -> u32 { return len(bytes) }
    kernel k(
      flag: bool, bytes: buffer<u8>, @binding(0) cloud: block<Cloud, read>, scale: vec<3, f32>,
      @binding(2) view: uniform<Point>, small: u16, picture: sampled_image<image<2d, f32, sampled>>,
      nothing: array<0, u8>, wide: i72, unmeasured: buffer<u32>,
    ) workgroup(4, 2) {
      unmeasured[0] = add(len(cloud.points), size(bytes))
    }";

pub(crate) fn trials() -> Vec<Trial> {
    trials_of!("interface": vulkan, opengl, opencl, layouts, declarations)
}

fn vulkan() -> Result<()> {
    let block = shader_bindings("vulkan")?;
    assert_eq!(
        block,
        Some(ValueBlock {
            size: 48,
            binding: None
        })
    );
    Ok(())
}

fn opengl() -> Result<()> {
    let block = shader_bindings("opengl")?;
    assert_eq!(
        block,
        Some(ValueBlock {
            size: 48,
            binding: Some(5)
        })
    );
    Ok(())
}

fn shader_bindings(environment: &str) -> Result<Option<ValueBlock>> {
    let reflection = reflect(KERNEL, environment, "")?;
    let entry = &reflection.entry_points[0];
    assert_eq!((&*entry.name, entry.workgroup_size), ("k", Some([4, 2, 1])));
    assert_eq!(
        list(&reflection, |it| Some(it.descriptor?.binding)),
        "bytes=1 cloud=0 view=2 picture=3 unmeasured=4"
    );
    assert_eq!(
        list(&reflection, |it| it.offset),
        "flag=0 scale=16 small=28 nothing=30 wide=32"
    );
    ensure!(entry.hidden_arguments.is_empty());
    Ok(entry.values)
}

fn opencl() -> Result<()> {
    let reflection = reflect(KERNEL, "opencl", "")?;
    assert_eq!(
        list(&reflection, |it| it.argument),
        "flag=0 bytes=1 cloud=2 scale=3 view=4 small=5 picture=6 wide=8 unmeasured=9"
    );
    let hidden = reflection.entry_points[0].hidden_arguments.iter();
    let hidden: Vec<_> = hidden.map(|it| (&*it.length_of, it.argument)).collect();
    assert_eq!(hidden, [("bytes", 10), ("cloud", 11)]);
    let sizes = |it: &Parameter| Some(it.size).filter(|size| *size > 0);
    assert_eq!(
        list(&reflection, sizes),
        "flag=4 cloud=16 scale=12 view=32 small=2 wide=16"
    );
    let without_shorts = reflect(KERNEL, "opencl", "-Int16")?;
    ensure!(list(&without_shorts, sizes).contains("small=4"));
    Ok(())
}

fn layouts() -> Result<()> {
    let reflection = reflect(KERNEL, "vulkan", "all")?;
    assert_eq!(
        list(&reflection, |it| it.stride),
        "bytes=1 cloud=32 unmeasured=4"
    );
    assert_eq!(
        list(&reflection, |it| it.writable.then_some(1)),
        "bytes=1 unmeasured=1"
    );
    let fields = |index: Option<u32>| &reflection.structs[index.expect("a struct") as usize].fields;
    let cloud = fields(reflection.entry_points[0].parameters[2].struct_index);
    let both = cloud.iter().chain(fields(cloud[1].struct_index));
    assert_eq!(
        both.map(|it| (&*it.name, it.offset, it.size))
            .collect::<Vec<_>>(),
        [
            ("count", 0, 1),
            ("points", 16, 0),
            ("at", 0, 12),
            ("weight", 12, 4),
            ("id", 16, 8)
        ]
    );
    Ok(())
}

fn declarations() -> Result<()> {
    let text = "kernel k(x: buffer<u8>) workgroup(1) { x[0] = 1 }";
    let old = reflect(text, "vulkan1.1", "all")?;
    assert_eq!(
        old.capabilities,
        ["Shader", "StorageBuffer8BitAccess", "Int8"]
    );
    assert_eq!(old.extensions, ["SPV_KHR_8bit_storage"]);
    ensure!(reflect(text, "vulkan1.2", "all")?.extensions.is_empty());
    assert_eq!(reflect(text, "vulkan1.2", "")?.capabilities, ["Shader"]);
    Ok(())
}

fn reflect(text: &str, environment: &str, features: &str) -> Result<Reflection> {
    let target = Target::new(environment, None, [features])?;
    Ok(Source::new(text, None)?.compile(&target)?.reflection)
}

/// `name=number` for each parameter that has the number.
fn list(reflection: &Reflection, number: impl Fn(&Parameter) -> Option<u32>) -> String {
    let parameters = reflection.entry_points[0].parameters.iter();
    let numbered = parameters.filter_map(|it| Some(format!("{}={}", it.name, number(it)?)));
    numbered.collect::<Vec<_>>().join(" ")
}
