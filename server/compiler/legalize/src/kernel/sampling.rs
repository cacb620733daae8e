//! Samples an image as OpenCL does.
//!
//! A shader cannot declare a sampler. So a constant one is computed here from fetches, by the formulas in
//! OpenCL's specification, and the host binds nothing for it.

use super::sizes::host_constant;
use super::{images, storage};
use crate::Builder;
use crate::instructions::push_checked;
use rspirv::spirv::{ImageChannelOrder as Order, SamplerAddressingMode as Addressing};
use spvc_import::kernel::{AllocationKind, Sampling};
use spvc_import::{Result, lanes_of};
use spvc_ir::{Image, ImageOp, Math, Op, Type, TypeId, Usage, Value, formula};

/// The orders whose border is opaque, since they have no alpha.
const OPAQUE_BORDERS: [Order; 6] = [
    Order::R,
    Order::RG,
    Order::RGB,
    Order::Luminance,
    Order::Depth,
    Order::sRGB,
];

pub(super) struct Texture {
    pub image: Image,
    allocation: u32,
    handle: Value,
}

/// One of the texels that a sample takes along one axis.
#[derive(Clone, Copy)]
struct Tap {
    index: Value,
    /// Whether it is in the image, and not in its border.
    is_inside: Value,
}

impl Texture {
    pub(super) fn new(b: &mut Builder, allocation: u32) -> Self {
        Self {
            image: images::image(b, allocation),
            allocation,
            handle: storage::resource(b, allocation),
        }
    }

    /// As `i32`s, with the count of layers last.
    pub(super) fn size(&self, b: &mut Builder) -> Result<Value> {
        let level = self.image.has_levels().then(|| b.zero(TypeId::I32));
        let (ty, operands) = (
            b.types.vector(self.image.extents(), TypeId::U32),
            [self.handle].into_iter().chain(level),
        );
        let size = push_checked(b, Op::Image(ImageOp::Size), ty, &Vec::from_iter(operands))?;
        Ok(b.cast(size, TypeId::I32))
    }

    pub(super) fn fetch(
        &self,
        b: &mut Builder,
        point: Value,
        level: Option<Value>,
    ) -> Result<Value> {
        let mut operands = vec![self.handle, point];
        if self.image.has_levels() {
            operands.push(level.map_or(b.zero(TypeId::I32), |it| b.cast(it, TypeId::I32)));
        }
        let op = if self.image.usage == Usage::Sampled {
            ImageOp::Fetch
        } else {
            ImageOp::Load
        };
        let ty = b.types.vector(4, self.image.channel);
        push_checked(b, Op::Image(op), ty, &operands)
    }

    /// How many coordinates are not a layer.
    fn axes(&self) -> usize {
        usize::from(self.image.extents() - u16::from(self.image.arrayed))
    }

    fn border(&self, b: &mut Builder) -> Value {
        let order = images::channel_order(b, self.allocation);
        let opaque: u32 = OPAQUE_BORDERS.iter().map(|it| 1 << *it as u32).sum();
        let (opaque, zero) = (b.word(opaque), b.zero(self.image.channel));
        let alpha = formula!(b, Cast(And(Shr(opaque, order), 1), { self.image.channel }));
        b.concatenate(&[zero, zero, zero, alpha])
    }
}

/// `point` has one `i32` or `f32` for each coordinate.
pub(super) fn sample(
    b: &mut Builder,
    texture: &Texture,
    sampler: u32,
    point: Value,
    level: Option<Value>,
) -> Result<Value> {
    match b.kernel.allocations[sampler as usize].kind {
        AllocationKind::ConstantSampler(_) if level.is_some() => {
            refuse!(
                "a constant sampler reads only the first level of an image: pass the sampler as an argument"
            )
        }
        AllocationKind::ConstantSampler(sampling) => by_fetches(b, texture, sampling, point),
        _ if b.types.is_float(b.ty(point)) => by_device(b, texture, sampler, point, level),
        _ => {
            // A texel in the image needs no sampler. One outside it does, for the addressing mode.
            let (size, ty) = (texture.size(b)?, b.types.vector(4, texture.image.channel));
            let mut is_inside = formula!(
                b,
                Lt(Cast(point, { TypeId::U32 }), Cast(size, { TypeId::U32 }))
            );
            if b.lanes(point) > 1 {
                is_inside = b.push(Op::Math(Math::ReduceAnd), TypeId::BOOL, &[is_inside]);
            }
            let texel = b.undefined_variable(ty);
            b.effect(Op::If, &[is_inside]);
            let fetched = texture.fetch(b, point, level)?;
            b.store(texel, fetched);
            b.effect(Op::Else, &[]);
            let point = b.cast(point, TypeId::F32);
            let mut lanes = lanes_of(b, point);
            lanes[..texture.axes()]
                .iter_mut()
                .for_each(|it| *it = formula!(b, Add({ *it }, 0.5)));
            let centre = b.concatenate(&lanes);
            let sampled = by_device(b, texture, sampler, centre, level)?;
            b.store(texel, sampled);
            b.effect(Op::End, &[]);
            Ok(b.load(texel))
        }
    }
}

/// Vulkan's samplers count texels only in images of one or two dimensions that have no layers. For any other,
/// the host binds a normalized one, and says by a specialization constant that the kernel counts texels.
fn by_device(
    b: &mut Builder,
    texture: &Texture,
    sampler: u32,
    mut point: Value,
    level: Option<Value>,
) -> Result<Value> {
    if texture.image.arrayed || texture.axes() == 3 {
        let (counts_texels, size) = (
            host_constant(b, Some(sampler), "counts_texels", 0),
            texture.size(b)?,
        );
        let (mut lanes, sizes) = (lanes_of(b, point), lanes_of(b, size));
        for (lane, size) in lanes[..texture.axes()].iter_mut().zip(sizes) {
            let scaled = formula!(b, NativeDiv({ *lane }, Cast(size, { TypeId::F32 })));
            *lane = formula!(b, Select(Ne(counts_texels, 0), scaled, { *lane }));
        }
        point = b.concatenate(&lanes);
    }
    let (image, sampler) = (b.ty(texture.handle), storage::resource(b, sampler));
    let (both, ty) = (
        b.types.intern(Type::SampledImage(image)),
        b.types.vector(4, texture.image.channel),
    );
    let both = push_checked(
        b,
        Op::Image(ImageOp::Combine),
        both,
        &[texture.handle, sampler],
    )?;
    let level = level.unwrap_or(b.zero(TypeId::F32));
    push_checked(b, Op::Image(ImageOp::Sample), ty, &[both, point, level])
}

fn by_fetches(
    b: &mut Builder,
    texture: &Texture,
    mut sampling: Sampling,
    point: Value,
) -> Result<Value> {
    let (size, is_float) = (texture.size(b)?, b.types.is_float(b.ty(point)));
    // OpenCL filters neither integer texels nor at integer coordinates.
    sampling.is_linear &= is_float && texture.image.channel == TypeId::F32;
    let (point, sizes) = (lanes_of(b, point), lanes_of(b, size));
    let layer = texture.image.arrayed.then(|| {
        let (layer, last) = (
            point[texture.axes()],
            formula!(b, Sub({ sizes[texture.axes()] }, 1)),
        );
        let layer = if is_float {
            formula!(b, Cast(Round(layer), { TypeId::I32 }))
        } else {
            layer
        };
        formula!(b, Clamp(layer, 0, last))
    });
    let axes: Vec<_> = (0..texture.axes())
        .map(|it| taps(b, sampling, point[it], sizes[it]))
        .collect();

    // The texels at the corners, with the first axis changing fastest.
    let mut texels = Vec::new();
    for corner in 0..1 << (axes.len() * usize::from(sampling.is_linear)) {
        let taps: Vec<_> = axes
            .iter()
            .enumerate()
            .map(|(axis, it)| it.0[corner >> axis & 1])
            .collect();
        let at = b.concatenate(&Vec::from_iter(taps.iter().map(|it| it.index).chain(layer)));
        let mut texel = texture.fetch(b, at, None)?;
        if sampling.addressing == Addressing::Clamp {
            let is_inside = taps
                .iter()
                .map(|it| it.is_inside)
                .reduce(|x, y| formula!(b, And(x, y)));
            let border = texture.border(b);
            texel = b.select(is_inside.expect("an image has an axis"), texel, border);
        }
        texels.push(texel);
    }
    for weight in axes.iter().filter_map(|it| it.1) {
        let weight = b.splat(weight, 4);
        let blend = |pair: &[Value]| {
            formula!(
                b,
                Mad({ pair[1] }, weight, Mul({ pair[0] }, Sub(1, weight)))
            )
        };
        texels = texels.chunks(2).map(blend).collect();
    }
    Ok(texels[0])
}

/// The two texels along an axis, and the weight of the second if there is any filtering.
fn taps(
    b: &mut Builder,
    sampling: Sampling,
    coordinate: Value,
    size: Value,
) -> ([Tap; 2], Option<Value>) {
    let (first, weight) = match b.types.is_float(b.ty(coordinate)) {
        true => position(b, sampling, coordinate, size),
        false => (coordinate, None),
    };
    let (second, last) = (formula!(b, Add(first, 1)), formula!(b, Sub(size, 1)));
    let tap = |index| Tap {
        is_inside: formula!(
            b,
            Lt(Cast(index, { TypeId::U32 }), Cast(size, { TypeId::U32 }))
        ),
        index: match sampling.addressing {
            // The kernel promises to stay inside.
            Addressing::None if weight.is_none() => index,
            Addressing::Repeat => formula!(
                b,
                Select(Lt(index, 0), last, Select(Gt(index, last), 0, index))
            ),
            _ => formula!(b, Min(Max(index, 0), last)),
        },
    };
    ([first, second].map(tap), weight)
}

/// The texel at or before a coordinate, and with filtering how far past its centre that is.
fn position(
    b: &mut Builder,
    sampling: Sampling,
    mut coordinate: Value,
    size: Value,
) -> (Value, Option<Value>) {
    coordinate = match sampling.addressing {
        Addressing::Repeat => formula!(b, Sub(coordinate, Floor(coordinate))),
        Addressing::RepeatMirrored => {
            formula!(b, Abs(Sub(coordinate, Mul(Round(Mul(coordinate, 0.5)), 2))))
        }
        _ => coordinate,
    };
    if sampling.is_normalized {
        coordinate = formula!(b, Mul(coordinate, Cast(size, { TypeId::F32 })));
    }
    if sampling.is_linear {
        coordinate = formula!(b, Sub(coordinate, 0.5));
    }
    let whole = formula!(b, Floor(coordinate));
    // No image is this large, so the bounds change only what an `i32` could not hold.
    let index = formula!(
        b,
        CastUnchecked(Clamp(whole, { -2.0 }, { 1 << 30 }), { TypeId::I32 })
    );
    (
        index,
        sampling
            .is_linear
            .then(|| formula!(b, Sub(coordinate, whole))),
    )
}
