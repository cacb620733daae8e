//! glslang must give the same verdict, warnings, tokens and module for a reduced source as for the
//! original. That ensures that two sources with the same key cannot compile differently.
//!
//! Both sides run in this process. `SPVC_PREPROCESSOR_SEEDS=FROM..TO` chooses the generated sources.

mod generate;
mod sides;

use std::env;

use self::{
    generate::generate,
    sides::{Case, Oracle},
};

/// Takes out lines, and then bytes, for as long as the two sides still disagree.
fn shrink(oracle: &mut Oracle, mut case: Case) -> Case {
    let mut size = case.source.len();
    while size > 0 {
        let mut at = 0;
        while at + size <= case.source.len() {
            let mut smaller = case.clone();
            smaller.source.drain(at..at + size);
            match oracle.compare(&smaller).is_err() {
                true => case = smaller,
                false => at += size.div_ceil(2),
            }
        }
        size /= 2;
    }
    case
}

#[test]
fn generated_sources_compile_as_they_do_unreduced() {
    let seeds = env::var("SPVC_PREPROCESSOR_SEEDS").unwrap_or("0..1000".into());
    let (from, to) = seeds.split_once("..").expect("FROM..TO");
    let seeds = from.parse::<u64>().unwrap()..to.parse().unwrap();
    let mut oracle = Oracle::default();
    let (mut compiled, mut reduced, mut failures) = (0, 0, Vec::new());
    for seed in seeds.clone() {
        let case = generate(seed);
        match oracle.compare(&case) {
            Ok(agreed) => {
                compiled += u64::from(agreed.compiles);
                reduced += u64::from(agreed.compiles && !agreed.is_verbatim);
            }
            Err(_) => {
                let case = shrink(&mut oracle, case);
                let difference = oracle.compare(&case).err().unwrap();
                failures.push(format!("seed {seed}: {case}\n{difference}\n"));
                if failures.len() == 5 {
                    break;
                }
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    // This fails if the preprocessor refuses everything, or passes everything on to glslang unreduced.
    let count = seeds.end - seeds.start;
    println!("of {count}, {compiled} compile, and {reduced} of those were reduced");
    assert!(compiled > count / 4 && reduced > compiled / 2);
}
