//! Keeps vectors that are made of vectors away from naga's constant evaluator.
//!
//! The evaluator counts a zero vector inside another as one lane, and in `select` and matrix products
//! it does so for any inner vector. It runs while the text is parsed, so the text is what changes:
//! `vec4(vec2u(), 5, 6)` becomes `vec4(vec2u(0), 5, 6).xyzw`, which evaluates to four scalars.

use foldhash::HashMap;
use naga::{Expression, Function, Module, SwizzleComponent, TypeInner, front::wgsl::ParseError};

use super::Fault;
use crate::tokens::{Changed, Changes, Tokens};

/// naga's error for such a swizzle when a zero vector remains, such as a member of a zero struct.
const TOO_FEW_LANES: &str = "swizzle component not present";
/// Operations that change no value, and make the evaluator spell out a zero vector. The first is
/// for booleans and the second for numbers.
const REMEDIES: [(&str, &str); 3] = [("", ""), ("(!!", ")"), ("(", " * 1)")];
/// Each remedy costs another parse.
const MAX_REMEDIES: usize = 256;

/// A constructor that has fewer arguments than lanes.
struct Site {
    bytes: std::ops::Range<usize>,
    lanes: usize,
    remedy: usize,
}

/// The module's spans are those of the changed text.
pub(super) fn parse(tokens: &Tokens) -> Result<(Module, Changed), Fault> {
    let (zeros, mut sites) = constructors(tokens);
    let mut remedies = 0..MAX_REMEDIES;
    loop {
        let mut changes = Changes::default();
        for (at, argument) in &zeros {
            changes.insert(*at, argument);
        }
        for site in &sites {
            let (before, after) = REMEDIES[site.remedy];
            changes.insert(site.bytes.start, before);
            changes.insert(site.bytes.end, format!("{after}.{}", &"xyzw"[..site.lanes]));
        }
        let changed = changes.apply(tokens.text);
        let mut fault = match naga::front::wgsl::parse_str(&changed.text) {
            Ok(module) => return Ok((module, changed)),
            Err(error) => describe(&error).before(&changed),
        };
        let end = fault.span.to_range().map(|it| it.end);
        let is_short = fault.message.contains(TOO_FEW_LANES);
        let failed = sites.iter_mut().find(|it| Some(it.bytes.end) == end);
        match failed.filter(|site| is_short || site.remedy > 0) {
            Some(site) if site.remedy + 1 < REMEDIES.len() && remedies.next().is_some() => {
                site.remedy += 1;
            }
            Some(site) => {
                fault.span = site.bytes.clone().into();
                fault.message = "a zero vector inside this constant vector cannot be evaluated: \
                                 write out its lanes"
                    .into();
                return Err(fault);
            }
            None => return Err(fault),
        }
    }
}

/// Turns each swizzle that is left into a conversion to its own type, for which naga writes nothing.
pub(super) fn drop_swizzles(function: &mut Function, types: &naga::UniqueArena<naga::Type>) {
    let expressions = &mut function.expressions;
    let handles: Vec<_> = expressions.iter().map(|(handle, _)| handle).collect();
    for handle in handles {
        if let Expression::Swizzle {
            size,
            vector,
            pattern,
        } = expressions[handle]
            && let Expression::Compose { ty, .. } = expressions[vector]
            && let TypeInner::Vector { size: all, scalar } = types[ty].inner
            && size == all
            && pattern[..size as usize] == SwizzleComponent::XYZW[..size as usize]
        {
            expressions[handle] = Expression::As {
                expr: vector,
                target: scalar,
            };
        }
    }
}

/// The argument for each constructor that has none, and the constructors that hold vectors.
fn constructors(tokens: &Tokens) -> (Vec<(usize, String)>, Vec<Site>) {
    let declared = declared_names(tokens);
    let (mut zeros, mut sites) = (Vec::new(), Vec::new());
    for name in (0..tokens.len()).filter(|&at| matches!(tokens.get(at + 1), "(" | "<")) {
        let word = tokens.get(name);
        // The evaluator cannot put a zero scalar in a vector either.
        let is_scalar = matches!(word, "bool" | "f16" | "f32" | "i32" | "u32");
        if is_scalar && tokens.has(name + 1, &["(", ")"]) && !declared.contains_key(word) {
            zeros.push((tokens.end(name + 1), "0".into()));
        }
        let lanes = declared
            .get(word)
            .copied()
            .unwrap_or_else(|| lanes_of(word));
        let Some(lanes) = lanes.filter(|_| tokens.before(name) != "@") else {
            continue;
        };
        let open = tokens.after_template(name + 1);
        let close = tokens.closing(open);
        if tokens.get(open) != "(" || tokens.get(close) != ")" {
            continue;
        }
        match argument_count(tokens, open) {
            // A swizzle finds what is left of these, if it matters.
            0 if declared.contains_key(word) => {}
            0 if open == name + 1 => zeros.push((tokens.end(open), "0".into())),
            0 => zeros.push((tokens.end(open), format!("{word}(0)"))),
            count if (2..lanes).contains(&count) => sites.push(Site {
                bytes: tokens.span(name..close + 1),
                lanes,
                remedy: 0,
            }),
            _ => {}
        }
    }
    (zeros, sites)
}

/// A comma in a template, as in `array<f32, 2>()[0]`, separates no arguments.
fn argument_count(tokens: &Tokens, open: usize) -> usize {
    let (mut count, mut resume) = (0, 0);
    for at in tokens.level(open + 1) {
        if at >= resume {
            count += usize::from(at == open + 1 || tokens.before(at) == ",");
            if tokens.get(at) == "array" {
                resume = tokens.after_template(at + 1);
            }
        }
    }
    count
}

/// The functions and types that the module declares, with their lanes if they are vectors.
fn declared_names<'a>(tokens: &Tokens<'a>) -> HashMap<&'a str, Option<usize>> {
    let mut targets = HashMap::default();
    for at in tokens.level(0) {
        if let keyword @ ("alias" | "fn" | "struct") = tokens.get(at) {
            let target = (keyword == "alias").then(|| tokens.get(at + 3));
            targets.insert(tokens.get(at + 1), target);
        }
    }
    let mut lanes = HashMap::default();
    for &name in targets.keys() {
        let (mut chain, mut next) = (Vec::new(), Some(name));
        let found = loop {
            match next.map(|it| (it, targets.get(it), lanes.get(it))) {
                None => break None,
                Some((_, _, Some(&known))) => break known,
                Some((name, None, _)) => break lanes_of(name),
                Some((name, Some(&target), None)) => {
                    // This also ends a cycle of aliases.
                    lanes.insert(name, None);
                    chain.push(name);
                    next = target;
                }
            }
        };
        lanes.extend(chain.into_iter().map(|name| (name, found)));
    }
    lanes
}

fn lanes_of(name: &str) -> Option<usize> {
    match name.strip_prefix("vec")?.as_bytes() {
        [digit @ b'2'..=b'4'] | [digit @ b'2'..=b'4', b'f' | b'h' | b'i' | b'u'] => {
            Some(usize::from(digit - b'0'))
        }
        _ => None,
    }
}

fn describe(error: &ParseError) -> Fault {
    let labels = error.labels().map(|(_, label)| label);
    let labels = labels.filter(|it| !it.is_empty() && *it != error.message());
    let lines = [error.message()].into_iter().chain(labels);
    let lines: Vec<_> = lines.chain(error.notes()).collect();
    let span = error.labels().next().map(|(span, _)| span);
    Fault::at(span.unwrap_or_default(), lines.join("\n"))
}
