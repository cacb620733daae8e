use crate::lower::tests::check;
use expect_test::expect;

#[test]
fn a_physical_pointer_becomes_an_integer() {
    let text = "fn f(p: ptr<physical, array<4, u32>>, i: u32) -> u32 { return p[i] }";
    check(
        "addresses",
        "vulkan1.2 PhysicalStorageBufferAddresses",
        text,
        expect![[r#"
            fn f(p: u64, i: u32) -> u32 {
                let v0 = from_address<ptr<physical, u32>>(add(p, mul(cast<u64>(i), 4)))
                return v0.*
            }
        "#]],
    );
}
