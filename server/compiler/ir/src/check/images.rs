//! The operations on images.

use super::calls::Call;
use super::{Checked, Checker, Spelled, Typed};
use crate::syntax::Expression;
use crate::{Image, ImageOp, Math, Op, Type, TypeId, Value, rules};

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
        let has_levels = image.has_levels();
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
        let Some((image, has_sampler)) = self.types().image_of(handle.ty) else {
            return Err(self.wrong_type(call.name, "an image", handle.spelled()));
        };
        match rules::image_wanted(op, image, has_sampler) {
            Some(wanted) => Err(self.wrong_type(call.name, wanted, handle.spelled())),
            None => Ok(image),
        }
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
