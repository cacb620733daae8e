//! The Slang of slangpy, slosh and stensor.

use spvc_drivers::Driver;
use spvc_harness::{
    Run,
    corpora::slang::{jobs, slangc},
    program,
};

use crate::{
    fixture::{Fixture, dispatch, slice, storage},
    twice::run_both,
};

#[test]
fn all_that_slangc_compiles_gets_its_words() {
    let (fixture, jobs) = (Fixture::new(), slice(jobs().unwrap(), 5));
    let mut compiled = 0;
    for job in &jobs {
        let words = Vec::from_iter(job.iter().map(String::as_str).chain(["-o", "out"]));
        let [(ours, messages), (theirs, _)] =
            run_both(&fixture, ("spvc-slangc", &slangc()), &[], &words);
        assert!(
            ours == theirs,
            "{job:?}: {:?} and {:?}\n{messages}",
            ours.code,
            theirs.code
        );
        compiled += usize::from(ours.code == Some(0));
    }
    assert!(compiled * 2 > jobs.len());
    println!(
        "Slang: slangc compiles {compiled} of {} files, and spvc gives the same words",
        jobs.len()
    );
}

/// A file, and an entry point that takes two buffers of words.
const RUN: [(&str, &str); 6] = [
    ("test_uint64.slang", "main_srv"),
    ("test_float64.slang", "main_uav"),
    ("test_cast_float16.slang", "compute_main"),
    ("prefix_sum.slang", "prefix_sum"),
    ("prefix_sum.slang", "add_data_grp"),
    ("svd_stable/test_svd3.slang", "test_svd3"),
];

#[test]
fn a_sample_gives_slangcs_results_natively_and_retargeted() {
    let (fixture, jobs, mut random) =
        (Fixture::new(), jobs().unwrap(), fastrand::Rng::with_seed(7));
    for (file, entry) in RUN {
        let job = jobs
            .iter()
            .find(|it| it.last().unwrap().ends_with(file))
            .unwrap();
        // Finite and normal as floats of any width.
        let inputs = [(); 2]
            .map(|()| Vec::from_iter((0..256).map(|_| random.u32(..) & 0x83ff_bbff | 0x3c00_0400)));
        let run = |driver, module: &[u8]| {
            dispatch(
                driver,
                module,
                1,
                vec![storage(0, &inputs[0]), storage(1, &inputs[1])],
            )
        };
        let made_by = |program, level| {
            Run::of(
                fixture
                    .command(program)
                    .args(job)
                    .args(["-entry", entry, level]),
            )
            .ok()
            .bytes
        };
        let expected = run(Driver::Lavapipe, &made_by(slangc(), "-O0"));
        assert_ne!(expected, inputs, "{entry}");

        let native = made_by(program("spvc-slangc"), "-O0");
        assert_eq!(run(Driver::Lavapipe, &native), expected, "{entry}");
        // Slang writes no SPIR-V 1.0, so each of these is retargeted. The last has floats, which are the device's.
        let options = job[3..]
            .iter()
            .cloned()
            .chain([format!("--slang-option=-entry {entry}")]);
        let retargeted = Run::of(
            fixture
                .client_command("compile -o - --target vulkan1.0")
                .args(options),
        )
        .ok()
        .bytes;
        let [ours, theirs] = [run(Driver::Lavapipe, &retargeted), expected];
        if entry == "test_svd3" {
            let distances = ours[1]
                .iter()
                .zip(&theirs[1])
                .map(|(a, b)| (f32::from_bits(*a) - f32::from_bits(*b)).abs());
            assert!(
                distances.clone().all(|it| it < 1e-5),
                "{:?}",
                Vec::from_iter(distances)
            );
        } else {
            assert_eq!(ours, theirs, "{entry}");
            assert_eq!(run(Driver::SwiftShader, &retargeted), theirs, "{entry}");
        }
    }
}
