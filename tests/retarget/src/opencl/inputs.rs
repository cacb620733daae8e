//! Makes up the arguments of a kernel from their types and names.

use half::f16;
use spvc_drivers::{Axis, Format, Image, Resource, Sampler, Shape};

use super::call::Call;
use super::signature::{Kind, Parameter, Signature};

/// What a program's kernels expect of their host.
#[derive(Clone, Copy)]
pub struct Conventions {
    /// The workgroups and their size, along each axis.
    pub axes: &'static [Axis],
    /// The value of an integer argument, by its name.
    pub integer: fn(&str) -> i64,
    /// A bound on the elements of a buffer of wide integers, which may be indices, or 0 for none.
    pub index_bound: u64,
    pub buffer_bytes: usize,
}

pub const fn axis(groups: u32, workgroup: u32) -> Axis {
    Axis {
        groups,
        workgroup,
        offset: 0,
    }
}

pub const IMAGE_SIDE: u32 = 16;
const LOCAL_BYTES: usize = 8 << 10;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Element {
    Float(usize),
    Integer(usize),
    /// Bytes, `void` or a struct: what it holds is not known.
    Unknown,
}

pub(super) fn element(parameter: &Parameter) -> Element {
    match parameter
        .ty
        .trim_end_matches(char::is_numeric)
        .trim_start_matches("unsigned ")
    {
        _ if matches!(parameter.kind, Kind::Image { .. }) => match format_of(parameter) {
            Format::Rgba32f => Element::Float(4),
            _ => Element::Integer(4),
        },
        "half" => Element::Float(2),
        "float" => Element::Float(4),
        "double" => Element::Float(8),
        "char" | "uchar" if parameter.kind == Kind::Value => Element::Integer(1),
        "short" | "ushort" => Element::Integer(2),
        "int" | "uint" | "atomic_int" | "atomic_uint" => Element::Integer(4),
        "long" | "ulong" => Element::Integer(8),
        _ => Element::Unknown,
    }
}

/// An image holds floats, unless its name says otherwise.
fn format_of(parameter: &Parameter) -> Format {
    match parameter.name.split('_').next() {
        Some("signed") => Format::Rgba32i,
        Some("unsigned") => Format::Rgba32ui,
        _ => Format::Rgba32f,
    }
}

/// A buffer whose name starts with `same_` is the argument before it, again.
pub fn call(kernel: &Signature, conventions: &Conventions, seed: u64) -> Call {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut axes = conventions.axes.to_vec();
    if let Some(size) = kernel.required_size {
        axes = size.map(|it| axis(if it > 1 { 2 } else { 1 }, it)).into();
    }
    let argument = |(index, it): (usize, &Parameter)| match it.kind {
        Kind::Local => (Resource::Local(LOCAL_BYTES), Vec::new()),
        Kind::Buffer if it.name.starts_with("same_") => (Resource::SameAs(index - 1), Vec::new()),
        Kind::Buffer => (
            Resource::StorageBuffer,
            contents(
                element(it),
                conventions.buffer_bytes,
                conventions.index_bound,
                &mut rng,
            ),
        ),
        Kind::Image { is_written } => {
            let image = image(it);
            let bytes = contents(
                element(it),
                image.extent.iter().product::<u32>() as usize * 16,
                0,
                &mut rng,
            );
            (
                if is_written {
                    Resource::StorageImage(image)
                } else {
                    Resource::Texture(image)
                },
                bytes,
            )
        }
        Kind::Value if it.ty == "sampler_t" => {
            let sampler = if it.name.starts_with("normalized") {
                Sampler::Nearest
            } else {
                Sampler::Unnormalized
            };
            (Resource::Sampler(sampler), Vec::new())
        }
        Kind::Value => (Resource::Value, value(it, conventions, &mut rng)),
    };
    Call {
        entry: kernel.name.clone(),
        axes,
        arguments: kernel.parameters.iter().enumerate().map(argument).collect(),
    }
}

fn image(parameter: &Parameter) -> Image {
    let (shape, extent) = match &parameter.ty[..] {
        "image1d_t" | "image1d_buffer_t" => (Shape::Line, [IMAGE_SIDE, 1, 1]),
        "image1d_array_t" => (Shape::LineArray, [IMAGE_SIDE, 3, 1]),
        "image2d_array_t" => (Shape::PlaneArray, [IMAGE_SIDE, 8, 3]),
        "image3d_t" => (Shape::Volume, [IMAGE_SIDE, 8, 4]),
        _ => (Shape::Plane, [IMAGE_SIDE, IMAGE_SIDE, 1]),
    };
    Image {
        shape,
        format: format_of(parameter),
        extent,
    }
}

fn value(parameter: &Parameter, conventions: &Conventions, rng: &mut fastrand::Rng) -> Vec<u8> {
    let digits = parameter.ty.trim_start_matches(|it: char| !it.is_numeric());
    let lanes = digits.parse().unwrap_or(1usize).next_power_of_two();
    match element(parameter) {
        Element::Integer(size) => {
            (conventions.integer)(&parameter.name).to_le_bytes()[..size].repeat(lanes)
        }
        Element::Float(size) => contents(Element::Float(size), size * lanes, 0, rng),
        // The name of a struct ends in its size. Anything else is an enumeration.
        Element::Unknown if digits.is_empty() => 1u32.to_le_bytes().into(),
        Element::Unknown => contents(Element::Unknown, digits.parse().unwrap_or(4), 0, rng),
    }
}

pub(super) fn contents(
    element: Element,
    size: usize,
    bound: u64,
    rng: &mut fastrand::Rng,
) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(size + 8);
    while bytes.len() < size {
        let fraction = 0.125 + rng.f64() * 0.75;
        match element {
            // Two such halves are also a modest float.
            Element::Float(2) | Element::Unknown => {
                bytes.extend(f16::from_f64(fraction * 2.0).to_le_bytes())
            }
            Element::Float(4) => bytes.extend((fraction as f32).to_le_bytes()),
            Element::Float(_) => bytes.extend(fraction.to_le_bytes()),
            Element::Integer(size) => {
                bytes.extend(&rng.u64(..=bound.wrapping_sub(1)).to_le_bytes()[..size])
            }
        }
    }
    bytes.truncate(size);
    bytes
}
