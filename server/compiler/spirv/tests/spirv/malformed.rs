//! Malformed words give an error or are skipped, and never cause a panic.

use crate::assembly::{KERNEL, SHADER, assemble};
use spvc_spirv::{edit::*, *};

fn error(words: &[u32]) -> String {
    Module::read(words).err().expect("an error").to_string()
}

#[test]
fn each_fault_is_named() {
    let header = assemble("");
    let with = |more: &[u32]| [&header, more].concat();
    let many = "Decorate %1 Decoration.Flat;".repeat(257);
    for (words, expected) in [
        (vec![], "it does not start as SPIR-V does"),
        (vec![1, 2, 3, 4, 5], "it does not start as SPIR-V does"),
        (with(&[0]), "an instruction's length is wrong"),
        (with(&[3 << 16, 0]), "an instruction's length is wrong"),
        (assemble("65000"), "the instruction 65000 is unknown"),
        (assemble("Undef %1"), "an `OpUndef` lacks an operand"),
        (assemble("Line %1 2"), "an `OpLine` lacks an operand"),
        (assemble("Capability 99999"), "the unknown operand 99999"),
        (assemble("TypeVoid %1; TypeBool %1"), "%1 is defined twice"),
        (assemble("Function %1 %2 0 %3"), "a function has no end"),
        (assemble(&many), "too many decorations: the limit is 256"),
    ] {
        let found = error(&words);
        assert!(found.ends_with(expected), "{found}");
    }
}

#[test]
fn a_scan_skips_unknown_instructions_and_stops_at_a_wrong_length() {
    let mut words = assemble("TypeVoid %1; 65000 1; Undef %1; TypeBool %2");
    assert!(has_valid_lengths(&words));
    words.extend([0, 1 << 16]);
    assert!(!has_valid_lengths(&words));
    assert!(scan(&words).map(|it| it.id).eq([1, 2]));
    assert_eq!(raw_instructions(&words).count(), 4);
    let verdicts: Vec<_> = instructions(&words).map(|it| it.is_ok()).collect();
    assert_eq!(verdicts, [true, false, false, true, false]);
}

#[test]
fn ids_may_be_huge_or_beyond_the_bound() {
    let mut words = assemble("TypeVoid %4294967295; TypeBool %7");
    for bound in [0, u32::MAX] {
        words[3] = bound;
        let module = Module::read(&words).unwrap();
        assert!(module.get(u32::MAX).is_some() && module.get(7).is_some());
        assert!(module.get(0).is_none() && module.get(8).is_none());
    }
}

#[test]
fn damaged_modules_are_read_and_edited_without_a_panic() {
    let (mut random, mut readable) = (fastrand::Rng::with_seed(1), 0);
    let seeds = [SHADER, KERNEL].map(assemble);
    for round in 0..4000 {
        let mut words = seeds[round % 2].clone();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(1..words.len());
            words[at] = match random.u8(..4) {
                0 => words[at].wrapping_add_signed(random.i32(-4..4)),
                1 => words[at] ^ 1 << random.u32(..32),
                2 => words[random.usize(..words.len())],
                _ => u32::MAX,
            };
        }
        let module = Binary::new(&words);
        for it in scan(&words) {
            _ = (module.number_type_of(it.id), module.integer(it.id, true));
            _ = (module.branch_targets(&it), module.structs_in(it.id));
            assert!(it.possible_ids().all(|(at, _)| at < it.operands.len()));
        }
        for edited in [
            keep_entry_point(&words, "a"),
            fix_workgroup_size(&words, [1, 1, 1]),
            convert_constants_as_signed(&words),
            expand_mixed_dots(&words),
            prefer_numbers_to_nans(&words),
            without_sets(&words),
        ] {
            assert_eq!(has_valid_lengths(&edited), has_valid_lengths(&words));
        }
        _ = (reflection::of_module(&words), without_other_widths(&words));
        if let Ok(sorted) = with_blocks_in_order(&words) {
            assert_eq!(sorted.len(), words.len());
            readable += 1;
        }
    }
    assert!((400..3600).contains(&readable), "{readable} were readable");
}
