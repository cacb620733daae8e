//! Writes the lowered module as SPIR-V.
//!
//! Types, constants, variables and capabilities are declared when they are first needed, so the
//! module has only what it uses, in an order that follows from its structure. Any capability that
//! the target lacks is a refusal here, so none can slip through.

mod constants;
mod control_flow;
mod cooperative;
mod debug;
mod decorations;
mod entry_points;
mod functions;
mod globals;
mod images;
mod instructions;
mod limits;
mod liveness;
mod math;
mod memory;
mod memory_model;
mod raw;
mod stage_variables;
mod subgroups;
mod types;
mod volatile;
mod writer;

use crate::unit::Unit;
use crate::{Capability, Feature, Options};
use foldhash::{HashMap, HashMapExt};
use rspirv::binary::Assemble;
use rspirv::dr::ModuleHeader;
use rspirv::spirv::{self, AddressingModel, Decoration, MemoryModel, Word};
use spvc_ir::{Function, Program, Site, Traits, TypeId, Value};
use writer::{Section, Writer};

pub(crate) struct Emitted {
    pub words: Vec<u32>,
    /// By id: the site that first needed it. It is empty unless the program has raw instructions.
    pub sites: Vec<Site>,
}

/// Fails only for a fault of the compiler; refusals are left in the unit.
pub(crate) fn emit(
    unit: &mut Unit<'_>,
    options: &Options,
    program: &Program,
) -> Result<Emitted, String> {
    let functions = std::mem::take(&mut unit.functions);
    let instructions = functions.iter().map(|it| it.instructions().len()).sum();
    let mut emitter = Emitter {
        function: &functions[0],
        functions: &functions,
        site: Site::default(),
        writer: Writer::new(instructions),
        next_id: 1,
        sites: Vec::from_iter(program.has_raw_instructions().then(Site::default)),
        capabilities: Vec::new(),
        extensions: Vec::new(),
        extended_set: None,
        vendor_sets: Vec::new(),
        types: types::DeclaredTypes::new(),
        constants: Vec::new(),
        variables: HashMap::with_capacity(14),
        emitted: Vec::new(),
        body: functions::Body::default(),
        debug: None,
        named: None,
        fault: None,
        has_vulkan_memory_model: functions.iter().any(memory_model::is_needed_by),
        unit,
    };
    emitter.module(options, program);
    match emitter.fault.take() {
        Some(fault) => Err(fault),
        None => Ok(Emitted {
            sites: std::mem::take(&mut emitter.sites),
            words: emitter.finish(),
        }),
    }
}

struct Emitter<'u, 'a> {
    unit: &'u mut Unit<'a>,
    functions: &'u [Function],
    /// The function being written, and the site of its current instruction.
    function: &'u Function,
    site: Site,
    writer: Writer,
    next_id: Word,
    sites: Vec<Site>,
    capabilities: Vec<Capability>,
    extensions: Vec<&'static str>,
    extended_set: Option<Word>,
    vendor_sets: Vec<(&'static str, Word)>,
    types: types::DeclaredTypes,
    /// By constant; 0 until it is declared.
    constants: Vec<Word>,
    variables: HashMap<globals::DeclarationKey, Word>,
    /// By function.
    emitted: Vec<functions::EmittedFunction>,
    body: functions::Body,
    debug: Option<debug::Lines<'u>>,
    /// The source of names, if only those that a host sees are wanted.
    named: Option<&'u Program>,
    fault: Option<String>,
    has_vulkan_memory_model: bool,
}

impl<'u> Emitter<'u, '_> {
    fn module(&mut self, options: &Options, program: &'u Program) {
        match self.unit.is_kernel() {
            true => self
                .capabilities
                .extend([Capability::Addresses, Capability::Kernel]),
            false => self.capabilities.push(Capability::Shader),
        }
        self.named = options.names_interface.then_some(program);
        if let Some(file) = options.debug_file {
            self.start_debug(file, program);
        }
        self.declare_required_extensions();
        if self.has_vulkan_memory_model {
            self.capability(Capability::VulkanMemoryModel, "a cooperative matrix");
        }
        self.declare_descriptors();
        self.all_functions();
        self.declare_specializations();
        self.entry_points();
        self.check_limits();
    }

    fn finish(mut self) -> Vec<u32> {
        let physical = self
            .capabilities
            .contains(&Capability::PhysicalStorageBufferAddresses);
        let of_shaders = match self.has_vulkan_memory_model {
            true => MemoryModel::Vulkan,
            false => MemoryModel::GLSL450,
        };
        let (addressing, memory) = match (
            self.unit.is_kernel(),
            self.unit.emulated.contains(Traits::INT64),
        ) {
            (true, true) => (AddressingModel::Physical32, MemoryModel::OpenCL),
            (true, false) => (AddressingModel::Physical64, MemoryModel::OpenCL),
            _ if physical => (AddressingModel::PhysicalStorageBuffer64, of_shaders),
            _ => (AddressingModel::Logical, of_shaders),
        };
        let set = self.extended_set_name();
        let writer = &mut self.writer;
        for capability in &self.capabilities {
            writer.write(
                Section::Preamble,
                spirv::Op::Capability,
                &[*capability as u32],
                &[],
            );
        }
        for extension in &self.extensions {
            writer.write_text(Section::Preamble, spirv::Op::Extension, &[], extension, &[]);
        }
        for (set, id) in (self.extended_set.map(|id| (set, id)).into_iter()).chain(self.vendor_sets)
        {
            writer.write_text(Section::Preamble, spirv::Op::ExtInstImport, &[id], set, &[]);
        }
        let models = [addressing as u32, memory as u32];
        writer.write(Section::Preamble, spirv::Op::MemoryModel, &models, &[]);

        let mut header = ModuleHeader::new(self.next_id);
        header.set_version(1, self.unit.target.spirv_version().minor);
        self.writer.finish(header.assemble())
    }

    fn new_id(&mut self) -> Word {
        if !self.sites.is_empty() {
            self.sites.push(self.site);
        }
        self.next_id += 1;
        self.next_id - 1
    }

    /// The id of a value of the current function.
    fn id(&mut self, value: Value) -> Word {
        match (value.as_instruction(), value.as_constant()) {
            (Some(index), _) => self.body.ids[index],
            (_, constant) => self.constant(constant.expect("a value is one or the other")),
        }
    }

    fn type_of(&self, value: Value) -> TypeId {
        self.function.type_of(value, &self.unit.constants)
    }

    /// Writes an instruction that has a result.
    fn compute(&mut self, op: spirv::Op, ty: TypeId, operands: &[Word]) -> Word {
        let ty = self.ty(ty);
        self.compute_as(op, ty, operands)
    }

    /// As [`Self::compute`], with a type that is already declared.
    fn compute_as(&mut self, op: spirv::Op, ty: Word, operands: &[Word]) -> Word {
        let id = self.new_id();
        self.writer.write(Section::Body, op, &[ty, id], operands);
        id
    }

    /// Writes an instruction that has no result.
    fn perform(&mut self, op: spirv::Op, operands: &[Word]) {
        self.writer.write(Section::Body, op, &[], operands);
    }

    /// Writes an instruction of the API's extended set.
    fn extended(&mut self, number: u32, ty: TypeId, operands: &[Word]) -> Word {
        let set = self.extended_set.unwrap_or_else(|| self.new_id());
        self.extended_set = Some(set);
        let head = [self.ty(ty), self.new_id(), set, number];
        self.writer
            .write(Section::Body, spirv::Op::ExtInst, &head, operands);
        head[1]
    }

    fn extended_set_name(&self) -> &'static str {
        match self.unit.is_kernel() {
            true => "OpenCL.std",
            false => "GLSL.std.450",
        }
    }

    fn decorate(&mut self, id: Word, decoration: Decoration, operands: &[u32]) {
        let head = [id, decoration as u32];
        self.writer
            .write(Section::Decorations, spirv::Op::Decorate, &head, operands);
    }

    /// Declares a capability that `what` needs, or refuses `what`.
    fn capability(&mut self, capability: Capability, what: &str) {
        if self.capabilities.contains(&capability) {
            return;
        }
        self.unit.require(capability, self.site, what);
        self.capabilities.push(capability);
        if let Some(extension) = self.unit.target.extension_for(capability)
            && self.unit.target.has(capability)
            && !self.is_offered(capability)
        {
            self.extension(extension);
        }
    }

    fn extension(&mut self, name: &'static str) {
        if !self.extensions.contains(&name) {
            (self.unit).require(Feature::of_extension(name), self.site, "this");
            self.extensions.push(name);
        }
    }

    /// Refuses the current instruction. The id that this returns is a placeholder, since the module
    /// is dropped.
    fn refuse(&mut self, message: impl Into<String>) -> Word {
        self.unit.refuse(self.site, message);
        0
    }

    /// Records an internal error: a lowering has left something that it should have removed.
    fn unexpected(&mut self, what: impl std::fmt::Debug) -> Word {
        self.fault
            .get_or_insert_with(|| format!("the emitter was given {what:?}"));
        0
    }
}
