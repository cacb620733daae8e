//! WGSL that naga alone gets wrong.

mod discard;
mod interface;

use spvc_client::proto::CompileRequest;

use crate::{
    fixture::{Fixture, refusal, storage},
    known_faults::{check, shader},
};

/// Runs on Vulkan, plain and optimized.
#[track_caller]
fn gives(fixture: &Fixture, declarations: &str, body: &str, given: &[i32], expected: &[i32]) {
    let shader = shader("wgsl", declarations, body);
    check(fixture, &shader, &["vulkan"], &[], given, expected);
}

#[test]
fn a_vector_inside_a_vector_keeps_its_lanes() {
    let declarations = "alias Two = vec2<i32>; alias Four = vec4i; alias Same = Four;
        struct S { v: vec2i, b: vec2<bool> } const ZERO = S(); const PAIR = vec2(1i, 2i);
        const OUTER = vec4(vec3(vec2(), 5), 6); var<private> p = vec4(5, vec2i(), 6);
        override o = 5; var<private> q = vec4(vec2i(), o, 6);";
    let vectors = [
        ("vec4(vec2i(), 5, 6)", [0, 0, 5, 6]),
        ("vec4i(5, vec3<i32>())", [5, 0, 0, 0]),
        ("vec4<i32>(vec2(), /* , */ vec2(5, 6),)", [0, 0, 5, 6]),
        ("Same(5, Two(), 6)", [5, 0, 0, 6]),
        ("vec4(ZERO.v, 5, 6)", [0, 0, 5, 6]),
        ("vec4(array<vec2i, 2>()[1], 5, 6)", [0, 0, 5, 6]),
        ("vec4i(vec4(mat2x2f()[1], 5, 6))", [0, 0, 5, 6]),
        ("vec4i(vec4(ZERO.b, true, false))", [0, 0, 1, 0]),
        ("vec4(vec2i(), 5, 6).wzyx", [6, 5, 0, 0]),
        ("vec4(vec2(i32()), 5, 6)", [0, 0, 5, 6]),
        ("OUTER", [0, 0, 5, 6]),
        ("p", [5, 0, 0, 6]),
        ("q", [0, 0, 5, 6]),
        ("vec4(zero, o, 6)", [0, 0, 5, 6]),
        ("vec4(member, pair)", [0, 0, 1, 2]),
        (
            "select(vec4(5, 6, 7, 8), vec4(vec2(1, 2), 3, 4), vec4(true, false, false, false))",
            [1, 6, 7, 8],
        ),
        (
            "select(vec4(PAIR, 3, 4), vec4(9), vec4(vec2(false), true, false))",
            [1, 2, 9, 4],
        ),
        (
            "vec4i(vec4(mat2x3(vec3(vec2(1., 2.), 3.), vec3(4., 5., 6.)) * vec2(1., 10.), 0))",
            [41, 52, 63, 0],
        ),
    ];
    let mut body = "let zero = vec2i(); let member = S().v; let pair = PAIR;".to_owned();
    for (index, (vector, _)) in vectors.iter().enumerate() {
        for (lane, name) in "xyzw".chars().enumerate() {
            let at = index * 8 + lane * 2;
            body += &format!(
                "x[{at}] = {vector}.{name}; {{ let v = {vector}; x[{at} + 1] = v[{lane}]; }}\n"
            );
        }
    }
    let expected: Vec<_> = vectors
        .iter()
        .flat_map(|it| it.1)
        .flat_map(|it| [it, it])
        .collect();
    let fixture = Fixture::new();
    gives(&fixture, declarations, &body, &[], &expected);
    // With no override, naga does not evaluate the functions a second time.
    let constants = declarations.replace("override", "const");
    gives(&fixture, &constants, &body, &[], &expected);
}

#[test]
fn a_pointer_to_a_part_can_be_an_argument() {
    let declarations =
        "struct Pair { a: i32, b: array<i32, 2> } var<private> p: Pair; var<private> m: mat2x2f;
        fn bump(to: ptr<function, i32>) -> i32 { *to += 1; return *to; }
        fn second(of_two: ptr<function, array<i32, 2>>) { bump(&(*of_two)[1]); }
        fn sum(a: ptr<function, i32>, b: ptr<function, i32>) -> i32 { return *a + *b; }
        fn put(to: ptr<private, i32>, value: i32) { *to = value; }
        fn ignore(unused: ptr<private, i32>) { p.a = 9; }
        fn fill(column: ptr<private, vec2f>) { column.y = 3; }";
    let body = "var s = Pair(7, array(10, 20)); var i = x[0];
        let chosen = &s.b[i]; i = 0; bump(chosen); second(&s.b);
        for (; bump(&s.a) < 10; bump(&s.b[0])) {}
        put(&p.b[x[0]], 4); ignore(&p.a); fill(&m[1]);
        x[0] = s.a; x[1] = s.b[0]; x[2] = s.b[1]; x[3] = sum(&s.a, &s.a); x[4] = p.a; x[5] = p.b[1]; x[6] = i32(m[1].y);";
    let targets = ["vulkan1.0", "vulkan1.3", "opengl"];
    let shader = shader("wgsl", declarations, body);
    check(
        &Fixture::new(),
        &shader,
        &targets,
        &[],
        &[1],
        &[10, 12, 22, 20, 9, 4, 3],
    );
}

#[test]
fn a_shift_wraps_its_count() {
    let declarations = "fn up(a: i32, n: u32) -> i32 { return a << n; }
        fn down(a: vec2i, n: vec2u) -> vec2i { return a >> n; }";
    let body = "x[0] = up(5, u32(x[0])); x[1] = up(5, 33); x[2] = down(vec2(-64), vec2(1, 34)).y;
        var a = 64u; var n = 35u; a >>= n; x[3] = i32(a); let far = 33u; let same = far; x[4] = (3 << far) + (1 << same);";
    gives(
        &Fixture::new(),
        declarations,
        body,
        &[33],
        &[10, 10, -16, 8, 8],
    );
}

#[test]
fn a_let_is_no_constant() {
    let body = "let zero = 0; let top = 0x80000001u; x[0] = 7 / zero; x[1] = i32(top << one); x[2] = x[2] % zero;";
    gives(
        &Fixture::new(),
        "override one = 1u;",
        body,
        &[0, 0, 5],
        &[7, 2, 0],
    );
}

#[test]
fn a_variable_can_start_as_any_expression_of_overrides() {
    let body = "var a = bitcast<i32>(two); if x[0] == 0 { var b = vec3(vec2(mix(f32(two), 4, 0.5)), 1); b.y += 1; x[1] = i32(b.y); } x[0] = a;";
    gives(&Fixture::new(), "override two = 2u;", body, &[], &[2, 4]);
}

#[test]
fn conversions_and_comparisons_are_wgsls() {
    let body = "let nan = bitcast<f32>(x[2]);
        x[0] = i32(i64(u32(x[0])) >> 32); x[1] = i32(u64(x[1]) >> 32); x[2] = i32(nan != nan);
        x[3] = i32(clamp(5.0, f32(x[3]), f32(x[4])));";
    let (fixture, mut shader) = (Fixture::new(), shader("wgsl", "", body));
    for features in [vec![], vec!["Int64".into()]] {
        shader.features = features;
        check(
            &fixture,
            &shader,
            &["vulkan"],
            &[],
            &[-1, -1, 0x7fc0_0000, 9, 2],
            &[0, -1, 1, 2],
        );
    }
}

#[test]
fn a_struct_has_the_alignment_of_its_members_attributes() {
    let declarations = "const WIDE = 16; struct Inner { @align(WIDE) a: i32 }
        struct Outer { first: i32, inner: Inner, @size(8) last: i32, end: i32 }
        @group(0) @binding(1) var<storage> all: array<Outer>;";
    let body = "x[0] = all[0].inner.a; x[1] = all[0].end; var copy = all[1]; x[2] = copy.inner.a;";
    let counting = [storage(1, &Vec::from_iter(0..24))];
    let shader = shader("wgsl", declarations, body);
    check(
        &Fixture::new(),
        &shader,
        &["vulkan"],
        &counting,
        &[],
        &[4, 10, 16],
    );
}

#[test]
fn a_refusal_is_at_its_place_in_the_source() {
    let fixture = Fixture::new();
    let swap =
        "fn swap(a: ptr<function, i32>, b: ptr<function, i32>) { let t = *a; *a = *b; *b = t; }";
    for (declarations, body, place, cause) in [
        (
            swap,
            "var a = array(1, 2);\nswap(&a[0], &a[1]);",
            "main:4:1",
            "two ways",
        ),
        (
            "",
            "\nlet v = vec4(vec2f(), 1, 2) + absent;",
            "main:4:31",
            "`absent`",
        ),
        ("", "\nx[0] = x[0] << 32u;", "main:4:", "hift"),
        (
            "override needed: i32;",
            "x[0] = needed;",
            "main:2:",
            "needed",
        ),
        // naga panics on this.
        (
            "",
            "x[0] = 1;\nif x[1] > 0 {\n  _ = select(array(1), array(2), true); }",
            "main:5:",
            "",
        ),
    ] {
        let request = CompileRequest {
            features: vec!["all".into()],
            ..shader("wgsl", declarations, body)
        };
        let problem = refusal(fixture.client.compile(request));
        let error = &problem.diagnostics[0];
        assert!(problem.r#type.ends_with("source"), "{error}");
        assert!(
            error.place().starts_with(place) && error.message.contains(cause),
            "{error}"
        );
    }
}
