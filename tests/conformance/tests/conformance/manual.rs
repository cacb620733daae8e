//! Every example in the language reference compiles.

use std::fs;

use anyhow::{Result, ensure};
use libtest_mimic::Trial;
use spvc_conformance::cases;

use crate::case_trial;

const REFERENCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/language.md");

/// Each `kir` block is a case file, so it can say which APIs and features it needs.
pub(crate) fn trials() -> Result<Vec<Trial>> {
    let page = fs::read_to_string(REFERENCE)?;
    let mut trials = Vec::new();
    for (start, _) in page.match_indices("```kir") {
        let block = page[start..]
            .lines()
            .skip(1)
            .take_while(|line| line.trim() != "```");
        let name = format!("line_{}", page[..start].lines().count() + 1);
        let cases = cases::parse(&name, &block.collect::<Vec<_>>().join("\n"))?;
        trials.extend(cases.into_iter().map(|case| case_trial("manual", case)));
    }
    ensure!(!trials.is_empty(), "the reference has no examples");
    Ok(trials)
}
