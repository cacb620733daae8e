//! The values in a case file: `u32 1 2 0xff*4 0..8 f32 0.5 ~3.1416 nan _`.
//!
//! A type applies to the values after it. `*N` repeats, `A..B` counts up to but not including B, `~` allows
//! a float an error of one part in 500, and `_` is any value.

use anyhow::{Context, Result, bail, ensure};
use num_bigint::BigInt;
use spvc_interpreter::{Number, Scalar, Type};

#[derive(Clone, Debug, Default)]
pub(super) struct Data(Vec<(Number, Closeness)>);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Closeness {
    Exact,
    Near,
    Any,
}

impl Data {
    pub(super) fn extend<'a>(&mut self, words: impl Iterator<Item = &'a str>) -> Result<()> {
        let mut current = None;
        for word in words {
            if let Ok(scalar) = word.parse::<Scalar>() {
                current = Some(scalar);
                continue;
            }
            let scalar = current.with_context(|| format!("`{word}` needs a type before it"))?;
            let (word, times) = word.split_once('*').unwrap_or((word, "1"));
            let values = match (word.split_once(".."), word.strip_prefix('~')) {
                _ if word == "_" => vec![(scalar.wrap(0), Closeness::Any)],
                (Some((start, end)), _) => {
                    let range = start.parse::<i64>()?..end.parse()?;
                    range
                        .map(|value| Ok((number(scalar, &value.to_string())?, Closeness::Exact)))
                        .collect::<Result<_>>()?
                }
                (_, Some(word)) => vec![(number(scalar, word)?, Closeness::Near)],
                _ => vec![(number(scalar, word)?, Closeness::Exact)],
            };
            self.0
                .extend(std::iter::repeat_n(values, times.parse()?).flatten());
        }
        Ok(())
    }

    pub(super) fn bytes(&self) -> Vec<u8> {
        self.0
            .iter()
            .flat_map(|(number, _)| number.to_bytes())
            .collect()
    }

    pub(super) fn check(&self, actual: &[u8]) -> Result<()> {
        let length = self.bytes().len();
        ensure!(
            length == actual.len(),
            "it has {} bytes, and the case states {length}",
            actual.len()
        );
        let (mut offset, mut wrong) = (0, Vec::new());
        for (index, (expected, closeness)) in self.0.iter().enumerate() {
            let scalar = expected.scalar();
            let bytes = &actual[offset..][..scalar.size()];
            let found = Type::Scalar(scalar).load(bytes).number().clone();
            let is_right = match closeness {
                Closeness::Any => true,
                Closeness::Near => {
                    let size = Some(expected.to_f64().abs()).filter(|it| *it != 0.0);
                    (found.to_f64() - expected.to_f64()).abs() <= size.unwrap_or(1.0) / 500.0
                }
                Closeness::Exact if scalar.is_float() && expected.to_f64().is_nan() => {
                    found.to_f64().is_nan()
                }
                Closeness::Exact => bytes == expected.to_bytes(),
            };
            if !is_right {
                wrong.push(format!(
                    "value {index} at byte {offset} is {found} {bytes:02x?}, not {expected}"
                ));
            }
            offset += scalar.size();
        }
        ensure!(
            wrong.is_empty(),
            "{} wrong: {}",
            wrong.len(),
            wrong[..wrong.len().min(4)].join("; ")
        );
        Ok(())
    }
}

/// For a float, a hexadecimal number gives its bit pattern.
fn number(scalar: Scalar, word: &str) -> Result<Number> {
    let (sign, digits) = word
        .strip_prefix('-')
        .map_or((1, word), |digits| (-1, digits));
    let value = match digits.strip_prefix("0x") {
        Some(digits) => BigInt::parse_bytes(digits.as_bytes(), 16),
        None if scalar.is_float() => return Ok(scalar.nearest(word.parse()?)),
        None => BigInt::parse_bytes(digits.as_bytes(), 10),
    };
    let value = value.with_context(|| format!("`{word}` is not a number"))? * sign;
    if value < scalar.lowest() || value > scalar.highest() {
        bail!("{word} does not fit in {scalar}");
    }
    Ok(scalar.wrap(value))
}
