use crate::lower::tests::check;
use crate::{Feature, Target};
use expect_test::expect;
use spvc_ir::Math;
use spvc_library::Routine;

#[test]
fn the_pass_takes_every_operation_that_the_library_defines() {
    for &math in Math::ALL {
        assert!(
            Routine::defining(math).is_none() || super::CONCERNED.contains(math),
            "{math}"
        );
    }
}

#[test]
fn a_native_operation_becomes_the_devices_own() {
    let text = "fn f(x: f32) -> f32 { return native_div(native_sin(x), x) }";
    check(
        "maths",
        "vulkan1.1",
        text,
        expect![[r#"
        fn f(x: f32) -> f32 {
            return div(sin(x), x)
        }
    "#]],
    );
}

#[test]
fn fma_stays_where_it_is_known_to_be_fused() {
    let text = "fn f(x: f32) -> f32 { return fma(x, x, x) }";
    for target in ["opencl", "vulkan1.1 FusedMultiplyAdd"] {
        let expected = expect![[r#"
            fn f(x: f32) -> f32 {
                return fma(x, x, x)
            }
        "#]];
        check("maths", target, text, expected);
    }
}

#[test]
fn all_features_promise_no_fused_fma() {
    let has_it = |list| {
        Target::new("vulkan1.3", None, [list])
            .unwrap()
            .has(Feature::FusedMultiplyAdd)
    };
    assert!(!has_it("all") && has_it("all,FusedMultiplyAdd"));
}
