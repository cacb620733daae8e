//! The sizes and layouts of a module's types.

use super::constants::Constants;
use super::notes::{Notes, StructNote, as_declared, join_columns};
use super::type_names::{image_name, matrix_name, space_name};
use super::{ArrayLength, Field, MatrixLayout, StructLayout, decorations};
use crate::{Id, Module};
use foldhash::HashMap;
use rspirv::spirv::{Capability, Decoration, Op, StorageClass};

/// A longer name, such as that of a deeply nested array, is cut to this many bytes.
const LONGEST_NAME: usize = 200;
/// The most dimensions that are listed for an array.
const MOST_DIMENSIONS: usize = 32;

pub(super) struct Types<'a> {
    module: &'a Module<'a>,
    pub(super) constants: Constants<'a>,
    all: HashMap<Id, Type<'a>>,
    /// Stands for any type that a host cannot supply.
    unknown: Type<'a>,
    notes: Notes,
    is_opencl: bool,
    /// The structs that have been given an index, in that order.
    listed: Vec<Id>,
    indices: HashMap<Id, u32>,
}

#[derive(Clone)]
pub(super) struct Type<'a> {
    pub(super) op: Op,
    /// The operands of its declaration.
    pub(super) operands: &'a [u32],
    /// In KIR's spelling, except that a struct has its debug name.
    pub(super) name: String,
    pub(super) size: u32,
    pub(super) alignment: u32,
    /// The stride of an array.
    pub(super) stride: Option<u32>,
    /// The type itself, or the element of its innermost array.
    pub(super) innermost: u32,
    /// How many such elements it holds, or 0 if the module does not say.
    pub(super) count: u32,
    /// How many locations an input or an output of this type takes.
    pub(super) locations: u32,
    /// Whether a specialization constant can change its size.
    pub(super) is_specialized: bool,
}

impl<'a> Types<'a> {
    /// One pass is enough, since a type's parts are declared before it.
    pub(super) fn of(module: &'a Module<'a>, notes: Notes) -> Self {
        let unknown = Type {
            op: Op::Nop,
            operands: &[],
            name: "opaque".into(),
            size: 0,
            alignment: 1,
            stride: None,
            innermost: 0,
            count: 1,
            locations: 1,
            is_specialized: false,
        };
        let mut types = Self {
            module,
            constants: Constants::of(module),
            all: HashMap::default(),
            unknown,
            notes,
            is_opencl: module.capabilities.contains(&Capability::Kernel),
            listed: Vec::new(),
            indices: HashMap::default(),
        };
        for it in &module.forward_pointers {
            if let [id, operands @ ..] = it.operands {
                types.declare(it.op, *id, operands);
            }
        }
        for it in &module.declarations {
            types.declare(it.op, it.id, it.operands);
        }
        types
    }

    fn declare(&mut self, op: Op, id: Id, operands: &'a [u32]) {
        let Some(mut ty) = self.describe(op, id, operands) else {
            return;
        };
        if let Some(&note) = self.notes.get(&id).filter(|_| op == Op::TypeStruct) {
            ty = as_declared(ty, note, self);
        }
        (ty.locations, ty.is_specialized) = self.inherited(&ty);
        ty.name.truncate(ty.name.floor_char_boundary(LONGEST_NAME));
        self.all.insert(id, ty);
    }

    /// A type's `locations` and `is_specialized`, which follow from those of its parts.
    fn inherited(&self, ty: &Type) -> (u32, bool) {
        match (ty.op, ty.operands) {
            (Op::TypeVector, _) => (ty.size.div_ceil(16), false),
            (Op::TypeMatrix, &[column, columns]) => {
                (self.get(column).locations.saturating_mul(columns), false)
            }
            (Op::TypeArray, &[element, length]) => {
                let (element, count) = (self.get(element), self.constants.value(length));
                (
                    element.locations.saturating_mul(count.unwrap_or(0)),
                    element.is_specialized || self.constants.is_specialized(length),
                )
            }
            (Op::TypeStruct, members) => {
                let members = members.iter().map(|it| self.get(*it));
                members.fold((0, false), |all, it| {
                    (
                        it.locations.saturating_add(all.0),
                        it.is_specialized || all.1,
                    )
                })
            }
            _ => (1, false),
        }
    }

    /// The dimensions of an array, outermost first.
    pub(super) fn lengths(&self, id: u32) -> Vec<ArrayLength> {
        let element = |it: &&Type| it.operands.first().map(|it| self.get(*it));
        let nested = std::iter::successors(Some(self.get(id)), element).take(MOST_DIMENSIONS);
        let length = |it: &Type| match (it.op, it.operands) {
            (Op::TypeArray, &[_, length]) => Some(self.constants.as_length(length)),
            (Op::TypeRuntimeArray, _) => Some(ArrayLength::default()),
            _ => None,
        };
        nested.map_while(length).collect()
    }

    pub(super) fn get(&self, id: u32) -> &Type<'a> {
        self.all.get(&id).unwrap_or(&self.unknown)
    }

    pub(super) fn pointee(&self, pointer: u32) -> Option<(StorageClass, u32)> {
        match *self.get(pointer) {
            Type {
                op: Op::TypePointer,
                operands: &[class, pointee],
                ..
            } => Some((StorageClass::from_u32(class)?, pointee)),
            _ => None,
        }
    }

    /// The struct that a variable was declared as, if its front end wrapped that in another struct.
    pub(super) fn unwrapped(&self, id: u32) -> u32 {
        match (self.notes.get(&id), self.get(id).operands) {
            (Some(StructNote::Wrapper), &[inner]) if self.get(inner).op == Op::TypeStruct => inner,
            _ => id,
        }
    }

    /// The index in [`Self::into_structs`], if the type is a struct or an array of them.
    pub(super) fn struct_index(&mut self, id: u32) -> Option<u32> {
        let id = Some(self.get(id).innermost).filter(|id| self.get(*id).op == Op::TypeStruct)?;
        Some(*self.indices.entry(id).or_insert_with(|| {
            self.listed.push(id);
            self.listed.len() as u32 - 1
        }))
    }

    pub(super) fn into_structs(mut self) -> Vec<StructLayout> {
        let mut structs = Vec::new();
        while let Some(&id) = self.listed.get(structs.len()) {
            let Type {
                size, alignment, ..
            } = *self.get(id);
            let fields = self.fields(id);
            structs.push(StructLayout {
                size,
                alignment,
                fields,
            });
        }
        structs
    }

    pub(super) fn fields(&mut self, id: u32) -> Vec<Field> {
        let members = self.get(id).operands;
        let mut fields = self.lay_out(id, members);
        for ((index, field), &ty) in (0..).zip(&mut fields).zip(members) {
            let decoration = |kind| self.module.decoration(id, Some(index), kind);
            field.matrix = decoration(Decoration::MatrixStride).map(|stride| MatrixLayout {
                row_major: decoration(Decoration::RowMajor).is_some(),
                stride,
            });
            field.decorations = decorations::others(self.module, id, Some(index));
            field.lengths = self.lengths(ty);
            field.struct_index = self.struct_index(ty);
        }
        match self.notes.get(&id) {
            Some(StructNote::Split(Some(_))) => join_columns(fields),
            _ => fields,
        }
    }

    /// An OpenCL module states no offsets, so its structs are laid out as in C.
    fn lay_out(&self, id: u32, members: &[u32]) -> Vec<Field> {
        let (module, mut end) = (self.module, 0_u32);
        let is_packed = module.has(id, Decoration::CPacked);
        let field = |(index, &ty): (u32, &u32)| {
            let ty = self.get(ty);
            let decoration = |kind| module.decoration(id, Some(index), kind);
            let natural = if is_packed {
                end
            } else {
                round_up(end, ty.alignment)
            };
            let mut field = Field {
                name: module.name(id, Some(index)),
                type_name: ty.name.clone(),
                offset: decoration(Decoration::Offset).unwrap_or(natural),
                size: ty.size,
                stride: ty.stride,
                ..Field::default()
            };
            if let (Op::TypeMatrix, &[column, columns]) = (ty.op, ty.operands) {
                let rows = self
                    .get(column)
                    .operands
                    .get(1)
                    .copied()
                    .unwrap_or_default();
                let count = if decoration(Decoration::RowMajor).is_some() {
                    rows
                } else {
                    columns
                };
                field.stride = decoration(Decoration::MatrixStride);
                field.size = field.stride.map_or(ty.size, |it| it.saturating_mul(count));
            }
            end = field.offset.saturating_add(field.size);
            field
        };
        (0..).zip(members).map(field).collect()
    }

    fn describe(&self, op: Op, id: u32, operands: &'a [u32]) -> Option<Type<'a>> {
        let module = self.module;
        let sized = |name: String, size, alignment| Type {
            op,
            operands,
            name,
            size,
            alignment,
            innermost: id,
            ..self.unknown
        };
        Some(match (op, operands) {
            (Op::TypeBool, _) => sized("bool".into(), 4, 4),
            (Op::TypeInt, &[bits, signed]) => sized(
                format!("{}{bits}", if signed == 1 { 'i' } else { 'u' }),
                bits / 8,
                bits / 8,
            ),
            (Op::TypeFloat, &[bits]) => sized(format!("f{bits}"), bits / 8, bits / 8),
            (Op::TypeFloat, &[bits, encoding]) => {
                let name = ["bf16", "f8e4m3", "f8e5m2"].get(encoding as usize);
                sized(name.unwrap_or(&"opaque").to_string(), bits / 8, bits / 8)
            }
            (Op::TypeVector, &[element, lanes]) => {
                let element = self.get(element);
                let padded = element
                    .size
                    .saturating_mul(lanes.checked_next_power_of_two().unwrap_or(lanes));
                let size = if self.is_opencl {
                    padded
                } else {
                    element.size.saturating_mul(lanes)
                };
                sized(format!("vec<{lanes}, {}>", element.name), size, padded)
            }
            (Op::TypeMatrix, &[column, columns]) => {
                let column = self.get(column);
                let name = matrix_name(&column.name, columns as usize);
                sized(
                    name,
                    column.alignment.saturating_mul(columns),
                    column.alignment,
                )
            }
            (Op::TypeArray | Op::TypeRuntimeArray, [element, length @ ..]) => {
                let element = self.get(*element);
                let stride = module.decoration(id, None, Decoration::ArrayStride);
                let stride = stride.unwrap_or(round_up(element.size, element.alignment));
                let (name, length) = match length.first().map(|it| self.constants.value(*it)) {
                    None => (format!("runtime_array<{}>", element.name), 0),
                    Some(None) => (format!("array<?, {}>", element.name), 0),
                    Some(Some(length)) => (format!("array<{length}, {}>", element.name), length),
                };
                Type {
                    stride: Some(stride),
                    innermost: element.innermost,
                    count: element.count.saturating_mul(length),
                    ..sized(name, stride.saturating_mul(length), element.alignment)
                }
            }
            (Op::TypeStruct, members) => {
                let fields = self.lay_out(id, members);
                let end = fields
                    .iter()
                    .map(|it| it.offset.saturating_add(it.size))
                    .max()
                    .unwrap_or(0);
                let aligned = members
                    .iter()
                    .filter(|_| !module.has(id, Decoration::CPacked));
                let alignment = aligned.map(|it| self.get(*it).alignment).max().unwrap_or(1);
                // With stated offsets, the module says nothing of padding at the end.
                let is_stated = module.decoration(id, Some(0), Decoration::Offset).is_some();
                let name = Some(module.name(id, None)).filter(|name| !name.is_empty());
                sized(
                    name.unwrap_or("struct".into()),
                    if is_stated {
                        end
                    } else {
                        round_up(end, alignment)
                    },
                    alignment,
                )
            }
            (Op::TypePointer | Op::TypeForwardPointer, [class, pointee @ ..]) => {
                let space = space_name(StorageClass::from_u32(*class)?);
                let pointee = pointee.first().map_or("struct", |it| &self.get(*it).name);
                let size = module.pointer_bytes;
                sized(format!("ptr<{space}, {pointee}>"), size, size)
            }
            (Op::TypeImage, [channel, rest @ ..]) => {
                let channel = self.all.get(channel).map_or("void", |it| &it.name);
                sized(image_name(channel, rest)?, 0, 1)
            }
            (Op::TypeSampler, _) => sized("sampler".into(), 0, 1),
            (Op::TypeSampledImage, &[image]) => {
                sized(format!("sampled_image<{}>", self.get(image).name), 0, 1)
            }
            (Op::TypeAccelerationStructureKHR, _) => sized("acceleration_structure".into(), 0, 1),
            _ => return None,
        })
    }
}

fn round_up(size: u32, alignment: u32) -> u32 {
    size.checked_next_multiple_of(alignment).unwrap_or(size)
}
