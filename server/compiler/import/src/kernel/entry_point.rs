//! A kernel's entry point: each argument as a parameter that the target can bind, in order.

use super::Address;
use super::origins::is_by_value;
use crate::decorations::decorate;
use crate::importer::Importer;
use crate::instruction::{Id, Instruction};
use crate::refusal::Result;
use crate::source::EntryPoint;
use rspirv::spirv::{Decoration, ExecutionMode, StorageClass};

/// The least that any device has. `local` arguments share it until the host gives their sizes.
const SHARED_BYTES: usize = 16 << 10;

enum Argument {
    Value,
    Buffer,
    Shared,
    /// A struct that is passed by value.
    Copied,
}

impl<'a> Importer<'_, 'a> {
    pub(crate) fn kernel_entry_point(&mut self, entry: &EntryPoint) -> Result<()> {
        let head = self.entry_head(entry, "")?;
        let workgroup = self.workgroup(entry)?;
        let functions = self.reached_functions(entry.function)?;
        let arguments = functions.last().into_iter().flat_map(|it| &it.parameters);
        let arguments: Vec<_> = arguments
            .map(|it| Ok((it, self.argument_kind(it)?)))
            .collect::<Result<_>>()?;
        // What the host passes by value is a root of its own, apart from the function's copy of it.
        let source = self.source;
        let root = |id: Id| if is_by_value(source, id) { !id } else { id };
        self.find_origins(&functions, root)?;
        self.kernel.orders_buffers = false;

        let shared = arguments
            .iter()
            .filter(|it| matches!(it.1, Argument::Shared))
            .count();
        let mut names = Vec::new();
        for (it, kind) in &arguments {
            let name = self.claim_parameter_name(self.source.name(it.id, None), it.id, &names);
            match kind {
                Argument::Buffer => _ = self.resource_names.insert(it.id, name.clone()),
                Argument::Shared if source.entry_points.len() > 1 => self.shared_argument(
                    it.id,
                    &format!("{}_{name}", entry.name),
                    SHARED_BYTES / shared,
                )?,
                Argument::Shared => self.shared_argument(it.id, &name, SHARED_BYTES / shared)?,
                Argument::Copied => {
                    _ = self.private_words(root(it.id), self.layout(source.pointee(it.id)?)?.size)
                }
                Argument::Value => {}
            }
            names.push(name);
        }
        self.functions(&functions)?;

        let (mut parameters, mut passed) = (Vec::new(), Vec::new());
        for ((it, kind), name) in arguments.iter().zip(names) {
            passed.push(match kind {
                Argument::Value => name.clone(),
                _ => self.packed(&Address::start_of(root(it.id))),
            });
            parameters.extend(self.parameter(it, kind, &name, root(it.id))?);
        }
        let call = self.call(entry.function, passed);
        let (parameters, body) = (
            parameters.join(",\n  "),
            std::mem::take(&mut self.body).text,
        );
        self.note_origin("entry point", entry.function);
        self.declare(&format!(
            "{head}(\n  {parameters}\n) workgroup({workgroup}) {{\n{body}  {call}\n}}"
        ));
        Ok(())
    }

    fn argument_kind(&self, it: &Instruction) -> Result<Argument> {
        if !self.source.is_pointer(it.id) {
            return Ok(Argument::Value);
        }
        Ok(
            match self
                .source
                .type_of(it.id)?
                .known(0, StorageClass::from_u32)?
            {
                StorageClass::CrossWorkgroup | StorageClass::UniformConstant => Argument::Buffer,
                StorageClass::Workgroup => Argument::Shared,
                StorageClass::Function if is_by_value(self.source, it.id) => Argument::Copied,
                other => {
                    refuse!("an argument that points to {other:?} memory cannot be retargeted")
                }
            },
        )
    }

    fn parameter(
        &mut self,
        it: &Instruction,
        kind: &Argument,
        name: &str,
        root: Id,
    ) -> Result<Option<String>> {
        let ty = match kind {
            Argument::Shared => return Ok(None),
            Argument::Value => self.value_type(it.ty)?,
            Argument::Copied => {
                let ty = self.with_layout(self.source.pointee(it.id)?)?;
                let (spelled, words) = (self.spell(ty), self.words_of(root)?);
                self.line(format_args!("view<{spelled}>({words}) = {name}"));
                ty
            }
            Argument::Buffer => {
                let (id, is_written) = (it.id, self.kernel.written.contains(&it.id));
                if self.is_new(&format!("_resource{id}")) {
                    self.declare(&format!(
                        "type _resource{id} = buffer<u32{}>",
                        if is_written { "" } else { ", read" }
                    ));
                }
                let is_coherent = self.kernel.volatile.contains(&id)
                    || (is_written && self.kernel.orders_buffers);
                let marks = [
                    (is_coherent, Decoration::Coherent),
                    (self.kernel.volatile.contains(&id), Decoration::Volatile),
                ];
                let marks = marks.iter().filter(|it| it.0 && !self.is_for_opencl());
                let marks: String = marks.map(|it| decorate("", it.1, &[])).collect();
                return Ok(Some(format!("{marks}{name}: _resource{id}")));
            }
        };
        Ok(Some(format!("{name}: {}", self.spell(ty))))
    }

    fn shared_argument(&mut self, root: Id, name: &str, default_bytes: usize) -> Result<()> {
        if self.is_for_opencl() {
            refuse!("a `local` pointer as an argument cannot be retargeted to OpenCL");
        } else if !self.kernel.words.contains_key(&root) {
            let bytes = self.specialization(
                format!("{}_bytes", name.trim_start_matches('_')),
                default_bytes,
            );
            self.declare_words(
                root,
                "shared",
                &format!("array<div_unchecked(add({bytes}, 3), 4), u32>"),
            );
        }
        Ok(())
    }

    /// Follows the kernel's execution modes, or refuses them by name.
    fn workgroup(&mut self, entry: &EntryPoint) -> Result<String> {
        use ExecutionMode::*;
        let mut stated = None;
        for it in self.source.modes(entry) {
            match it.known(1, ExecutionMode::from_u32)? {
                LocalSize => stated = Some(it.from(2).iter().map(u32::to_string).collect()),
                LocalSizeId => stated = Some(self.sizes(it.from(2))?),
                // Hints, and what KIR does unasked.
                LocalSizeHint | LocalSizeHintId | VecTypeHint | ContractionOff => {}
                RoundingModeRTE => {}
                DenormPreserve | SignedZeroInfNanPreserve if self.is_same_family => {}
                mode => refuse!("the execution mode {mode:?} cannot be retargeted"),
            }
        }
        if let Some(sizes) = stated {
            return Ok(sizes.join(", "));
        }
        let sizes = self.kernel.workgroup.take();
        let sizes = sizes.unwrap_or_else(|| {
            ["x", "y", "z"]
                .map(|axis| self.specialization(format!("workgroup_size_{axis}"), 1))
                .join(", ")
        });
        Ok(self.kernel.workgroup.insert(sizes).clone())
    }

    /// Declares a new `u32` that the host may set, with an id above all of the module's own.
    fn specialization(&mut self, name: String, default: usize) -> String {
        let id = self.kernel.next_specialization.unwrap_or_else(|| {
            let ids = self
                .source
                .declarations
                .iter()
                .filter_map(|it| self.source.decoration(it.id, None, Decoration::SpecId));
            ids.max().map_or(0, |it| it.saturating_add(1))
        });
        self.kernel.next_specialization = Some(id.saturating_add(1));
        let name = self.claim_name(name, format_args!("size{id}"));
        self.declare(&format!("@id({id}) const {name}: u32 = {default}"));
        name
    }
}
