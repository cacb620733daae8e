//! Reads the entry points and the specialization constants of a module.

use super::functions::Functions;
use super::notes::Notes;
use super::parameters::{add_resource, argument};
use super::type_names::snake_case;
use super::types::{Types, default_value};
use super::{EntryPoint, Reflection, SpecializationConstant, Stage, Varying};
use crate::{Id, Instruction, Module};
use foldhash::HashSet;
use rspirv::spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};

pub(super) fn reflect(module: &Module, notes: Notes) -> Reflection {
    let mut types = Types::of(module, notes);
    let reader = Reader::new(module, &types);
    let entries = module.entry_points.iter();
    let entries = entries.map(|it| reader.entry_point(it, &mut types));
    let mut entry_points: Vec<_> = entries.collect();
    entry_points.sort_by(|a, b| a.name.cmp(&b.name));
    let capabilities = module.capabilities.iter();
    Reflection {
        entry_points,
        specialization_constants: specialization_constants(module, &types),
        structs: types.into_structs(),
        capabilities: capabilities.map(|it| format!("{it:?}")).collect(),
        extensions: module.extensions.clone(),
        emulated: Vec::new(),
    }
}

struct Reader<'a> {
    module: &'a Module<'a>,
    /// Each global variable, with its storage class and the type that it holds.
    globals: Vec<(Id, (StorageClass, Id))>,
    /// The parts of the constant that is decorated `WorkgroupSize`. It overrides any execution mode.
    workgroup_size: Option<&'a [Id]>,
    functions: Functions,
}

impl<'a> Reader<'a> {
    fn new(module: &'a Module<'a>, types: &Types) -> Self {
        let declarations = || module.declarations.iter();
        let variables = declarations().filter(|it| it.op == Op::Variable);
        let is_workgroup_size = |it: &&Instruction| {
            matches!(it.op, Op::ConstantComposite | Op::SpecConstantComposite)
                && module.builtin(it.id) == Some(BuiltIn::WorkgroupSize)
        };
        Self {
            module,
            globals: (variables.filter_map(|it| Some((it.id, types.pointee(it.ty)?)))).collect(),
            workgroup_size: declarations()
                .rfind(is_workgroup_size)
                .map(|it| it.operands),
            functions: Functions::of(module),
        }
    }

    fn entry_point(&self, declared: &crate::EntryPoint, types: &mut Types) -> EntryPoint {
        let module = self.module;
        let mut entry = EntryPoint {
            name: declared.name.clone(),
            stage: declared.model.into(),
            ..EntryPoint::default()
        };
        if matches!(entry.stage, Stage::Compute | Stage::Task | Stage::Mesh)
            && let Some(axes) = self.workgroup_size(declared)
        {
            entry.workgroup_size = Some(axes.map(|it| it.0));
            entry.workgroup_size_ids = axes.map(|it| it.1);
        }
        if declared.model == ExecutionModel::Kernel {
            let parameters = (0..).zip(self.functions.parameters(declared.function));
            let arguments =
                parameters.map(|(index, &(id, ty))| argument(index, id, ty, module, types));
            entry.parameters = arguments.collect();
            return entry;
        }
        let listed: HashSet<_> = declared.interface.iter().collect();
        // If there is only one entry point, it also has the resources that nothing uses.
        let reached =
            (module.entry_points.len() > 1).then(|| self.functions.reached_from(declared.function));
        let is_used =
            |id| reached.as_ref().is_none_or(|it| it.contains(&id)) || listed.contains(&id);
        for &(id, (class, pointee)) in &self.globals {
            let is_varying = entry.stage != Stage::Compute && listed.contains(&id);
            match class {
                StorageClass::Input if is_varying => {
                    entry.inputs.extend(self.varyings(id, pointee, types))
                }
                StorageClass::Output if is_varying => {
                    entry.outputs.extend(self.varyings(id, pointee, types))
                }
                _ if is_used(id) => add_resource(&mut entry, id, (class, pointee), module, types),
                _ => {}
            }
        }
        entry
    }

    /// For each axis: its size, and the `SpecId` of the constant that can change it.
    fn workgroup_size(&self, entry: &crate::EntryPoint) -> Option<[(u32, Option<u32>); 3]> {
        const LOCAL_SIZE: u32 = ExecutionMode::LocalSize as u32;
        const LOCAL_SIZE_ID: u32 = ExecutionMode::LocalSizeId as u32;
        let module = self.module;
        let axis = |id| {
            let size = default_value(module, id).unwrap_or(0);
            (size, module.decoration(id, None, Decoration::SpecId))
        };
        if let Some(&[x, y, z]) = self.workgroup_size {
            return Some([x, y, z].map(axis));
        }
        let mut modes = module.modes(entry).iter().rev();
        modes.find_map(|it| match *it.operands {
            [_, LOCAL_SIZE, x, y, z] => Some([x, y, z].map(|size| (size, None))),
            [_, LOCAL_SIZE_ID, x, y, z] => Some([x, y, z].map(axis)),
            _ => None,
        })
    }

    /// The variable itself, or the members of a block that have their own locations or built-ins.
    fn varyings(&self, id: Id, ty: Id, types: &Types) -> Vec<Varying> {
        let module = self.module;
        let varying = |id, member, ty| Varying {
            name: module.name(id, member),
            type_name: types.get(ty).name.clone(),
            location: module.decoration(id, member, Decoration::Location),
            builtin: (module.decoration(id, member, Decoration::BuiltIn))
                .and_then(BuiltIn::from_u32)
                .map(|builtin| snake_case(&format!("{builtin:?}"))),
        };
        let (whole, block) = (varying(id, None, ty), types.get(ty).innermost);
        let is_decorated = whole.location.is_some() || whole.builtin.is_some();
        if is_decorated || types.get(block).op != Op::TypeStruct {
            return vec![whole];
        }
        let members = (0..).zip(types.get(block).operands);
        (members.map(|(member, &ty)| varying(block, Some(member), ty))).collect()
    }
}

fn specialization_constants(module: &Module, types: &Types) -> Vec<SpecializationConstant> {
    use Op::{SpecConstant, SpecConstantFalse, SpecConstantTrue};
    let declared = module.declarations.iter();
    let scalars =
        declared.filter(|it| matches!(it.op, SpecConstant | SpecConstantTrue | SpecConstantFalse));
    let constants = scalars.filter_map(|it| {
        Some(SpecializationConstant {
            id: module.decoration(it.id, None, Decoration::SpecId)?,
            name: module.name(it.id, None),
            type_name: types.get(it.ty).name.clone(),
            size: types.get(it.ty).size,
        })
    });
    let mut constants: Vec<_> = constants.collect();
    // glslang declares a constant twice if it sets the workgroup size, once without a name.
    constants.sort_by_key(|constant| (constant.id, constant.name.is_empty()));
    constants.dedup_by_key(|constant| constant.id);
    constants
}
