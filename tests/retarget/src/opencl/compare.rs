//! Judges a retargeted kernel by what PoCL gives for its source.

use anyhow::Result;
use half::f16;
use spvc_client::proto::CompileRequest;
use spvc_drivers::Driver;

use super::Source;
use super::call::Call;
use super::inputs::{Element, element};
use super::signature::Signature;
use crate::{Compiler, Verdict};

pub struct Comparison<'a> {
    pub source: &'a Source,
    pub kernel: &'a Signature,
    pub call: Call,
    /// How far a float may be from PoCL's, relative to the larger of it and 1, in units of 2^-23.
    pub tolerance: f64,
}

impl Comparison<'_> {
    /// PoCL's results. The error says why there are none that could show a fault.
    pub fn expected(&self) -> Result<Vec<Vec<u8>>, String> {
        // PoCL has no 2.0, and under 1.2 no images.
        let mut source = self.source.clone();
        source.options.retain(|it| !it.starts_with("-cl-std="));
        source.options.push("-cl-std=CL3.0".into());
        let results = self.call.run(&self.call.for_opencl(&source), Driver::Pocl);
        let results = results.map_err(|error| match format!("{error:#}") {
            it if it.contains("CL_BUILD_PROGRAM_FAILURE") => "PoCL cannot build it".into(),
            it => format!("PoCL fails: {it}"),
        })?;
        let is_changed = results
            .iter()
            .zip(&self.call.arguments)
            .any(|(after, before)| *after != before.1);
        is_changed
            .then_some(results)
            .ok_or_else(|| "it writes nothing with these inputs".into())
    }

    pub fn judge(
        &self,
        compiler: &Compiler,
        request: &CompileRequest,
        driver: Driver,
        expected: &[Vec<u8>],
    ) -> Result<Verdict> {
        let request = CompileRequest {
            entry: self.kernel.name.clone(),
            ..request.clone()
        };
        let module = match compiler.try_compile(request)? {
            Ok(module) => module,
            Err(reason) => return Ok(Verdict::Refused(reason)),
        };
        let fault = match self.call.run(&self.call.for_module(&module)?, driver) {
            Ok(results) => self.difference(expected, &results),
            Err(error) => Some(format!("{error:#}")),
        };
        Ok(fault.map_or(Verdict::Passed, |it| {
            Verdict::Wrong(format!("{} on {driver}: {it}", self.kernel.name))
        }))
    }

    /// The first place at which two results differ by more than the tolerance.
    pub fn difference(&self, expected: &[Vec<u8>], results: &[Vec<u8>]) -> Option<String> {
        let mut arguments = self
            .kernel
            .parameters
            .iter()
            .zip(expected.iter().zip(results));
        arguments.find_map(|(parameter, (expected, got))| {
            let element = element(parameter);
            let size = match element {
                Element::Float(size) | Element::Integer(size) => size,
                Element::Unknown => 4,
            };
            let pairs = expected.chunks(size).zip(got.chunks(size)).enumerate();
            let mut misses = pairs.filter(|(_, (a, b))| a != b && !self.are_close(element, a, b));
            let (index, (a, b)) = misses.next()?;
            let show = |it: &[u8]| match element {
                Element::Float(_) => float(it).to_string(),
                _ => it.iter().rev().map(|it| format!("{it:02x}")).collect(),
            };
            Some(format!(
                "{}[{index}] is {}, not {}, and {} more",
                parameter.name,
                show(b),
                show(a),
                misses.count()
            ))
        })
    }

    fn are_close(&self, element: Element, a: &[u8], b: &[u8]) -> bool {
        let as_floats = |a: &[u8], b: &[u8]| {
            // Arithmetic on halves rounds 2^13 times as coarsely. A few of their last places are allowed.
            let unit = if a.len() == 2 {
                2f64.powi(-19)
            } else {
                2f64.powi(-23)
            };
            let (a, b) = (float(a), float(b));
            a == b
                || (a.is_nan() && b.is_nan())
                || (a.is_finite() && (a - b).abs() <= self.tolerance * unit * a.abs().max(1.0))
        };
        match element {
            Element::Float(_) => as_floats(a, b),
            // With no floor, or any two small integers would pass for tiny floats.
            Element::Unknown if a.len() == 4 => {
                let is_near = |a: &[u8], b: &[u8], places: f64| {
                    (float(a) - float(b)).abs() <= places * float(a).abs()
                        || (float(a).is_nan() && float(b).is_nan())
                };
                self.tolerance > 0.0
                    && (is_near(a, b, self.tolerance * 2f64.powi(-23))
                        || (is_near(&a[..2], &b[..2], 2f64.powi(-9))
                            && is_near(&a[2..], &b[2..], 2f64.powi(-9))))
            }
            _ => false,
        }
    }
}

fn float(bytes: &[u8]) -> f64 {
    let bits = bytes
        .iter()
        .rev()
        .fold(0, |bits, it| bits << 8 | u64::from(*it));
    match bytes.len() {
        2 => f16::from_bits(bits as u16).into(),
        4 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}
