//! Builds the reflection of a compiled program, with the names from its source.

use crate::interface::{Interface, Slot, interfaces, is_native_scalar, specialization_bits};
use crate::reflection::{
    self, ArrayLength, EntryPoint, Field, HiddenLength, MatrixLayout, Parameter, ParameterKind,
    Reflection, Shape, SpecializationConstant, StructLayout, Varying,
};
use crate::{Target, unit};
use foldhash::HashMap;
use spvc_ir::{
    Origin, Passing, Program, ResourceKind, Spelling, Stage, Type, TypeId, Types, Usage,
};

/// How a host binds a program on this target. [`reflection::add_facts_of_module`] adds the rest.
pub fn reflect(program: &Program, target: &Target) -> Reflection {
    let module = program.module();
    let mut reflector = Reflector {
        program,
        target,
        types: &module.types,
        structs: Vec::new(),
        struct_indices: HashMap::default(),
    };
    let planned = module.entry_points.iter().zip(interfaces(module, target));
    let entry_points = planned
        .map(|(it, plan)| reflector.entry_point(it, &plan))
        .collect();
    let specializations = module
        .specializations
        .iter()
        .enumerate()
        .filter_map(|(index, it)| {
            let (Origin::Host(id), ty) = (&it.origin, module.constants.ty(it.default)) else {
                return None;
            };
            Some(SpecializationConstant {
                name: program.specialization_name(index).to_owned(),
                type_name: program.describe(ty, Spelling::NONE),
                id: *id,
                size: u32::from(specialization_bits(&module.types, ty, target) / 8),
                default: module.constants.bits(it.default).unwrap_or(0),
            })
        });
    Reflection {
        entry_points,
        specialization_constants: specializations.collect(),
        structs: reflector.structs,
        emulated: unit::emulated_features(module, target),
        ..Reflection::default()
    }
}

struct Reflector<'a> {
    program: &'a Program,
    target: &'a Target,
    types: &'a Types,
    structs: Vec<StructLayout>,
    struct_indices: HashMap<(TypeId, Spelling), u32>,
}

impl Reflector<'_> {
    fn entry_point(&mut self, entry: &spvc_ir::EntryPoint, plan: &Interface) -> EntryPoint {
        let mut reflected = EntryPoint {
            name: entry.name.clone(),
            stage: match entry.stage {
                Stage::Kernel => reflection::Stage::Compute,
                Stage::Vertex => reflection::Stage::Vertex,
                Stage::Fragment => reflection::Stage::Fragment,
            },
            workgroup_size: (entry.stage == Stage::Kernel).then_some(entry.workgroup),
            values: plan.values,
            ..EntryPoint::default()
        };
        let parameters = self.program.module().functions[entry.function.index()].parameters();
        for ((it, passing), slot) in parameters.iter().zip(&entry.passing).zip(&plan.slots) {
            let (name, spelling) = self.program.declared_at(it.site).unwrap_or_default();
            match *passing {
                Passing::Input(varying) => {
                    reflected.inputs.push(self.varying(name, it.ty, varying))
                }
                Passing::Output(varying) => {
                    reflected.outputs.push(self.varying(name, it.ty, varying))
                }
                _ => reflected
                    .parameters
                    .push(self.parameter(name, it.ty, spelling, slot)),
            }
            reflected
                .hidden_arguments
                .extend(slot.length_argument.map(|argument| HiddenLength {
                    argument,
                    length_of: name.to_owned(),
                }));
        }
        reflected
    }

    fn varying(&self, name: &str, ty: TypeId, varying: spvc_ir::Varying) -> Varying {
        let ty = self.types.target_of(ty).map_or(ty, |(_, pointee)| pointee);
        let (location, builtin) = match varying {
            spvc_ir::Varying::Location(location, _) => (Some(location), None),
            spvc_ir::Varying::Builtin(builtin) => (None, Some(builtin.to_string())),
        };
        let types = self.types;
        Varying {
            name: name.to_owned(),
            type_name: self.program.describe(ty, Spelling::NONE),
            location,
            builtin,
            declared: types.is_scalar_or_vector(ty).then(|| Shape {
                scalar: self.program.describe(types.scalar(ty), Spelling::NONE),
                bits: types.bits(ty).into(),
                lanes: types.lanes(ty).into(),
                count: 1,
            }),
            ..Varying::default()
        }
    }

    fn parameter(&mut self, name: &str, ty: TypeId, spelling: Spelling, slot: &Slot) -> Parameter {
        let types = self.types;
        let one = match types[ty] {
            Type::Descriptors { element, .. } => element,
            _ => ty,
        };
        let (kind, data, writable) = match types[one] {
            Type::Resource {
                kind,
                contents,
                writable,
            } => match kind {
                ResourceKind::Buffer => (ParameterKind::Buffer, contents, writable),
                ResourceKind::Block => (ParameterKind::Block, contents, writable),
                ResourceKind::Uniform => (ParameterKind::Uniform, contents, writable),
            },
            Type::Image(image) if image.usage == Usage::Sampled => {
                (ParameterKind::Image, one, false)
            }
            Type::Image(image) => {
                let writable = image.access != Some(spvc_ir::Access::Read);
                (ParameterKind::StorageImage, one, writable)
            }
            Type::Sampler => (ParameterKind::Sampler, one, false),
            Type::SampledImage(_) => (ParameterKind::SampledImage, one, false),
            Type::Opaque(_) => (ParameterKind::Opaque, one, false),
            _ => (ParameterKind::Value, one, false),
        };
        let in_words = kind == ParameterKind::Value
            && slot.argument.is_some()
            && !is_native_scalar(types, ty, unit::emulated(self.target));
        Parameter {
            name: name.to_owned(),
            type_name: self.program.describe(ty, spelling),
            kind,
            writable,
            descriptor: slot.descriptor,
            argument: slot.argument,
            offset: slot.offset,
            size: types
                .size(data)
                .next_multiple_of(if in_words { 4 } else { 1 }),
            stride: types
                .runtime_array(data)
                .and_then(|array| self.stride(array.ty)),
            struct_index: self.struct_index(data, spelling),
            lengths: self.lengths(ty),
            matrix: self.matrix(data),
            ..Parameter::default()
        }
    }

    /// The dimensions of an array, outermost first.
    fn lengths(&self, ty: TypeId) -> Vec<ArrayLength> {
        let length = |ty: TypeId| match self.types[ty] {
            Type::Array { length, .. } => Some(length),
            Type::Descriptors { length, .. } => Some(length.unwrap_or(0)),
            Type::RuntimeArray { .. } => Some(0),
            _ => None,
        };
        let lengths = self.nested(ty).map_while(length);
        let fixed = |length| ArrayLength {
            length,
            ..ArrayLength::default()
        };
        lengths.map(fixed).collect()
    }

    /// Of a matrix, or of those in an array.
    fn matrix(&self, ty: TypeId) -> Option<MatrixLayout> {
        let matrix = self
            .nested(ty)
            .find(|it| matches!(self.types[*it], Type::Matrix { .. }))?;
        Some(MatrixLayout {
            row_major: false,
            stride: self.stride(matrix)?,
        })
    }

    /// A type, its element, that one's element, and so on.
    fn nested(&self, ty: TypeId) -> impl Iterator<Item = TypeId> {
        std::iter::successors(Some(ty), |it| Some(self.types.element(*it)?.0))
    }

    fn stride(&self, ty: TypeId) -> Option<u32> {
        let element = self.types.element(ty).filter(|_| self.types.lanes(ty) == 1);
        element.map(|(_, stride)| stride)
    }

    fn struct_index(&mut self, ty: TypeId, spelling: Spelling) -> Option<u32> {
        let types = self.types;
        let Type::Struct(id) = types[ty] else {
            let pointee = || types.target_of(ty).map(|(_, pointee)| pointee);
            let inner = types
                .element(ty)
                .map(|(element, _)| element)
                .or_else(pointee)?;
            return self.struct_index(inner, spelling);
        };
        if let Some(index) = self.struct_indices.get(&(ty, spelling)) {
            return Some(*index);
        }
        let field = |(index, field): (usize, &spvc_ir::Field)| {
            let (name, spelling) = self
                .program
                .spellings()
                .field(spelling, index)
                .unwrap_or_default();
            Field {
                name: name.to_owned(),
                type_name: self.program.describe(field.ty, spelling),
                offset: field.offset,
                size: types.size(field.ty),
                stride: self.stride(field.ty),
                struct_index: self.struct_index(field.ty, spelling),
                lengths: self.lengths(field.ty),
                matrix: self.matrix(field.ty),
                decorations: Vec::new(),
            }
        };
        let fields = types.fields(id).iter().enumerate().map(field).collect();
        let index = self.structs.len() as u32;
        self.structs.push(StructLayout {
            size: types.size(ty),
            alignment: types.alignment(ty),
            fields,
        });
        self.struct_indices.insert((ty, spelling), index);
        Some(index)
    }
}
