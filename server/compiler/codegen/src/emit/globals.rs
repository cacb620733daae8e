//! Declares the module's variables.

use super::Emitter;
use super::types::Layout;
use super::writer::Section;
use crate::unit::{Global, Role};
use crate::{Api, Capability, Workaround};
use rspirv::spirv::{BuiltIn, Decoration, Op, StorageClass, Word};
use spvc_ir::{
    Access, Builtin, ConstantId, Interpolation, ResourceKind, Space, Type, TypeId, Usage, Varying,
};

/// Something that is declared once for the module.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum DeclarationKey {
    Global(u32),
    Table(ConstantId),
    Specialization(u32),
}

impl Emitter<'_, '_> {
    /// A host binds what the entry point declares, so descriptors stay even if they are unused.
    pub(super) fn declare_descriptors(&mut self) {
        for index in 0..self.unit.globals.len() {
            if let Role::Descriptor { .. } = self.unit.globals[index].role {
                self.declared_global(index as u32);
            }
        }
    }

    /// A global's variable or argument, noting that the current function uses it.
    pub(super) fn global(&mut self, index: u32) -> (Word, StorageClass) {
        let global = self.unit.globals[index as usize];
        let class = self.storage(&global).0;
        let is_passed = match global.role {
            Role::Argument(_) => true,
            Role::Private => self.unit.is_kernel(),
            Role::Shared => {
                self.unit.needs(Workaround::PassSharedMemory) && !self.body.is_entry_point
            }
            _ => false,
        };
        if is_passed {
            return (self.argument(index), class);
        }
        let id = self.declared_global(index);
        self.body.emitted.variables.insert(id, class);
        (id, class)
    }

    pub(super) fn table(&mut self, constant: ConstantId) -> (Word, StorageClass) {
        let class = self.class_of(Space::Table);
        let id = self
            .variables
            .get(&DeclarationKey::Table(constant))
            .copied()
            .unwrap_or_else(|| {
                let ty = self.ty(self.unit.constants.ty(constant));
                let contents = self.constant(constant);
                let id = self.variable(class, ty, &[contents]);
                if self.unit.is_kernel() {
                    self.decorate(id, Decoration::Constant, &[]);
                }
                self.variables.insert(DeclarationKey::Table(constant), id);
                id
            });
        self.body.emitted.variables.insert(id, class);
        (id, class)
    }

    pub(super) fn declared_global(&mut self, index: u32) -> Word {
        if let Some(id) = self.variables.get(&DeclarationKey::Global(index)) {
            return *id;
        }
        let global = self.unit.globals[index as usize];
        if let Some(earlier) = self.earlier_at_binding(index) {
            let id = self.declared_global(earlier);
            self.variables.insert(DeclarationKey::Global(index), id);
            return id;
        }
        let used_at = std::mem::replace(&mut self.site, global.site);
        let (class, layout) = self.storage(&global);
        let held = self
            .unit
            .types
            .target_of(global.ty)
            .map_or(global.ty, |it| it.1);
        let held = self.bound_handle_type(self.interface_type(index).unwrap_or(held));
        let ty = match self.has_member_decorations(index) {
            true => self.decorated_struct(index, held),
            false => self.type_in(held, layout),
        };
        let declared = self.unit.source.globals.get(index as usize);
        let default = declared.and_then(|it| it.initial.filter(|_| it.space == Space::Uniform));
        let default = default.map(|it| self.constant(it));
        let counter = self.counter_buffer(index);
        let id = self.variable(class, ty, default.as_slice());
        match global.role {
            Role::Descriptor {
                set,
                binding,
                coherent,
            } => {
                self.decorate(id, Decoration::DescriptorSet, &[set]);
                self.decorate(id, Decoration::Binding, &[binding]);
                if self.unit.aliases.contains_key(&(index as usize))
                    && !self.has_decoration(index, "Aliased")
                    && !self.unit.needs(Workaround::OmitAliased)
                {
                    self.decorate(id, Decoration::Aliased, &[]);
                }
                let coherent = coherent
                    && !self.has_decoration(index, "Coherent")
                    && !self.has_vulkan_memory_model;
                for decoration in self
                    .access(global.ty, class)
                    .into_iter()
                    .chain(coherent.then_some(Decoration::Coherent))
                {
                    self.decorate(id, decoration, &[]);
                }
            }
            Role::Query { builtin, flat } => self.query(id, builtin, flat),
            Role::Input(varying) | Role::Output(varying) => self.varying(id, varying),
            Role::PushConstants
            | Role::Shared
            | Role::Argument(_)
            | Role::Private
            | Role::Decorated => {}
        }
        self.write_raw_decorations(index, id, counter);
        match (global.role, layout) {
            (Role::Shared | Role::Private, _) => self.name(id, global.site),
            (Role::Descriptor { binding, .. }, Layout::Block(..))
                if self.unit.needs(Workaround::NameBlocks) =>
            {
                self.name_block(id, global.site, binding)
            }
            _ => self.name_interface(id, global.site),
        }
        self.variables.insert(DeclarationKey::Global(index), id);
        self.site = used_at;
        id
    }

    /// An earlier block that `shared_bindings` has merged with this one.
    fn earlier_at_binding(&self, index: u32) -> Option<u32> {
        let (globals, it) = (&self.unit.globals, self.unit.globals[index as usize]);
        let is_block = matches!(
            self.unit.types[self.one_descriptor(it.ty)],
            Type::Resource { .. }
        );
        if !is_block || !self.unit.needs(Workaround::MergeSharedBindings) {
            return None;
        }
        let earlier = (0..index).zip(globals).rev();
        let mut siblings = earlier.take_while(|(_, other)| other.entry_point == it.entry_point);
        let found = siblings.find(|(_, other)| (other.ty, other.role) == (it.ty, it.role));
        found.map(|(index, _)| index)
    }

    pub(super) fn storage(&mut self, global: &Global) -> (StorageClass, Layout) {
        let block =
            |class, decoration, writable| (class, Layout::Block(class, decoration, writable));
        let target = self.unit.target;
        match (global.role, self.unit.types[self.one_descriptor(global.ty)]) {
            (Role::PushConstants, _) => block(StorageClass::PushConstant, Decoration::Block, false),
            (
                _,
                Type::Resource {
                    kind: ResourceKind::Uniform,
                    ..
                },
            ) => block(StorageClass::Uniform, Decoration::Block, false),
            (_, Type::Resource { .. }) if target.spirv_version().minor >= 3 => {
                block(StorageClass::StorageBuffer, Decoration::Block, true)
            }
            // 8-bit storage works only with the `StorageBuffer` class, and not with the older
            // `BufferBlock`.
            (_, Type::Resource { contents, .. })
                if self
                    .unit
                    .types
                    .traits(contents)
                    .contains(spvc_ir::Traits::INT8) =>
            {
                self.extension("SPV_KHR_storage_buffer_storage_class");
                block(StorageClass::StorageBuffer, Decoration::Block, true)
            }
            (_, Type::Resource { writable, .. }) => {
                block(StorageClass::Uniform, Decoration::BufferBlock, writable)
            }
            (
                _,
                Type::Pointer {
                    space: space @ (Space::Input | Space::Output),
                    ..
                },
            ) => (self.class_of(space), Layout::Stage),
            (_, Type::Pointer { space, .. }) => (self.class_of(space), Layout::Plain),
            _ => (StorageClass::UniformConstant, Layout::Plain),
        }
    }

    /// The element of an array of descriptors; any other type itself.
    pub(super) fn one_descriptor(&self, ty: TypeId) -> TypeId {
        match self.unit.types[ty] {
            Type::Descriptors { element, .. } => element,
            _ => ty,
        }
    }

    fn variable(&mut self, class: StorageClass, ty: Word, initial: &[Word]) -> Word {
        let head = [self.pointer_type(class, ty), self.new_id(), class as u32];
        self.writer
            .write(Section::Declarations, Op::Variable, &head, initial);
        head[1]
    }

    fn access(&self, ty: TypeId, class: StorageClass) -> Option<Decoration> {
        match self.unit.types[self.one_descriptor(ty)] {
            Type::Resource {
                writable: false, ..
            } if class == StorageClass::StorageBuffer => Some(Decoration::NonWritable),
            Type::Image(image) if image.usage != Usage::Sampled => match image.access? {
                Access::Read => Some(Decoration::NonWritable),
                Access::Write => Some(Decoration::NonReadable),
                Access::ReadWrite => None,
            },
            _ => None,
        }
    }

    fn query(&mut self, id: Word, builtin: BuiltIn, flat: bool) {
        self.decorate(id, Decoration::BuiltIn, &[builtin as u32]);
        if flat {
            self.decorate(id, Decoration::Flat, &[]);
        }
        if self.unit.is_kernel() {
            self.decorate(id, Decoration::Constant, &[]);
        }
        let capability = match builtin {
            BuiltIn::SubgroupSize | BuiltIn::SubgroupLocalInvocationId
                if self.has_only_ballots() =>
            {
                Capability::SubgroupBallotKHR
            }
            BuiltIn::SubgroupSize
            | BuiltIn::SubgroupLocalInvocationId
            | BuiltIn::SubgroupId
            | BuiltIn::NumSubgroups => match self.unit.is_kernel() {
                true => Capability::Groups,
                false => Capability::GroupNonUniform,
            },
            _ => return,
        };
        self.capability(capability, "this subgroup query");
    }

    fn varying(&mut self, id: Word, varying: Varying) {
        let is_opengl = self.unit.target.api() == Api::OpenGl;
        let builtin = match varying {
            Varying::Location(location, interpolation) => {
                match interpolation {
                    Interpolation::Perspective => {}
                    Interpolation::NoPerspective => {
                        self.decorate(id, Decoration::NoPerspective, &[])
                    }
                    Interpolation::Flat => self.decorate(id, Decoration::Flat, &[]),
                }
                return self.decorate(id, Decoration::Location, &[location]);
            }
            Varying::Builtin(Builtin::VertexIndex) if is_opengl => BuiltIn::VertexId,
            Varying::Builtin(Builtin::VertexIndex) => BuiltIn::VertexIndex,
            Varying::Builtin(Builtin::InstanceIndex) if is_opengl => BuiltIn::InstanceId,
            Varying::Builtin(Builtin::InstanceIndex) => BuiltIn::InstanceIndex,
            Varying::Builtin(Builtin::Position) => BuiltIn::Position,
            Varying::Builtin(Builtin::PointSize) => BuiltIn::PointSize,
            Varying::Builtin(Builtin::FragCoord) => BuiltIn::FragCoord,
            Varying::Builtin(Builtin::FrontFacing) => BuiltIn::FrontFacing,
            Varying::Builtin(Builtin::PointCoord) => BuiltIn::PointCoord,
            Varying::Builtin(Builtin::FragDepth) => BuiltIn::FragDepth,
        };
        self.decorate(id, Decoration::BuiltIn, &[builtin as u32]);
    }
}
