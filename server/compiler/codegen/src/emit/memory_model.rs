//! Says how accesses are ordered. In GLSL's memory model that is a decoration of the variable. Tensor
//! cores need Vulkan's model, in which it is an operand of each access.

use super::Emitter;
use crate::unit::Role;
use rspirv::spirv::{ImageOperands, MemoryAccess, Scope, StorageClass, Word};
use smallvec::SmallVec;
use spvc_ir::{Function, Lowered, Op, Traits, Value};

/// What an access says beside its pointer.
#[derive(Clone, Copy, Default)]
pub(super) struct Manner {
    pub is_store: bool,
    pub is_volatile: bool,
    pub alignment: Option<u8>,
}

pub(super) fn is_needed_by(function: &Function) -> bool {
    let multiplies_vector =
        |it: &spvc_ir::Instruction| matches!(it.op, Op::Lowered(Lowered::MatVec(_)));
    function.traits().contains(Traits::COOPERATIVE)
        || (function.traits().intersects(Traits::FLOAT16 | Traits::INT8)
            && function.instructions().iter().any(multiplies_vector))
}

impl Emitter<'_, '_> {
    /// `words`, and then the memory operands of an access through `pointer`.
    pub(super) fn with_access(
        &mut self,
        words: &[Word],
        (pointer, class): (Value, StorageClass),
        manner: Manner,
    ) -> SmallVec<[Word; 8]> {
        // SPIR-V cannot decorate shared memory `Volatile`, so each access is marked in either model.
        let is_marked = self.has_vulkan_memory_model || class == StorageClass::Workgroup;
        let is_volatile =
            manner.is_volatile || (is_marked && self.root_has_decoration(pointer, "Volatile"));
        let scope = match class {
            _ if !self.has_vulkan_memory_model => None,
            StorageClass::Workgroup | StorageClass::PhysicalStorageBuffer => Some(Scope::Workgroup),
            _ => self.coherence(pointer),
        };
        let mut access = match manner.is_store {
            _ if scope.is_none() => MemoryAccess::NONE,
            true => MemoryAccess::NON_PRIVATE_POINTER | MemoryAccess::MAKE_POINTER_AVAILABLE,
            false => MemoryAccess::NON_PRIVATE_POINTER | MemoryAccess::MAKE_POINTER_VISIBLE,
        };
        access.set(MemoryAccess::ALIGNED, manner.alignment.is_some());
        access.set(MemoryAccess::VOLATILE, is_volatile);
        let mut words = SmallVec::from_slice(words);
        if !access.is_empty() {
            words.push(access.bits());
            words.extend(manner.alignment.map(Word::from));
            words.extend(scope.map(|it| self.word(it as u32)));
        }
        words
    }

    /// The same for a storage image: the bits to add to its mask, and the operand to add at the end.
    fn texel_access(&mut self, image: Value, is_store: bool) -> Option<(ImageOperands, Word)> {
        let scope = self
            .has_vulkan_memory_model
            .then(|| self.coherence(image))??;
        let mut mask = match is_store {
            true => ImageOperands::NON_PRIVATE_TEXEL | ImageOperands::MAKE_TEXEL_AVAILABLE,
            false => ImageOperands::NON_PRIVATE_TEXEL | ImageOperands::MAKE_TEXEL_VISIBLE,
        };
        mask.set(
            ImageOperands::VOLATILE_TEXEL,
            self.root_has_decoration(image, "Volatile"),
        );
        Some((mask, self.word(scope as u32)))
    }

    /// Adds [`Self::texel_access`] to the operands of an `OpImageRead` or an `OpImageWrite`.
    pub(super) fn add_texel_access(&mut self, image: Value, is_store: bool, words: &mut Vec<Word>) {
        if let Some((mask, scope)) = self.texel_access(image, is_store) {
            let position = 2 + usize::from(is_store);
            words.resize(words.len().max(position + 1), 0);
            words[position] |= mask.bits();
            words.push(scope);
        }
    }

    /// The scope of all that one dispatch runs. In Vulkan's model, `Device` is more and needs a feature.
    pub(super) fn device_scope(&self) -> Scope {
        match self.has_vulkan_memory_model {
            true => Scope::QueueFamily,
            false => Scope::Device,
        }
    }

    /// Within what scope the accesses to a resource must see each other.
    fn coherence(&self, reference: Value) -> Option<Scope> {
        let global = self.function.root_global(reference)?;
        match self.unit.globals[global].role {
            Role::Descriptor { .. }
                if ["Coherent", "Volatile"]
                    .iter()
                    .any(|it| self.has_decoration(global as u32, it)) =>
            {
                Some(self.device_scope())
            }
            Role::Descriptor { coherent: true, .. } => Some(Scope::Workgroup),
            _ => None,
        }
    }
}
