//! Writes image types and operations in the form that each API wants.

use super::Emitter;
use crate::Capability;
use rspirv::spirv::{self, ImageOperands, Word};
use spvc_ir::{Access, Dimension, Format, Image, ImageOp, Op, Type, TypeId, Usage, Value};

impl Emitter<'_, '_> {
    pub(super) fn image_type(&mut self, image: Image) -> Word {
        let is_kernel = self.unit.is_kernel();
        let is_storage =
            image.usage != Usage::Sampled && !is_kernel && image.dimension != Dimension::Subpass;
        let access = image.access.unwrap_or(Access::Read);
        let is_cube_array = image.dimension == Dimension::Cube && image.arrayed;
        let for_use = |sampled, storage| if is_storage { storage } else { sampled };
        for (is_needed, capability, what) in [
            (is_kernel, Capability::ImageBasic, "an image"),
            (
                is_kernel && access == Access::ReadWrite,
                Capability::ImageReadWrite,
                "an image that is both read and written",
            ),
            (
                image.dimension == Dimension::One,
                for_use(Capability::Sampled1D, Capability::Image1D),
                "a 1d image",
            ),
            (
                image.dimension == Dimension::Rect,
                for_use(Capability::SampledRect, Capability::ImageRect),
                "a rect image",
            ),
            (
                image.dimension == Dimension::Buffer,
                for_use(Capability::SampledBuffer, Capability::ImageBuffer),
                "a buffer image",
            ),
            (
                image.dimension == Dimension::Subpass,
                Capability::InputAttachment,
                "a subpass image",
            ),
            (
                is_cube_array,
                for_use(Capability::SampledCubeArray, Capability::ImageCubeArray),
                "an arrayed cube image",
            ),
            (
                is_storage && image.multisampled,
                Capability::StorageImageMultisample,
                "a multisampled storage image",
            ),
            (
                is_storage && image.multisampled && image.arrayed,
                Capability::ImageMSArray,
                "an arrayed multisampled storage image",
            ),
            (
                self.unit.types.bits(image.channel) == 64,
                Capability::Int64ImageEXT,
                "a 64-bit image",
            ),
        ] {
            if is_needed {
                self.capability(capability, what);
            }
        }

        let (dimension, arrayed) = (image.dimension as u32, u32::from(image.arrayed));
        if is_kernel {
            let (void, depth) = (self.ty(TypeId::VOID), u32::from(image.depth == Some(true)));
            let operands = [void, dimension, depth, arrayed, 0, 0, 0, access as u32];
            return self.unique(spirv::Op::TypeImage, &operands, &[]).0;
        }
        let format = spirv::ImageFormat::from_u32(image.format as u32).expect("the same list");
        for capability in rspirv::dr::Operand::ImageFormat(format).required_capabilities() {
            self.capability(capability, "an image of this format");
        }
        // No shader API allows an unknown usage. Such an image is only loaded and stored, so it is
        // a storage image.
        let usage = match image.usage {
            Usage::Unknown => Usage::Storage,
            known => known,
        };
        let operands = [
            self.ty(image.channel),
            dimension,
            image.depth.map_or(2, u32::from),
            arrayed,
            image.multisampled.into(),
            usage as u32,
            format as u32,
        ];
        self.unique(spirv::Op::TypeImage, &operands, &[]).0
    }

    /// The id of an image, sampler or other handle. A sampled image must be made where it is used.
    pub(super) fn handle(&mut self, value: Value) -> Word {
        let step = self
            .function
            .definition(value)
            .expect("a handle is no constant");
        match (step.op, self.function.operands(step)) {
            (Op::Image(ImageOp::Combine), parts) => {
                let id = self.direct(spirv::Op::SampledImage, step.ty, parts);
                let varying = usize::from(self.root_has_decoration(parts[1], "NonUniform"));
                self.propagate_non_uniform(parts[varying], id)
            }
            (Op::Global(index), _) if self.unit.is_kernel() => self.argument(index),
            _ if matches!(
                self.unit.types[step.ty],
                Type::Resource { .. } | Type::Descriptors { .. }
            ) =>
            {
                self.pointer(value).0
            }
            _ => {
                let (pointer, bound) = (self.pointer(value).0, self.bound_handle_type(step.ty));
                let mut id = self.compute(spirv::Op::Load, bound, &[pointer]);
                if bound != step.ty {
                    id = self.compute(spirv::Op::Image, step.ty, &[id]);
                }
                self.propagate_non_uniform(value, id)
            }
        }
    }

    /// The type in which a variable holds a handle. OpenGL binds no texture without its sampler.
    pub(super) fn bound_handle_type(&mut self, ty: TypeId) -> TypeId {
        let mut bound = self.unit.types[ty];
        match &mut bound {
            _ if self.unit.target.api() != crate::Api::OpenGl => return ty,
            Type::Image(image) if image.usage == Usage::Sampled => bound = Type::SampledImage(ty),
            Type::Descriptors { element, .. } => *element = self.bound_handle_type(*element),
            _ => return ty,
        }
        self.unit.types.intern(bound)
    }

    pub(super) fn image(&mut self, op: ImageOp, ty: TypeId, operands: &[Value]) -> Word {
        let (handle, image) = match op {
            ImageOp::Sample => (self.handle(operands[0]), self.attributes(operands[0])),
            _ => (self.image_alone(operands[0]), self.attributes(operands[0])),
        };
        let is_kernel = self.unit.is_kernel();
        let fixed = match op {
            ImageOp::Size => 1,
            ImageOp::Store => 3,
            _ => 2,
        };
        let last = operands.get(fixed).copied();
        let is_zero = |it: Value| {
            it.as_constant()
                .is_some_and(|it| self.unit.constants.is_zero(it))
        };
        if is_kernel && !last.is_none_or(is_zero) {
            return self.refuse("OpenCL images have only level 0");
        }
        if op == ImageOp::Size {
            return self.image_size(handle, ty, last);
        }

        let mut words = vec![handle, self.coordinate(operands[1])];
        // OpenCL's depth images have one channel, and not four.
        let is_scalar = is_kernel && image.depth == Some(true);
        if op == ImageOp::Store {
            let texel = self.id(operands[2]);
            words.push(match is_scalar {
                true => self.compute(spirv::Op::CompositeExtract, image.channel, &[texel, 0]),
                false => texel,
            });
        }
        if let Some(last) = last.filter(|_| !is_kernel || op == ImageOp::Sample) {
            let kind = if image.multisampled {
                ImageOperands::SAMPLE
            } else {
                ImageOperands::LOD
            };
            words.extend([kind.bits(), self.id(last)]);
        }
        let is_formatless = image.format == Format::Unknown && !is_kernel;
        let opcode = match op {
            ImageOp::Sample if last.is_some() => spirv::Op::ImageSampleExplicitLod,
            ImageOp::Sample => spirv::Op::ImageSampleImplicitLod,
            ImageOp::Fetch if !is_kernel => spirv::Op::ImageFetch,
            ImageOp::Store => {
                if is_formatless {
                    let what = "storing to an image of unknown format";
                    self.capability(Capability::StorageImageWriteWithoutFormat, what);
                }
                self.add_texel_access(operands[0], true, &mut words);
                self.perform(spirv::Op::ImageWrite, &words);
                return 0;
            }
            _ => {
                if is_formatless {
                    let what = "loading from an image of unknown format";
                    self.capability(Capability::StorageImageReadWithoutFormat, what);
                }
                self.add_texel_access(operands[0], false, &mut words);
                spirv::Op::ImageRead
            }
        };
        if !is_scalar {
            return self.compute(opcode, ty, &words);
        }
        // Sampling still gives four channels, of which only the first is defined.
        let depth = match op {
            ImageOp::Sample => {
                let texel = self.compute(opcode, ty, &words);
                self.compute(spirv::Op::CompositeExtract, image.channel, &[texel, 0])
            }
            _ => self.compute(opcode, image.channel, &words),
        };
        let zero = self.zero(image.channel);
        let one = self
            .unit
            .constants
            .scalar(TypeId::F32, 1_f32.to_bits().into());
        let one = self.constant(one);
        self.compute(spirv::Op::CompositeConstruct, ty, &[depth, zero, zero, one])
    }

    fn image_size(&mut self, image: Word, ty: TypeId, level: Option<Value>) -> Word {
        if self.unit.is_kernel() {
            let level = self.word(0);
            return self.compute(spirv::Op::ImageQuerySizeLod, ty, &[image, level]);
        }
        self.capability(Capability::ImageQuery, "`image_size`");
        match level.map(|level| self.id(level)) {
            Some(level) => self.compute(spirv::Op::ImageQuerySizeLod, ty, &[image, level]),
            None => self.compute(spirv::Op::ImageQuerySize, ty, &[image]),
        }
    }

    /// OpenCL takes four coordinates where there are three.
    fn coordinate(&mut self, value: Value) -> Word {
        let (id, ty) = (self.id(value), self.type_of(value));
        if !self.unit.is_kernel() || self.unit.types.lanes(ty) != 3 {
            return id;
        }
        let element = self.unit.types.scalar(ty);
        let (padded, zero) = (self.unit.types.vector(4, element), self.zero(ty));
        // LLVM's translator builds a vector only from scalars, but it shuffles.
        self.compute(spirv::Op::VectorShuffle, padded, &[id, zero, 0, 1, 2, 3])
    }

    /// The image of a sampled image, or an image itself.
    pub(super) fn image_alone(&mut self, value: Value) -> Word {
        let step = self
            .function
            .definition(value)
            .expect("a handle is no constant");
        match (step.op, self.unit.types[step.ty]) {
            (Op::Image(ImageOp::Combine), _) => self.handle(self.function.operands(step)[0]),
            (_, Type::SampledImage(image)) => {
                let id = self.direct(spirv::Op::Image, image, &[value]);
                self.propagate_non_uniform(value, id)
            }
            _ => self.handle(value),
        }
    }

    fn attributes(&self, handle: Value) -> Image {
        let types = &self.unit.types;
        let image = match types[self.type_of(handle)] {
            Type::SampledImage(image) => types[image],
            other => other,
        };
        let Type::Image(image) = image else {
            unreachable!("an image operation takes an image")
        };
        image
    }
}
