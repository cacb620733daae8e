//! Properties of the structural hash. A module is written from a list of choices, which are its
//! structure, in a random style, which is not.

use crate::{check, key};
use fastrand::Rng;
use std::collections::HashMap;

const CHOICES: [&[&str]; 16] = [
    &["u32", "u8", "i32", "u33", "vec<2, u32>"],
    &["", "@offset(32) "],
    &[
        "array<2, f32>",
        "array<3, f32>",
        "array<2, f32, stride(8)>",
        "mat<2, 2, f32>",
    ],
    &["7", "8", "0x1_0000_0007"],
    &["add", "sub", "add_sat", "div", "div_unchecked"],
    &["{p}, {q}", "{q}, {p}"],
    &["", "@binding(5) ", "@set(1) "],
    &["1d", "2d", "cube"],
    &[
        "",
        ", rgba8",
        ", arrayed",
        ", depth",
        ", not_depth",
        ", read",
        ", multisampled",
    ],
    &["\"a\"", "\"b\""],
    &["64", "32", "8, 8"],
    &["main", "other"],
    &["0", "1"],
    &["break", "continue", "break {outer}"],
    &["{helper}", "{twin}"],
    &["", "@id(0) ", "@id(1) "],
];

const DECLARATIONS: [&str; 5] = [
    "type {Row} = struct { {first}: $0, $1{second}: $2, {third}: u64 }",
    "$15const {SEED}: u64 = $3",
    "fn {helper}({p}: u64, {q}: u64) -> u64 { return $4($5) }",
    "fn {twin}({p}: u64, {q}: u64) -> u64 { return xor({helper}({p}, {q}), {p}) }",
    "kernel $11($6{rows}: buffer<{Row}>, {texels}: image<$7, f32, sampled$8>, {thing}: opaque($9))
     workgroup($10) {
       let {i} = global_id($12)
       {outer}: loop { loop { if eq({i}, 3) { $13
       } {rows}[{i}].{third} = $14({rows}[0].{third}, {SEED}) } }
     }",
];

const UNUSED: [&str; 4] = [
    "type Unused = vec<19, u8>",
    "const UNUSED: u128 = mul(3, 5)",
    "@id(9) const SPARE: f32 = 2.0",
    "fn unused(v: f64) -> f64 { return spirv<f64>(\"OpFNegate\", v) }",
];

type Structure = [usize; CHOICES.len()];

fn structure(random: &mut Rng) -> Structure {
    CHOICES.map(|choices| random.usize(..choices.len()))
}

fn write(structure: Structure, style: &mut Rng) -> String {
    let mut declarations = DECLARATIONS.to_vec();
    declarations.extend(UNUSED.iter().filter(|_| style.bool()));
    style.shuffle(&mut declarations);
    let mut text = declarations.join(["\n", "\n\n// a comment\n", "\r\n"][style.usize(..3)]);
    for (index, choices) in CHOICES.iter().enumerate().rev() {
        text = text.replace(&format!("${index}"), choices[structure[index]]);
    }
    let names = "Row first second third SEED helper twin p q rows texels thing i outer";
    for (index, name) in names.split(' ').enumerate() {
        let spelling = format!("{}{index}_{}", style.alphabetic(), style.u16(..));
        text = text.replace(&format!("{{{name}}}"), &spelling);
    }
    text.replace(", ", [",", ", ", " ,\t"][style.usize(..3)])
}

#[test]
fn style_does_not_count() {
    let mut random = Rng::with_seed(2);
    for _ in 0..300 {
        let structure = structure(&mut random);
        let [a, b] = [(); 2].map(|()| write(structure, &mut random));
        assert_eq!(key(&a), key(&b), "\n{a}\n\n{b}");
        assert_ne!(
            check(&a).unwrap().debug_hash(),
            check(&b).unwrap().debug_hash()
        );
    }
}

#[test]
fn every_change_of_structure_counts() {
    let mut random = Rng::with_seed(3);
    let mut seen = HashMap::new();
    for _ in 0..30 {
        let base = structure(&mut random);
        for (index, choices) in CHOICES.iter().enumerate() {
            for choice in 0..choices.len() {
                let mut changed = base;
                changed[index] = choice;
                let earlier = seen.insert(key(write(changed, &mut random)), changed);
                assert!(
                    earlier.is_none_or(|it| it == changed),
                    "{earlier:?} and {changed:?}"
                );
            }
        }
    }
    assert!(seen.len() > 1000);
}

#[test]
fn a_type_is_its_structure() {
    let with = |declarations: &str, ty: &str, field: &str| {
        key(format!(
            "{declarations} kernel k(b: buffer<{ty}>) workgroup(1) {{ b[0].{field} = 1 }}"
        ))
    };
    let plain = with("", "struct { a: u32, b: u32 }", "b");
    assert_eq!(
        plain,
        with("type W = u32 type S = struct { b: W, a: W }", "S", "a")
    );
    assert_eq!(plain, with("", "struct { a: u32, @offset(4) b: u32 }", "b"));
    assert_ne!(plain, with("", "struct { b: u32, a: u32 }", "b"));
}

#[test]
fn choosing_an_entry_point_leaves_out_the_others() {
    let [a, b] = ["a", "b"]
        .map(|name| format!("kernel {name}(x: buffer<u8>) workgroup(1) {{ x[0] = 1 }}\n"));
    let both = a.clone() + &b;
    let chosen = spvc_ir::check(&spvc_ir::parse(both.as_bytes()).unwrap(), Some("b"));
    assert_eq!(chosen.unwrap().structure_hash(), key(&b));
    assert_eq!(key(&both), key(b + &a));
}
