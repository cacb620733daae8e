//! Reads the entry points and the specialization constants of a module.

use super::functions::Functions;
use super::notes::Notes;
use super::parameters::{add_resource, argument};
use super::types::Types;
use super::varyings::Varyings;
use super::{EntryPoint, Reflection, SpecializationConstant, Stage};
use crate::{Id, Instruction, Module, minor_version};
use foldhash::HashSet;
use rspirv::spirv::{
    BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op, SourceLanguage, StorageClass,
};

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
        spirv_minor: minor_version(module.words),
        source_language: source_language(module).unwrap_or_default(),
        ..Reflection::default()
    }
}

fn source_language(module: &Module) -> Option<String> {
    let source = module.sources.first()?;
    let language = SourceLanguage::from_u32(source.language)?;
    (language != SourceLanguage::Unknown).then(|| format!("{language:?} {}", source.version))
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
            execution_modes: self.execution_modes(declared, types),
            ..EntryPoint::default()
        };
        if matches!(entry.stage, Stage::Compute | Stage::Task | Stage::Mesh)
            && let Some(axes) = self.workgroup_size(declared, types)
        {
            entry.workgroup_size = Some(axes.map(|it| it.0));
            entry.workgroup_size_ids = axes.map(|it| it.1);
        }
        let listed: HashSet<_> = declared.interface.iter().collect();
        let usage = self.functions.usage(declared.function);
        // If there is only one entry point, it also has the variables that nothing uses.
        let is_alone = module.entry_points.len() == 1;
        let globals = self.globals.iter();
        let own = globals.filter(|(id, _)| is_alone || usage.has(*id) || listed.contains(id));
        let shared = own.clone().filter(|it| it.1.0 == StorageClass::Workgroup);
        self.add_shared(&mut entry, shared.map(|it| (it.0, it.1.1)), types);
        if declared.model == ExecutionModel::Kernel {
            let parameters = (0..).zip(self.functions.parameters(declared.function));
            let arguments =
                parameters.map(|(index, &(id, ty))| argument(index, id, ty, module, types));
            entry.parameters = arguments.collect();
            return entry;
        }
        let mut varyings = Varyings::new(module, &usage, entry.stage);
        for &(id, (class, pointee)) in own {
            let is_varying = entry.stage != Stage::Compute && listed.contains(&id);
            match class {
                StorageClass::Input if is_varying => {
                    entry.inputs.extend(varyings.of(id, pointee, true, types))
                }
                StorageClass::Output if is_varying => {
                    entry.outputs.extend(varyings.of(id, pointee, false, types))
                }
                _ => add_resource(&mut entry, id, (class, pointee), &usage, module, types),
            }
        }
        entry
    }

    /// Lays out workgroup memory as Vulkan does to count it: like a storage block, unless the variables
    /// are blocks, which overlap.
    fn add_shared(
        &self,
        entry: &mut EntryPoint,
        variables: impl Iterator<Item = (Id, Id)>,
        types: &Types,
    ) {
        let mut largest = (0, 0);
        for (id, pointee) in variables {
            let (ty, end) = (types.get(pointee), entry.shared_bytes);
            let start = match self.module.has(pointee, Decoration::Block) {
                true => 0,
                false => end.checked_next_multiple_of(ty.alignment).unwrap_or(end),
            };
            entry.shared_bytes = end.max(start.saturating_add(ty.size));
            entry.is_shared_specialized |= ty.is_specialized;
            largest = largest.max((ty.size, id));
        }
        entry.largest_shared = self.module.name(largest.1, None);
    }

    fn execution_modes(&self, entry: &crate::EntryPoint, types: &Types) -> Vec<(String, Vec<u32>)> {
        let describe = |it: &Instruction| {
            let mode = ExecutionMode::from_u32(it.word(1).ok()?)?;
            let operand = |word: &u32| match it.op {
                Op::ExecutionModeId => types.constants.value(*word).unwrap_or(0),
                _ => *word,
            };
            let operands = it.from(2).iter().map(operand).collect();
            (mode != ExecutionMode::LocalSize).then(|| (format!("{mode:?}"), operands))
        };
        self.module
            .modes(entry)
            .iter()
            .filter_map(describe)
            .collect()
    }

    /// For each axis: its size, and the `SpecId` of the constant that can change it.
    fn workgroup_size(
        &self,
        entry: &crate::EntryPoint,
        types: &Types,
    ) -> Option<[(u32, Option<u32>); 3]> {
        const LOCAL_SIZE: u32 = ExecutionMode::LocalSize as u32;
        const LOCAL_SIZE_ID: u32 = ExecutionMode::LocalSizeId as u32;
        let module = self.module;
        let axis = |id| {
            let size = types.constants.value(id).unwrap_or(0);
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
            default: types.constants.bits(it.id).unwrap_or(0),
        })
    });
    let mut constants: Vec<_> = constants.collect();
    // glslang declares a constant twice if it sets the workgroup size, once without a name.
    constants.sort_by_key(|constant| (constant.id, constant.name.is_empty()));
    constants.dedup_by_key(|constant| constant.id);
    constants
}
