//! Shrinks a kernel that fails, and saves it as a case file.

use std::{collections::HashMap, fs, time::Instant};

use anyhow::Result;

use super::{Plan, Subject, Tally, Trial};
use crate::Setup;

impl Plan {
    pub(super) fn keep_failure<S: Subject>(
        &self,
        subject: &S,
        setup: &Setup,
        tally: &Tally,
    ) -> Result<()> {
        let Some(folder) = &self.folder else {
            return Ok(());
        };
        let (start, was_compared) = (Instant::now(), tally.cells > 0);
        let mut failure = tally.failures[0].clone();
        // Many edits do not change the module. Those are not run again, since a driver takes far longer
        // than the compiler.
        let mut verdicts = HashMap::new();
        let mut fails_alike = |smaller: &S| {
            let trial = (start.elapsed() < self.narrow).then(|| Trial::new(smaller));
            let Some(Ok(trial)) = trial else {
                return false;
            };
            let module = trial.source.emit(&setup.target);
            let words = module.as_ref().map(|it| it.words.clone()).ok();
            let key = (words, trial.expected.clone());
            *verdicts.entry(key).or_insert_with(|| {
                let mut tally = trial.judge(smaller, module, setup.driver, self.strict);
                let is_alike = !tally.failures.is_empty() && (tally.cells > 0) == was_compared;
                if is_alike {
                    failure = tally.failures.swap_remove(0);
                }
                is_alike
            })
        };
        let smaller = subject.narrow(&mut fails_alike);
        let subject = smaller.as_ref().unwrap_or(subject);
        let comment = format!("{setup}: {failure}");
        let path = folder.join(format!("{}-{}.kir", setup.driver, subject.name()));
        fs::create_dir_all(folder)?;
        Ok(fs::write(path, as_case(subject, &comment)?)?)
    }
}

/// A case file for `conformance cases`, whose expected values are the interpreter's.
fn as_case(subject: &impl Subject, comment: &str) -> Result<String> {
    let Trial {
        launch, expected, ..
    } = Trial::new(subject)?;
    let mut text: String = comment.lines().map(|it| format!("// {it}\n")).collect();
    text += &subject.text();
    let [x, y, z] = launch.size;
    text += &format!("//! run: {x} {y} {z}\n");
    for (name, argument) in &launch.arguments {
        text += &format!("//! given {name}: {}\n", values(&argument.bytes));
        text += &format!("//! expect {name}: {}\n", values(&expected[name]));
    }
    Ok(text)
}

fn values(bytes: &[u8]) -> String {
    let (words, rest) = bytes.as_chunks();
    let words = words
        .iter()
        .map(|word| format!(" {:#x}", u32::from_le_bytes(*word)));
    let rest = rest.iter().map(|byte| format!(" u8 {byte:#x}"));
    format!("u32{}", words.chain(rest).collect::<String>())
}
