//! Resolves the types of data, and checks their layout.

use super::specializations::Size;
use super::{Checked, Checker, Spelled};
use crate::limits::{
    MAX_FIELDS, MAX_INTEGER_BITS, MAX_LANES, MAX_TYPE_BYTES, MAX_TYPE_DEPTH, MAX_VALUE_BYTES,
};
use crate::rules::{self, message};
use crate::syntax::{self, ExpressionKind, Member, Name, TypeKind};
use crate::{Field, IndexMap, Location, Traits, Type, TypeId};

pub(super) const BUILT_IN: [&str; 23] = [
    "bool",
    "u8",
    "u16",
    "u32",
    "u64",
    "i32",
    "i64",
    "f16",
    "f32",
    "f64",
    "vec",
    "mat",
    "coop_matrix",
    "tensor_layout",
    "array",
    "runtime_array",
    "buffer",
    "block",
    "uniform",
    "ptr",
    "sampler",
    "image",
    "sampled_image",
];

impl<'s> Checker<'s> {
    pub(super) fn ty(&mut self, syntax: syntax::Type) -> Checked<Spelled> {
        let node = &self.syntax[syntax];
        let location = node.location;
        let spelled = self.deeper(location, |checker| match &node.kind {
            TypeKind::Named { name, arguments } => {
                let name = Name {
                    text: name,
                    location,
                };
                checker.named_type(name, arguments)
            }
            TypeKind::Struct(members) => checker.struct_type(members, location),
            TypeKind::Expression(expression) => checker.opaque_type(*expression),
        })?;
        let (depth, what) = (self.types().depth(spelled.ty), message::DEEP_TYPE);
        self.limit(depth, MAX_TYPE_DEPTH, location, what)?;
        Ok(spelled)
    }

    /// A type whose values are to be `role`: stored, returned and so on.
    pub(super) fn value_type(&mut self, syntax: syntax::Type, role: &str) -> Checked<Spelled> {
        let ty = self.ty(syntax)?;
        self.require_value(ty, self.syntax[syntax].location, role)?;
        Ok(ty)
    }

    pub(super) fn parameter_type(&mut self, syntax: syntax::Type) -> Checked<Spelled> {
        let ty = self.ty(syntax)?;
        if !self.types().is_reference(ty.ty) {
            self.require_value(ty, self.syntax[syntax].location, "passed by value")?;
        }
        Ok(ty)
    }

    pub(super) fn require_value(&mut self, ty: Spelled, at: Location, role: &str) -> Checked<()> {
        self.require_data(ty, at, role)?;
        let size = u64::from(self.types().size(ty.ty));
        self.limit(size, MAX_VALUE_BYTES, at, message::LARGE_VALUE)
    }

    pub(super) fn require_data(&mut self, ty: Spelled, at: Location, role: &str) -> Checked<()> {
        if self.types().is_data(ty.ty) {
            return Ok(());
        }
        let reason = rules::why_not_data(self.types(), ty.ty);
        Err(self.error(at, format!("{} cannot be {role}: {reason}", self.show(ty))))
    }

    /// The type with this name and no arguments; `None` if there is none.
    pub(super) fn simple_type(&mut self, name: Name<'_>) -> Option<Checked<Spelled>> {
        if let Some(alias) = self.alias(name) {
            return Some(alias);
        }
        let ty = match name.text {
            "u32" => TypeId::U32,
            "f32" => TypeId::F32,
            "bool" => TypeId::BOOL,
            "f16" => self.types_mut().float(16),
            "f64" => self.types_mut().float(64),
            "sampler" => self.types_mut().intern(Type::Sampler),
            "tensor_layout" => return Some(Ok(self.tensor_layout_type())),
            text => {
                let digits = text.strip_prefix(['u', 'i'])?;
                let bits = digits.parse::<u64>().ok()?;
                let widths = 1..=MAX_INTEGER_BITS.into();
                match self.within(bits, widths, name.location, "width of an integer") {
                    Ok(bits) => self.types_mut().int(bits as u16, text.starts_with('i')),
                    Err(reported) => return Some(Err(reported)),
                }
            }
        };
        Some(Ok(Spelled::plain(ty)))
    }

    fn named_type(&mut self, name: Name<'_>, arguments: &[syntax::Type]) -> Checked<Spelled> {
        if let Some(simple) = arguments
            .is_empty()
            .then(|| self.simple_type(name))
            .flatten()
        {
            return simple;
        }
        let at = name.location;
        let usage = match (name.text, arguments) {
            ("vec", &[lanes, element]) => return self.vector_type(lanes, element),
            ("mat", &[columns, rows, element]) => return self.matrix_type(columns, rows, element),
            ("coop_matrix", _) if let Ok(all) = arguments.try_into() => {
                return self.coop_matrix_type(all);
            }
            ("array", [length, element, rest @ ..]) if rest.len() <= 1 => {
                let length = self.type_size(*length)?;
                return self.array_type(Some(length), *element, rest.first().copied(), at);
            }
            ("runtime_array", [element, rest @ ..]) if rest.len() <= 1 => {
                return self.array_type(None, *element, rest.first().copied(), at);
            }
            ("buffer" | "block" | "uniform", [contents, rest @ ..]) => {
                return self.resource_type(name, *contents, rest);
            }
            ("ptr", [space, pointee, rest @ ..]) => {
                return self.pointer_type(*space, *pointee, rest);
            }
            ("image", [dimension, channel, usage, rest @ ..]) => {
                return self.image_type([*dimension, *channel, *usage], rest);
            }
            ("sampled_image", &[image]) => return self.sampled_image_type(image),
            ("vec", _) => "vec<4, f32>",
            ("mat", _) => "mat<4, 4, f32>",
            ("coop_matrix", _) => "coop_matrix<16, 16, f16, a, workgroup>",
            ("array", _) => "array<16, u32>",
            ("runtime_array", _) => "runtime_array<u32>",
            ("buffer", _) => "buffer<u32, read>",
            ("block", _) => "block<struct { count: u32 }>",
            ("uniform", _) => "uniform<struct { scale: f32 }>",
            ("ptr", _) => "ptr<local, u32>",
            ("image", _) => "image<2d, f32, sampled>",
            ("sampled_image", _) => "sampled_image<image<2d, f32, sampled>>",
            _ if self.simple_type(name).is_some() => name.text,
            _ => {
                let aliases = self.declarations.aliases.keys().copied();
                let known: Vec<_> = BUILT_IN.into_iter().chain(aliases).collect();
                return Err(self.unknown("type", name, &known));
            }
        };
        Err(self.error(at, format!("`{}` is written like `{usage}`", name.text)))
    }

    fn vector_type(&mut self, lanes: syntax::Type, element: syntax::Type) -> Checked<Spelled> {
        let (count, at) = (self.type_number(lanes)?, self.syntax[lanes].location);
        let lanes = self.within(count, 2..=MAX_LANES.into(), at, "length of a vector")?;
        let (ty, types) = (self.ty(element)?.ty, self.types());
        let scalar = types.is_scalar_or_vector(ty) && types.lanes(ty) == 1;
        self.require(
            scalar,
            self.syntax[element].location,
            message::VECTOR_ELEMENT,
        )?;
        Ok(Spelled::plain(self.types_mut().vector(lanes as u16, ty)))
    }

    fn matrix_type(
        &mut self,
        columns: syntax::Type,
        rows: syntax::Type,
        element: syntax::Type,
    ) -> Checked<Spelled> {
        let [columns, rows] = [(columns, "count of columns"), (rows, "count of rows")].map(|it| {
            let count = self.type_number(it.0)?;
            self.within(count, 2..=4, self.syntax[it.0].location, it.1)
        });
        let ty = self.ty(element)?.ty;
        let float = matches!(self.types()[ty], Type::Float { .. });
        let at = self.syntax[element].location;
        self.require(float, at, message::MATRIX_ELEMENT)?;
        let (columns, column) = (columns? as u16, self.types_mut().vector(rows? as u16, ty));
        let matrix = self.types_mut().intern(Type::Matrix { columns, column });
        Ok(Spelled::plain(matrix))
    }

    /// With no length, a runtime array.
    pub(super) fn array_type(
        &mut self,
        length: Option<Size>,
        element: syntax::Type,
        stride: Option<syntax::Type>,
        at: Location,
    ) -> Checked<Spelled> {
        let spelled = self.ty(element)?;
        let element = spelled.ty;
        if self.types().is_reference(element) && stride.is_none() {
            let is_fixed = length.is_none_or(|it| it.1.is_none());
            self.require(
                is_fixed,
                at,
                "the host cannot set the length of an array of descriptors",
            )?;
            return self.descriptors_type(length.map(|it| it.0), spelled, at);
        }
        if length.is_none() && self.types().traits(element).contains(Traits::UNSIZED) {
            return Err(self.error(at, message::NESTED_RUNTIME_ARRAYS));
        }
        self.require_data(spelled, at, "an array's element")?;
        let stride = match stride {
            Some(explicit) => self.explicit_stride(explicit, element)?,
            None => self.types().stride(element),
        };
        let Some((length, length_from)) = length else {
            let array = Type::RuntimeArray { element, stride };
            return Ok(spelled.as_type(self.types_mut().intern(array)));
        };
        // Whatever its default, the host may give it elements.
        let length = length.max(length_from.is_some().into());
        self.limit_size(length.saturating_mul(stride.max(1).into()), at)?;
        Ok(spelled.as_type(self.types_mut().intern(Type::Array {
            length: length as u32,
            element,
            stride,
            length_from,
        })))
    }

    fn explicit_stride(&mut self, explicit: syntax::Type, element: TypeId) -> Checked<u32> {
        let node = &self.syntax[explicit];
        if let TypeKind::Expression(call) = node.kind
            && let ExpressionKind::Call {
                callee: "stride",
                operands,
                ..
            } = self.syntax[call].kind
            && let [stride] = self.syntax[operands]
        {
            let stride = self.natural(stride)?;
            let least = self.types().size(element).into();
            self.require_placement(stride, least, element, node.location, "stride")?;
            let empty = stride == 0 || least > 0;
            self.require(empty, node.location, message::EMPTY_STRIDE)?;
            return Ok(stride as u32);
        }
        Err(self.error(node.location, "expected a stride here, as in `stride(16)`"))
    }

    fn struct_type(&mut self, members: &'s [Member<'s>], at: Location) -> Checked<Spelled> {
        self.limit(members.len(), MAX_FIELDS, at, message::MANY_FIELDS)?;
        let mut failure = self.distinct(members.iter().map(|it| it.name));
        let (mut fields, mut names) = (Vec::<Field>::new(), IndexMap::default());
        for (index, member) in members.iter().enumerate() {
            let end = (fields.last()).map_or(0, |it| it.offset + self.types().size(it.ty));
            match self.field(member, end.into(), index + 1 == members.len()) {
                Ok((field, spelled)) => {
                    fields.push(field);
                    names.insert(member.name.text.into(), spelled.spelling);
                }
                Err(reported) => failure = Err(reported),
            }
        }
        failure?;
        Ok(Spelled {
            ty: self.types_mut().structure_at(&fields),
            spelling: self.program.source_map.spellings.add("", names),
        })
    }

    /// A field that follows `end` bytes of others.
    fn field(&mut self, member: &Member<'s>, end: u64, last: bool) -> Checked<(Field, Spelled)> {
        let (spelled, at) = (self.ty(member.ty)?, member.name.location);
        let ty = spelled.ty;
        if !(last && matches!(self.types()[ty], Type::RuntimeArray { .. })) {
            self.require_data(spelled, self.syntax[member.ty].location, "this field")?;
        }
        let [offset] = self.attributes(&member.attributes, ["offset"], "a field")?;
        let offset = match self.number_attribute(offset, u32::MAX)? {
            Some(explicit) => self.require_placement(explicit.into(), end, ty, at, "offset")?,
            None => end.next_multiple_of(self.types().alignment(ty).into()),
        };
        self.limit_size(offset + u64::from(self.types().size(ty)), at)?;
        let offset = offset as u32;
        Ok((Field { ty, offset }, spelled))
    }

    /// A stated offset or stride must not overlap what comes before, nor misalign a scalar.
    fn require_placement(
        &mut self,
        bytes: u64,
        least: u64,
        ty: TypeId,
        at: Location,
        what: &str,
    ) -> Checked<u64> {
        self.limit_size(bytes, at)?;
        match rules::misplacement(self.types(), ty, bytes, least, what) {
            Some(message) => Err(self.error(at, message)),
            None => Ok(bytes),
        }
    }

    fn limit_size(&mut self, bytes: u64, at: Location) -> Checked<()> {
        self.limit(bytes, MAX_TYPE_BYTES, at, message::LARGE_TYPE)
    }

    /// A count between a type's angle brackets.
    fn type_number(&mut self, argument: syntax::Type) -> Checked<u64> {
        let (number, from) = self.type_size(argument)?;
        let message = "the host can set the length of an array, but not this";
        self.require(from.is_none(), self.syntax[argument].location, message)?;
        Ok(number)
    }

    pub(super) fn type_size(&mut self, argument: syntax::Type) -> Checked<Size> {
        let node = &self.syntax[argument];
        if let TypeKind::Expression(expression) = node.kind {
            return self.size(expression);
        }
        let named = self
            .word(argument)
            .and_then(|name| self.outside_function(|checker| checker.constant_value(name)));
        match named {
            Some(value) => self.size_of(value?, node.location),
            None => Err(self.error(
                node.location,
                "expected a number or a constant here; a size comes first, as in `array<4, u32>`",
            )),
        }
    }

    /// An argument that is one word.
    pub(super) fn word(&self, argument: syntax::Type) -> Option<Name<'s>> {
        let node = &self.syntax[argument];
        match &node.kind {
            TypeKind::Named { name, arguments } if arguments.is_empty() => Some(Name {
                text: name,
                location: node.location,
            }),
            _ => None,
        }
    }
}
