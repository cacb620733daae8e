//! The names and layouts of a module's types.

use foldhash::HashMap;
use rspirv::spirv::{AddressingModel, Capability, Decoration, Dim, ImageFormat, Op, StorageClass};
use spvc_frontend::wgsl::sizes::{Fact, fact};
use spvc_proto::v1::{Field, StructLayout};

use super::{
    declarations::Declarations,
    wgsl::{as_declared, join_columns, matrix_name},
};

/// A name that grows past this, as that of a deep array does, is cut.
const LONGEST_NAME: usize = 200;

pub(super) struct Types<'a> {
    module: &'a Declarations<'a>,
    all: HashMap<u32, Type<'a>>,
    unknown: Type<'a>,
    /// What a module from WGSL says of its structs.
    facts: HashMap<u32, Fact>,
    is_opencl: bool,
    has_narrow_addresses: bool,
    /// The structs that have been given an index, in its order.
    listed: Vec<u32>,
    indices: HashMap<u32, u32>,
}

#[derive(Clone)]
pub(super) struct Type<'a> {
    pub(super) op: Op,
    /// After the id.
    pub(super) operands: &'a [u32],
    /// In KIR's spelling, but a struct goes by its name.
    pub(super) name: String,
    pub(super) size: u32,
    pub(super) alignment: u32,
    /// Of an array.
    pub(super) stride: Option<u32>,
    /// The type itself, or what is in the innermost of its arrays.
    pub(super) innermost: u32,
    /// How many of those there are, or 0 if the module does not say.
    pub(super) count: u32,
}

impl<'a> Types<'a> {
    /// A type's parts are declared before it, so one pass does it.
    pub(super) fn of(module: &'a Declarations<'a>) -> Self {
        let unknown = Type {
            op: Op::Nop,
            operands: &[],
            name: "opaque".into(),
            size: 0,
            alignment: 1,
            stride: None,
            innermost: 0,
            count: 1,
        };
        let mut types = Self {
            module,
            all: HashMap::default(),
            unknown,
            facts: module.all.iter().copied().filter_map(fact).collect(),
            is_opencl: module
                .each(Op::Capability)
                .any(|it| it == [Capability::Kernel as u32]),
            has_narrow_addresses: module
                .each(Op::MemoryModel)
                .any(|it| it[0] == AddressingModel::Physical32 as u32),
            listed: Vec::new(),
            indices: HashMap::default(),
        };
        for instruction in &module.all {
            if let (Some(op), [id, operands @ ..]) = (instruction.op(), instruction.operands())
                && let Some(mut ty) = types.describe(op, *id, operands)
            {
                if let Some(&fact) = types.facts.get(id).filter(|_| op == Op::TypeStruct) {
                    ty = as_declared(ty, fact, &types);
                }
                ty.name.truncate(ty.name.floor_char_boundary(LONGEST_NAME));
                types.all.insert(*id, ty);
            }
        }
        types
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

    /// The struct that a variable was declared as, where its front end has put that in another.
    pub(super) fn unwrapped(&self, id: u32) -> u32 {
        match (self.facts.get(&id), self.get(id).operands) {
            (Some(Fact::Wrapper), &[inner]) if self.get(inner).op == Op::TypeStruct => inner,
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
        for (field, &ty) in fields.iter_mut().zip(members) {
            field.struct_index = self.struct_index(ty);
        }
        match self.facts.get(&id) {
            Some(Fact::Split(Some(_))) => join_columns(fields),
            _ => fields,
        }
    }

    /// Where the module states no offsets, as for OpenCL, they are C's.
    fn lay_out(&self, id: u32, members: &[u32]) -> Vec<Field> {
        let (module, mut end) = (self.module, 0_u32);
        let is_packed = module.has((id, None), Decoration::CPacked);
        let field = |(index, &ty): (u32, &u32)| {
            let (member, ty) = ((id, Some(index)), self.get(ty));
            let natural = if is_packed {
                end
            } else {
                round_up(end, ty.alignment)
            };
            let mut field = Field {
                name: module.name(member),
                type_name: ty.name.clone(),
                offset: module.number(member, Decoration::Offset).unwrap_or(natural),
                size: ty.size,
                stride: ty.stride,
                struct_index: None,
            };
            if let (Op::TypeMatrix, &[column, columns]) = (ty.op, ty.operands) {
                let rows = self
                    .get(column)
                    .operands
                    .get(1)
                    .copied()
                    .unwrap_or_default();
                let count = if module.has(member, Decoration::RowMajor) {
                    rows
                } else {
                    columns
                };
                field.stride = module.number(member, Decoration::MatrixStride);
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
            stride: None,
            innermost: id,
            count: 1,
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
                let padded = element.size * lanes.next_power_of_two();
                let size = if self.is_opencl {
                    padded
                } else {
                    element.size * lanes
                };
                sized(format!("vec<{lanes}, {}>", element.name), size, padded)
            }
            (Op::TypeMatrix, &[column, columns]) => {
                let column = self.get(column);
                let name = matrix_name(&column.name, columns as usize);
                sized(name, column.alignment * columns, column.alignment)
            }
            (Op::TypeArray | Op::TypeRuntimeArray, [element, length @ ..]) => {
                let element = self.get(*element);
                let stride = module.number((id, None), Decoration::ArrayStride);
                let stride = stride.unwrap_or(round_up(element.size, element.alignment));
                let (name, length) = match length.first().map(|length| module.value(*length)) {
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
                    .filter(|_| !module.has((id, None), Decoration::CPacked));
                let alignment = aligned.map(|it| self.get(*it).alignment).max().unwrap_or(1);
                // With stated offsets, the module says nothing of padding at the end.
                let is_stated = module.has((id, Some(0)), Decoration::Offset);
                let name = Some(module.name((id, None))).filter(|name| !name.is_empty());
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
                let space = match StorageClass::from_u32(*class)? {
                    StorageClass::PhysicalStorageBuffer => "physical",
                    StorageClass::Workgroup => "shared",
                    StorageClass::UniformConstant => "constant",
                    StorageClass::Function => "local",
                    StorageClass::Generic => "generic",
                    _ => "global",
                };
                let pointee = pointee.first().map_or("struct", |it| &self.get(*it).name);
                let is_narrow = self.has_narrow_addresses;
                let size = if is_narrow { 4 } else { 8 };
                sized(format!("ptr<{space}, {pointee}>"), size, size)
            }
            (Op::TypeImage, _) => sized(self.image_name(operands)?, 0, 1),
            (Op::TypeSampler, _) => sized("sampler".into(), 0, 1),
            (Op::TypeSampledImage, &[image]) => {
                sized(format!("sampled_image<{}>", self.get(image).name), 0, 1)
            }
            (Op::TypeAccelerationStructureKHR, _) => sized("acceleration_structure".into(), 0, 1),
            _ => return None,
        })
    }

    fn image_name(&self, operands: &[u32]) -> Option<String> {
        let &[
            channel,
            dimension,
            depth,
            arrayed,
            multisampled,
            usage,
            format,
            ..,
        ] = operands
        else {
            return None;
        };
        let dimension = format!("{:?}", Dim::from_u32(dimension)?).to_lowercase();
        let channel = self.all.get(&channel).map_or("void", |it| &it.name);
        let usage = ["unknown", "sampled", "storage"].get(usage as usize)?;
        let mut name = format!(
            "image<{}, {channel}, {usage}",
            dimension.trim_start_matches("dim")
        );
        let format_name = format!("{:?}", ImageFormat::from_u32(format)?).to_lowercase();
        for (is_so, word) in [
            (format != 0, &*format_name),
            (depth == 1, "depth"),
            (arrayed == 1, "arrayed"),
            (multisampled == 1, "multisampled"),
        ] {
            name.extend(is_so.then_some([", ", word]).into_iter().flatten());
        }
        Some(name + ">")
    }
}

fn round_up(size: u32, alignment: u32) -> u32 {
    size.checked_next_multiple_of(alignment).unwrap_or(size)
}
