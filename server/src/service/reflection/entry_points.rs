//! Reflection of any valid module.

use foldhash::{HashMap, HashSet};
use rspirv::spirv::{
    BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass,
};
use spvc_frontend::words::string;
use spvc_proto::v1::{EntryPoint, Reflection, SpecializationConstant, Varying};

use super::{
    declarations::{Declarations, Subject},
    parameters::{add_resource, argument},
    types::Types,
};

pub(in crate::service) fn of_module(words: &[u32]) -> Reflection {
    let module = &Declarations::of(words);
    let mut types = Types::of(module);
    let globals = module
        .each(Op::Variable)
        .map(|operands| (operands[1], operands[0]));
    let reader = Reader {
        module,
        globals: globals.collect(),
        sizes: workgroup_sizes(module),
        has_several: module.each(Op::EntryPoint).nth(1).is_some(),
    };
    let entries = module
        .each(Op::EntryPoint)
        .map(|it| reader.entry_point(it, &mut types));
    let mut entry_points: Vec<_> = entries.collect();
    entry_points.sort_by(|a, b| a.name.cmp(&b.name));
    let capability = |operands: &[u32]| match Capability::from_u32(operands[0]) {
        Some(capability) => format!("{capability:?}"),
        None => operands[0].to_string(),
    };
    Reflection {
        entry_points,
        specialization_constants: specialization_constants(module, &types),
        structs: types.into_structs(),
        capabilities: module.each(Op::Capability).map(capability).collect(),
        extensions: module.each(Op::Extension).map(string).collect(),
    }
}

struct Reader<'a> {
    module: &'a Declarations<'a>,
    /// Each variable with its type.
    globals: Vec<(u32, u32)>,
    /// By function, or under `None` for all of them.
    sizes: HashMap<Option<u32>, Vec<Axis>>,
    has_several: bool,
}

/// A size, and the specialization constant that can change it.
type Axis = (u32, Option<u32>);

impl Reader<'_> {
    fn entry_point(&self, operands: &[u32], types: &mut Types) -> EntryPoint {
        let (module, function) = (self.module, operands[1]);
        let name_words = operands[2..]
            .iter()
            .take_while(|word| *word >> 24 != 0)
            .count()
            + 1;
        let listed: HashSet<_> = operands.iter().skip(2 + name_words).collect();
        let mut entry = EntryPoint {
            name: string(&operands[2..]),
            stage: stage(operands[0]).into(),
            ..EntryPoint::default()
        };
        if matches!(&*entry.stage, "compute" | "task" | "mesh") {
            let size = self.sizes.get(&None).or(self.sizes.get(&Some(function)));
            for (axis, &(size, id)) in ["x", "y", "z"].into_iter().zip(size.into_iter().flatten()) {
                entry.workgroup_size.push(size);
                entry
                    .workgroup_size_ids
                    .extend(id.map(|id| (axis.into(), id)));
            }
        }
        if operands[0] == ExecutionModel::Kernel as u32 {
            let parameters = module
                .functions
                .get(&function)
                .into_iter()
                .flat_map(|it| &it.parameters);
            let arguments = (0..)
                .zip(parameters)
                .map(|(index, &(id, ty))| argument(index, id, ty, module, types));
            entry.parameters = arguments.collect();
            return entry;
        }
        // A resource that nothing uses still belongs to the only entry point.
        let reached = self.has_several.then(|| module.reached_from(function));
        for &(id, ty) in &self.globals {
            match types.pointee(ty) {
                Some((class @ (StorageClass::Input | StorageClass::Output), pointee)) => {
                    let list = if class == StorageClass::Input {
                        &mut entry.inputs
                    } else {
                        &mut entry.outputs
                    };
                    if listed.contains(&id) && entry.stage != "compute" {
                        list.extend(self.varyings(id, pointee, types));
                    }
                }
                _ if reached
                    .as_ref()
                    .is_none_or(|it| it.contains(&id) || listed.contains(&id)) =>
                {
                    add_resource(&mut entry, id, ty, module, types);
                }
                _ => {}
            }
        }
        entry
    }

    /// One variable, or the members of a block that have their own locations or meanings.
    fn varyings(&self, id: u32, ty: u32, types: &Types) -> Vec<Varying> {
        let varying = |subject: Subject, ty: u32| Varying {
            name: self.module.name(subject),
            type_name: types.get(ty).name.clone(),
            location: self.module.number(subject, Decoration::Location),
            builtin: (self
                .module
                .number(subject, Decoration::BuiltIn)
                .and_then(BuiltIn::from_u32))
            .map(|builtin| snake_case(&format!("{builtin:?}"))),
        };
        let (whole, block) = (varying((id, None), ty), types.get(ty).innermost);
        if whole.location.is_some()
            || whole.builtin.is_some()
            || types.get(block).op != Op::TypeStruct
        {
            return vec![whole];
        }
        let members = (0..).zip(types.get(block).operands);
        members
            .map(|(member, &ty)| varying((block, Some(member)), ty))
            .collect()
    }
}

fn workgroup_sizes(module: &Declarations) -> HashMap<Option<u32>, Vec<Axis>> {
    const LOCAL_SIZE: u32 = ExecutionMode::LocalSize as u32;
    const LOCAL_SIZE_ID: u32 = ExecutionMode::LocalSizeId as u32;
    const BUILT_IN: u32 = Decoration::BuiltIn as u32;
    const WORKGROUP_SIZE: u32 = BuiltIn::WorkgroupSize as u32;
    let axis = |&id: &u32| {
        (
            module.value(id).unwrap_or(0),
            module.number((id, None), Decoration::SpecId),
        )
    };
    let sizes = module
        .all
        .iter()
        .filter_map(|it| match (it.op()?, it.operands()) {
            (Op::ExecutionMode, [function, LOCAL_SIZE, size @ ..]) => {
                Some((Some(*function), size.iter().map(|&it| (it, None)).collect()))
            }
            (Op::ExecutionModeId, [function, LOCAL_SIZE_ID, size @ ..]) => {
                Some((Some(*function), size.iter().map(axis).collect()))
            }
            (Op::Decorate, [id, BUILT_IN, WORKGROUP_SIZE]) => {
                Some((None, module.constants.get(id)?.iter().map(axis).collect()))
            }
            _ => None,
        });
    sizes.collect()
}

fn specialization_constants(module: &Declarations, types: &Types) -> Vec<SpecializationConstant> {
    let constants = module
        .all
        .iter()
        .filter_map(|it| match (it.op()?, it.operands()) {
            (Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse, &[ty, id, ..]) => {
                Some(SpecializationConstant {
                    id: module.number((id, None), Decoration::SpecId)?,
                    name: module.name((id, None)),
                    type_name: types.get(ty).name.clone(),
                    size: types.get(ty).size,
                })
            }
            _ => None,
        });
    let mut constants: Vec<_> = constants.collect();
    // glslang declares one that sets the workgroup size twice, once without a name.
    constants.sort_by_key(|constant| (constant.id, constant.name.is_empty()));
    constants.dedup_by_key(|constant| constant.id);
    constants
}

fn stage(model: u32) -> &'static str {
    use ExecutionModel::*;
    match ExecutionModel::from_u32(model) {
        Some(Vertex) => "vertex",
        Some(Fragment) => "fragment",
        Some(GLCompute | Kernel) => "compute",
        Some(TessellationControl) => "tesscontrol",
        Some(TessellationEvaluation) => "tesseval",
        Some(Geometry) => "geometry",
        Some(TaskNV | TaskEXT) => "task",
        Some(MeshNV | MeshEXT) => "mesh",
        Some(RayGenerationKHR) => "raygen",
        Some(IntersectionKHR) => "intersection",
        Some(AnyHitKHR) => "anyhit",
        Some(ClosestHitKHR) => "closesthit",
        Some(MissKHR) => "miss",
        Some(CallableKHR) => "callable",
        None => "unknown",
    }
}

/// `LaunchIdKHR` as `launch_id_khr`, which is how KIR spells built-ins.
fn snake_case(name: &str) -> String {
    let (mut text, mut after_lower) = (String::new(), false);
    for character in name.chars() {
        text.extend((after_lower && character.is_uppercase()).then_some('_'));
        text.push(character.to_ascii_lowercase());
        after_lower = character.is_lowercase();
    }
    text
}
