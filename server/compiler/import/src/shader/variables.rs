//! A shader's variables. A resource becomes a parameter of the entry point, and any other stays at
//! the top of the module, with its decorations.

use super::places::{Place, Root};
use super::stored::{Shape, Stored};
use crate::importer::Importer;
use crate::instruction::{Id, Instruction};
use crate::refusal::Result;
use rspirv::spirv::{BuiltIn, Decoration, Op, StorageClass};
use spvc_codegen::Api;
use spvc_ir::{Access, Type, TypeId, Usage};
use std::fmt::Write;
use std::rc::Rc;

impl Importer<'_, '_> {
    pub(super) fn global(&mut self, id: Id) -> Result<Place> {
        if let Some(known) = self.shader.globals.get(&id) {
            return Ok(known.clone());
        }
        let it = self.source.definition(id)?;
        let place = self
            .declare_global(&it)
            .map_err(|it| it.within(|| self.source.describe("variable", id)))?;
        self.shader.globals.insert(id, place.clone());
        Ok(place)
    }

    /// Whether a variable takes a binding on this target.
    pub(super) fn is_resource(&mut self, it: &Instruction) -> Result<bool> {
        Ok(match it.known(0, StorageClass::from_u32)? {
            StorageClass::Uniform | StorageClass::StorageBuffer => true,
            StorageClass::PushConstant => self.target.api() == Api::OpenGl,
            StorageClass::UniformConstant => {
                let ty = self.value_type(self.source.pointee(it.id)?);
                ty.is_ok_and(|ty| self.types.is_reference(ty))
            }
            _ => false,
        })
    }

    /// The struct of a block, or of each in an array of them.
    pub(super) fn block_type(&self, variable: Id) -> Result<Instruction<'_>> {
        let pointee = self.source.definition(self.source.pointee(variable)?)?;
        match pointee.op {
            Op::TypeArray | Op::TypeRuntimeArray => self.source.definition(pointee.word(0)?),
            _ => Ok(pointee),
        }
    }

    /// Whether a variable has a decoration, itself or on every member of its block.
    pub(super) fn has_throughout(&self, variable: Id, decoration: Decoration) -> bool {
        let on_members = |it: Instruction| {
            let has = |index| {
                self.source
                    .decoration(it.id, Some(index), decoration)
                    .is_some()
            };
            it.op == Op::TypeStruct && (0..it.operands.len() as u32).all(has)
        };
        self.source.has(variable, decoration) || self.block_type(variable).is_ok_and(on_members)
    }

    /// Whether any member of a struct has a decoration.
    pub(super) fn has_anywhere(&self, ty: Id, decoration: Decoration) -> bool {
        let count = self
            .source
            .definition(ty)
            .map_or(0, |it| it.operands.len() as u32);
        (0..count).any(|index| {
            self.source
                .decoration(ty, Some(index), decoration)
                .is_some()
        })
    }

    /// The KIR text of a built-in that every API has, as a `ty`.
    pub(crate) fn grid_builtin(&mut self, builtin: BuiltIn, ty: TypeId) -> Option<String> {
        let spelled = self.spell(ty);
        let linear = |id: &str, size: &str| {
            let [x, y] = [0, 1].map(|axis| size.replace('#', &axis.to_string()));
            format!("add(mul(add(mul({id}(2), {y}), {id}(1)), {x}), {id}(0))")
        };
        let global_size = "mul(group_size(#), group_count(#))";
        let text = match builtin {
            BuiltIn::GlobalInvocationId => "global_id(#)",
            BuiltIn::LocalInvocationId => "local_id(#)",
            BuiltIn::WorkgroupId => "group_id(#)",
            BuiltIn::NumWorkgroups => "group_count(#)",
            BuiltIn::WorkgroupSize | BuiltIn::EnqueuedWorkgroupSize => "group_size(#)",
            BuiltIn::GlobalSize => global_size,
            BuiltIn::GlobalOffset => "mul(u32(0), #)",
            BuiltIn::WorkDim => "u32(3)",
            BuiltIn::LocalInvocationIndex => &linear("local_id", "group_size(#)"),
            BuiltIn::GlobalLinearId => &linear("global_id", global_size),
            BuiltIn::SubgroupSize | BuiltIn::SubgroupMaxSize => "subgroup_size()",
            BuiltIn::SubgroupLocalInvocationId => "subgroup_local_id()",
            BuiltIn::SubgroupId => "subgroup_id()",
            BuiltIn::NumSubgroups | BuiltIn::NumEnqueuedSubgroups => "subgroup_count()",
            _ => return None,
        };
        let [x, y, z] = ["0", "1", "2"].map(|axis| text.replace('#', axis));
        Some(match text.contains('#') {
            true => format!("cast<{spelled}>(make<vec<3, u32>>({x}, {y}, {z}))"),
            false => format!("cast<{spelled}>({text})"),
        })
    }

    fn declare_global(&mut self, it: &Instruction) -> Result<Place> {
        let (class, pointee) = (
            it.known(0, StorageClass::from_u32)?,
            self.source.pointee(it.id)?,
        );
        let builtin = self
            .source
            .decoration(it.id, None, Decoration::BuiltIn)
            .and_then(BuiltIn::from_u32);
        if self.is_resource(it)? {
            return self.resource(it, class);
        }
        let ty = self.value_type(pointee)?;
        if let Some(text) = builtin.and_then(|builtin| self.grid_builtin(builtin, ty)) {
            return Ok(Place::plain(text, ty));
        }
        let is_block = self
            .source
            .has(self.block_type(it.id)?.id, Decoration::Block);
        let (head, stored) = match class {
            StorageClass::Private => ("var", Stored::same(ty)),
            StorageClass::Workgroup if is_block => {
                refuse!("blocks in workgroup memory, which overlap, cannot be retargeted")
            }
            StorageClass::Workgroup if it.operands.len() > 1 => {
                refuse!("workgroup memory that starts at zero cannot be retargeted")
            }
            StorageClass::Workgroup => ("shared", Stored::same(ty)),
            StorageClass::PushConstant if self.is_for_opencl() => ("var", Stored::same(ty)),
            StorageClass::PushConstant => ("@storage(push_constant) var", self.laid_out(pointee)?),
            StorageClass::Input => ("@storage(input) var", self.carried(ty)?),
            StorageClass::Output => ("@storage(output) var", self.carried(ty)?),
            StorageClass::UniformConstant => ("@storage(uniform) var", self.carried(ty)?),
            other => refuse!("{other:?} memory cannot be retargeted"),
        };
        let is_stated = matches!(
            class,
            StorageClass::Input | StorageClass::Output | StorageClass::UniformConstant
        );
        if is_stated && is_block && !matches!(self.types[ty], Type::Struct(_)) {
            refuse!("an array of input or output blocks cannot be retargeted");
        } else if let (Some(builtin), true) = (builtin, self.is_for_opencl()) {
            refuse!("OpenCL has no built-in like {builtin:?}");
        }
        let decorations = if is_stated {
            self.decorations_of(it, &stored, is_block)?
        } else {
            String::new()
        };
        let (name, spelled) = (
            self.claim_name(self.source.name(it.id, None), it.id),
            self.spell(stored.ty),
        );
        let initial = match it.operands.get(1) {
            _ if head != "var" => String::new(),
            Some(initial) => format!(" = {}", self.constant(*initial)?.text),
            None => format!(" = undefined<{spelled}>()"),
        };
        self.note_origin("variable", it.id);
        self.declare(&format!("{decorations}{head} {name}: {spelled}{initial}"));
        Ok(Place::new(
            name,
            stored,
            if is_stated && is_block {
                Root::Interface
            } else {
                Root::Plain
            },
        ))
    }

    fn decorations_of(
        &mut self,
        it: &Instruction,
        stored: &Stored,
        is_block: bool,
    ) -> Result<String> {
        let mut text = String::new();
        // A loose uniform takes one location, and two vectors of words need two.
        let has_grown = it.word(0)? == StorageClass::UniformConstant as u32
            && self.locations(stored.ty) > self.locations(stored.value);
        for &(decoration, operands) in self.source.decorations(it.id, None) {
            let builtin = operands.first().copied().and_then(BuiltIn::from_u32);
            let replaced = match (decoration, builtin, self.target.api()) {
                (Decoration::Location, ..) if has_grown => Some([self.shader.free_location]),
                (Decoration::BuiltIn, Some(BuiltIn::VertexIndex), Api::OpenGl) => {
                    Some([BuiltIn::VertexId as u32])
                }
                (Decoration::BuiltIn, Some(BuiltIn::InstanceIndex), Api::OpenGl) => {
                    Some([BuiltIn::InstanceId as u32])
                }
                _ => None,
            };
            text.push_str(&decorate(
                "",
                decoration,
                replaced.as_ref().map_or(operands, |it| it),
            ));
        }
        if has_grown {
            self.shader.free_location = self
                .shader
                .free_location
                .saturating_add(self.locations(stored.ty));
        }
        let block = self.block_type(it.id)?;
        for index in (0..block.operands.len() as u32).filter(|_| is_block) {
            for &(decoration, operands) in self.source.decorations(block.id, Some(index)) {
                text.push_str(&decorate(&format!("member {index} "), decoration, operands));
            }
        }
        text.extend(is_block.then(|| decorate("", Decoration::Block, &[])));
        Ok(text)
    }

    /// How many of OpenGL's locations a loose uniform takes, or more.
    pub(super) fn locations(&self, ty: TypeId) -> u32 {
        match self.types[ty] {
            Type::Array {
                length, element, ..
            } => length.saturating_mul(self.locations(element)),
            Type::Struct(_) => self.types.size(ty),
            _ => 1,
        }
    }

    fn resource(&mut self, it: &Instruction, class: StorageClass) -> Result<Place> {
        let pointee = self.source.definition(self.source.pointee(it.id)?)?;
        let sharing = self
            .shader
            .bound
            .get(&self.binding(it.id))
            .filter(|all| all.len() > 1 && self.is_for_opencl());
        // An OpenCL kernel has one argument for all the variables of a binding.
        let shared = sharing.map(|all| all[0]);
        let block = self.block_type(it.id)?.id;
        let (mut ty, mut stored) = match class {
            StorageClass::UniformConstant => {
                let ty = self.handle_type(it.id, pointee.id)?;
                (self.spell(ty).to_string(), Stored::same(ty))
            }
            _ => {
                let stored = self.laid_out(block)?;
                let is_storage = class == StorageClass::StorageBuffer
                    || self.source.has(block, Decoration::BufferBlock);
                let read = if is_storage && self.has_throughout(it.id, Decoration::NonWritable) {
                    ", read"
                } else {
                    ""
                };
                let kind = if is_storage { "block" } else { "uniform" };
                (format!("{kind}<{}{read}>", self.spell(stored.ty)), stored)
            }
        };
        if class != StorageClass::UniformConstant && block != pointee.id {
            let sampler = self.types.intern(Type::Sampler);
            let value = self.array_type(&pointee, sampler, 0)?;
            ty = self.spell(value).replace("sampler", &ty);
            stored = Rc::new(Stored {
                ty: value,
                value,
                shape: Shape::Array(stored),
                number: 0,
            });
        }
        let id = shared.unwrap_or(it.id);
        if !self.resource_names.contains_key(&id) {
            let name = Some(self.source.name(id, None)).filter(|it| !it.is_empty());
            let name = self.claim_name(name.unwrap_or_else(|| self.source.name(block, None)), id);
            self.resource_names.insert(id, name);
            self.declare(&format!(
                "type _resource{id} = {}",
                if shared.is_some() { "buffer<u32>" } else { &ty }
            ));
        }
        let name = self.resource_names[&id].clone();
        let text = match shared {
            Some(_) => format!("view<{}>({name})", self.spell(stored.ty)),
            None if class == StorageClass::UniformConstant || block != pointee.id => name,
            None => format!("{name}.*"),
        };
        Ok(Place::new(text, stored, Root::Resource(id)))
    }

    /// OpenCL has in an image's type what a shader has in the variable's decorations.
    fn handle_type(&mut self, variable: Id, pointee: Id) -> Result<TypeId> {
        let ty = self.value_type(pointee)?;
        match self.types[ty] {
            Type::Image(mut image) if self.is_for_opencl() && image.usage == Usage::Storage => {
                let has = |decoration| self.source.has(variable, decoration);
                image.access = Some(
                    match (has(Decoration::NonWritable), has(Decoration::NonReadable)) {
                        (true, _) => Access::Read,
                        (_, true) => Access::Write,
                        _ => Access::ReadWrite,
                    },
                );
                Ok(self.types.intern(Type::Image(image)))
            }
            _ => Ok(ty),
        }
    }

    /// The set and binding. Push constants come after all the others.
    pub(super) fn binding(&self, variable: Id) -> (u32, u32) {
        let stated = |decoration| {
            self.source
                .decoration(variable, None, decoration)
                .unwrap_or(0)
        };
        let class = self.source.definition(variable).and_then(|it| it.word(0));
        match class == Ok(StorageClass::PushConstant as u32) {
            true => (u32::MAX, 0),
            false => (
                stated(Decoration::DescriptorSet),
                stated(Decoration::Binding),
            ),
        }
    }
}

/// `@decorate("...") `
pub(crate) fn decorate(prefix: &str, decoration: Decoration, operands: &[u32]) -> String {
    let mut text = format!("@decorate(\"{prefix}{decoration:?}");
    for operand in operands {
        let _ = match BuiltIn::from_u32(*operand).filter(|_| decoration == Decoration::BuiltIn) {
            Some(builtin) => write!(text, " {builtin:?}"),
            None => write!(text, " {operand}"),
        };
    }
    text + "\") "
}
