//! A shader's entry point: its resources, its execution modes, and a call of its function.

use super::places::Root;
use super::variables::decorate;
use crate::importer::{Expression, Importer};
use crate::instruction::{Id, Instruction};
use crate::refusal::Result;
use crate::source::EntryPoint;
use rspirv::spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};
use spvc_codegen::Api;
use spvc_ir::{Traits, Type, TypeId};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

impl<'a> Importer<'_, 'a> {
    /// An entry point that is alone keeps even the variables and constants that it does not use.
    pub(crate) fn shader_entry_point(&mut self, entry: &EntryPoint, is_alone: bool) -> Result<()> {
        let (attributes, workgroup) = self.modes(entry)?;
        let head = self.entry_head(entry, &attributes)?;
        let declarations = self.source.declarations.iter();
        let variables: Vec<_> = declarations
            .clone()
            .filter(|it| it.op == Op::Variable)
            .collect();
        if self.entry == 0 {
            self.survey(&variables)?;
        }
        self.functions(&self.reached_functions(entry.function)?)?;

        let (mut values, mut resources) = (Vec::new(), BTreeSet::new());
        let interface: BTreeSet<_> = entry.interface.iter().collect();
        for it in variables
            .iter()
            .filter(|it| is_alone || interface.contains(&it.id))
        {
            let class = it.known(0, StorageClass::from_u32)?;
            let is_varying = matches!(class, StorageClass::Input | StorageClass::Output)
                && interface.contains(&it.id);
            let is_builtin =
                self.source.has(it.id, Decoration::BuiltIn) && class == StorageClass::Input;
            if self.is_resource(it)? {
                if let Root::Resource(id) = self.global(it.id)?.root {
                    resources.insert(id);
                }
            } else if (is_varying && !is_builtin) || class == StorageClass::UniformConstant {
                let place = self.global(it.id)?;
                self.line(format_args!("let _ = &{}", place.text));
                if let Some(initial) = it.operands.get(1) {
                    let initial = self.constant(*initial)?;
                    self.store_through(it.id, &initial)?;
                }
            }
        }
        for it in variables
            .iter()
            .filter(|it| it.word(0) == Ok(StorageClass::PushConstant as u32))
        {
            if self.is_for_opencl() && (is_alone || self.shader.globals.contains_key(&it.id)) {
                values = self.plain_values(it.id)?;
            }
        }
        for it in declarations.filter(|it| is_alone && self.source.has(it.id, Decoration::SpecId)) {
            let constant = self.constant(it.id)?;
            self.line(format_args!("let _ = {}", constant.text));
        }
        let call = self.call(entry.function, Vec::new());
        resources.append(&mut self.body.resources);
        let parameters = [self.resource_parameters(&resources)?, values]
            .concat()
            .join(",\n  ");
        let body = std::mem::take(&mut self.body).text;
        self.note_origin("entry point", entry.function);
        self.declare(&format!(
            "{head}(\n  {parameters}\n){workgroup} {{\n{body}  {call}\n}}"
        ));
        Ok(())
    }

    fn survey(&mut self, variables: &[&Instruction]) -> Result<()> {
        for it in variables {
            if self.is_resource(it)? {
                self.shader
                    .bound
                    .entry(self.binding(it.id))
                    .or_default()
                    .push(it.id);
            }
            if it.word(0)? == StorageClass::UniformConstant as u32
                && let Some(location) = self.source.decoration(it.id, None, Decoration::Location)
            {
                let ty = self.value_type(self.source.pointee(it.id)?)?;
                let count = if self.types.is_reference(ty) {
                    self.descriptors(it.id)
                } else {
                    self.locations(ty)
                };
                self.shader.free_location = self
                    .shader
                    .free_location
                    .max(location.saturating_add(count));
            }
        }
        Ok(())
    }

    /// The attributes, and the `workgroup(...)` of a kernel.
    fn modes(&mut self, entry: &EntryPoint) -> Result<(String, String)> {
        let (mut attributes, mut sizes) = (String::new(), Vec::new());
        let mut is_relaxed = !self.source.has_exact_floats;
        for it in self.source.modes(entry) {
            let (mode, operands) = (it.known(1, ExecutionMode::from_u32)?, it.from(2));
            let is_for_floats =
                (ExecutionMode::DenormPreserve..=ExecutionMode::RoundingModeRTZ).contains(&mode);
            let is_emulated =
                is_for_floats && operands == [16] && self.emulated.contains(Traits::FLOAT16);
            is_relaxed &= mode != ExecutionMode::SignedZeroInfNanPreserve;
            match mode {
                ExecutionMode::LocalSize => sizes = operands.iter().map(u32::to_string).collect(),
                ExecutionMode::LocalSizeId => sizes = self.sizes(operands)?,
                // Emulation, like OpenCL, rounds to nearest and keeps what it can.
                ExecutionMode::RoundingModeRTE
                | ExecutionMode::SignedZeroInfNanPreserve
                | ExecutionMode::DenormPreserve
                    if is_emulated || !self.is_same_family => {}
                _ if is_emulated || !self.is_same_family || it.op == Op::ExecutionModeId => {
                    refuse!("the execution mode {mode:?} cannot be retargeted")
                }
                ExecutionMode::OriginLowerLeft if self.target.api() == Api::Vulkan => {
                    refuse!("Vulkan has no execution mode OriginLowerLeft")
                }
                _ => {
                    let operands: String = operands.iter().map(|it| format!(" {it}")).collect();
                    let _ = writeln!(attributes, "@mode(\"{mode:?}{operands}\")");
                }
            }
        }
        let is_size = |it: &&Instruction| {
            self.source.decoration(it.id, None, Decoration::BuiltIn)
                == Some(BuiltIn::WorkgroupSize as u32)
        };
        if let Some(constant) = self
            .source
            .declarations
            .iter()
            .filter(|it| it.op.is_constant())
            .find(is_size)
        {
            sizes = self.sizes(constant.operands)?;
        }
        attributes.push_str(if is_relaxed { "@relaxed\n" } else { "" });
        Ok(match entry.model {
            ExecutionModel::GLCompute => (attributes, format!(" workgroup({})", sizes.join(", "))),
            _ => (attributes, String::new()),
        })
    }

    fn sizes(&mut self, constants: &[Id]) -> Result<Vec<String>> {
        let size = |id: &Id| Ok(self.cast(&self.constant(*id)?, TypeId::U32).text);
        constants.iter().map(size).collect()
    }

    /// On OpenCL each member of the push constants is an argument.
    fn plain_values(&mut self, variable: Id) -> Result<Vec<String>> {
        let (place, block) = (self.global(variable)?, self.source.pointee(variable)?);
        let (mut parameters, mut parts) = (Vec::new(), Vec::new());
        let members = self.source.definition(block)?.operands;
        let stored = self.laid_out(block)?;
        for index in 0..members.len() as u32 {
            let whole = super::Place::new("_".to_owned(), stored.clone(), Root::Plain);
            let member = self.member(&whole, index)?.stored;
            let name = self.claim_name(
                self.source.name(block, Some(index)),
                format_args!("{variable}_{index}"),
            );
            parameters.push(format!("{name}: {}", self.spell(member.ty)));
            parts.push(self.reshaped(&name, &member, false)?);
        }
        let Expression { text, .. } = self.make(stored.value, &parts);
        self.line(format_args!("{} = {text}", place.text));
        Ok(parameters)
    }

    /// In order of set and binding, which is the order of an OpenCL kernel's arguments. OpenGL has no
    /// sets, so there each later one follows the highest binding so far.
    fn resource_parameters(&mut self, resources: &BTreeSet<Id>) -> Result<Vec<String>> {
        let mut sorted = BTreeMap::<_, Vec<_>>::new();
        resources
            .iter()
            .for_each(|id| sorted.entry(self.binding(*id)).or_default().push(*id));
        let (mut parameters, mut free) = (Vec::new(), 0_u32);
        for ((set, binding), variables) in sorted {
            let (set, binding) = match self.target.api() {
                Api::OpenGl if set > 0 => (0, free),
                _ => (set, binding),
            };
            for (position, &id) in variables.iter().enumerate() {
                free = free.max(binding.saturating_add(self.descriptors(id)));
                let overlaps = if position > 0 { "@overlaps " } else { "" };
                let attributes = match self.is_for_opencl() {
                    true if self.resource_decorations(id)?.contains("Volatile") => {
                        refuse!("volatile memory cannot be retargeted to OpenCL: use atomics")
                    }
                    true => String::new(),
                    false => format!(
                        "@set({set}) @binding({binding}) {overlaps}{}",
                        self.resource_decorations(id)?
                    ),
                };
                parameters.push(format!(
                    "{attributes}{}: _resource{id}",
                    self.resource_names[&id]
                ));
            }
        }
        Ok(parameters)
    }

    fn descriptors(&self, variable: Id) -> u32 {
        let ty = self
            .source
            .pointee(variable)
            .and_then(|it| self.source.definition(it));
        let length = ty
            .ok()
            .filter(|it| it.op == Op::TypeArray)
            .and_then(|it| self.source.number(it.word(1).ok()?));
        length.unwrap_or(1) as u32
    }

    fn resource_decorations(&mut self, id: Id) -> Result<String> {
        use Decoration::*;
        let (mut text, block) = (String::new(), self.block_type(id)?.id);
        let contents = self.value_type(block)?;
        let is_block = matches!(self.types[contents], Type::Struct(_));
        let is_handle_or_storage = !is_block
            || self.source.has(block, BufferBlock)
            || self.source.definition(id)?.word(0)? == StorageClass::StorageBuffer as u32;
        // An emulated narrow store reads the word that it is in.
        let is_narrow = self
            .types
            .traits(contents)
            .intersects(Traits::INT8 | Traits::INT16 | Traits::FLOAT16);
        for decoration in [
            Restrict,
            Aliased,
            Volatile,
            Coherent,
            NonWritable,
            NonReadable,
            NonUniform,
        ] {
            let is_marked = self.shader.marks.contains(&(id, decoration));
            let holds = match decoration {
                NonUniform => is_marked,
                _ if !is_handle_or_storage => false,
                Volatile | Coherent => {
                    is_marked
                        || self.source.has(id, decoration)
                        || self.has_anywhere(block, decoration)
                }
                NonWritable if is_block => false,
                NonReadable if is_narrow => false,
                _ => self.has_throughout(id, decoration),
            };
            text.extend(holds.then(|| decorate("", decoration, &[])));
        }
        for &(decoration, operands) in self.source.decorations(id, None) {
            if matches!(
                decoration,
                InputAttachmentIndex | Location | RelaxedPrecision
            ) {
                text.push_str(&decorate("", decoration, operands));
            }
        }
        Ok(text)
    }
}
