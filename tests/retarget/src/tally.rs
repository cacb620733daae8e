//! Counts the verdicts on a set's cases.

use std::{collections::BTreeMap, fmt};

/// The variants are in order from best to worst.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Passed,
    /// The case never reached spvc, or an OpenCL driver gives the same unexpected value.
    Unusable(String),
    Refused(String),
    Wrong(String),
}

#[derive(Default)]
pub struct Tally(BTreeMap<Verdict, Vec<String>>);

impl Tally {
    pub fn add(&mut self, name: impl fmt::Display, mut verdict: Verdict) {
        if let Verdict::Refused(message) = &mut verdict {
            // Only the cause is kept, so that similar refusals are counted together.
            let cause = message
                .split_once("retargeted: ")
                .map_or(&message[..], |it| it.1);
            let placed = cause.strip_prefix("in ").and_then(|it| it.split_once(": "));
            *message = placed.map_or(cause, |it| it.1).to_owned();
        }
        self.0.entry(verdict).or_default().push(name.to_string());
    }

    pub fn count(&self, is_counted: impl Fn(&Verdict) -> bool) -> usize {
        self.0
            .iter()
            .filter(|it| is_counted(it.0))
            .map(|it| it.1.len())
            .sum()
    }

    pub fn passed(&self) -> usize {
        self.count(|it| *it == Verdict::Passed)
    }

    pub fn wrong(&self) -> usize {
        self.count(|it| matches!(it, Verdict::Wrong(_)))
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let refused = self.count(|it| matches!(it, Verdict::Refused(_)));
        write!(
            f,
            "{} passed, {refused} refused, {} wrong",
            self.passed(),
            self.wrong()
        )?;
        for (verdict, names) in &self.0 {
            let (kind, reason) = match verdict {
                Verdict::Passed => continue,
                Verdict::Refused(reason) => ("refused", &reason[..]),
                Verdict::Unusable(reason) => ("not counted", &reason[..]),
                Verdict::Wrong(reason) => ("WRONG", &reason[..]),
            };
            write!(
                f,
                "\n  {:4} {kind}: {reason} (such as {})",
                names.len(),
                names[0]
            )?;
        }
        Ok(())
    }
}
