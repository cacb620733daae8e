//! The part of the sweep that is quick enough to run on every change.

use std::time::Duration;

use anyhow::Result;
use libtest_mimic::Trial;
use spvc_conformance::{
    Features,
    matrix::Shape,
    programs::Program,
    sweep::{Plan, Subject},
    tensors::TensorKernel,
};
use spvc_drivers::Driver::{self, Clover, Lavapipe, Llvmpipe, NewLavapipe, Pocl, SwiftShader};

use crate::trial;

/// One type for each representation of numbers, on the bare device and on one other driver.
const SHAPES: [(&str, usize, Driver); 23] = [
    ("bool", 1, Clover),
    ("bool", 5, Lavapipe),
    ("u1", 1, Llvmpipe),
    ("i5", 2, Clover),
    ("i8", 1, Lavapipe),
    ("u8", 4, Clover),
    ("u16", 3, Lavapipe),
    ("i16", 1, Pocl),
    ("i24", 1, Llvmpipe),
    ("u32", 1, Llvmpipe),
    ("i32", 1, Clover),
    ("i32", 8, Pocl),
    ("i33", 2, Lavapipe),
    ("u64", 1, Lavapipe),
    ("i64", 1, Llvmpipe),
    ("u65", 1, Clover),
    ("i65", 1, Lavapipe),
    ("i128", 1, Lavapipe),
    ("f16", 1, Lavapipe),
    ("f16", 3, Pocl),
    ("f32", 1, Llvmpipe),
    ("f32", 5, Pocl),
    ("f64", 1, Lavapipe),
];
/// These are too slow to run on more than one driver.
const WIDE_SHAPES: [(&str, usize); 2] = [("i257", 1), ("u1024", 1)];
const PROGRAMS: u64 = 24;
const TENSORS: u64 = 28;

pub(crate) fn trials() -> impl Iterator<Item = Trial> {
    let narrow = SHAPES.map(|(name, lanes, driver)| (name, lanes, vec![SwiftShader, driver]));
    let wide = WIDE_SHAPES.map(|(name, lanes)| (name, lanes, vec![SwiftShader]));
    let matrix = narrow
        .into_iter()
        .chain(wide)
        .map(|(name, lanes, drivers)| {
            let shape = Shape {
                scalar: name.parse().expect("a scalar type"),
                lanes,
            };
            trial(format!("matrix::{name}x{lanes}"), move || {
                check(&shape.kernels(&[], 0), drivers, Features::All)
            })
        });
    let programs = (0..PROGRAMS).map(|seed| {
        let drivers = vec![
            SwiftShader,
            [Lavapipe, Llvmpipe, Clover, Lavapipe, Clover, Pocl][seed as usize % 6],
        ];
        trial(format!("programs::{seed}"), move || {
            let programs = [Program::new(seed), Program::of_layout(seed)];
            check(&programs, drivers, Features::Mixed)
        })
    });
    let tensors = (0..TENSORS).map(|seed| {
        let other = [
            SwiftShader,
            Lavapipe,
            Llvmpipe,
            Pocl,
            SwiftShader,
            Clover,
            Lavapipe,
        ][seed as usize % 7];
        trial(format!("tensors::{seed}"), move || {
            let kernel = [TensorKernel::new(seed)];
            check(&kernel, vec![NewLavapipe], Features::All)?;
            let other = if kernel[0].suits(other) { other } else { Pocl };
            check(&kernel, vec![other], Features::Mixed)?;
            // The size of a subgroup is not known.
            let unknown = Features::Exactly("GroupNonUniformArithmetic".into());
            check(
                &kernel,
                vec![[SwiftShader, NewLavapipe][seed as usize % 2]],
                unknown,
            )
        })
    });
    matrix.chain(programs).chain(tensors)
}

fn check(subjects: &[impl Subject], drivers: Vec<Driver>, features: Features) -> Result<()> {
    let plan = Plan {
        drivers,
        features: vec![features],
        seed: 0,
        strict: false,
        narrow: Duration::ZERO,
        folder: None,
    };
    let report = plan.run_all(subjects, 1, None)?;
    report.verdict()
}
