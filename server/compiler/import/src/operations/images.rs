//! Image instructions. Between shaders they pass through; otherwise only those with a KIR meaning
//! are taken.

use crate::importer::{Expression, Importer};
use crate::instruction::Instruction;
use crate::refusal::{Refusal, Result};
use rspirv::spirv::{Decoration, ImageOperands, Op};
use spvc_ir::{Type, TypeId, Usage};

impl Importer<'_, '_> {
    pub(super) fn image(&mut self, it: &Instruction) -> Result<Option<String>> {
        if it.op == Op::SampledImage {
            self.note_handle(it);
            let (image, sampler) = (self.value(it.word(0)?)?, self.value(it.word(1)?)?);
            return Ok(Some(format!(
                "image_combine({}, {})",
                image.text, sampler.text
            )));
        }
        let fixed = match it.op {
            _ if self.is_same_family && !self.source.is_kernel => return self.passed_image(it),
            Op::ImageQuerySize | Op::ImageQuerySizeLod => 1,
            Op::ImageRead | Op::ImageFetch | Op::ImageSampleExplicitLod => 2,
            Op::ImageWrite => 3,
            _ => return Ok(None),
        };
        let handle = self.value(it.word(0)?)?;
        let image = match self.types[handle.ty] {
            Type::SampledImage(image) => self.types[image],
            other => other,
        };
        let Type::Image(image) = image else {
            return Err(Refusal::malformed("an image instruction has no image"));
        };
        let mut operands = vec![handle.text];
        if fixed > 1 {
            let (point, is_sampled) = (
                self.value(it.word(1)?)?,
                it.op == Op::ImageSampleExplicitLod,
            );
            if is_sampled && self.types.is_int(point.ty) {
                refuse!("sampling at integer coordinates cannot be retargeted");
            }
            operands.push(self.first_lanes(&point, image.coordinates(is_sampled)).text);
        }
        let texel = match it.op {
            Op::ImageWrite => self.value(it.word(2)?)?,
            _ => Expression {
                text: String::new(),
                ty: self.value_type(it.ty)?,
            },
        };
        if fixed > 1 && texel.ty != self.types.vector(4, image.channel) {
            refuse!("only images of four float channels can be retargeted from OpenCL");
        }
        operands.extend((it.op == Op::ImageWrite).then_some(texel.text));
        let ignored =
            ImageOperands::SIGN_EXTEND | ImageOperands::ZERO_EXTEND | ImageOperands::NONTEMPORAL;
        match (it.op, it.from(fixed)) {
            (_, []) => {}
            (Op::ImageQuerySizeLod, _) if self.source.is_kernel => {}
            (Op::ImageQuerySizeLod, &[level]) => operands.push(self.value(level)?.text),
            (_, [mask]) if mask & !ignored.bits() == 0 => {}
            (_, &[mask, level]) if mask & !ignored.bits() == ImageOperands::LOD.bits() => {
                operands.push(self.value(level)?.text)
            }
            _ => refuse!(
                "`Op{:?}` with offsets, gradients or samples cannot be retargeted",
                it.op
            ),
        }
        let name = match it.op {
            Op::ImageQuerySize | Op::ImageQuerySizeLod => {
                return Ok(Some(format!(
                    "cast<{}>(image_size({}))",
                    self.spell(texel.ty),
                    operands.join(", ")
                )));
            }
            Op::ImageSampleExplicitLod => "image_sample",
            Op::ImageWrite => "image_store",
            _ if image.usage == Usage::Sampled => "image_fetch",
            _ => "image_load",
        };
        Ok(Some(format!("{name}({})", operands.join(", "))))
    }

    /// Without the image operands that the target's version or memory model lacks.
    fn passed_image(&mut self, it: &Instruction) -> Result<Option<String>> {
        use ImageOperands as Flags;
        let Some((position, &mask)) = it
            .image_operands()
            .and_then(|at| Some((at, it.operands.get(at)?)))
        else {
            return Ok(None);
        };
        let (mask, mut operands) = (Flags::from_bits_retain(mask), it.operands.to_vec());
        let scoped = Flags::MAKE_TEXEL_AVAILABLE | Flags::MAKE_TEXEL_VISIBLE;
        let mut dropped = Flags::NONTEMPORAL;
        dropped.set(
            Flags::SIGN_EXTEND | Flags::ZERO_EXTEND,
            self.target.spirv_version().minor < 4,
        );
        for (flags, decoration) in [
            (scoped | Flags::NON_PRIVATE_TEXEL, Decoration::Coherent),
            (Flags::VOLATILE_TEXEL, Decoration::Volatile),
        ] {
            dropped |= flags;
            if mask.intersects(flags) {
                self.mark_handle(it.word(0)?, decoration);
            }
        }
        operands[position] = (mask - dropped).bits();
        // Of the instructions that can have a scope, none takes an operand after it.
        operands.truncate(operands.len() - usize::from(mask.intersects(scoped)));
        self.pass(&it.with_operands(&operands)).map(Some)
    }

    /// SPIR-V lets a coordinate have lanes to spare.
    fn first_lanes(&mut self, vector: &Expression, count: u16) -> Expression {
        let mut lanes = self.lanes(vector);
        lanes.truncate(count.into());
        let ty: TypeId = self
            .types
            .vector(lanes.len() as u16, self.types.scalar(vector.ty));
        match &lanes[..] {
            _ if ty == vector.ty => vector.clone(),
            [only] => only.clone(),
            _ => self.make(ty, &lanes),
        }
    }
}
