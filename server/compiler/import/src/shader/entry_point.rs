//! A shader's entry point: what it declares and fills, and a call of its function.

use super::bindings;
use super::places::Root;
use crate::importer::{Expression, Importer};
use crate::instruction::{Id, Instruction};
use crate::refusal::Result;
use crate::source::EntryPoint;
use rspirv::dr::Operand;
use rspirv::spirv::{BuiltIn, Capability, Decoration, Op, StorageClass};
use spvc_codegen::Api;
use spvc_ir::{Traits, TypeId};
use std::collections::BTreeSet;

impl Importer<'_, '_> {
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
            let is_spare = class == StorageClass::Input && self.is_spare_builtin(it.id);
            if self.is_resource(it)? {
                if let Root::Resource(id) = self.global(it.id)?.root {
                    resources.insert(id);
                }
            } else if (is_varying && !is_spare) || class == StorageClass::UniformConstant {
                let place = self.global(it.id)?;
                self.line(format_args!("let _ = &{}", place.text));
            }
        }
        for it in &variables {
            let is_used = self.shader.globals.contains_key(&it.id);
            let is_filled_here = match it.known(0, StorageClass::from_u32)? {
                StorageClass::Output => interface.contains(&it.id),
                StorageClass::Private => is_used && self.has_specialized_initializer(it),
                _ => false,
            };
            if let Some(initial) = it.operands.get(1).filter(|_| is_filled_here) {
                let initial = self.constant(*initial)?;
                self.store_through(it.id, &initial)?;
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
            // One that the target cannot have is refused where it is used. The host may set it anyway.
            if let Ok(constant) = self.constant(it.id)
                && (self.target.has(Capability::Float64)
                    || !self.types.traits(constant.ty).contains(Traits::FLOAT64))
            {
                self.line(format_args!("let _ = {}", constant.text));
            }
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

    /// Whether an input is a built-in that is declared only where it is read. To declare a sample's
    /// number or position is enough to have the stage run for each sample.
    fn is_spare_builtin(&mut self, variable: Id) -> bool {
        match self.source.builtin(variable) {
            None | Some(BuiltIn::SampleId | BuiltIn::SamplePosition) => false,
            Some(BuiltIn::InstanceIndex) if self.target.api() == Api::OpenGl => true,
            Some(builtin) => {
                let needs = Operand::BuiltIn(builtin).required_capabilities();
                !self.is_same_family
                    || self.grid_builtin(builtin, TypeId::U32).is_some()
                    || !(needs.is_empty() || needs.iter().any(|it| self.target.has(*it)))
            }
        }
    }

    fn survey(&mut self, variables: &[&Instruction]) -> Result<()> {
        for it in variables {
            if self.is_resource(it)? {
                let slot = self.slot(it.id)?;
                self.shader.bound.entry(slot).or_default().push(it.id);
            }
            if it.word(0)? == StorageClass::UniformConstant as u32
                && let Some(location) = self.source.decoration(it.id, None, Decoration::Location)
            {
                let ty = self.value_type(self.source.pointee(it.id)?)?;
                let count = if self.types.is_reference(ty) {
                    bindings::count(self.source, it.id)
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
}
