//! Turns the names of a source, which may be any text, into distinct names of KIR.

use crate::check::is_built_in;
use crate::is_name;
use foldhash::{HashMap, HashSet};

/// The names of a module, and those of one function at a time.
#[derive(Default)]
pub(super) struct Namespace {
    global: Scope,
    local: Scope,
}

#[derive(Default)]
struct Scope {
    taken: HashSet<String>,
    /// By stem: the next number to try after it.
    numbers: HashMap<String, usize>,
}

impl Namespace {
    /// A new name of the module: `wanted` if it is free, and `stem` with a number if it is empty.
    pub(super) fn global(&mut self, wanted: &str, stem: &str) -> String {
        self.global.claim(wanted, stem, &self.local)
    }

    /// As [`Self::global`], for a function or a type, which would hide a built-in one.
    pub(super) fn callable(&mut self, wanted: &str, stem: &str) -> String {
        match is_built_in(&identifier(wanted)) {
            true => self.global(&format!("{wanted}_"), stem),
            false => self.global(wanted, stem),
        }
    }

    /// As [`Self::global`], until the end of the function.
    pub(super) fn local(&mut self, wanted: &str, stem: &str) -> String {
        self.local.claim(wanted, stem, &self.global)
    }

    pub(super) fn end_function(&mut self) {
        self.local = Scope::default();
    }
}

impl Scope {
    fn claim(&mut self, wanted: &str, stem: &str, other: &Self) -> String {
        let mut name = identifier(wanted);
        let stem = match name.is_empty() {
            true => stem.to_owned(),
            false => format!("{name}_"),
        };
        let first = usize::from(!name.is_empty());
        while name.is_empty() || other.taken.contains(&name) || !self.taken.insert(name.clone()) {
            let number = self.numbers.entry(stem.clone()).or_insert(first);
            name = format!("{stem}{number}");
            *number += 1;
        }
        name
    }
}

/// The nearest name that KIR allows, or nothing.
fn identifier(text: &str) -> String {
    const LONGEST: usize = 1024;
    let letter = |it: char| if it.is_ascii_alphanumeric() { it } else { '_' };
    let name: String = text.chars().take(LONGEST).map(letter).collect();
    match name.as_str() {
        "" | "_" => String::new(),
        _ if name.starts_with(|it: char| it.is_ascii_digit()) => format!("_{name}"),
        "inf" | "nan" => format!("{name}_"),
        _ if !is_name(&name) => format!("{name}_"),
        _ => name,
    }
}
