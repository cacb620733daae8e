//! The arithmetic of `#if`, in 32 bits as glslang does it.

use super::{
    Error, Reader, Version,
    expand::Token,
    tokens::{self, Kind},
};

const MAX_DEPTH: usize = 500;
const UNARY: u8 = 11;

enum Stop {
    /// glslang will say what is wrong with it, or give it a meaning that C does not.
    Unclear,
    TooDeep,
}

/// A value, and the tokens after its expression.
type Evaluated<'a> = (i32, &'a [Token]);

#[derive(Clone, Copy)]
struct Context {
    is_hlsl: bool,
    /// GLSL ES takes a name that is no macro only where `&&` or `||` has decided already.
    names_are_zero: bool,
    depth: usize,
}

impl Reader<'_> {
    /// `None` if only glslang can tell.
    pub(super) fn condition(&mut self, text: &[u8]) -> Result<Option<bool>, Error> {
        let tokens = self.expand_expression(text)?;
        Ok(match self.evaluate(&tokens)? {
            Some((value, [])) => Some(value != 0),
            _ => None,
        })
    }

    /// The expression that the tokens start with, or `None` if only glslang can tell.
    pub(super) fn evaluate<'a>(&self, tokens: &'a [Token]) -> Result<Option<Evaluated<'a>>, Error> {
        let context = Context {
            is_hlsl: self.options.is_hlsl,
            names_are_zero: !self.version.is_some_and(Version::is_es),
            depth: 0,
        };
        match expression(tokens, 0, context) {
            Ok(evaluated) => Ok(Some(evaluated)),
            Err(Stop::Unclear) => Ok(None),
            Err(Stop::TooDeep) => Err(self.error(
                "preprocessor evaluation",
                "the expression is nested too deeply",
            )),
        }
    }
}

/// Takes only the operators that bind more tightly than `above`.
fn expression(tokens: &[Token], above: u8, mut context: Context) -> Result<Evaluated<'_>, Stop> {
    if context.depth == MAX_DEPTH {
        return Err(Stop::TooDeep);
    }
    context.depth += 1;
    let (mut left, mut rest) = operand(tokens, context)?;
    while let [operator, after @ ..] = rest
        && let Some(level) = precedence(operator).filter(|level| *level > above)
    {
        // For glslang only 1 decides an `||`, and the rest of the expression then counts as decided.
        context.names_are_zero |= matches!((&operator[..], left), (b"||", 1) | (b"&&", 0));
        let right;
        (right, rest) = expression(after, level, context)?;
        left = apply(operator, left, right).ok_or(Stop::Unclear)?;
    }
    Ok((left, rest))
}

fn operand(tokens: &[Token], context: Context) -> Result<Evaluated<'_>, Stop> {
    let (first, rest) = tokens.split_first().ok_or(Stop::Unclear)?;
    let unary = |apply: fn(i32) -> i32| {
        expression(rest, UNARY, context).map(|(value, rest)| (apply(value), rest))
    };
    match &first[..] {
        b"(" => match expression(rest, 0, context)? {
            (value, [close, rest @ ..]) if close == b")" => Ok((value, rest)),
            _ => Err(Stop::Unclear),
        },
        b"+" => unary(|value| value),
        b"-" => unary(i32::wrapping_neg),
        b"~" => unary(|value| !value),
        b"!" => unary(|value| (value == 0).into()),
        token => match tokens::first(token, context.is_hlsl).0 {
            Kind::Name if context.names_are_zero => Ok((0, rest)),
            Kind::Int(value) => Ok((value, rest)),
            _ => Err(Stop::Unclear),
        },
    }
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
