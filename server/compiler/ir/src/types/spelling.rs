//! Field names, which belong to how a type was written and not to the type, and types as text.

use super::{Format, Image, ResourceKind, Space, Type, TypeId, Types};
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
    structs: Vec<crate::IndexMap<Box<str>, Spelling>>,
}

impl Spellings {
    /// The name and spelling of a struct's field.
    pub fn field(&self, spelling: Spelling, index: usize) -> Option<(&str, Spelling)> {
        let (name, inner) = self.structs[spelling.0? as usize].get_index(index)?;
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
        let (index, _, inner) = self.structs[spelling.0? as usize].get_full(name)?;
        Some((index as u32, *inner))
    }

    pub(crate) fn add(&mut self, fields: crate::IndexMap<Box<str>, Spelling>) -> Spelling {
        self.structs.push(fields);
        Spelling(Some(self.structs.len() as u32 - 1))
    }

    fn write(&self, out: &mut Bounded, types: &Types, ty: TypeId, names: Spelling) -> fmt::Result {
        let inner = |ty| fmt::from_fn(move |f| f.write_str(&self.describe(types, ty, names)));
        let read = |writable: bool| if writable { "" } else { ", read" };
        let stated = |element, stride: u32| {
            let differs = stride != types.stride(element);
            fmt::from_fn(move |f| match differs {
                true => write!(f, ", stride({stride})"),
                false => Ok(()),
            })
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
            Type::Array {
                length,
                element,
                stride,
                length_from,
            } => {
                let stride = stated(element, stride);
                let open = if length_from.is_some() {
                    " (specialized)"
                } else {
                    ""
                };
                write!(out, "array<{length}{open}, {}{stride}>", inner(element))
            }
            Type::RuntimeArray { element, stride } => {
                let stride = stated(element, stride);
                write!(out, "runtime_array<{}{stride}>", inner(element))
            }
            Type::Struct(_) => self.write_struct(out, types, ty, names),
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
                        let stride = stated(element, stride);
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
            Type::Opaque(name) => write!(out, "opaque(\"{}\")", types.opaque_name(name)),
        }
    }

    fn write_struct(
        &self,
        out: &mut Bounded,
        types: &Types,
        ty: TypeId,
        names: Spelling,
    ) -> fmt::Result {
        out.write_str("struct {")?;
        let mut end = 0_u32;
        for index in 0..types.part_count(ty).unwrap_or(0) {
            let field = types.part(ty, index);
            out.write_str(if index == 0 { " " } else { ", " })?;
            if field.offset != end.next_multiple_of(types.alignment(field.ty)) {
                write!(out, "@offset({}) ", field.offset)?;
            }
            end = field.offset + types.size(field.ty);
            let named = self.field(names, index as usize);
            if let Some((name, _)) = named {
                write!(out, "{name}: ")?;
            }
            self.write(out, types, field.ty, named.unwrap_or_default().1)?;
        }
        out.write_str(" }")
    }
}

fn write_image(out: &mut Bounded, image: Image, channel: impl fmt::Display) -> fmt::Result {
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
