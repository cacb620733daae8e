use crate::lower::tests::check;
use expect_test::expect;

#[test]
fn a_negation_is_hidden_only_in_a_module_that_chooses() {
    let text = "fn f(a: i32, b: i32) -> i32 { return max(neg(a), sub(a, b)) }";
    check(
        "fusions",
        "vulkan1.1",
        text,
        expect![[r#"
        fn f(a: i32, b: i32) -> i32 {
            let v0 = neg(a)
            let v1 = max(OpBitFieldInsert<i32>(v0, v0, u32(0), u32(1)), sub(a, b))
            return v1
        }
    "#]],
    );
    let text = "fn f(a: i32) -> i32 { return neg(a) }";
    check(
        "fusions",
        "vulkan1.1",
        text,
        expect![[r#"
        fn f(a: i32) -> i32 {
            return neg(a)
        }
    "#]],
    );
}

#[test]
fn a_long_shift_is_a_product_unless_it_moves_a_word() {
    let text = "fn f(a: u64) -> u64 { return add(shl_unchecked(a, 32), shl_unchecked(a, 40)) }";
    check(
        "fusions",
        "opengl4.5 Int64",
        text,
        expect![[r#"
            fn f(a: u64) -> u64 {
                return add(shl_unchecked(a, 32), mul(a, 0x10000000000))
            }
        "#]],
    );
}
