//! Judges a case whose results are not all within OpenCL's tolerance.

use spvc_drivers::precision;

use super::file::{Case, Miss};
use crate::Verdict;

/// The functions whose precision KIR leaves to the API, and those that are built from them.
const APPROXIMATE: &str = "acos acosh acospi asin asinh asinpi atan atan2 atan2pi atanh atanpi cos cosh exp exp10 exp2 \
                           fmod hypot log log10 log2 pow pown powr rsqrt sin sincos sinh sqrt tan tanh";

/// Each value is judged alone, and the case gets the worst verdict. `on_opencl` has the values that
/// the original module misses on an OpenCL driver.
pub(super) fn of_misses(
    function: &str,
    case: &Case,
    misses: &[Miss],
    on_opencl: &[Miss],
) -> Verdict {
    let of_one = |miss: &Miss| {
        if on_opencl.iter().any(|other| case.are_alike(miss, other)) {
            return Verdict::Unusable(format!(
                "PoCL misses piglit's value of {function} in the same way"
            ));
        }
        let (operands, found) = (case.operands(miss.index), case.found(miss));
        let is_allowed = APPROXIMATE.split(' ').any(|it| it == function)
            && vulkan_allows(function, miss.argument, &operands, found) == Some(true);
        match is_allowed {
            true => Verdict::LessPrecise,
            false => Verdict::Wrong(format!("{}: {miss}", case.name)),
        }
    };
    misses.iter().map(of_one).max().unwrap_or(Verdict::Passed)
}

/// Whether Vulkan allows this result. Where Vulkan's function needs a positive operand, retargeted code
/// removes the sign and restores it afterwards, so this does the same.
fn vulkan_allows(function: &str, output: usize, operands: &[f64], result: f64) -> Option<bool> {
    let allows =
        |function, operands: &[f64], result| precision::allows(function, 32, operands, result);
    match (function, operands) {
        ("sincos", _) => allows(["sin", "cos"][output], operands, result),
        ("asinh", &[x]) => allows(function, &[x.abs()], result * x.signum()),
        ("pow" | "pown", &[x, y]) if x < 0.0 && y.fract() == 0.0 => {
            allows("pow", &[-x, y], result * (-1_f64).powf(y))
        }
        ("pown" | "powr", _) => allows("pow", operands, result),
        _ => allows(function, operands, result),
    }
}

#[test]
fn an_excuse_holds_only_for_a_small_error_or_for_the_value_that_opencl_gives() {
    let header = "[test]\nkernel_name: k\narg_in: 1 buffer float[2] 1 nan\n\
                  arg_out: 0 buffer float[2] 0.84147098 nan tolerance 4 ulp";
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, header).unwrap();
    let case = &super::file::File::read(file.path()).unwrap().cases[0];
    let judge = |function, ours: [f32; 2], on_opencl: [f32; 2]| {
        let [ours, on_opencl] =
            [ours, on_opencl].map(|it| case.misses(&[it.map(f32::to_le_bytes).concat()]));
        of_misses(function, case, &ours, &on_opencl)
    };
    let (right, near, far) = (
        [1_f32.sin(), f32::NAN],
        [0.8417, f32::NAN],
        [0.843, f32::NAN],
    );
    assert_eq!(judge("sin", right, right), Verdict::Passed);
    assert_eq!(judge("sin", near, right), Verdict::LessPrecise);
    assert!(matches!(judge("sin", far, far), Verdict::Unusable(_)));
    for (function, ours, on_opencl) in [
        ("sin", far, right),
        ("sin", far, near),
        ("sin", [f32::NAN; 2], right),
        ("sin", [near[0], 0.0], near),
        ("floor", near, right),
    ] {
        let verdict = judge(function, ours, on_opencl);
        assert!(
            matches!(verdict, Verdict::Wrong(_)),
            "{ours:?}: {verdict:?}"
        );
    }
}
