//! The arithmetic of `#if`, in 32 bits as glslang does it.

use super::{Error, Reader, expand::Token, lines::is_name};

const MAX_DEPTH: usize = 500;
const UNARY: u8 = 11;

type Evaluated<'a> = Result<(i32, &'a [Token]), &'static str>;

impl Reader<'_> {
    pub(super) fn condition(&mut self, text: &[u8]) -> Result<bool, Error> {
        match self.expand(text, true).map(|tokens| {
            self.evaluate(&tokens)
                .map(|(value, rest)| (value, rest.is_empty()))
        })?? {
            (value, true) => Ok(value != 0),
            _ => Err(self.error("#if", "unexpected tokens following directive")),
        }
    }

    /// The value of the expression that the tokens start with, and the tokens after it.
    pub(super) fn evaluate<'a>(&self, tokens: &'a [Token]) -> Result<(i32, &'a [Token]), Error> {
        expression(tokens, 0, 0).map_err(|cause| self.error("preprocessor evaluation", cause))
    }
}

/// Takes only the operators that bind more tightly than `above`.
fn expression(tokens: &[Token], above: u8, depth: usize) -> Evaluated<'_> {
    if depth == MAX_DEPTH {
        return Err("the expression is nested too deeply");
    }
    let (mut left, mut rest) = operand(tokens, depth + 1)?;
    while let [operator, after @ ..] = rest
        && let Some(level) = precedence(operator).filter(|level| *level > above)
    {
        let right;
        (right, rest) = expression(after, level, depth + 1)?;
        left = apply(operator, left, right).ok_or("division by 0")?;
    }
    Ok((left, rest))
}

fn operand(tokens: &[Token], depth: usize) -> Evaluated<'_> {
    let (first, rest) = tokens.split_first().ok_or("bad expression")?;
    let unary = |apply: fn(i32) -> i32| {
        expression(rest, UNARY, depth).map(|(value, rest)| (apply(value), rest))
    };
    match &first[..] {
        b"(" => match expression(rest, 0, depth)? {
            (value, [close, rest @ ..]) if close == b")" => Ok((value, rest)),
            _ => Err("expected ')'"),
        },
        b"+" => unary(|value| value),
        b"-" => unary(i32::wrapping_neg),
        b"~" => unary(|value| !value),
        b"!" => unary(|value| (value == 0).into()),
        name if is_name(name) => Ok((0, rest)),
        digits => Ok((number(digits).ok_or("bad expression")?, rest)),
    }
}

fn number(token: &[u8]) -> Option<i32> {
    let text = str::from_utf8(token).ok()?.trim_end_matches(['u', 'U']);
    let value = match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        Some(digits) => u32::from_str_radix(digits, 16),
        None if text.starts_with('0') => u32::from_str_radix(text, 8),
        None => text.parse(),
    };
    Some(value.ok()? as i32)
}

fn precedence(operator: &[u8]) -> Option<u8> {
    Some(match operator {
        b"||" => 1,
        b"&&" => 2,
        b"|" => 3,
        b"^" => 4,
        b"&" => 5,
        b"==" | b"!=" => 6,
        b"<" | b">" | b"<=" | b">=" => 7,
        b"<<" | b">>" => 8,
        b"+" | b"-" => 9,
        b"*" | b"/" | b"%" => 10,
        _ => return None,
    })
}

fn apply(operator: &[u8], a: i32, b: i32) -> Option<i32> {
    Some(match operator {
        b"||" => (a != 0 || b != 0).into(),
        b"&&" => (a != 0 && b != 0).into(),
        b"|" => a | b,
        b"^" => a ^ b,
        b"&" => a & b,
        b"==" => (a == b).into(),
        b"!=" => (a != b).into(),
        b"<" => (a < b).into(),
        b">" => (a > b).into(),
        b"<=" => (a <= b).into(),
        b">=" => (a >= b).into(),
        b"<<" => a.unbounded_shl(b as u32),
        b">>" => a.unbounded_shr(b as u32),
        b"+" => a.wrapping_add(b),
        b"-" => a.wrapping_sub(b),
        b"*" => a.wrapping_mul(b),
        _ if b == 0 => return None,
        b"/" => a.checked_div(b).unwrap_or(0),
        _ => a.wrapping_rem(b),
    })
}
