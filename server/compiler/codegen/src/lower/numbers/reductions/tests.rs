use crate::lower::tests::check;
use expect_test::expect;

#[test]
fn integers_are_summed_by_halves() {
    let text = "fn f(v: vec<4, u32>) -> u32 { return reduce_add(v) }";
    check(
        "reductions",
        "vulkan1.1",
        text,
        expect![[r#"
        fn f(v: vec<4, u32>) -> u32 {
            let v0 = add(shuffle(v, v, [0, 1]), shuffle(v, v, [2, 3]))
            return add(v0[0], v0[1])
        }
    "#]],
    );
}
