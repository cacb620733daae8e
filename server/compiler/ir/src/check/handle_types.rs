//! Resolves the types that refer to data: resources, pointers, images and arrays of them.

use super::{Checked, Checker, Spelled};
use crate::rules::{self, MAX_DESCRIPTORS, message};
use crate::syntax::{self, Expression, ExpressionKind, Name, TypeKind};
use crate::{Access, Dimension, Format, Image, Location, ResourceKind, Space, Traits, Type, Usage};

impl<'s> Checker<'s> {
    pub(super) fn resource_type(
        &mut self,
        name: Name<'_>,
        contents: syntax::Type,
        mut rest: &[syntax::Type],
    ) -> Checked<Spelled> {
        let kind = ResourceKind::named(name.text).unwrap_or(ResourceKind::Buffer);
        let at = self.syntax[contents].location;
        let spelled = match kind {
            ResourceKind::Buffer => {
                let is_stride =
                    |it: &syntax::Type| matches!(self.syntax[*it].kind, TypeKind::Expression(_));
                let stride = rest.first().copied().filter(is_stride);
                rest = &rest[usize::from(stride.is_some())..];
                self.array_type(None, contents, stride, at)?
            }
            ResourceKind::Block => self.ty(contents)?,
            ResourceKind::Uniform => self.value_type(contents, "in a uniform")?,
        };
        let message = "buffers, handles and pointers that are not physical cannot be in a buffer";
        self.require(!self.types().is_reference(spelled.ty), at, message)?;
        self.require_layout(spelled.ty, at)?;
        let is_struct = matches!(self.types()[spelled.ty], Type::Struct(_));
        self.require(
            is_struct || kind == ResourceKind::Buffer,
            at,
            message::BLOCK_CONTENTS,
        )?;
        let resource = Type::Resource {
            kind,
            contents: spelled.ty,
            writable: self.writable(rest)? && kind != ResourceKind::Uniform,
        };
        Ok(spelled.as_type(self.types_mut().intern(resource)))
    }

    pub(super) fn pointer_type(
        &mut self,
        space: syntax::Type,
        pointee: syntax::Type,
        rest: &[syntax::Type],
    ) -> Checked<Spelled> {
        let expected = "`local`, `shared`, `global`, `constant`, `generic` or `physical`";
        let space = self.keyword(space, Space::named, expected)?;
        let spelled = self.ty(pointee)?;
        let may_be_unsized = matches!(space, Space::Global | Space::Generic | Space::Physical);
        if !(may_be_unsized && self.types().traits(spelled.ty).contains(Traits::UNSIZED)) {
            self.require_data(spelled, self.syntax[pointee].location, "pointed to here")?;
        }
        if !matches!(space, Space::Local | Space::Constant) {
            self.require_layout(spelled.ty, self.syntax[pointee].location)?;
        }
        let writable = self.writable(rest)? && space != Space::Constant;
        Ok(spelled.as_type(self.types_mut().pointer(space, spelled.ty, writable)))
    }

    pub(super) fn descriptors_type(
        &mut self,
        length: Option<u64>,
        spelled: Spelled,
        at: Location,
    ) -> Checked<Spelled> {
        if let Some(problem) =
            rules::descriptors_problem(self.types(), spelled.ty, length.is_none())
        {
            return Err(self.error(at, problem));
        }
        let what = "length of an array of descriptors";
        let length = length.map(|it| self.within(it, 1..=MAX_DESCRIPTORS, at, what));
        let descriptors = Type::Descriptors {
            length: length.transpose()?,
            element: spelled.ty,
        };
        Ok(spelled.as_type(self.types_mut().intern(descriptors)))
    }

    pub(super) fn image_type(
        &mut self,
        [dimension, channel, usage]: [syntax::Type; 3],
        attributes: &[syntax::Type],
    ) -> Checked<Spelled> {
        let mut image = Image {
            dimension: self.keyword(
                dimension,
                Dimension::named,
                "`1d`, `2d`, `3d`, `cube`, `rect`, `buffer` or `subpass`",
            )?,
            channel: self.ty(channel)?.ty,
            usage: self.keyword(usage, Usage::named, "`sampled`, `storage` or `unknown`")?,
            format: Format::Unknown,
            depth: None,
            arrayed: false,
            multisampled: false,
            access: None,
        };
        let number = matches!(
            self.types()[image.channel],
            Type::Int { .. } | Type::Float { .. }
        );
        self.require(
            number,
            self.syntax[channel].location,
            message::IMAGE_CHANNELS,
        )?;
        let mut format = None;
        for &attribute in attributes {
            let expected = "a format, `depth`, `not_depth`, `arrayed`, `multisampled`, `read`, \
                            `write` or `read_write`";
            let set = |word: &str| {
                Some(match word {
                    "depth" | "not_depth" => image.depth.replace(word == "depth").is_some(),
                    "arrayed" => std::mem::replace(&mut image.arrayed, true),
                    "multisampled" => std::mem::replace(&mut image.multisampled, true),
                    _ => match Access::named(word) {
                        Some(access) => image.access.replace(access).is_some(),
                        None => format.replace(format_named(word)?).is_some(),
                    },
                })
            };
            let repeated = self.keyword(attribute, set, expected)?;
            let message = "the image has an attribute of this kind already";
            self.require(!repeated, self.syntax[attribute].location, message)?;
        }
        image.format = format.unwrap_or(Format::Unknown);
        Ok(Spelled::plain(self.types_mut().intern(Type::Image(image))))
    }

    pub(super) fn sampled_image_type(&mut self, image: syntax::Type) -> Checked<Spelled> {
        let spelled = self.ty(image)?;
        self.sampled_image_of(spelled, self.syntax[image].location)
    }

    pub(super) fn sampled_image_of(&mut self, image: Spelled, at: Location) -> Checked<Spelled> {
        if !matches!(self.types()[image.ty], Type::Image(it) if it.usage == Usage::Sampled) {
            let found = self.show(image);
            let message = format!("{}, not {found}", message::SAMPLED);
            return Err(self.error(at, message));
        }
        Ok(Spelled::plain(
            self.types_mut().intern(Type::SampledImage(image.ty)),
        ))
    }

    pub(super) fn opaque_type(&mut self, expression: Expression) -> Checked<Spelled> {
        let node = &self.syntax[expression];
        if let ExpressionKind::Call {
            callee: "opaque",
            operands,
            ..
        } = node.kind
            && let [name] = self.syntax[operands]
            && let ExpressionKind::String(name) = self.syntax[name].kind
        {
            return Ok(Spelled::plain(self.types_mut().opaque(name)));
        }
        Err(self.error(node.location, "expected a type here"))
    }

    fn writable(&mut self, rest: &[syntax::Type]) -> Checked<bool> {
        for (index, argument) in rest.iter().enumerate() {
            let read = |word: &str| (index == 0 && word == "read").then_some(());
            self.keyword(*argument, read, "`>`, or `read` for what is only read")?;
        }
        Ok(rest.is_empty())
    }

    pub(super) fn keyword<T>(
        &mut self,
        argument: syntax::Type,
        named: impl FnOnce(&'s str) -> Option<T>,
        expected: &str,
    ) -> Checked<T> {
        let found = self.word(argument).and_then(|word| named(word.text));
        let at = self.syntax[argument].location;
        found.ok_or_else(|| self.error(at, format!("expected {expected}")))
    }
}

/// A format by SPIR-V's name in lower case, with or without GLSL's underscores.
fn format_named(word: &str) -> Option<Format> {
    Format::named(&word.replace('_', ""))
}
