//! Judges a case whose results are not all within OpenCL's tolerance.

use super::file::{Case, Miss};
use crate::Verdict;

/// Each value is judged alone, and the case gets the worst verdict. `on_opencl` has the values that
/// the original module misses on an OpenCL driver.
pub(super) fn of_misses(
    function: &str,
    case: &Case,
    misses: &[Miss],
    on_opencl: &[Miss],
) -> Verdict {
    let of_one = |miss: &Miss| match on_opencl.iter().any(|other| case.are_alike(miss, other)) {
        true => Verdict::Unusable(format!(
            "PoCL misses piglit's value of {function} in the same way"
        )),
        false => Verdict::Wrong(format!("{}: {miss}", case.name)),
    };
    misses.iter().map(of_one).max().unwrap_or(Verdict::Passed)
}

#[test]
fn an_excuse_holds_only_for_the_value_that_opencl_gives() {
    let header = "[test]\nkernel_name: k\narg_in: 1 buffer float[2] 1 nan\n\
                  arg_out: 0 buffer float[2] 0.84147098 nan tolerance 4 ulp";
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, header).unwrap();
    let case = &super::file::File::read(file.path()).unwrap().cases[0];
    let judge = |ours: [f32; 2], on_opencl: [f32; 2]| {
        let [ours, on_opencl] =
            [ours, on_opencl].map(|it| case.misses(&[it.map(f32::to_le_bytes).concat()]));
        of_misses("sin", case, &ours, &on_opencl)
    };
    let [right, near, far] = [1_f32.sin(), 0.8417, 0.843].map(|it| [it, f32::NAN]);
    assert_eq!(judge(right, right), Verdict::Passed);
    assert!(matches!(judge(far, far), Verdict::Unusable(_)));
    for (ours, on_opencl) in [
        (near, right),
        (far, near),
        ([f32::NAN; 2], right),
        ([near[0], 0.0], near),
    ] {
        let verdict = judge(ours, on_opencl);
        assert!(
            matches!(verdict, Verdict::Wrong(_)),
            "{ours:?}: {verdict:?}"
        );
    }
}
