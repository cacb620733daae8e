//! Builds each real entry point. Its parameters are its resources, in order of set and binding, and on
//! OpenCL then the members of its push constants. It calls the shader's own function.

use super::push_constants::members_as_arguments;
use super::references::global_pointer;
use crate::Builder;
use crate::parameters::{UsedResources, pass_resources};
use foldhash::HashMap;
use spvc_codegen::Target;
use spvc_import::{ImportedModule, Refusal, Result};
use spvc_ir::{EntryPoint, FunctionId, Op, Passing, Site, Space, Spelling, Stage, TypeId, Value};

pub(super) fn run(imported: &mut ImportedModule, _: &Target) -> Result<()> {
    let resources = imported.shader.resources.iter();
    let sites: Vec<_> = resources.map(|it| it.declaration.site).collect();
    let used = pass_resources(imported, &sites)?;
    for index in 0..imported.entry_points.len() {
        let shader = &mut imported.shader;
        let resources = &mut shader.entry_points[index].resources;
        resources.sort_unstable_by_key(|it| {
            let resource = &shader.resources[*it as usize];
            (resource.slot, resource.declaration.id)
        });
        resources.dedup();

        let function = build(imported, index, &used);
        let count = imported.functions[function.index()].parameters().len();
        let it = &imported.entry_points[index];
        let sizes = match (it.stage, it.workgroup) {
            (Stage::Kernel, None) => {
                let what = "a compute shader has no workgroup size";
                return Err(Refusal::malformed(what).within(it.site));
            }
            (stage, sizes) => sizes.filter(|_| stage == Stage::Kernel),
        };
        let entry = EntryPoint {
            name: it.name.clone(),
            stage: it.stage,
            function,
            workgroup: sizes.map_or([1; 3], |it| it.map(|it| it.default)),
            workgroup_from: sizes.map_or([None; 3], |it| it.map(|it| it.from)),
            passing: vec![Passing::Value; count],
            decorations: vec![Vec::new(); count],
            modes: Vec::new(),
            capabilities: Vec::new(),
            relaxed: false,
        };
        imported.editor.module.entry_points.push(entry);
    }
    Ok(())
}

fn build(imported: &mut ImportedModule, index: usize, used: &UsedResources) -> FunctionId {
    let interface = imported.shader.entry_points[index].clone();
    let (site, main) = {
        let it = &imported.entry_points[index];
        (it.site, it.function)
    };
    let mut b = Builder::new(imported, TypeId::VOID, site);
    let mut resources = HashMap::default();
    for &number in &interface.resources {
        let it = &b.shader.resources[number as usize];
        let (ty, site) = (it.ty, it.declaration.site);
        resources.insert(number, parameter(&mut b, ty, site));
    }
    if let Some((variable, positions)) = members_as_arguments(&b, &interface) {
        fill_from_arguments(&mut b, variable, &positions);
    }
    // To name a global in the entry point keeps it in the interface, even if nothing accesses it.
    for &variable in &interface.declared {
        let global = &b.globals[variable as usize];
        if let (Space::Input | Space::Output | Space::Uniform, site) = (global.space, global.site) {
            b.site = site;
            global_pointer(&mut b, variable);
        }
    }
    b.site = site;
    for callee in interface.initializer.into_iter().chain([main]) {
        let arguments: Vec<_> = used.of(callee).iter().map(|it| resources[&it.0]).collect();
        b.effect(Op::Call(callee), &arguments);
    }
    b.effect(Op::Return, &[]);
    b.finish()
}

/// Adds one parameter for each member of a struct, and stores them all in its variable. `positions`
/// says which field each member is.
fn fill_from_arguments(b: &mut Builder, variable: u32, positions: &[u32]) {
    let global = &b.globals[variable as usize];
    let (ty, site) = (global.ty, global.site);
    let argument = |&position: &u32| {
        let ty = b.types.part(ty, position).ty;
        (position, parameter(b, ty, site))
    };
    let mut fields: Vec<_> = positions.iter().map(argument).collect();
    fields.sort_unstable_by_key(|it| it.0);
    let fields: Vec<_> = fields.into_iter().map(|it| it.1).collect();
    let (whole, pointer) = (
        b.push_exactly(Op::Make, ty, &fields),
        global_pointer(b, variable),
    );
    b.store(pointer, whole);
}

/// A parameter with a site of its own, at `declared`. The pass `names` names it.
fn parameter(b: &mut Builder, ty: TypeId, declared: Site) -> Value {
    b.site = b.declare(declared, "", Spelling::NONE);
    b.push_exactly(Op::Parameter, ty, &[])
}
