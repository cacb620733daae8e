//! SPIR-V: any words are refused by the importer, or become KIR that compiles.

use fastrand::Rng;
use spvc_codegen::{Options, Target};
use spvc_khronos::{BlockLayout, validate};
use spvc_spirv::{from_bytes, raw_instructions, to_bytes};

use crate::seeds;

const TARGETS: [(&str, &str); 5] = [
    ("vulkan1.0", ""),
    ("vulkan1.3", "all,-Int64,-Float16"),
    ("opengl", "Float64"),
    ("opencl", "-Int8"),
    ("opencl2.2", "all"),
];

/// Panics on a bug. Says whether the module was retargeted. Its generator's number picks the target.
pub fn check(module: &[u8]) -> bool {
    let words = from_bytes(module);
    match spvc_legalize::retarget(&words, &target(words.get(2).copied().unwrap_or(0)), true) {
        // The server imports only what is valid.
        Err(spvc_legalize::Error::Internal(bug)) => {
            let verdict = validate(&words, "spv1.6".parse().unwrap(), BlockLayout::Scalar);
            assert!(verdict.is_err(), "{bug}");
            false
        }
        result => result.is_ok(),
    }
}

/// Edits whole words and instructions. The first modules are those of the KIR seeds.
pub fn mutate(module: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    let mut words = from_bytes(module);
    let ranges = raw_instructions(&words).map(|(offset, raw)| offset..offset + raw.len());
    let ranges: Vec<_> = ranges.collect();
    if ranges.len() < 2 || random.u8(..64) == 0 {
        let program = spvc_ir::check(
            &spvc_ir::parse(random.choice(&*seeds::TEXTS)?.as_bytes()).ok()?,
            None,
        )
        .ok()?;
        let target = Target::new(random.choice(["vulkan", "opencl2.0"])?, None, ["all"]).ok()?;
        words = spvc_codegen::compile(&program, &target, &Options::default()).ok()?;
    } else {
        let [one, other] = [(); 2].map(|()| ranges[random.usize(..ranges.len())].clone());
        let at = random.usize(one.clone());
        match random.u8(..16) {
            0 => words[2] = random.u32(..),
            1 => drop(words.drain(one)),
            2 => drop(words.splice(one.start..one.start, words[other].to_vec())),
            // A neighbouring opcode mostly has operands of the same kinds.
            3..6 => words[one.start] = words[one.start].wrapping_add_signed(random.i32(-8..8)),
            6..10 => words[at] = words[random.usize(other)],
            10..14 => words[at] = words[at].wrapping_add_signed(random.i32(-4..4)),
            _ => return None,
        }
    }
    Some(to_bytes(&words))
}

fn target(number: u32) -> Target {
    let (environment, features) = TARGETS[number as usize % TARGETS.len()];
    Target::new(environment, None, [features]).unwrap()
}
