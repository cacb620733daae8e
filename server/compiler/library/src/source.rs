//! The library's text, parsed once for the process.

use crate::generics::Signature;
use foldhash::HashMap;
use spvc_ir::Diagnostic;
use spvc_ir::syntax::{self, Declaration};
use std::sync::LazyLock;

macro_rules! files {
    ($($name:literal),* $(,)?) => {
        /// Each file's name and text.
        pub(crate) const FILES: &[(&str, &str)] =
            &[$(($name, include_str!(concat!("kir/", $name)))),*];
        const TEXT: &str = concat!($(include_str!(concat!("kir/", $name))),*);
    };
}

files![
    "generic.kir",
    "bits.kir",
    "common.kir",
    "comparisons.kir",
    "device.kir",
    "float_parts.kir",
    "geometry.kir",
    "integers.kir",
    "packing.kir",
    "rounding.kir",
    "maths/arcs.kir",
    "maths/bits.kir",
    "maths/coefficients.kir",
    "maths/division.kir",
    "maths/exponential.kir",
    "maths/fma.kir",
    "maths/logarithm.kir",
    "maths/pairs.kir",
    "maths/power.kir",
    "maths/soft.kir",
    "maths/special.kir",
    "maths/trigonometry.kir",
];

pub(crate) struct Source {
    pub syntax: syntax::Module<'static>,
    /// By routine.
    pub signatures: Vec<Signature>,
    /// Each function that has another version, that version, and the suffix of its name.
    pub versions: Vec<(&'static str, &'static str, &'static str)>,
    positions: HashMap<&'static str, usize>,
}

impl Source {
    pub(crate) fn get() -> &'static Self {
        static SOURCE: LazyLock<Source> = LazyLock::new(Source::parse);
        &SOURCE
    }

    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        self.positions.get(name).copied()
    }

    fn parse() -> Self {
        let syntax = spvc_ir::parse(TEXT.as_bytes())
            .unwrap_or_else(|errors| panic!("the library is invalid: {}", describe(&errors[0])));
        let (mut signatures, mut versions) = (Vec::new(), Vec::new());
        for declaration in &syntax.declarations {
            if let Declaration::Function(function) = declaration {
                let name = function.name.text;
                match name.rsplit_once('_') {
                    Some((general, suffix @ ("scalar" | "double" | "fused"))) => {
                        versions.push((general, name, suffix))
                    }
                    _ => signatures.push(Signature::of(&syntax, function)),
                }
            }
        }
        let positions = signatures.iter().map(|it| it.name).zip(0..).collect();
        Self {
            syntax,
            signatures,
            versions,
            positions,
        }
    }
}

/// A message about the joined text, with the file and the line in that file.
pub(crate) fn describe(error: &Diagnostic) -> String {
    let mut line = error.location.line as usize;
    for (name, text) in FILES {
        let lines = text.lines().count();
        if line <= lines {
            return format!("{name}:{line}:{}: {}", error.location.column, error.message);
        }
        line -= lines;
    }
    error.message.clone()
}
