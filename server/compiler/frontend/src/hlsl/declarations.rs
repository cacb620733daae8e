//! Finds the parts of HLSL declarations among tokens.

use foldhash::HashMap;

use crate::tokens::Tokens;

/// A variable, member, parameter, function or `cbuffer`, by the indices of its tokens.
#[derive(Clone, Copy)]
pub(super) struct Declaration {
    /// The first token after the attributes.
    pub(super) start: usize,
    pub(super) name: usize,
    /// The token that ends its semantics and registers: `;`, `,`, `=`, `)` or `{`.
    pub(super) end: usize,
}

impl Declaration {
    pub(super) fn at(tokens: &Tokens, mut start: usize) -> Self {
        while tokens.get(start) == "[" {
            start = tokens.closing(start) + 1;
        }
        let (mut name, mut end, mut is_named, mut is_struct) = (start, start, false, false);
        loop {
            match tokens.get(end) {
                "struct" | "class" => is_struct = true,
                "{" if is_struct => is_struct = false,
                "" | ";" | "," | "=" | ")" | "{" | "}" => return Self { start, name, end },
                "<" => end = tokens.after_template(end).max(end + 1) - 1,
                "layout" => end += 1,
                ":" if tokens.get(end + 1) == ":" => end += 1,
                ":" | "[" | "(" => is_named = true,
                _ if !is_named && tokens.is_word(end) => name = end,
                _ => {}
            }
            end = tokens.closing(end) + 1;
        }
    }
}

/// The tokens at global or namespace scope.
pub(super) fn globals(tokens: &Tokens) -> Vec<usize> {
    let (mut found, mut at) = (Vec::new(), 0);
    while at < tokens.len() {
        found.push(at);
        at = match tokens.get(at) {
            "namespace" => at + 3,
            _ => tokens.closing(at) + 1,
        };
    }
    found
}

/// Where each global variable and `cbuffer` is named.
pub(super) fn global_names<'a>(tokens: &Tokens<'a>) -> HashMap<&'a str, usize> {
    let is_name = |&at: &usize| match tokens.before(at) {
        "struct" | ":" | "=" => false,
        _ => tokens.is_word(at) && matches!(tokens.get(at + 1), ":" | ";" | "," | "[" | "{" | "="),
    };
    let names = globals(tokens).into_iter().rev().filter(is_name);
    names.map(|at| (tokens.get(at), at)).collect()
}

/// A name from a module, without its namespace or the suffix of a buffer's counter.
pub(super) fn unqualified(name: &str) -> &str {
    let last = name.rsplit("::").next().unwrap_or(name);
    last.trim_end_matches("@count")
}
