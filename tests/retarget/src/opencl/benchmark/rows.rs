//! The kernels of the benchmark, and their launches.

use std::path::Path;

use anyhow::{Context, Result};
use spvc_drivers::{Axis, Format, Image, Resource, Shape};

use self::Argument::{Floats, Int, Local, Long, Picture, Words};
use crate::opencl::Source;
use crate::opencl::call::Call;
use crate::opencl::inputs::{Element, axis, contents};
use crate::opencl::programs::Program;

pub(super) struct Row {
    pub kernel: &'static str,
    program: Option<Program>,
    axes: &'static [Axis],
    arguments: &'static [Argument],
    /// The argument that it writes.
    pub result: usize,
}

#[derive(Clone, Copy)]
enum Argument {
    /// A buffer of 2 to this power of elements.
    Floats(u32),
    Words(u32),
    Int(u32),
    Long(u64),
    Local(usize),
    /// A square image, and whether it is written.
    Picture(u32, bool),
}

const fn own(kernel: &'static str, axes: &'static [Axis], arguments: &'static [Argument]) -> Row {
    Row {
        kernel,
        program: None,
        axes,
        arguments,
        result: arguments.len() - 1,
    }
}

pub(super) const ALL: &[Row] = &[
    own("axpy4", &[axis(1 << 16, 256)], &[Floats(26); 2]),
    own("sgemm", &[axis(32, 16); 2], &[Floats(22); 3]),
    own("nbody", &[axis(256, 256)], &[Floats(18); 2]),
    own("horner", &[axis(1 << 14, 256)], &[Floats(22); 2]),
    own("blur", &[axis(256, 16); 2], &[Words(22); 2]),
    own("scramble", &[axis(1 << 14, 256)], &[Words(22); 2]),
    own("advance", &[axis(1 << 15, 256)], &[Floats(26)]),
    own("curves", &[axis(1 << 14, 256)], &[Floats(22); 2]),
    Row {
        kernel: "kernel_mul_mm_f32_f32_l4_lm",
        program: Some(Program::Ggml),
        axes: &[axis(32, 128), axis(32, 1), axis(1, 1)],
        #[rustfmt::skip]
        arguments: &[
            Floats(22), Long(0), Floats(22), Long(0), Floats(22), Long(0),
            Int(2048), Int(2048), Int(1), Int(2048), Int(1), Int(2048), Int(2048), Int(2048),
            Int(1 << 22), Int(1 << 22), Int(1 << 22), Int(1), Int(1),
        ],
        result: 4,
    },
    Row {
        kernel: "kernel_gelu_4",
        program: Some(Program::Ggml),
        axes: &[axis(1 << 14, 256)],
        arguments: &[Floats(24), Long(0), Floats(24), Long(0)],
        result: 2,
    },
    Row {
        kernel: "bsort_horizontal",
        program: Some(Program::Pyfai),
        axes: &[axis(4096, 1), axis(1, 256)],
        arguments: &[Floats(23), Local(8 << 10)],
        result: 0,
    },
    Row {
        kernel: "sharpen_hblur",
        program: Some(Program::Darktable),
        axes: &[axis(8, 256), axis(2048, 1)],
        arguments: &[
            Picture(2048, false),
            Picture(2048, true),
            Floats(5),
            Int(8),
            Int(2048),
            Int(2048),
            Int(256),
            Local(2 << 10),
        ],
        result: 1,
    },
];

impl Row {
    pub(super) fn is_own(&self) -> bool {
        self.program.is_none()
    }

    pub(super) fn source(&self) -> Result<Source> {
        let Some(program) = self.program else {
            return Source::read(
                &Path::new(env!("CARGO_MANIFEST_DIR")).join("benchmarks/ordinary.cl"),
                "",
            );
        };
        let mut sources = program.sources()?.into_iter();
        sources
            .find(|it| it.text.contains(&format!("{}(", self.kernel)))
            .context(self.kernel)
    }

    pub(super) fn call(&self) -> Call {
        let mut rng = fastrand::Rng::with_seed(1);
        let argument = |it: &Argument| match *it {
            Floats(power) => (
                Resource::StorageBuffer,
                contents(Element::Float(4), 4 << power, 0, &mut rng),
            ),
            Words(power) => (
                Resource::StorageBuffer,
                contents(Element::Integer(4), 4 << power, 0, &mut rng),
            ),
            Int(value) => (Resource::Value, value.to_le_bytes().into()),
            Long(value) => (Resource::Value, value.to_le_bytes().into()),
            Local(size) => (Resource::Local(size), Vec::new()),
            Picture(side, is_written) => {
                let image = Image {
                    shape: Shape::Plane,
                    format: Format::Rgba32f,
                    extent: [side, side, 1],
                };
                let bytes = contents(Element::Float(4), (side * side * 16) as usize, 0, &mut rng);
                (
                    if is_written {
                        Resource::StorageImage(image)
                    } else {
                        Resource::Texture(image)
                    },
                    bytes,
                )
            }
        };
        Call {
            entry: self.kernel.into(),
            axes: self.axes.into(),
            arguments: self.arguments.iter().map(argument).collect(),
        }
    }

    /// Floats agree to a part in ten thousand of the largest, since some are sums of many that cancel.
    pub(super) fn agree(&self, expected: &[u8], results: &[u8]) -> bool {
        if let Words(_) = self.arguments[self.result] {
            return expected == results;
        }
        let [expected, results] =
            [expected, results].map(|it| it.as_chunks().0.iter().map(|it| f32::from_le_bytes(*it)));
        let bound = expected.clone().map(f32::abs).fold(0.0, f32::max) / 1e4;
        expected.zip(results).all(|(a, b)| (a - b).abs() <= bound)
    }
}
