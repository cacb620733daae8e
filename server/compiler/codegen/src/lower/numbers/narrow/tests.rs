use crate::lower::tests::check;
use expect_test::expect;

#[test]
fn shorts_are_compared_as_words() {
    let text = "fn f(a: i16, b: i16) -> bool { return lt(add(a, b), 0) }";
    check(
        "narrow",
        "vulkan1.1 Int16",
        text,
        expect![[r#"
        fn f(a: i16, b: i16) -> bool {
            let v0 = OpBitFieldSExtract<i32>(cast<i32>(add(a, b)), u32(0), u32(16))
            return lt(v0, 0)
        }
    "#]],
    );
}
