//! Every function of floats, at every width, on a seeded sample and on all of `f16`.

use libtest_mimic::Trial;
use spvc_conformance::{
    Features::{All, Bare, Exactly},
    accuracy::FUNCTIONS,
};
use spvc_drivers::Driver::{Clover, Lavapipe, Llvmpipe, Pocl, SwiftShader};

use crate::trial;

const SAMPLE: usize = 10_000;
/// Emulated doubles take drivers long to compile, and PoCL takes long for anything. These use every
/// operation that the others do.
const EVERYWHERE: [&str; 8] = [
    "div",
    "fma",
    "sqrt",
    "remainder",
    "log1p",
    "pow",
    "sin",
    "cospi",
];

pub(crate) fn trials() -> impl Iterator<Item = Trial> {
    let all = FUNCTIONS
        .iter()
        .flat_map(|function| [16, 32, 64].map(|bits| (function, bits)));
    let tried = all.filter(|(function, bits)| *bits == 64 || !function.is_arithmetic());
    tried.map(|(function, bits)| {
        let is_everywhere = function.is_arithmetic() || EVERYWHERE.contains(&function.name);
        let mut choices = vec![(Lavapipe, All), (Llvmpipe, All), (Clover, All)];
        choices.extend((bits < 64 || is_everywhere).then_some((SwiftShader, Bare)));
        choices.extend(is_everywhere.then_some((Pocl, All)));
        choices.extend(
            function
                .is_arithmetic()
                .then_some((Lavapipe, Exactly("Int64".into()))),
        );
        trial(format!("accuracy::{}::f{bits}", function.name), move || {
            let setups = function.setups(bits, &choices)?;
            function.sample(bits, &setups, SAMPLE, 0).map(drop)
        })
    })
}
