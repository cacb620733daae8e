//! Every combination of the values that a manifest lists for its defines.

use std::{collections::BTreeMap, fmt};

use serde::Deserialize;

/// For one table. Each name that is permuted multiplies them.
const MAX_JOBS: usize = 1_000_000;

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number, a string, true or false")]
pub(super) enum Value {
    Switch(bool),
    Integer(i64),
    Float(f64),
    Text(String),
}

pub(super) type Permutation<'a> = Vec<(&'a str, &'a Value)>;

/// With no names there is one, which is empty. Each makes `jobs_each` jobs.
pub(super) fn expand(
    axes: &BTreeMap<String, Vec<Value>>,
    jobs_each: usize,
) -> Result<Vec<Permutation<'_>>, String> {
    if let Some((name, _)) = axes.iter().find(|(_, values)| values.is_empty()) {
        return Err(format!("the permutation {name} has no values"));
    }
    if axes.values().fold(jobs_each, |count, values| {
        count.saturating_mul(values.len())
    }) > MAX_JOBS
    {
        return Err(format!("it makes more than {MAX_JOBS} jobs"));
    }
    let mut all = vec![Permutation::new()];
    for (name, values) in axes {
        let pairs = all
            .iter()
            .flat_map(|start| values.iter().map(move |value| (start, value)));
        all = pairs
            .map(|(start, value)| [&start[..], &[(name.as_str(), value)]].concat())
            .collect();
    }
    Ok(all)
}

impl Value {
    /// `false` leaves the name undefined, so that `#ifdef` works as well as `#if`.
    pub(super) fn define(&self, name: &str) -> Option<String> {
        (!matches!(self, Self::Switch(false))).then(|| format!("{name}={self}"))
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Switch(on) => u8::from(*on).fmt(formatter),
            Self::Integer(number) => number.fmt(formatter),
            // With its point, so that it stays a float.
            Self::Float(number) => write!(formatter, "{number:?}"),
            Self::Text(text) => text.fmt(formatter),
        }
    }
}
