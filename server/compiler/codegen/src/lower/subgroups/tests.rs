use crate::lower::tests::check;
use expect_test::expect;

#[test]
fn a_long_is_exchanged_word_by_word() {
    let text = "fn f(x: u64) -> u64 { return subgroup_broadcast_first(x) }";
    check(
        "subgroups",
        "vulkan1.1 Int64",
        text,
        expect![[r#"
        fn f(x: u64) -> u64 {
            let v0 = bitcast<vec<2, u32>>(x)
            let v1 = make<vec<2, u32>>(subgroup_broadcast_first(v0[0]), subgroup_broadcast_first(v0[1]))
            return bitcast<u64>(v1)
        }
    "#]],
    );
}

#[test]
fn a_vote_is_a_reduction_where_there_are_no_votes() {
    let text = "fn f(x: bool) -> bool { return subgroup_any(x) }";
    check(
        "subgroups",
        "vulkan1.1 GroupNonUniformArithmetic",
        text,
        expect![[r#"
            fn f(x: bool) -> bool {
                let v0 = select(x, u32(1), u32(0))
                return ne(subgroup_or(v0), 0)
            }
        "#]],
    );
}
