//! The names of struct fields, and types as text. Types are structural, so the names are kept apart
//! from them.

use super::layout::aligned;
use super::{Field, Format, Image, ResourceKind, Space, Type, TypeId, Types};
use std::fmt::{self, Write};

/// The field names of the struct that a type is, or that it holds through any arrays, pointers and
/// resources. Indexes [`Spellings`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Spelling(Option<u32>);

impl Spelling {
    /// For a type with no struct in it, or one whose names do not matter.
    pub const NONE: Self = Self(None);
}

#[derive(Clone, Debug, Default)]
pub struct Spellings {
    structs: Vec<StructNames>,
}

#[derive(Clone, Debug)]
struct StructNames {
    /// May be empty.
    name: Box<str>,
    fields: crate::IndexMap<Box<str>, Spelling>,
}

impl Spellings {
    /// The name of the struct itself, if it has one.
    pub fn struct_name(&self, spelling: Spelling) -> Option<&str> {
        let name = &self.structs.get(spelling.0? as usize)?.name;
        (!name.is_empty()).then_some(name)
    }

    /// The name and spelling of a struct's field.
    pub fn field(&self, spelling: Spelling, index: usize) -> Option<(&str, Spelling)> {
        let (name, inner) = self
            .structs
            .get(spelling.0? as usize)?
            .fields
            .get_index(index)?;
        Some((name, *inner))
    }

    /// A type as KIR text, cut short if it is long: one can be exponentially longer than its source.
    pub fn describe(&self, types: &Types, ty: TypeId, spelling: Spelling) -> String {
        let mut text = Bounded(String::new());
        if self.write(&mut text, types, ty, spelling).is_err() {
            text.0.push_str("...");
        }
        text.0
    }

    /// The position and spelling of the field with this name.
    pub(crate) fn find(&self, spelling: Spelling, name: &str) -> Option<(u32, Spelling)> {
        let (index, _, inner) = self
            .structs
            .get(spelling.0? as usize)?
            .fields
            .get_full(name)?;
        Some((index as u32, *inner))
    }

    pub(crate) fn add(
        &mut self,
        name: &str,
        fields: crate::IndexMap<Box<str>, Spelling>,
    ) -> Spelling {
        let name = name.into();
        self.structs.push(StructNames { name, fields });
        Spelling(Some(self.structs.len() as u32 - 1))
    }

    fn write(&self, out: &mut Bounded, types: &Types, ty: TypeId, names: Spelling) -> fmt::Result {
        match types[ty] {
            Type::Struct(id) => self.write_struct(out, types, types.fields(id), names),
            _ => write_shape(out, types, ty, [None, None], |it| {
                self.describe(types, it, names)
            }),
        }
    }

    fn write_struct(
        &self,
        out: &mut Bounded,
        types: &Types,
        fields: &[Field],
        names: Spelling,
    ) -> fmt::Result {
        out.write_str("struct {")?;
        for (index, (ty, offset)) in unusual_offsets(types, fields).enumerate() {
            out.write_str(if index == 0 { " " } else { ", " })?;
            if let Some(offset) = offset {
                write!(out, "@offset({offset}) ")?;
            }
            let named = self.field(names, index);
            if let Some((name, _)) = named {
                write!(out, "{name}: ")?;
            }
            self.write(out, types, ty, named.unwrap_or_default().1)?;
        }
        out.write_str(" }")
    }
}

/// The type of each field, and its offset if that is not the default.
pub(crate) fn unusual_offsets(
    types: &Types,
    fields: &[Field],
) -> impl Iterator<Item = (TypeId, Option<u32>)> {
    let mut end = 0;
    fields.iter().map(move |&Field { ty, offset }| {
        let is_usual = offset == aligned(end, types.alignment(ty));
        end = offset.saturating_add(types.size(ty));
        (ty, (!is_usual).then_some(offset))
    })
}

/// Writes a type. `inner` gives the text of a struct and of each type inside this one, and
/// `size_names` stand for an array's length, or for a cooperative matrix's rows and columns.
pub(crate) fn write_shape(
    out: &mut impl Write,
    types: &Types,
    ty: TypeId,
    size_names: [Option<String>; 2],
    mut inner: impl FnMut(TypeId) -> String,
) -> fmt::Result {
    let read = |writable: bool| if writable { "" } else { ", read" };
    let explicit_stride = |element, stride: u32| {
        let differs = stride != types.stride(element);
        fmt::from_fn(move |f| match differs {
            true => write!(f, ", stride({stride})"),
            false => Ok(()),
        })
    };
    let size = |axis: usize, default: u32, from: Option<u32>| match (&size_names[axis], from) {
        (Some(name), _) => name.clone(),
        (None, Some(_)) => format!("{default} (specialized)"),
        (None, None) => default.to_string(),
    };
    match types[ty] {
        Type::Void => out.write_str("no value"),
        Type::Bool => out.write_str("bool"),
        Type::Int { bits, signed } => write!(out, "{}{bits}", if signed { 'i' } else { 'u' }),
        Type::Float { bits } => write!(out, "f{bits}"),
        Type::Vector { lanes, element } => write!(out, "vec<{lanes}, {}>", inner(element)),
        Type::Matrix { columns, column } => {
            let (rows, element) = (types.lanes(column), inner(types.scalar(column)));
            write!(out, "mat<{columns}, {rows}, {element}>")
        }
        Type::CoopMatrix(it) => {
            let [rows, columns] =
                [0, 1].map(|axis| size(axis, it.size[axis].into(), it.size_from[axis]));
            let (element, usage, scope) = (inner(it.element), it.usage, it.scope);
            write!(
                out,
                "coop_matrix<{rows}, {columns}, {element}, {usage}, {scope}>"
            )
        }
        Type::Array {
            length,
            element,
            stride,
            length_from,
        } => {
            let stride = explicit_stride(element, stride);
            let length = size(0, length, length_from);
            write!(out, "array<{length}, {}{stride}>", inner(element))
        }
        Type::RuntimeArray { element, stride } => {
            let stride = explicit_stride(element, stride);
            write!(out, "runtime_array<{}{stride}>", inner(element))
        }
        Type::Struct(_) => out.write_str(&inner(ty)),
        Type::Pointer {
            space,
            pointee,
            writable,
        } => {
            let read = read(writable || space == Space::Constant);
            write!(out, "ptr<{space}, {}{read}>", inner(pointee))
        }
        Type::Resource {
            kind,
            contents,
            writable,
        } => {
            let read = read(writable || kind == ResourceKind::Uniform);
            match types[contents] {
                Type::RuntimeArray { element, stride } if kind == ResourceKind::Buffer => {
                    let stride = explicit_stride(element, stride);
                    write!(out, "buffer<{}{stride}{read}>", inner(element))
                }
                _ => write!(out, "{kind}<{}{read}>", inner(contents)),
            }
        }
        Type::Descriptors { length, element } => match length {
            Some(length) => write!(out, "array<{length}, {}>", inner(element)),
            None => write!(out, "runtime_array<{}>", inner(element)),
        },
        Type::Sampler => out.write_str("sampler"),
        Type::Image(image) => write_image(out, image, inner(image.channel)),
        Type::SampledImage(image) => write!(out, "sampled_image<{}>", inner(image)),
        Type::Address => write!(out, "(address)"),
        Type::Opaque(name) => write!(out, "opaque(\"{}\")", types.opaque_name(name)),
    }
}

fn write_image(out: &mut impl Write, image: Image, channel: impl fmt::Display) -> fmt::Result {
    write!(out, "image<{}, {channel}, {}", image.dimension, image.usage)?;
    let attributes = [
        (image.format != Format::Unknown).then(|| image.format.name()),
        (image.depth).map(|depth| if depth { "depth" } else { "not_depth" }),
        image.arrayed.then_some("arrayed"),
        image.multisampled.then_some("multisampled"),
        image.access.map(|access| access.name()),
    ];
    for attribute in attributes.into_iter().flatten() {
        write!(out, ", {attribute}")?;
    }
    out.write_str(">")
}

/// Takes text until it is full, then fails.
struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        const MAX_BYTES: usize = 400;
        let fitting = text.floor_char_boundary(MAX_BYTES - self.0.len());
        self.0.push_str(&text[..fitting]);
        (fitting == text.len()).then_some(()).ok_or(fmt::Error)
    }
}
