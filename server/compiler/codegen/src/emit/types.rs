//! Declares each type once for each layout that it is used with: none, explicit offsets, or a
//! block.

use super::Emitter;
use super::writer::Section;
use crate::Capability;
use foldhash::{HashMap, HashMapExt};
use rspirv::spirv::{Decoration, Op, StorageClass, Word};
use smallvec::SmallVec;
use spvc_ir::{Space, Type, TypeId};

pub(super) struct DeclaredTypes {
    /// By type, in its plain form; 0 until it is declared.
    plain: Vec<Word>,
    laid_out: HashMap<(TypeId, Layout), Word>,
    /// By storage class and pointee. This has its own table because every access looks one up.
    pointers: HashMap<(StorageClass, Word), Word>,
    /// By opcode, operands and decorations. Several KIR types can be one SPIR-V type, as `i32` and
    /// `u32` are on OpenCL.
    unique: HashMap<SmallVec<[u32; 8]>, Word>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Layout {
    Plain,
    /// No layout, but in a stage's input or output, where 16-bit types need a feature of their own.
    Stage,
    /// With offsets and strides, in this storage class.
    Explicit(StorageClass),
    /// The outermost struct of a buffer, with its decoration, and whether it may be written.
    Block(StorageClass, Decoration, bool),
}

impl DeclaredTypes {
    /// With room for what a small kernel declares.
    pub(super) fn new() -> Self {
        Self {
            plain: vec![0; 64],
            laid_out: HashMap::with_capacity(14),
            pointers: HashMap::with_capacity(28),
            unique: HashMap::with_capacity(28),
        }
    }
}

impl Layout {
    pub(super) fn of(class: StorageClass) -> Self {
        use StorageClass::{PhysicalStorageBuffer, PushConstant, StorageBuffer, Uniform};
        match class {
            PhysicalStorageBuffer | PushConstant | StorageBuffer | Uniform => Self::Explicit(class),
            StorageClass::Input | StorageClass::Output => Self::Stage,
            _ => Self::Plain,
        }
    }

    fn has_offsets(self) -> bool {
        !matches!(self, Self::Plain | Self::Stage)
    }

    fn inner(self) -> Self {
        match self {
            Self::Block(class, ..) => Self::Explicit(class),
            other => other,
        }
    }
}

impl Emitter<'_, '_> {
    #[inline]
    pub(super) fn ty(&mut self, ty: TypeId) -> Word {
        match self.types.plain.get(ty.index()) {
            Some(&id @ 1..) => id,
            _ => {
                let id = self.declare_type(ty, Layout::Plain);
                let plain = &mut self.types.plain;
                plain.resize(plain.len().max(ty.index() + 32), 0);
                plain[ty.index()] = id;
                id
            }
        }
    }

    pub(super) fn type_in(&mut self, ty: TypeId, layout: Layout) -> Word {
        let is_wide = self.unit.types.is_scalar_or_vector(ty) && self.unit.types.bits(ty) >= 32;
        if layout == Layout::Plain || is_wide {
            return self.ty(ty);
        }
        self.types
            .laid_out
            .get(&(ty, layout))
            .copied()
            .unwrap_or_else(|| {
                let id = self.declare_type(ty, layout);
                self.types.laid_out.insert((ty, layout), id);
                id
            })
    }

    pub(super) fn pointer_type(&mut self, class: StorageClass, pointee: Word) -> Word {
        match class {
            StorageClass::Generic => {
                self.capability(Capability::GenericPointer, "a generic pointer")
            }
            StorageClass::PhysicalStorageBuffer => {
                self.capability(
                    Capability::PhysicalStorageBufferAddresses,
                    "a physical pointer",
                );
            }
            _ => {}
        }
        let id = *(self.types.pointers.entry((class, pointee))).or_insert(self.next_id);
        if id == self.next_id {
            let words = [self.new_id(), class as u32, pointee];
            (self.writer).write(Section::Declarations, Op::TypePointer, &words, &[]);
        }
        id
    }

    /// The storage class of a pointer that is not into one of a shader's blocks.
    pub(super) fn class_of(&self, space: Space) -> StorageClass {
        match space {
            Space::Local | Space::Values => StorageClass::Function,
            Space::Shared => StorageClass::Workgroup,
            Space::Global => StorageClass::CrossWorkgroup,
            Space::Table if !self.unit.is_kernel() => StorageClass::Private,
            Space::Private => StorageClass::Private,
            Space::Table | Space::Constant | Space::Uniform => StorageClass::UniformConstant,
            Space::Generic => StorageClass::Generic,
            Space::Physical => StorageClass::PhysicalStorageBuffer,
            Space::Input => StorageClass::Input,
            Space::Output => StorageClass::Output,
        }
    }

    /// The type with this opcode and operands, and whether it is new. `decorations` stands for
    /// those that the caller gives a new one.
    pub(super) fn unique(&mut self, op: Op, operands: &[u32], decorations: &[u32]) -> (Word, bool) {
        let head = [op as u32 | (operands.len() as u32) << 16];
        let key = head.iter().chain(operands).chain(decorations);
        let key = key.copied().collect();
        let id = *self.types.unique.entry(key).or_insert(self.next_id);
        let is_new = id == self.next_id;
        if is_new {
            self.new_id();
            self.writer
                .write(Section::Declarations, op, &[id], operands);
        }
        (id, is_new)
    }

    fn declare_type(&mut self, ty: TypeId, layout: Layout) -> Word {
        let (op, operands): (_, &[u32]) = match self.unit.types[ty] {
            Type::Void => (Op::TypeVoid, &[]),
            Type::Bool => (Op::TypeBool, &[]),
            Type::Int { bits, signed } => {
                self.number_capability(ty, layout);
                (
                    Op::TypeInt,
                    &[bits.into(), u32::from(signed && !self.unit.is_kernel())],
                )
            }
            Type::Float { bits } => {
                self.number_capability(ty, layout);
                (Op::TypeFloat, &[bits.into()])
            }
            Type::Vector { lanes, element } => {
                match lanes {
                    ..=4 => {}
                    8 | 16 if self.unit.is_native(ty) => {
                        self.capability(Capability::Vector16, "a long vector")
                    }
                    _ => return self.unexpected(self.unit.types[ty]),
                }
                (
                    Op::TypeVector,
                    &[self.type_in(element, layout), lanes.into()],
                )
            }
            Type::Matrix { columns, column } => (
                Op::TypeMatrix,
                &[self.type_in(column, layout), columns.into()],
            ),
            Type::CoopMatrix(matrix) => return self.matrix_type(matrix),
            Type::Array {
                length,
                element,
                stride,
                length_from,
            } => {
                let operands = [
                    self.type_in(element, layout),
                    self.size(length, length_from),
                ];
                return self.array_type(Op::TypeArray, &operands, stride, layout);
            }
            Type::RuntimeArray { element, stride } => {
                let operands = [self.type_in(element, layout)];
                return self.array_type(Op::TypeRuntimeArray, &operands, stride, layout);
            }
            Type::Struct(_) => return self.struct_type(ty, layout),
            Type::Pointer { space, pointee, .. } => {
                let class = self.class_of(space);
                let pointee = self.type_in(pointee, Layout::of(class));
                return self.pointer_type(class, pointee);
            }
            Type::Resource { contents, .. } => return self.struct_type(contents, layout),
            Type::Descriptors {
                length: Some(length),
                element,
            } => (
                Op::TypeArray,
                &[self.type_in(element, layout), self.word(length)],
            ),
            Type::Descriptors { element, .. } => {
                self.capability(
                    Capability::RuntimeDescriptorArray,
                    "a runtime_array of descriptors",
                );
                (Op::TypeRuntimeArray, &[self.type_in(element, layout)])
            }
            Type::Sampler => {
                if self.unit.is_kernel() {
                    self.capability(Capability::ImageBasic, "a sampler");
                }
                (Op::TypeSampler, &[])
            }
            Type::Image(image) => return self.image_type(image),
            Type::SampledImage(image) => (Op::TypeSampledImage, &[self.ty(image)]),
            Type::Address => unreachable!("the verifier refuses untyped pointers"),
            Type::Opaque(name) => {
                let id = self.new_id();
                let name = self.unit.types.opaque_name(name);
                self.writer
                    .write_text(Section::Declarations, Op::TypeOpaque, &[id], name, &[]);
                return self.pointer_type(StorageClass::CrossWorkgroup, id);
            }
        };
        self.unique(op, operands, &[]).0
    }

    fn number_capability(&mut self, ty: TypeId, layout: Layout) {
        let (bits, is_float) = (self.unit.types.bits(ty), self.unit.types.is_float(ty));
        let capability = match (bits, is_float, layout) {
            (32, ..) => return,
            (8, _, Layout::Explicit(_)) => Capability::StorageBuffer8BitAccess,
            (16, _, Layout::Explicit(_)) => Capability::StorageBuffer16BitAccess,
            (16, _, Layout::Stage) => Capability::StorageInputOutput16,
            (64, true, _) => Capability::Float64,
            _ if !self.unit.is_native(ty) => {
                self.unexpected(self.unit.types[ty]);
                return;
            }
            (8, ..) => Capability::Int8,
            (16, false, _) => Capability::Int16,
            (16, true, _) => Capability::Float16,
            _ => Capability::Int64,
        };
        self.capability(capability, "a number of this width");
    }

    fn array_type(&mut self, op: Op, operands: &[u32], stride: u32, layout: Layout) -> Word {
        let stride = layout.has_offsets().then_some(stride);
        let (id, is_new) = self.unique(op, operands, stride.as_slice());
        if is_new && stride.is_some() {
            self.decorate(id, Decoration::ArrayStride, stride.as_slice());
        }
        id
    }

    fn struct_type(&mut self, ty: TypeId, layout: Layout) -> Word {
        let (mut members, mut decorations) = (SmallVec::<[_; 8]>::new(), SmallVec::<[_; 8]>::new());
        for index in 0..self.unit.types.part_count(ty).unwrap_or(0) {
            let field = self.unit.types.part(ty, index);
            members.push(self.type_in(field.ty, layout.inner()));
            decorations.extend(layout.has_offsets().then_some(field.offset));
        }
        // With `BufferBlock`, drivers expect `NonWritable` on the members and not on the variable.
        let read_only = matches!(layout, Layout::Block(_, Decoration::BufferBlock, false));
        if let Layout::Block(_, decoration, _) = layout {
            decorations.extend([decoration as u32, read_only.into()]);
        }
        let (id, is_new) = self.unique(Op::TypeStruct, &members, &decorations);
        if !is_new {
            return id;
        }
        for (member, &offset) in (0..members.len() as u32).zip(&decorations) {
            let mut decorate = |decoration: &[u32]| {
                self.writer.write(
                    Section::Decorations,
                    Op::MemberDecorate,
                    &[id, member],
                    decoration,
                );
            };
            decorate(&[Decoration::Offset as u32, offset]);
            if read_only {
                decorate(&[Decoration::NonWritable as u32]);
            }
        }
        if let Layout::Block(_, decoration, _) = layout {
            self.decorate(id, decoration, &[]);
        }
        id
    }
}
