//! Reads the instructions that take images, samplers and events, where those need more than their operands.

use super::addresses::address;
use crate::Opcode;
use crate::Result;
use crate::arithmetic::wrong_operands;
use crate::reader::{Builder, value, values};
use rspirv::spirv::Op;
use spvc_ir::{Type, Value};
use spvc_spirv::Instruction;

/// `None` if the instruction is not one of these.
pub(super) fn operation(b: &mut Builder, it: &Instruction) -> Result<Option<Value>> {
    let operands = match it.op {
        Op::SampledImage => {
            let (image, sampler) = (address(b, it.word(0)?)?, address(b, it.word(1)?)?);
            return Ok(Some(b.pair(image, sampler)));
        }
        Op::Image => return Ok(Some(image_and_sampler(b, it)?.0)),
        // It becomes [image, sampler, coordinate, mask of image operands, level].
        Op::ImageSampleExplicitLod => {
            let ((image, sampler), point) = (image_and_sampler(b, it)?, value(b, it.word(1)?)?);
            let mut operands = vec![image, sampler, point, b.word(it.word(2)?)];
            operands.extend(values(b, it.from(3))?);
            operands
        }
        // It becomes [to, from, count, stride in `to`, stride in `from`, a zero of the element's type].
        Op::GroupAsyncCopy => {
            let (to, from) = (address(b, it.word(1)?)?, address(b, it.word(2)?)?);
            let (count, stride) = (value(b, it.word(3)?)?, value(b, it.word(4)?)?);
            let element = b.source.pointee(it.word(1)?)?;
            let element = b.value_type(element)?;
            let is_number = |it| matches!(b.types[b.ty(it)], Type::Int { .. });
            if !b.types.is_scalar_or_vector(element) || !is_number(count) || !is_number(stride) {
                return Err(wrong_operands(it.op));
            }
            let (one, zero) = (b.word(1), b.zero(element));
            match super::accesses::space_of(b, it.word(1)?)? {
                spvc_ir::Space::Shared => vec![to, from, count, one, stride, zero],
                _ => vec![to, from, count, stride, one, zero],
            }
        }
        // Each copy is done at once, so which are waited for does not matter.
        Op::GroupWaitEvents => return Ok(Some(b.effect(spvc_ir::Op::Barrier, &[]))),
        _ => return Ok(None),
    };
    let (op, ty) = (b.op_for(Opcode::Core(it.op)), b.value_type(it.ty)?);
    Ok(Some(b.push_exactly(op, ty, &operands)))
}

fn image_and_sampler(b: &mut Builder, it: &Instruction) -> Result<(Value, Value)> {
    let (both, address) = (value(b, it.word(0)?)?, b.types.intern(Type::Address));
    match b.ty(both) == b.types.structure(&[address; 2]) {
        true => Ok(b.unpair(both)),
        false => Err(wrong_operands(it.op)),
    }
}
