//! A module as it is imported, and while it is legalized.

use crate::kernel::KernelInterface;
use crate::shader::ShaderInterface;
use crate::{LocatedRefusal, Owners, Refusal, Result, SpirvInstruction};
use indexmap::IndexSet;
use rspirv::spirv::{Capability, ExecutionMode};
use spvc_ir::build::Editor;
use spvc_ir::limits::MAX_INSTRUCTIONS;
use spvc_ir::{
    FunctionId, Imported, Op, Origin, Site, SourceMap, Specialization, Spelling, Stage, TypeId,
};
use std::ops::Range;

/// A builder's context, which dereferences to its [`spvc_ir::Module`]. That has no entry points until
/// legalization has made them.
#[derive(Default)]
pub struct ImportedModule {
    pub editor: Editor,
    pub entry_points: Vec<EntryPoint>,
    /// Whether it is for OpenCL.
    pub is_kernel: bool,
    /// Whether any instruction is decorated `NoContraction` or `FPFastMathMode`.
    pub has_float_rules: bool,
    pub capabilities: Vec<Capability>,
    pub extensions: Vec<String>,
    /// What `Imported::Instruction` indexes.
    pub instructions: IndexSet<SpirvInstruction, foldhash::fast::RandomState>,
    pub shader: ShaderInterface,
    pub kernel: KernelInterface,
    pub source_map: SourceMap,
    pub owners: Owners,
}

#[derive(Clone, Debug)]
pub struct EntryPoint {
    pub name: String,
    pub stage: Stage,
    pub function: FunctionId,
    /// The indices of its own copies of the functions that it reaches, each after its callees. A
    /// function that is in no entry point's range is a pure helper.
    pub functions: Range<usize>,
    /// Without those that give the workgroup's size.
    pub modes: Vec<Mode>,
    pub workgroup: Option<[Size; 3]>,
    /// Used for nothing else, so it can be declared.
    pub site: Site,
}

#[derive(Clone, Debug)]
pub struct Mode {
    pub mode: ExecutionMode,
    pub operands: Vec<u32>,
    /// Whether it is an `OpExecutionModeId`. Its operands then mean nothing here.
    pub takes_ids: bool,
}

/// The length of an array, or the size of a workgroup along one axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    pub default: u32,
    /// The specialization that gives it, if one does.
    pub from: Option<u32>,
}

impl ImportedModule {
    /// The operation that stands for a SPIR-V instruction.
    pub fn op_for(&mut self, instruction: impl Into<SpirvInstruction>) -> Op {
        let index = self.instructions.insert_full(instruction.into()).0;
        Op::Imported(Imported::Instruction(index as u32))
    }

    /// The SPIR-V instruction that an operation stands for, if it does.
    pub fn instruction_of(&self, op: Op) -> Option<SpirvInstruction> {
        match op {
            Op::Imported(Imported::Instruction(index)) => Some(self.instructions[index as usize]),
            _ => None,
        }
    }

    /// The index of the entry point whose function this is.
    pub fn entry_point_of(&self, function: usize) -> Option<usize> {
        let index = (self.entry_points).partition_point(|it| it.functions.end <= function);
        let entry = self.entry_points.get(index)?;
        entry.functions.contains(&function).then_some(index)
    }

    /// A new site at the same place as `like`, which names a function, parameter or variable.
    pub fn declare(&mut self, like: Site, name: &str, spelling: Spelling) -> Site {
        let map = &mut self.source_map;
        let site = map.add_site(map.file_id(like), map.locate(like));
        self.owners.copy(like, site);
        self.source_map.declare(site, name, spelling);
        site
    }

    /// Adds a `u32` that the host may set, and gives its index.
    pub fn add_host_constant(&mut self, id: u32, name: &str, default: u32) -> u32 {
        let default = self.constants.scalar(TypeId::U32, default.into());
        let (origin, index) = (Origin::Host(id), self.specializations.len());
        self.specializations
            .push(Specialization { origin, default });
        self.source_map.name_specialization(index, name);
        index as u32
    }

    /// The type that `Op::Global` has for a global, as that is declared now.
    pub fn global_pointer_type(&mut self, index: u32) -> TypeId {
        let module = &mut self.editor.module;
        module.globals[index as usize].pointer_type(&mut module.types)
    }

    /// The operation that passes a SPIR-V instruction through by name.
    pub fn add_raw(&mut self, name: &str) -> Op {
        self.raw_instructions.push(name.to_owned());
        Op::Raw(self.raw_instructions.len() as u32 - 1)
    }

    /// Fails if the last pass made too many instructions, and so left its functions incomplete.
    pub fn check_size(&self) -> Result<()> {
        let what = "the module has too many instructions";
        match self.editor.overflow {
            Some(site) => Err(Refusal::over_limit(what, MAX_INSTRUCTIONS).within(site)),
            None => Ok(()),
        }
    }

    pub fn locate(&self, refusal: Refusal) -> LocatedRefusal {
        self.owners.locate(refusal, &self.source_map)
    }
}

/// Makes a type a builder's context by passing each call on to a field.
macro_rules! delegate_context {
    ($ty:ty, $field:ident) => {
        const _: () = {
            use spvc_ir::build::{BuildState, Context};
            use spvc_ir::{ConstantId, Constants, Function, Site, TypeId, Types};

            impl Context for $ty {
                fn types(&self) -> &Types {
                    self.$field.types()
                }
                fn constants(&self) -> &Constants {
                    self.$field.constants()
                }
                fn tables_mut(&mut self) -> (&mut Types, &mut Constants) {
                    self.$field.tables_mut()
                }
                fn functions(&self) -> &[Function] {
                    self.$field.functions()
                }
                fn functions_mut(&mut self) -> &mut Vec<Function> {
                    self.$field.functions_mut()
                }
                fn global_types(&self) -> impl Iterator<Item = TypeId> {
                    self.$field.global_types()
                }
                fn global_initial(&self, index: usize) -> Option<ConstantId> {
                    self.$field.global_initial(index)
                }
                fn retype_global(&mut self, index: usize, ty: TypeId, initial: Option<ConstantId>) {
                    self.$field.retype_global(index, ty, initial)
                }
                fn state(&self) -> &BuildState {
                    self.$field.state()
                }
                fn state_mut(&mut self) -> &mut BuildState {
                    self.$field.state_mut()
                }
                fn report_too_many_instructions(&mut self, site: Site) {
                    self.$field.report_too_many_instructions(site)
                }
            }
        };
    };
}
pub(crate) use delegate_context;

delegate_context!(ImportedModule, editor);

impl std::ops::Deref for ImportedModule {
    type Target = spvc_ir::Module;

    fn deref(&self) -> &spvc_ir::Module {
        &self.editor.module
    }
}

impl std::ops::DerefMut for ImportedModule {
    fn deref_mut(&mut self) -> &mut spvc_ir::Module {
        &mut self.editor.module
    }
}
