//! Hides the values of `let`s from naga, when it has refused a module.
//!
//! In WGSL a `let` is never a constant, so `let n = 33u; x << n` is valid and wraps. naga's validator
//! and its pass for overrides see the value, and apply the stricter rules of constant expressions.

use foldhash::HashSet;
use naga::{Module, proc::ExpressionKindTracker};

use crate::tokens::{Changes, Tokens};

/// naga reports only the last of several `let`s with one value, so each needs another attempt.
pub(super) const MAX_ATTEMPTS: usize = 8;

/// The function and the name of each `let` whose value naga knows.
pub(super) type Names = HashSet<(String, String)>;

pub(super) fn constant_names(module: &Module) -> Names {
    let called = module.functions.iter().map(|(_, function)| function);
    let mut names = Names::default();
    for function in called.chain(module.entry_points.iter().map(|it| &it.function)) {
        let kinds = ExpressionKindTracker::from_arena(&function.expressions);
        for (&value, name) in &function.named_expressions {
            if kinds.is_const_or_override(value) {
                names.insert((function.name.clone().unwrap_or_default(), name.clone()));
            }
        }
    }
    names
}

/// The text with `var` for those `let`s, which keeps every offset. `None` if it has none.
pub(super) fn as_variables(tokens: &Tokens, names: &Names) -> Option<String> {
    let (mut changes, mut function) = (Changes::default(), "");
    for at in 0..tokens.len() {
        let name = tokens.get(at + 1);
        match tokens.get(at) {
            "fn" => function = name,
            // Another `let` of the same name may be a pointer, which no variable can hold.
            "let" if tokens.has(at + 2, &["=", "&"]) => {}
            "let" if names.contains(&(function.into(), name.into())) => {
                changes.replace(tokens.span(at..at + 1), "var");
            }
            _ => {}
        }
    }
    (!changes.is_empty()).then(|| changes.apply(tokens.text).text)
}
