//! A product of floats that must round, with the bound that the language gives each result.

use fastrand::Rng;
use spvc_harness::Launch;
use spvc_interpreter::{Number, Scalar};

use super::{TensorKernel, pick};

const SIDE: usize = 16;
const HALF: Scalar = Scalar::Float(16);

pub(super) fn kernel(random: &mut Rng) -> TensorKernel {
    let (sum, epsilon) = pick(
        random,
        &[
            (HALF, 2_f64.powi(-10)),
            (Scalar::Float(32), 2_f64.powi(-23)),
        ],
    );
    let depth = pick(random, &[16, 48, 128]);
    // Errors add up most when no term is negative.
    let least = pick(random, &[-2.0, 0.0]);
    let mut numbers = |scalar: Scalar, count| -> Vec<_> {
        (0..count)
            .map(|_| scalar.nearest(least + random.f64() * (2.0 - least)))
            .collect()
    };
    let (a, b, c) = (
        numbers(HALF, SIDE * depth),
        numbers(HALF, depth * SIDE),
        numbers(sum, SIDE * SIDE),
    );
    let range = |at: usize| {
        let terms = (0..depth)
            .map(|k| a[at / SIDE * depth + k].to_f64() * b[k * SIDE + at % SIDE].to_f64());
        let terms = terms.chain([c[at].to_f64()]);
        let bound = ((1.0 + epsilon).powi(depth as i32 + 1) - 1.0)
            * terms.clone().map(f64::abs).sum::<f64>();
        let exact: f64 = terms.sum();
        exact - bound..=exact + bound
    };
    let text = format!(
        "kernel product(a: buffer<f16, read>, b: buffer<f16, read>, c: buffer<{sum}>) workgroup(32) {{
  let x = coop_load<coop_matrix<{SIDE}, {depth}, f16, a, workgroup>>(a, 0, {depth}, row_major)
  let y = coop_load<coop_matrix<{depth}, {SIDE}, f16, b, workgroup>>(b, 0, {SIDE}, row_major)
  let z = coop_load<coop_matrix<{SIDE}, {SIDE}, {sum}, accumulator, workgroup>>(c, 0, {SIDE}, row_major)
  coop_store(c, 0, {SIDE}, row_major, coop_mul_add(x, y, z))
}}
"
    );
    let bytes = |all: &[Number]| all.iter().flat_map(Number::to_bytes).collect();
    TensorKernel {
        seed: 0,
        text,
        launch: Launch::new(
            [1; 3],
            [("a", bytes(&a)), ("b", bytes(&b)), ("c", bytes(&c))],
        ),
        outputs: vec![("c", sum)],
        ranges: (0..SIDE * SIDE).map(range).collect(),
    }
}
