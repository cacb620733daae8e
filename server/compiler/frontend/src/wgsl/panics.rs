//! Turns a panic of naga's into an error with a place.
//!
//! A panic says nothing of the source. So shorter and shorter versions of it are compiled, to find
//! the first statement or declaration that causes it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use naga::valid::ValidationFlags;

use super::Fault;
use crate::tokens::Tokens;

pub(super) fn caught<T>(
    source: &str,
    translate: impl Fn(&str, ValidationFlags) -> Result<T, Fault>,
) -> Result<T, Fault> {
    let attempt = |text: &str, checks| catch_unwind(AssertUnwindSafe(|| translate(text, checks)));
    attempt(source, ValidationFlags::all()).unwrap_or_else(|panic| {
        let cause = (panic.downcast_ref::<String>().map(String::as_str))
            .or_else(|| panic.downcast_ref::<&str>().copied())
            .unwrap_or("no message");
        // A function that is cut short may lack its `return`.
        let checks = ValidationFlags::all() - ValidationFlags::BLOCKS;
        let tokens = Tokens::of(source);
        let culprit = culprit(&tokens, |text| attempt(text, checks).is_err());
        let span = culprit.map(|at| tokens.span(at..at + 1).into());
        let message = format!("naga, the WGSL front end, fails on this: {cause}");
        Err(Fault::at(span.unwrap_or_default(), message))
    })
}

/// Where a source can be cut: after the tokens from `start` to `end`, with these closing braces.
struct Cut {
    start: usize,
    end: usize,
    depth: usize,
}

/// The first token of the statement or declaration at fault.
fn culprit(tokens: &Tokens, panics: impl Fn(&str) -> bool) -> Option<usize> {
    let (mut bodies, mut declarations, mut statements) = (Vec::new(), Vec::new(), Vec::new());
    let mut start = 0;
    for at in tokens
        .level(0)
        .filter(|&at| matches!(tokens.get(at), ";" | "{"))
    {
        let (end, depth) = (tokens.closing(at) + 1, 0);
        if tokens
            .level(start)
            .take_while(|&it| it < at)
            .any(|it| tokens.get(it) == "fn")
        {
            bodies.push(at);
            add_statements(tokens, at, 1, &mut statements);
        }
        declarations.push(Cut { start, end, depth });
        start = end;
    }
    // The source between two tokens, with the bodies of its functions emptied.
    let hollow = |start: usize, to: usize| {
        let (mut text, mut from) = (String::new(), start);
        for &open in bodies.iter().filter(|&&open| (start..to).contains(&open)) {
            text += tokens.slice(from..open + 1);
            from = tokens.closing(open);
        }
        text + tokens.slice(from..to)
    };
    let (cuts, count) = if panics(&hollow(0, tokens.len())) {
        let count = declarations.partition_point(|cut| !panics(&hollow(0, cut.end)));
        (declarations, count)
    } else {
        let count = statements.partition_point(|cut| {
            let body = bodies[bodies.partition_point(|&open| open < cut.start) - 1];
            let rest = hollow(tokens.closing(body) + 1, tokens.len());
            !panics(&format!(
                "{}{}{rest}",
                tokens.slice(0..cut.end),
                "}".repeat(cut.depth)
            ))
        });
        (statements, count)
    };
    Some(cuts.get(count)?.start)
}

fn add_statements(tokens: &Tokens, open: usize, depth: usize, cuts: &mut Vec<Cut>) {
    /// naga refuses braces that are nested more deeply than this.
    const DEEPEST: usize = 127;
    let mut start = open + 1;
    for at in tokens
        .level(start)
        .filter(|&at| matches!(tokens.get(at), ";" | "{"))
    {
        let end = tokens.closing(at) + 1;
        // A `switch` that is cut short may lack its `default`.
        if tokens.get(at) == "{" && tokens.get(start) != "switch" && depth < DEEPEST {
            cuts.push(Cut {
                start,
                end: at + 1,
                depth: depth + 1,
            });
            add_statements(tokens, at, depth + 1, cuts);
        }
        cuts.push(Cut { start, end, depth });
        start = end;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_statement_or_declaration_at_fault_is_found() {
        let source = "const a = ONE;\n@vertex fn f() {\n  if TWO {\n    x();\n    y(THREE);\n  } else { FOUR; }\n\
                      switch a { default { FIVE; } }\n}\nstruct S { a: SIX }\nfn g() { SEVEN; }";
        for (word, start) in [
            ("ONE", "const"),
            ("TWO", "if TWO"),
            ("THREE", "y(THREE)"),
            ("FOUR", "FOUR"),
            ("FIVE", "switch"),
            ("SIX", "struct"),
            ("SEVEN", "SEVEN"),
        ] {
            let fault = caught(source, |text, _| {
                assert!(!text.contains(word), "cannot");
                Ok(())
            });
            let Fault { span, message } = fault.unwrap_err();
            assert!(
                source[span.to_range().unwrap().start..].starts_with(start),
                "{word}"
            );
            assert!(message.ends_with("cannot"));
        }
    }
}
