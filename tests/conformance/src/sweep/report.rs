//! What a sweep has found.

use std::{collections::BTreeMap, fmt};

use anyhow::{Result, bail};
use spvc_drivers::Driver;

#[derive(Default)]
pub struct Tally {
    pub modules: usize,
    /// The number of cells checked. A cell is one operation on one type, or one program, in one module.
    pub cells: usize,
    pub values: usize,
    /// The number of float results that differ in a way that KIR allows.
    pub excused: usize,
    pub failures: Vec<String>,
}

#[derive(Default)]
pub struct Report {
    pub tallies: BTreeMap<Driver, Tally>,
    /// The number of subjects that were not started before the time ran out.
    pub left_out: usize,
}

impl Tally {
    pub(super) fn add(&mut self, other: Self) {
        self.modules += other.modules;
        self.cells += other.cells;
        self.values += other.values;
        self.excused += other.excused;
        self.failures.extend(other.failures);
    }
}

impl Report {
    pub fn failures(&self) -> impl Iterator<Item = &str> {
        self.tallies
            .values()
            .flat_map(|tally| &tally.failures)
            .map(String::as_str)
    }

    /// Fails on any mismatch, and if nothing ran.
    pub fn verdict(&self) -> Result<()> {
        match self.failures().count() {
            _ if self.tallies.is_empty() => bail!("nothing ran"),
            0 => Ok(()),
            count => bail!("{count} failures"),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            formatter,
            "driver        modules     cells      values   excused  failures"
        )?;
        for (
            driver,
            Tally {
                modules,
                cells,
                values,
                excused,
                failures,
            },
        ) in &self.tallies
        {
            writeln!(
                formatter,
                "{driver:12}{modules:9}{cells:10}{values:12}{excused:10}{:10}",
                failures.len()
            )?;
        }
        if self.left_out > 0 {
            writeln!(
                formatter,
                "Time ran out with {} kernels not begun.",
                self.left_out
            )?;
        }
        Ok(())
    }
}
