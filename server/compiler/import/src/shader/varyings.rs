//! The decorations of a stage's inputs and outputs, and of OpenGL's loose uniforms.

use super::stored::Stored;
use crate::decorations::{Fate, copied, decorate, fate};
use crate::importer::Importer;
use crate::instruction::{Id, Instruction};
use crate::refusal::Result;
use rspirv::spirv::{BuiltIn, Capability, Decoration, Op, StorageClass};
use spvc_codegen::Api;
use spvc_ir::{Type, TypeId};

impl Importer<'_, '_> {
    /// Those of the variable, and those of its struct, which are empty if it needs none of its own.
    pub(super) fn stated_decorations(
        &mut self,
        it: &Instruction,
        stored: &Stored,
    ) -> Result<[String; 2]> {
        let mut own = copied(self.source, self.target, it.id, None)?;
        let mut replace = |decoration, old: u32, new: u32| {
            let [old, new] = [old, new].map(|it| decorate("", decoration, &[it]));
            own = own.replace(&old, &new);
        };
        // A loose uniform takes one location, and two vectors of words need two.
        if it.word(0)? == StorageClass::UniformConstant as u32
            && self.locations(stored.ty) > self.locations(stored.value)
            && let Some(location) = self.source.decoration(it.id, None, Decoration::Location)
        {
            let free = self.shader.free_location;
            replace(Decoration::Location, location, free);
            self.shader.free_location = free.saturating_add(self.locations(stored.ty));
        }
        if self.target.api() == Api::OpenGl {
            replace(
                Decoration::BuiltIn,
                BuiltIn::VertexIndex as u32,
                BuiltIn::VertexId as u32,
            );
            replace(
                Decoration::BuiltIn,
                BuiltIn::InstanceIndex as u32,
                BuiltIn::InstanceId as u32,
            );
        }
        // Vulkan's memory model says this at each load, where the output has no place for it.
        let may_change = self.source.builtin(it.id) == Some(BuiltIn::HelperInvocation)
            && [
                Capability::DemoteToHelperInvocation,
                Capability::VulkanMemoryModel,
            ]
            .iter()
            .all(|it| self.source.capabilities.contains(it));
        if may_change || self.source.has(it.id, Decoration::Volatile) {
            own += &decorate("", Decoration::Volatile, &[]);
        }

        let pointee = self.source.pointee(it.id)?;
        let is_captured = self.source.has(it.id, Decoration::Offset)
            || self.has_anywhere(pointee, Decoration::Offset);
        if is_captured
            && it.word(0)? == StorageClass::Output as u32
            && self.bytes(stored.ty) != self.bytes(stored.value)
        {
            refuse!(
                "transform feedback captures this output, which has more bytes in the types that \
                 the target has"
            );
        }
        Ok([own, self.member_decorations(it.id, pointee)?])
    }

    /// KIR can decorate the members of the variable's own struct. One further in can only inherit.
    fn member_decorations(&self, variable: Id, pointee: Id) -> Result<String> {
        let mut text = String::new();
        for it in self.source.structs_in(pointee) {
            if self.source.has(it.id, Decoration::Block) {
                if it.id != pointee {
                    refuse!("an array of input or output blocks cannot be retargeted");
                }
                text += &decorate("", Decoration::Block, &[]);
            }
            for index in 0..it.operands.len() as u32 {
                if it.id == pointee {
                    text += &copied(self.source, self.target, it.id, Some(index))?;
                    continue;
                }
                for &(decoration, _) in self.source.decorations(it.id, Some(index)) {
                    if fate(decoration) == Fate::Copied
                        && !self.inherits(variable, &it, decoration)?
                    {
                        refuse!(
                            "the decoration {decoration:?} of a nested struct's member cannot be retargeted"
                        );
                    }
                }
            }
        }
        Ok(text)
    }

    /// Whether a decoration on a member of `inner` says nothing new.
    fn inherits(&self, variable: Id, inner: &Instruction, decoration: Decoration) -> Result<bool> {
        use Decoration::*;
        let outer = self.source.definition(self.source.pointee(variable)?)?;
        let is_covered = |(index, member): (u32, &Id)| {
            self.source
                .decoration(outer.id, Some(index), decoration)
                .is_some()
                || self
                    .source
                    .structs_in(*member)
                    .iter()
                    .all(|it| it.id != inner.id)
        };
        Ok(match decoration {
            // Transform feedback packs a nested struct, whatever offsets it has for a buffer.
            RelaxedPrecision | UserSemantic | UserTypeGOOGLE | Offset => true,
            Location | Component | Index | BuiltIn => false,
            _ => {
                self.source.has(variable, decoration)
                    || (outer.op == Op::TypeStruct && (0..).zip(outer.operands).all(is_covered))
            }
        })
    }

    /// Without padding.
    fn bytes(&self, ty: TypeId) -> u64 {
        let part = |index| self.bytes(self.types.part(ty, index).ty);
        match (self.types[ty], self.types.part_count(ty)) {
            (Type::Struct(_), Some(count)) => (0..count).map(part).sum(),
            (_, Some(count)) => u64::from(count) * part(0),
            _ => self.types.size(ty).into(),
        }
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
}
