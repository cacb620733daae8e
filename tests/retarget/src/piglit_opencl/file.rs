//! Reads the cases that a piglit program test states in its header.

use std::{
    collections::{BTreeMap, HashMap},
    fmt, fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use half::f16;

pub(super) struct File {
    pub source: PathBuf,
    pub options: Vec<String>,
    pub cases: Vec<Case>,
}

pub(super) struct Case {
    pub name: String,
    pub kernel: String,
    pub global_size: [u32; 3],
    pub local_size: [u32; 3],
    pub arguments: Vec<Argument>,
}

#[derive(Default)]
pub(super) struct Argument {
    pub is_buffer: bool,
    is_float: bool,
    /// Bytes of one lane.
    size: usize,
    lanes: usize,
    count: usize,
    /// The bit pattern of each lane. The padding lane of a vector of three is left out.
    given: Vec<u64>,
    expected: Vec<u64>,
    tolerance: f64,
    is_in_ulps: bool,
}

/// A value that is outside its tolerance.
pub(super) struct Miss {
    pub argument: usize,
    pub index: usize,
    found: u64,
    expected: u64,
}

impl fmt::Display for Miss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "value {} is {:#x}, not {:#x}",
            self.index, self.found, self.expected
        )
    }
}

impl File {
    pub(super) fn read(path: &Path) -> Result<Self> {
        let text = fs::read_to_string(path)?.replace("\\\n", " ");
        let header = text.split("!*/").next().unwrap_or_default();
        let mut sections = header.split("[test]").map(|section| {
            let lines = section
                .lines()
                .filter_map(|line| line.split('#').next()?.split_once(':'));
            lines
                .map(|(key, value)| (key.trim(), value.trim()))
                .collect::<Vec<_>>()
        });
        let config: HashMap<_, _> = sections.next().into_iter().flatten().collect();
        let cases = sections.map(|lines| Case::new(&config, &lines));
        Ok(Self {
            source: config
                .get("program_source_file")
                .map_or(path.into(), |name| path.with_file_name(name)),
            options: config
                .get("build_options")
                .into_iter()
                .flat_map(|it| it.split(' '))
                .map(String::from)
                .collect(),
            cases: cases
                .collect::<Result<_>>()
                .with_context(|| path.display().to_string())?,
        })
    }
}

impl Case {
    /// `buffers` are the contents of the arguments that are buffers, after a run.
    pub(super) fn misses(&self, buffers: &[Vec<u8>]) -> Vec<Miss> {
        let arguments = self.arguments.iter().enumerate();
        let mut misses = Vec::new();
        for ((argument, it), bytes) in arguments.filter(|it| it.1.is_buffer).zip(buffers) {
            for (index, &expected) in it.expected.iter().enumerate().take(it.count * it.lanes) {
                let lane = bytes[it.offset(index)..][..it.size].iter();
                let found = lane.rfold(0, |high, low| high << 8 | u64::from(*low));
                if !it.are_close(found, expected) {
                    misses.push(Miss {
                        argument,
                        index,
                        found,
                        expected,
                    });
                }
            }
        }
        misses
    }

    /// Whether two runs went wrong at the same value, with the same result.
    pub(super) fn are_alike(&self, one: &Miss, other: &Miss) -> bool {
        (one.argument, one.index) == (other.argument, other.index)
            && self.arguments[one.argument].are_close(one.found, other.found)
    }

    fn new(config: &HashMap<&str, &str>, lines: &[(&str, &str)]) -> Result<Self> {
        let get = |key| {
            lines
                .iter()
                .find(|it| it.0 == key)
                .map(|it| it.1)
                .or(config.get(key).copied())
        };
        let sizes = |key| {
            let mut numbers = get(key)
                .unwrap_or_default()
                .split_whitespace()
                .filter_map(|it| it.parse().ok());
            [(); 3].map(|()| numbers.next().unwrap_or(1_u32).max(1))
        };
        let mut arguments = BTreeMap::<usize, Argument>::new();
        for (key, line) in lines.iter().filter(|it| it.0.starts_with("arg_")) {
            let (position, rest) = line.split_once(' ').context("an argument with no value")?;
            arguments
                .entry(position.parse()?)
                .or_default()
                .read(rest, *key == "arg_out")?;
        }
        ensure!(
            arguments.values().any(|it| !it.expected.is_empty()),
            "a case that expects nothing"
        );
        Ok(Self {
            name: format!(
                "{}: {}",
                config.get("name").unwrap_or(&""),
                get("name").unwrap_or_default()
            ),
            kernel: get("kernel_name").context("a case with no kernel")?.into(),
            global_size: sizes("global_size"),
            local_size: sizes("local_size"),
            arguments: arguments.into_values().collect(),
        })
    }
}

impl Argument {
    pub(super) fn initial(&self) -> Vec<u8> {
        let mut bytes = vec![0xcd; self.count * self.lanes.next_power_of_two() * self.size];
        for (index, pattern) in self.given.iter().enumerate().take(self.count * self.lanes) {
            bytes[self.offset(index)..][..self.size]
                .copy_from_slice(&pattern.to_le_bytes()[..self.size]);
        }
        bytes
    }

    fn are_close(&self, one: u64, other: u64) -> bool {
        let (a, b) = (self.float(one), self.float(other));
        let is_near = |distance| distance <= self.tolerance;
        match self.is_float {
            true if a == b || (a.is_nan() && b.is_nan()) => true,
            // An infinity or a NaN is never near, although its bit pattern is close to the largest
            // float's.
            true if !a.is_finite() || !b.is_finite() => false,
            true if !self.is_in_ulps => is_near((a - b).abs()),
            _ => is_near(one.abs_diff(other) as f64),
        }
    }

    fn offset(&self, index: usize) -> usize {
        (index / self.lanes * self.lanes.next_power_of_two() + index % self.lanes) * self.size
    }

    fn float(&self, pattern: u64) -> f64 {
        match self.size {
            2 => f16::from_bits(pattern as u16).into(),
            4 => f32::from_bits(pattern as u32).into(),
            _ => f64::from_bits(pattern),
        }
    }

    /// Such as `buffer float4[2] 1 2 ... tolerance 4 ulp`.
    fn read(&mut self, line: &str, is_expected: bool) -> Result<()> {
        let (line, tolerance) = line.split_once("tolerance").unwrap_or((line, "0"));
        let mut words = line.split_whitespace().peekable();
        self.is_buffer = words.next_if_eq(&"buffer").is_some();
        let ty = words.next().context("an argument with no type")?;
        let (ty, count) = ty
            .trim_end_matches(']')
            .split_once('[')
            .unwrap_or((ty, "1"));
        let scalar = ty.trim_end_matches(|it: char| it.is_ascii_digit());
        (self.count, self.lanes) = (count.parse()?, ty[scalar.len()..].parse().unwrap_or(1));
        (self.size, self.is_float) = match scalar.trim_start_matches('u') {
            "char" => (1, false),
            "short" => (2, false),
            "int" => (4, false),
            "long" => (8, false),
            "half" => (2, true),
            "float" => (4, true),
            "double" => (8, true),
            other => bail!("unknown type {other}"),
        };
        let patterns = words
            .map(|word| self.pattern(word))
            .collect::<Result<_>>()?;
        if is_expected {
            (self.expected, self.is_in_ulps) = (patterns, tolerance.contains("ulp"));
            self.tolerance = tolerance.split_whitespace().next().unwrap_or("0").parse()?;
        } else {
            self.given = patterns;
        }
        Ok(())
    }

    fn pattern(&self, word: &str) -> Result<u64> {
        let integer = |word: &str| {
            word.strip_prefix("0x")
                .map_or_else(|| word.parse(), |it| i128::from_str_radix(it, 16))
        };
        if !self.is_float {
            return Ok(integer(word)? as u64 & u64::MAX >> (64 - self.size * 8));
        }
        let value: f64 = match word.split_once('p') {
            Some((digits, exponent)) => integer(digits)? as f64 * 2_f64.powi(exponent.parse()?),
            None if word.starts_with("0x") => integer(word)? as f64,
            None => word.parse()?,
        };
        Ok(match self.size {
            2 => f16::from_f64(value).to_bits().into(),
            4 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        })
    }
}
