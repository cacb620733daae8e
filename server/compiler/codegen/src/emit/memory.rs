//! Writes accesses to memory. All the steps from a variable to one of its parts become one access
//! chain, which is written where the pointer is used.

use super::Emitter;
use super::memory_model::Manner;
use super::types::Layout;
use super::writer::Section;
use crate::Capability;
use crate::declarations::Descriptor;
use rspirv::spirv::{self, MemorySemantics, Scope, StorageClass, Word};
use smallvec::SmallVec;
use spvc_ir::{Atomic, Op, Space, Type, TypeId, Value};

impl Emitter<'_, '_> {
    pub(super) fn local_variable(&mut self, pointer: TypeId) -> Word {
        let head = [
            self.ty(pointer),
            self.new_id(),
            StorageClass::Function as u32,
        ];
        self.writer
            .write(Section::Variables, spirv::Op::Variable, &head, &[]);
        self.name(head[1], self.site);
        head[1]
    }

    /// The id and class of a pointer; for a handle in a shader, of a pointer to it.
    pub(super) fn pointer(&mut self, value: Value) -> (Word, StorageClass) {
        let function = self.function;
        let (mut chain, mut base) = (SmallVec::<[Word; 8]>::new(), value);
        // Whether the chain ends at a whole block, whose SPIR-V type depends on its variable.
        let (mut is_block, mut root) = (true, None);
        let (id, class) = loop {
            let step = function.definition(base).expect("a pointer is no constant");
            let operands = function.operands(step);
            match step.op {
                Op::Field(index) => chain.push(self.word(index)),
                Op::Element => chain.push(self.id(operands[1])),
                Op::Descriptor => chain.push(self.descriptor_index(step.ty, operands[1])),
                Op::Contents => {}
                Op::Global(index) => {
                    root = Some(self.unit.globals[index as usize]);
                    break self.global(index);
                }
                Op::AddressOf => break self.table(operands[0].as_constant().expect("a constant")),
                _ => {
                    let space = self.unit.types.target_of(step.ty).expect("a pointer").0;
                    break (self.id(base), self.class_of(space));
                }
            }
            is_block &= matches!(step.op, Op::Contents | Op::Descriptor);
            base = operands[0];
        };
        if chain.is_empty() {
            return (id, class);
        }
        chain.push(id);
        chain.reverse();
        let layout = match root.filter(|_| is_block) {
            Some(global) => self.storage(&global).1,
            None => Layout::of(class),
        };
        let ty = self.type_of(value);
        let pointee = self.bound_handle_type(self.unit.types.target_of(ty).map_or(ty, |it| it.1));
        let pointee = self.interface_pointee(value, class).unwrap_or(pointee);
        let pointee = self.type_in(pointee, layout);
        let ty = self.pointer_type(class, pointee);
        let id = self.compute_as(spirv::Op::AccessChain, ty, &chain);
        (self.propagate_non_uniform(value, id), class)
    }

    /// Decorates an id `NonUniform` if the resource that it comes from has that decoration.
    pub(super) fn propagate_non_uniform(&mut self, reference: Value, id: Word) -> Word {
        if self.root_has_decoration(reference, "NonUniform") {
            self.capability(
                Capability::ShaderNonUniform,
                "a descriptor that differs between invocations",
            );
            self.decorate(id, spirv::Decoration::NonUniform, &[]);
        }
        id
    }

    pub(super) fn load(&mut self, ty: TypeId, pointer: Value, alignment: Option<u8>) -> Word {
        let (id, class) = self.pointer(pointer);
        if let Some(declared) = self.interface_pointee(pointer, class) {
            return self.load_interface((id, class), declared, ty);
        }
        let stored = self.stored_type(pointer, class);
        let is_volatile = self.body.live_across_barriers.get(self.body.ids.len()) == Some(&true)
            && matches!(
                self.unit.types[self.type_of(pointer)],
                Type::Pointer {
                    space: Space::Shared | Space::Global | Space::Generic,
                    writable: true,
                    ..
                }
            );
        let manner = Manner {
            is_store: false,
            is_volatile,
            alignment,
        };
        let operands = self.with_access(&[id], (pointer, class), manner);
        let loaded = self.compute_as(spirv::Op::Load, stored, &operands);
        match self.ty(ty) {
            same if same == stored => loaded,
            wider => self.compute_as(spirv::Op::UConvert, wider, &[loaded]),
        }
    }

    pub(super) fn store(&mut self, pointer: Value, value: Value, alignment: Option<u8>) {
        let (id, class) = self.pointer(pointer);
        if let Some(declared) = self.interface_pointee(pointer, class) {
            let value = (self.id(value), self.type_of(value));
            return self.store_interface((id, class), declared, value);
        }
        let (stored, mut word) = (self.stored_type(pointer, class), self.id(value));
        if self.ty(self.type_of(value)) != stored {
            word = self.compute_as(spirv::Op::UConvert, stored, &[word]);
        }
        let manner = Manner {
            is_store: true,
            alignment,
            ..Manner::default()
        };
        let operands = self.with_access(&[id, word], (pointer, class), manner);
        self.perform(spirv::Op::Store, &operands);
    }

    pub(super) fn length(&mut self, array: Value) -> Word {
        let step = self
            .function
            .definition(array)
            .map(|it| (it.op, self.function.operands(it)));
        let Some((Op::Field(member), &[block])) = step else {
            return self.unexpected(step);
        };
        let block = self.pointer(block).0;
        self.compute(spirv::Op::ArrayLength, TypeId::U32, &[block, member])
    }

    /// Memory may hold a signed integer as an unsigned one.
    pub(super) fn atomic(&mut self, atomic: Atomic, operands: &[Value]) -> Word {
        let ty = match operands.get(1) {
            Some(value) => self.type_of(*value),
            None => self.function.instructions()[self.body.ids.len()].ty,
        };
        if self.unit.types.bits(ty) == 64 {
            self.capability(Capability::Int64Atomics, "a 64-bit atomic");
        }
        let (pointer, class) = self.pointer(operands[0]);
        let (stored, declared) = (self.stored_type(operands[0], class), self.ty(ty));
        let scope = if class == StorageClass::Workgroup {
            Scope::Workgroup
        } else {
            self.device_scope()
        };
        let relaxed = self.word(MemorySemantics::RELAXED.bits());
        let mut words =
            SmallVec::<[Word; 8]>::from_slice(&[pointer, self.word(scope as u32), relaxed]);
        words.extend((atomic == Atomic::CompareExchange).then_some(relaxed));
        // SPIR-V has the new value before the expected one.
        for value in operands[1..].iter().rev() {
            let value = self.id(*value);
            words.push(self.reinterpret(value, declared, stored));
        }
        let op = match (atomic, self.unit.types.is_signed(ty)) {
            (Atomic::Store, _) => {
                self.perform(spirv::Op::AtomicStore, &words);
                return 0;
            }
            (Atomic::Load, _) => spirv::Op::AtomicLoad,
            (Atomic::Add, _) => spirv::Op::AtomicIAdd,
            (Atomic::Sub, _) => spirv::Op::AtomicISub,
            (Atomic::Min, true) => spirv::Op::AtomicSMin,
            (Atomic::Min, false) => spirv::Op::AtomicUMin,
            (Atomic::Max, true) => spirv::Op::AtomicSMax,
            (Atomic::Max, false) => spirv::Op::AtomicUMax,
            (Atomic::And, _) => spirv::Op::AtomicAnd,
            (Atomic::Or, _) => spirv::Op::AtomicOr,
            (Atomic::Xor, _) => spirv::Op::AtomicXor,
            (Atomic::Exchange, _) => spirv::Op::AtomicExchange,
            (Atomic::CompareExchange, _) => spirv::Op::AtomicCompareExchange,
        };
        let old = self.compute_as(op, stored, &words);
        self.reinterpret(old, stored, declared)
    }

    pub(super) fn barrier(&mut self, scope: Scope, orders_device_memory: bool) {
        let operands = self.barrier_operands(scope, orders_device_memory);
        self.perform(spirv::Op::ControlBarrier, &operands);
    }

    pub(super) fn barrier_operands(
        &mut self,
        scope: Scope,
        orders_device_memory: bool,
    ) -> [Word; 3] {
        use MemorySemantics as Semantics;
        let (order, device) = match self.unit.is_kernel() {
            true => (
                Semantics::SEQUENTIALLY_CONSISTENT,
                Semantics::CROSS_WORKGROUP_MEMORY,
            ),
            false => (
                Semantics::ACQUIRE_RELEASE,
                Semantics::UNIFORM_MEMORY | Semantics::IMAGE_MEMORY,
            ),
        };
        let mut semantics = order | Semantics::WORKGROUP_MEMORY;
        semantics.set(device, orders_device_memory);
        if scope == Scope::Subgroup {
            let capability = if self.unit.is_kernel() {
                Capability::Groups
            } else {
                Capability::GroupNonUniform
            };
            self.capability(capability, "a subgroup's barrier");
        }
        [scope as u32, scope as u32, semantics.bits()].map(|it| self.word(it))
    }

    fn stored_type(&mut self, pointer: Value, class: StorageClass) -> Word {
        let (_, pointee) = self
            .unit
            .types
            .target_of(self.type_of(pointer))
            .expect("a pointer");
        self.type_in(pointee, Layout::of(class))
    }

    fn reinterpret(&mut self, value: Word, from: Word, to: Word) -> Word {
        match from == to {
            true => value,
            false => self.compute_as(spirv::Op::Bitcast, to, &[value]),
        }
    }

    fn descriptor_index(&mut self, element: TypeId, index: Value) -> Word {
        if index.as_constant().is_none() {
            let kind = Descriptor::of_handle(&self.unit.types, element);
            let [capability, _] = kind.indexing(self.unit.target.api());
            self.capability(capability, "choosing a descriptor at run time");
        }
        self.id(index)
    }
}
