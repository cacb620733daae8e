//! Case files, which are KIR with comments that give its inputs and its expected results.

mod data;
mod directives;

use std::{
    collections::{BTreeMap, HashSet},
    fs,
    ops::RangeInclusive,
    path::Path,
};

use anyhow::{Context, Result, bail, ensure};
use fastrand::Rng;
use spvc_codegen::{Api, Feature, Target};
use spvc_drivers::Driver;
use spvc_harness::{Contents, Launch, describe};

use crate::{Features, Refused, Setup, Source, every_target};
use data::Data;

/// The folder of this project's case files.
pub const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/cases");

/// One module, and the checks that its directives ask for.
#[derive(Clone, Default)]
pub struct Case {
    pub name: String,
    pub text: String,
    apis: Option<Vec<Api>>,
    /// Features that cannot be emulated, each for one API or for all.
    needs: Vec<(Option<Api>, String)>,
    faulty: Vec<Driver>,
    /// Drivers that run it besides the usual ones.
    also: Vec<Driver>,
    runs: Vec<Run>,
    refusals: Vec<Refusal>,
    code: Vec<Code>,
}

#[derive(Clone)]
struct Run {
    launch: Launch,
    expected: BTreeMap<String, Data>,
}

#[derive(Clone)]
struct Refusal {
    targets: Vec<Target>,
    words: String,
    line: Option<u32>,
}

/// How many instructions of the disassembly must contain the pattern's words.
#[derive(Clone)]
struct Code {
    targets: Vec<Target>,
    counts: RangeInclusive<usize>,
    pattern: String,
}

/// The cases of one file, or of every `.kir` file under a folder.
pub fn load(path: &Path) -> Result<Vec<Case>> {
    if path.is_file() {
        let name = path.strip_prefix(FOLDER).unwrap_or(path).with_extension("");
        return parse(&name.to_string_lossy(), &fs::read_to_string(path)?);
    }
    let entries = fs::read_dir(path).with_context(|| format!("cannot read {}", path.display()))?;
    let mut paths = entries
        .map(|entry| Ok(entry?.path()))
        .collect::<Result<Vec<_>>>()?;
    paths.retain(|path| {
        path.is_dir() || path.extension().is_some_and(|extension| extension == "kir")
    });
    paths.sort();
    Ok(paths
        .iter()
        .map(|path| load(path))
        .collect::<Result<Vec<_>>>()?
        .concat())
}

pub fn parse(name: &str, text: &str) -> Result<Vec<Case>> {
    directives::parse(name, text)
}

impl Case {
    /// Makes every check, and reports all that fail. Returns the number of runs on drivers.
    pub fn check(&self, drivers: &[Driver]) -> Result<usize> {
        let mut failures = Failures::default();
        for refusal in &self.refusals {
            refusal.targets.iter().for_each(|target| {
                failures.note(target.environment(), self.check_refusal(refusal, target))
            });
        }
        let only_refuses =
            !self.refusals.is_empty() && self.runs.is_empty() && self.code.is_empty();
        let apis = match &self.apis {
            Some(apis) => &apis[..],
            None if only_refuses => return failures.finish(0),
            None => &[Api::Vulkan, Api::OpenGl, Api::OpenCl],
        };
        let source = Source::new(&self.text, None)?;
        for target in apis
            .iter()
            .flat_map(|&api| every_target(api, &self.needs(api)))
        {
            let extent = if target.has(Feature::UnknownExtensions) {
                "all"
            } else {
                "bare"
            };
            failures.note(
                format!("{} {extent}", target.validator_environment()),
                source.compile(&target).map(drop),
            );
        }
        for code in &self.code {
            code.targets.iter().for_each(|target| {
                failures.note(target.environment(), code.check(&source, target))
            });
        }
        let setups = self.setups(drivers, apis)?;
        let mut count = 0;
        for run in &self.runs {
            count += self.check_run(run, &source, &setups, &mut failures)?;
        }
        failures.finish(count)
    }

    fn check_run(
        &self,
        run: &Run,
        source: &Source,
        setups: &[Setup],
        failures: &mut Failures,
    ) -> Result<usize> {
        ensure!(!run.expected.is_empty(), "a run expects nothing");
        match source.interpret(&run.launch) {
            Err(spvc_interpreter::Error::Unsupported(_)) => {}
            contents => failures.note(
                "interpreter",
                contents
                    .map_err(Into::into)
                    .and_then(|contents| run.check(&contents)),
            ),
        }
        let mut seen = HashSet::new();
        for setup in setups {
            let result = source.compile(&setup.target).and_then(|module| {
                if seen.insert((setup.driver, module.words.clone())) {
                    run.check(
                        &run.launch
                            .run(&module.words, &module.reflection, setup.driver)?,
                    )
                } else {
                    Ok(())
                }
            });
            failures.note(
                format!("{setup} {}", run.launch.entries.join(" ")).trim_end(),
                result,
            );
        }
        Ok(seen.len())
    }

    /// Whether the case has something to run, on any driver.
    pub fn has_runs(&self) -> bool {
        !self.runs.is_empty()
    }

    fn setups(&self, drivers: &[Driver], apis: &[Api]) -> Result<Vec<Setup>> {
        let mut setups = Vec::new();
        let also = self.also.iter().filter(|_| drivers == Driver::CPU);
        for &driver in drivers
            .iter()
            .chain(also)
            .filter(|driver| self.has_runs() && !self.faulty.contains(driver))
        {
            let api = Target::new(&describe(driver)?.environment, None, [])?.api();
            // PoCL is slow to compile, and Clover has already run the bare module.
            let leaves_bare_to_clover =
                driver == Driver::Pocl && !self.faulty.contains(&Driver::Clover);
            let choices =
                &[Features::All, Features::Bare][..if leaves_bare_to_clover { 1 } else { 2 }];
            for choice in choices.iter().filter(|_| apis.contains(&api)) {
                setups.extend(Setup::choose(
                    driver,
                    choice,
                    &self.needs(api),
                    &mut Rng::with_seed(0),
                )?);
            }
        }
        Ok(setups)
    }

    fn needs(&self, api: Api) -> Vec<&str> {
        let needs = self
            .needs
            .iter()
            .filter(|(only, _)| only.is_none_or(|only| only == api));
        needs.map(|(_, name)| name.as_str()).collect()
    }

    fn check_refusal(&self, refusal: &Refusal, target: &Target) -> Result<()> {
        let Refusal { words, line, .. } = refusal;
        let Err(error) = Source::new(&self.text, None).and_then(|source| source.compile(target))
        else {
            bail!("compiled, but should be refused with `{words}`");
        };
        let refused: Refused = error.downcast()?;
        let matches = |(at, message): &(u32, String)| {
            message.contains(words) && line.is_none_or(|line| line == *at)
        };
        ensure!(
            refused.0.iter().any(matches),
            "expected `{words}` at line {line:?}, but {refused}"
        );
        Ok(())
    }
}

impl Run {
    /// Compares the results. An argument that has no `expect` must be unchanged.
    fn check(&self, contents: &Contents) -> Result<()> {
        for (name, expected) in &self.expected {
            let actual = contents
                .get(name)
                .with_context(|| format!("nothing is named `{name}`"))?;
            expected
                .check(actual)
                .with_context(|| format!("`{name}`"))?;
        }
        for (name, argument) in &self.launch.arguments {
            ensure!(
                self.expected.contains_key(name) || contents[name] == argument.bytes,
                "`{name}` changed to {:02x?}",
                contents[name]
            );
        }
        Ok(())
    }
}

impl Code {
    fn check(&self, source: &Source, target: &Target) -> Result<()> {
        let pattern: Vec<_> = self.pattern.split_whitespace().collect();
        // `*` matches any word, and `abc*` matches any word that starts with `abc`.
        let is_like = |(word, wanted): (&&str, &&str)| {
            wanted
                .strip_suffix('*')
                .map_or(word == wanted, |prefix| word.starts_with(prefix))
        };
        let matches = |line: &&str| {
            let words: Vec<_> = line.split_whitespace().collect();
            words
                .windows(pattern.len())
                .any(|window| window.iter().zip(&pattern).all(is_like))
        };
        let count = source
            .compile(target)?
            .disassemble()?
            .lines()
            .filter(matches)
            .count();
        ensure!(
            self.counts.contains(&count),
            "{count} of `{}`, not {:?}",
            self.pattern,
            self.counts
        );
        Ok(())
    }
}

/// Where each distinct failure happened.
#[derive(Default)]
struct Failures(BTreeMap<String, Vec<String>>);

impl Failures {
    fn note(&mut self, place: impl ToString, result: Result<()>) {
        if let Err(error) = result {
            self.0
                .entry(format!("{error:#}"))
                .or_default()
                .push(place.to_string());
        }
    }

    fn finish(self, runs: usize) -> Result<usize> {
        let report: Vec<_> = self
            .0
            .iter()
            .map(|(error, places)| format!("{}\n    on {}", error.trim_end(), places.join("; ")))
            .collect();
        ensure!(report.is_empty(), "{}", report.join("\n"));
        Ok(runs)
    }
}
