//! Tests of the comparisons themselves. Each tolerance and each allowed difference must still reject a
//! wrong value.

use anyhow::{Result, ensure};
use libtest_mimic::Trial;
use spvc_conformance::{
    Source,
    matrix::{Difference, Shape},
    sweep::Subject,
};
use spvc_drivers::precision;
use spvc_interpreter::Scalar;

use crate::trials_of;

pub(crate) fn trials() -> Vec<Trial> {
    trials_of!("verdicts": the_bounds_are_vulkans, an_excuse_covers_only_its_own_result, the_matrix_passes_no_made_up_number)
}

fn the_bounds_are_vulkans() -> Result<()> {
    // Each row has a function, its width, its operands, its exact result, an error that passes and an
    // error that fails.
    let rows: [(_, _, &[f64], f64, [f64; 2]); _] = [
        ("div", 32, &[3.0, 2.0], 1.5, [2.3e-7, 5e-7]),
        ("div", 16, &[3.0, 2.0], 1.5, [1.9e-3, 4e-3]),
        ("sqrt", 64, &[2.25], 1.5, [5e-7, 2e-6]),
        ("mad", 64, &[1.0, 1.25, 0.25], 1.5, [2e-16, 1e-15]),
        ("dot", 32, &[1.0, 2.0, 0.5, 0.5], 1.5, [2e-7, 5e-7]),
        ("exp2", 32, &[10.0], 1024.0, [2.8e-3, 3e-3]),
        ("log", 32, &[1.0], 0.0, [4e-7, 5e-7]),
        ("log2", 32, &[1024.0], 10.0, [2.8e-6, 4e-6]),
        ("pow", 32, &[4.0, 5.0], 1024.0, [5e-3, 1e-2]),
        ("sin", 32, &[0.0], 0.0, [4.8e-4, 5e-4]),
        ("cos", 32, &[1e30], 0.0, [1.0, 1.01]),
        ("atan", 32, &[1.0], 1_f64.atan(), [2.4e-4, 2.5e-4]),
        ("asin", 32, &[0.5], 0.5_f64.asin(), [2.4e-4, 2.5e-4]),
        ("tanh", 32, &[1.0], 1_f64.tanh(), [5e-7, 5e-6]),
    ];
    for (function, bits, operands, exact, [small, large]) in rows {
        let allows = |error| precision::allows(function, bits, operands, exact + error);
        let found = [small, -small, large, -large, f64::NAN].map(allows);
        ensure!(
            found == [true, true, false, false, false].map(Some),
            "{function} of {bits} bits: {found:?}"
        );
    }
    for (function, operand) in [
        ("log", -1.0),
        ("exp", 100.0),
        ("asin", 2.0),
        ("sin", f64::NAN),
    ] {
        ensure!(precision::allows(function, 32, &[operand], 0.0).is_none());
    }
    Ok(())
}

fn an_excuse_covers_only_its_own_result() -> Result<()> {
    let (tiny, most, infinity) = (1e-40, f64::from(f32::MAX), f64::INFINITY);
    // Each row has an operation, its operands, its results before and after flushing them, and one
    // result that is allowed and one that is not.
    let rows = [
        ("mul", [tiny, 1e30], [1e-10, 0.0], [0.0, 2e-10]),
        ("mul", [1e-20, 1e-20], [tiny, tiny], [0.0, 2.0 * tiny]),
        ("add", [tiny, 1.0], [1.0, 1.0], [1.0, 0.0]),
        ("max", [0.0, tiny], [tiny, 0.0], [-0.0, 1.0]),
        ("add", [most, most], [infinity; 2], [most, -infinity]),
        ("add", [infinity, 1.0], [infinity; 2], [f64::NAN, 1.0]),
        ("mul", [infinity, 0.0], [f64::NAN; 2], [0.0, 7.0]),
    ];
    let single = |value| Scalar::Float(32).nearest(value);
    for (operation, operands, [expected, flushed], results) in rows {
        let is_excused = |actual| {
            let difference = Difference {
                operation,
                is_approximate: false,
                operands: &operands.map(single),
                expected: &single(expected),
                actual: &single(actual),
            };
            difference.is_close_enough() || difference.is_excused(|| single(flushed))
        };
        ensure!(
            results.map(is_excused) == [true, false],
            "{operation}{operands:?}"
        );
    }
    Ok(())
}

/// An arbitrary number in place of a result must be reported in every row, whatever the operands are.
fn the_matrix_passes_no_made_up_number() -> Result<()> {
    let (scalar, lanes) = (Scalar::Float(32), 1);
    for operation in [
        "mul",
        "fma",
        "min",
        "floor",
        "div",
        "native_div",
        "native_tan",
    ] {
        let kernel = Shape { scalar, lanes }
            .kernels(&[operation.into()], 0)
            .remove(0);
        let expected = Source::new(&kernel.reference_text(), None)?.interpret(&kernel.launch())?;
        let mut actual = expected.clone();
        let outputs = actual.get_mut("outputs").expect("it is a parameter");
        outputs.as_chunks_mut().0.fill(12.345_f32.to_le_bytes());
        let tally = kernel.compare(&expected, &actual, false);
        let is_whole = |failure: &String| failure.ends_with("(256 of 256 rows)");
        ensure!(
            tally.failures.len() == tally.cells && tally.failures.iter().all(is_whole),
            "{:?}",
            tally.failures
        );
    }
    Ok(())
}
