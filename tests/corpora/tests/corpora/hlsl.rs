//! HLSL that glslang alone gets wrong.

mod interface;

use spvc_drivers::{Binding, Resource};
use spvc_harness::bytes;

use crate::{
    fixture::{Fixture, storage},
    known_faults::{check, counting_floats, shader},
};

#[track_caller]
fn gives(
    fixture: &Fixture,
    (declarations, body): (&str, &str),
    others: &[Binding],
    given: &[i32],
    expected: &[i32],
) {
    let shader = shader("hlsl", declarations, body);
    for response in check(
        fixture,
        &shader,
        &["vulkan1.0", "vulkan1.2"],
        others,
        given,
        expected,
    ) {
        assert_eq!(response.warnings, []);
    }
}

#[test]
fn push_constants_are_pushed_however_they_are_declared() {
    let fixture = Fixture::new();
    let pushed = [Binding::new(
        0,
        Resource::Value,
        bytes(&Vec::from_iter(10..20)),
    )];
    let members = "{ int a; int b[2]; [[vk::offset(32)]] int c; }";
    for declaration in [
        format!("struct P {members};\n[[vk::push_constant]] P p;"),
        format!(
            "#define PUSH(T, name) [[vk::push_constant]] const T name : register(b9)\nstruct P {members};\nPUSH(P, p);"
        ),
        format!(
            "[[vk::push_constant]] struct P {members} p; int first(P all) {{ return all.a; }}\n#define a b[0] * 0 + first(p)"
        ),
        format!("[[vk::push_constant]]\nstruct {members} p;"),
        format!("struct P {members}; [[vk::push_constant]] ConstantBuffer<P> p;"),
        format!(
            "struct P {members}; [[vk::push_constant]] ConstantBuffer<P> p : register(b0, space1);"
        ),
    ] {
        let source = (&*declaration, "x[0] = p.a; x[1] = p.b[x[1]]; x[2] = p.c;");
        gives(&fixture, source, &pushed, &[0, 1], &[10, 12, 18]);
        let reflection = fixture
            .compile(shader("hlsl", source.0, source.1))
            .reflection
            .unwrap();
        let values = reflection.entry_points[0].parameters.iter();
        assert!(
            values.filter_map(|it| it.offset).eq([0, 4, 32]),
            "{declaration}"
        );
    }
}

#[test]
fn constant_buffers_have_the_layout_that_they_state() {
    let (fixture, floats) = (Fixture::new(), counting_floats(16));
    let rows = "struct S { row_major float2x2 m; [[vk::offset(48)]] float last; }; ConstantBuffer<S> s : register(b1);";
    let body = "x[0] = s.m[0][1]; x[1] = s.m[1][0]; x[2] = s.last;";
    gives(&fixture, (rows, body), &floats, &[], &[1, 4, 12]);
    let named = format!(
        "typedef row_major float2x2 M; {}",
        rows.replace("row_major float2x2", "M")
    );
    gives(&fixture, (&named, body), &floats, &[], &[1, 4, 12]);
    let unordered = "cbuffer C : register(b1) {\nfloat a : packoffset(c2.y);\nfloat2 b : packoffset(c0.z);\nfloat c : packoffset(c2); }";
    let body = "x[0] = a; x[1] = b.y; x[2] = c;";
    gives(&fixture, (unordered, body), &floats, &[], &[9, 3, 8]);
}

#[test]
fn every_atomic_takes_any_integer() {
    let calls = [
        ("Add(@, 1)", 13),
        ("Add(@, minus)", 9),
        ("Add(@, true, old)", 13),
        ("And(@, 6, old)", 4),
        ("Or(@, 1)", 13),
        ("Xor(@, -1, signed_old)", !12),
        ("Min(@, 5)", 5),
        ("Max(@, 50u, old)", 50),
        ("Exchange(@, 2.5, old)", 2),
        ("CompareExchange(@, 12, 3, signed_old)", 3),
        ("CompareExchange(@, 12u, minus, old)", -3),
        ("CompareStore(@, 12, 4)", 4),
        ("CompareStore(@, 11, 4)", 12),
    ];
    let declarations = "[[vk::binding(1)]] RWByteAddressBuffer b; groupshared uint g;";
    let (mut body, mut expected) = (
        "int minus = x[0]; uint old; int signed_old;".to_owned(),
        Vec::new(),
    );
    for (call, result) in calls {
        for (object, destination, set, get) in [
            ("b.", "4", "b.Store(4, 12)", "b.Load(4)"),
            ("", "g", "g = 12", "g"),
            ("", "x[99]", "x[99] = 12", "x[99]"),
        ] {
            let (at, call) = (expected.len(), call.replace('@', destination));
            body += &format!(
                "{set}; old = 0; signed_old = 0; {object}Interlocked{call}; x[{at}] = {get}; x[{at} + 1] = old + signed_old;\n"
            );
            expected.extend([result, if call.contains("old") { 12 } else { 0 }]);
        }
    }
    // A method compares by the sign of its argument, and a function by that of its destination.
    let at = expected.len();
    body += &format!(
        "b.Store(0, 1); b.InterlockedMin(0, minus); x[{at}] = b.Load(0); b.InterlockedMax(0, 2); x[{at} + 1] = b.Load(0);
         g = 1; InterlockedMin(g, minus); x[{at} + 2] = g;"
    );
    expected.extend([-3, -3, 1]);
    gives(
        &Fixture::new(),
        (declarations, &body),
        &[storage(1, &[0; 2])],
        &[-3; 100],
        &expected,
    );
}

#[test]
fn a_remainder_has_the_sign_of_its_dividend() {
    let body = "int a = x[0], b = x[1]; x[0] = a % b; x[1] = (int2(7, a) % -b).x; x[2] = fmod(a, b); x[3] = float(a) % b;
        x[4] = fmod(-7.0, 3); x[5] = -7.0 % 3; x[6] = SEVEN % (1 + 2); x[7] = LEFT; x[8] = 1.#INF > a;
        int table[int(5.5) % 3]; table[1] = 4; x[9] = table[1];";
    let declarations = "static const float SEVEN = 7; static const float LEFT = fmod(-SEVEN, 4);";
    gives(
        &Fixture::new(),
        (declarations, body),
        &[],
        &[-7, 3],
        &[-1, 1, -1, -1, -1, -1, 1, -3, 1, 4],
    );
}

#[test]
fn specialization_constants_and_exponents_are_hlsls_too() {
    let body = "x[0] = K % 3; x[1] = K << -K * 5; x[2] = ldexp(3.0, x[2]);";
    let source = ("[[vk::constant_id(1)]] const int K = -7;", body);
    gives(&Fixture::new(), source, &[], &[0, 0, 2], &[-1, -56, 12]);
}

#[test]
fn a_byte_buffer_is_measured_in_bytes_and_a_counter_has_its_binding() {
    let declarations = "ByteAddressBuffer raw : register(t1);
        [[vk::binding(2)]] [[vk::counter_binding(3)]] RWStructuredBuffer<uint> words;
        uint length_of(ByteAddressBuffer words) { uint n; words.GetDimensions(n); return n; }";
    let body = "uint n, stride; words.GetDimensions(n, stride); x[0] = length_of(raw); x[1] = n; x[2] = words.IncrementCounter();";
    let others = [storage(1, &[0; 5]), storage(2, &[0; 3]), storage(3, &[8])];
    gives(
        &Fixture::new(),
        (declarations, body),
        &others,
        &[],
        &[20, 3, 8],
    );
}
