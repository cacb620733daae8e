//! A kernel in which each invocation multiplies a vector of its own by one of a few matrices.

use fastrand::Rng;
use spvc_harness::Launch;

use super::{TensorKernel, elements, memory::Memory, pick};

const INVOCATIONS: usize = 12;

pub(super) fn kernel(random: &mut Rng) -> TensorKernel {
    let [factor, _, sum] = elements(random);
    let [rows, columns] = [(); 2].map(|()| pick(random, &[2, 3, 4, 7, 16, 16, 32, 40]));
    let weights = Memory::new(random, "weights", factor, [rows, columns], 1);
    let (unit, operands) = (&weights.unit, weights.operands());
    let text = format!(
        "kernel layer(weights: buffer<{unit}, read>, inputs: buffer<vec<{columns}, {factor}>, read>, \
           outputs: buffer<vec<{rows}, {sum}>>, nought: u32) workgroup({INVOCATIONS}) {{
  let job = nought
  let i = global_id(0)
  if ne(i, 5) {{ outputs[i] = coop_matvec<vec<{rows}, {sum}>>(weights, {operands}, inputs[i]) }}
}}
"
    );
    let inputs = Memory::new(
        random,
        "inputs",
        factor,
        [INVOCATIONS, columns.next_multiple_of(4)],
        1,
    );
    let arguments = [
        ("weights", weights.contents(random)),
        ("inputs", inputs.contents(random)),
        (
            "outputs",
            vec![0; INVOCATIONS * rows.next_multiple_of(4) * sum.size()],
        ),
        ("nought", vec![0; 4]),
    ];
    TensorKernel {
        seed: 0,
        text,
        launch: Launch::new([1; 3], arguments),
        outputs: vec![("outputs", sum)],
        ranges: Vec::new(),
    }
}
