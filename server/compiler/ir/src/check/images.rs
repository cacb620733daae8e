//! The operations on images.

use super::calls::Call;
use super::{Checked, Checker, Spelled, Typed};
use crate::syntax::Expression;
use crate::{Access, Dimension, Image, ImageOp, Math, Op, Type, TypeId, Usage, Value};

impl<'s> Checker<'s> {
    pub(super) fn image_call(&mut self, op: ImageOp, call: Call<'s>) -> Checked<Typed> {
        let at = call.name.location;
        let Some(&handle) = call.operands.first() else {
            return Err(self.error(at, format!("`{op}` takes an image first")));
        };
        let handle = self.value(handle)?;
        if op == ImageOp::Combine {
            let [_, sampler] = self.exactly(call)?;
            let result = self.sampled_image_of(handle.spelled(), at)?;
            let sampler_type = Spelled::plain(self.types_mut().intern(Type::Sampler));
            let sampler = self.value_as(sampler, sampler_type)?;
            return self.emit(Op::Image(op), result, &[handle.value, sampler.value], at);
        }
        let image = self.image_for(op, call, handle)?;
        let texel = Spelled::plain(self.types_mut().vector(4, image.channel));
        let has_levels = image.usage == Usage::Sampled
            && !image.multisampled
            && !matches!(image.dimension, Dimension::Rect | Dimension::Buffer);
        // After the image: the coordinate and texel, then a level or a sample's number.
        let fixed = match op {
            ImageOp::Size => 1,
            ImageOp::Store => 3,
            _ => 2,
        };
        let needs_sample = image.multisampled && op != ImageOp::Size;
        let takes_last = has_levels || needs_sample;
        self.arity(
            call,
            fixed + usize::from(needs_sample)..=fixed + usize::from(takes_last),
        )?;

        let mut operands = vec![handle.value];
        let last = call.operands.get(fixed).copied();
        if op == ImageOp::Sample {
            let point = self
                .types_mut()
                .vector(image.coordinates(true), TypeId::F32);
            operands.push(
                self.value_as(call.operands[1], Spelled::plain(point))?
                    .value,
            );
            if let Some(level) = last {
                operands.push(self.value_as(level, Spelled::plain(TypeId::F32))?.value);
            }
            return self.emit(Op::Image(op), texel, &operands, at);
        }
        if op != ImageOp::Size {
            operands.push(self.integers(call.operands[1], image.coordinates(false), call)?);
        }
        if op == ImageOp::Store {
            operands.push(self.value_as(call.operands[2], texel)?.value);
        }
        if let Some(last) = last {
            operands.push(self.integers(last, 1, call)?);
        } else if has_levels {
            operands.push(self.scalar(TypeId::I32, 0).value);
        }
        let result = match op {
            ImageOp::Size => self.types_mut().vector(image.extents(), TypeId::U32),
            ImageOp::Store => TypeId::VOID,
            _ => texel.ty,
        };
        self.emit(Op::Image(op), Spelled::plain(result), &operands, at)
    }

    /// The attributes of the image that a handle is or has, if the operation takes such a one.
    fn image_for(&mut self, op: ImageOp, call: Call<'_>, handle: Typed) -> Checked<Image> {
        let (ty, has_sampler) = match self.types()[handle.ty] {
            Type::SampledImage(image) => (image, true),
            _ => (handle.ty, false),
        };
        let Type::Image(image) = self.types()[ty] else {
            return Err(self.wrong_type(call.name, "an image", handle.spelled()));
        };
        let sampled = image.usage == Usage::Sampled;
        let is_whole = matches!(image.dimension, Dimension::Rect | Dimension::Buffer);
        let wanted = match op {
            _ if image.dimension == Dimension::Subpass => {
                "an image that is no subpass (`spirv` reads one)"
            }
            ImageOp::Sample if is_whole => "an image that has levels",
            ImageOp::Sample if !has_sampler => "a `sampled_image`, which `image_combine` can make",
            ImageOp::Sample if image.multisampled => "an image that is not multisampled",
            ImageOp::Fetch if !sampled => "a `sampled` image (`image_load` takes the others)",
            ImageOp::Fetch if image.dimension == Dimension::Cube => "an image that is no cube",
            ImageOp::Load | ImageOp::Store if sampled => "a `storage` image",
            ImageOp::Store if image.access == Some(Access::Read) => "an image that may be written",
            ImageOp::Sample | ImageOp::Fetch | ImageOp::Load
                if image.access == Some(Access::Write) =>
            {
                "an image that may be read"
            }
            _ => return Ok(image),
        };
        Err(self.wrong_type(call.name, wanted, handle.spelled()))
    }

    /// So many `i32`s, for which `u32`s will do.
    fn integers(&mut self, expression: Expression, lanes: u16, call: Call<'_>) -> Checked<Value> {
        let [signed, unsigned] =
            [TypeId::I32, TypeId::U32].map(|it| self.types_mut().vector(lanes, it));
        let (operand, signed) = (self.operand(expression)?, Spelled::plain(signed));
        let value = match operand.typed() {
            Some(value) if value.ty == unsigned => self.cast(Math::Cast, value, signed, call.name),
            _ => self.coerce(operand, signed),
        };
        Ok(value?.value)
    }
}
