//! Runs random programs beside PoCL.

use std::ops::Range;

use anyhow::{Error, Result};
use spvc_drivers::{Driver, Resource};

use super::compare::Comparison;
use super::inputs::{self, Conventions, axis};
use super::signature::signatures;
use super::{Route, Source, random};
use crate::{Compiler, Tally, Verdict, native_target};

const CONVENTIONS: Conventions = Conventions {
    axes: &[axis(2, 4)],
    integer: |_| 0x1234_5679,
    index_bound: 0,
    buffer_bytes: 2048,
};

/// With an odd seed, one buffer is passed for two arguments.
pub fn run(
    compiler: &Compiler,
    seeds: Range<u64>,
    route: Route,
    drivers: &[Driver],
) -> Result<Tally> {
    // SwiftShader stands for the bare device.
    let target = |it: &Driver| {
        Ok((
            *it,
            if *it == Driver::SwiftShader {
                "vulkan1.1".into()
            } else {
                native_target(*it)?
            },
        ))
    };
    let targets = drivers.iter().map(target).collect::<Result<Vec<_>>>()?;
    let mut tally = Tally::default();
    for seed in seeds {
        let source = Source {
            path: "random.cl".into(),
            text: random::program(seed),
            options: vec!["-cl-std=CL2.0".into(), "-w".into()],
        };
        let kernel = &signatures(&source)?.map_err(Error::msg)?[0];
        let mut call = inputs::call(kernel, &CONVENTIONS, seed);
        if seed % 2 == 1 {
            call.arguments[2] = (Resource::SameAs(1), Vec::new());
        }
        let mut comparison = Comparison {
            source: &source,
            kernel,
            call,
            tolerance: 0.0,
        };
        let mut worst = Verdict::Passed;
        // PoCL's loops over a workgroup miscompile one such program in ten, and no result depends on the groups.
        let axes = std::mem::replace(&mut comparison.call.axes, vec![axis(8, 1)]);
        let expected = comparison.expected();
        comparison.call.axes = axes;
        match expected {
            Ok(expected) => {
                for (driver, target) in &targets {
                    worst = worst.max(match route.request(&source, target)? {
                        Ok(request) => comparison.judge(compiler, &request, *driver, &expected)?,
                        Err(reason) => Verdict::Unusable(reason),
                    });
                }
            }
            Err(reason) => worst = Verdict::Unusable(reason),
        }
        tally.add(format!("seed {seed}"), worst);
    }
    Ok(tally)
}
