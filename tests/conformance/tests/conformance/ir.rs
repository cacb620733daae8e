//! What must hold of every program's IR: it can be printed and read back, built as data, and
//! lowered without the workarounds.

use std::{fs, path::Path};

use anyhow::{Context, Result, anyhow, bail, ensure};
use fastrand::Rng;
use libtest_mimic::Trial;
use spvc_codegen::{Api, Target, Workaround, Workarounds};
use spvc_conformance::{Refused, Source, cases, every_target, programs::Program, sweep::Subject};

use crate::{EXAMPLES, trial};

const APIS: [Api; 3] = [Api::Vulkan, Api::OpenGl, Api::OpenCl];

/// The names and texts of some programs.
type Corpus = Vec<(String, String)>;
type Load = fn() -> Result<Corpus>;
type Check = fn(&Source, &mut Rng) -> Result<()>;

pub(crate) fn trials() -> Vec<Trial> {
    let corpora: [(_, Load); _] = [
        ("cases", case_files),
        ("examples", examples),
        ("random", random_programs),
    ];
    let checks: [(_, Check); _] = [
        ("printed_text_compiles_alike", printed_text_compiles_alike),
        (
            "verified_module_compiles_alike",
            verified_module_compiles_alike,
        ),
        ("valid_without_workarounds", valid_without_workarounds),
    ];
    let mut trials = vec![trial(
        "ir::optimized_programs_run_alike".into(),
        optimized_programs_run_alike,
    )];
    for (corpus_name, corpus) in corpora {
        for (check_name, check) in checks {
            trials.push(trial(
                format!("ir::{check_name}::{corpus_name}"),
                move || {
                    let (random, mut count) = (&mut Rng::with_seed(0), 0);
                    for (name, text) in corpus()? {
                        // Some cases show what the checker refuses.
                        if let Some(source) = unless_refused(Source::new(&text, None))? {
                            check(&source, random).context(name)?;
                            count += 1;
                        }
                    }
                    ensure!(count >= 8, "only {count} programs pass the checker");
                    Ok(())
                },
            ));
        }
    }
    trials
}

fn case_files() -> Result<Corpus> {
    let cases = cases::load(Path::new(cases::FOLDER))?.into_iter();
    Ok(cases.map(|case| (case.name, case.text)).collect())
}

fn examples() -> Result<Corpus> {
    let mut corpus = Vec::new();
    for entry in fs::read_dir(EXAMPLES)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "kir") {
            corpus.push((path.display().to_string(), fs::read_to_string(path)?));
        }
    }
    corpus.sort();
    Ok(corpus)
}

fn random_programs() -> Result<Corpus> {
    let programs = (0..12).flat_map(|seed| [Program::new(seed), Program::of_layout(seed)]);
    Ok(programs.map(|it| (it.name(), it.text())).collect())
}

fn optimized_programs_run_alike() -> Result<()> {
    for program in (0..400).flat_map(|seed| [Program::new(seed), Program::of_layout(seed)]) {
        let (source, launch) = (Source::new(&program.text(), None)?, program.launch());
        let (module, source_map) = source.0.clone().into_parts();
        let mut editor = spvc_ir::build::Editor::new(module);
        spvc_optimize::clean(&mut editor);
        spvc_optimize::unroll(&mut editor);
        let unrolled = spvc_ir::Program::from_module(editor.module, source_map);
        let optimized = unrolled
            .and_then(|it| spvc_optimize::program(&it))
            .map_err(|it| anyhow!("{}: {it}", program.name()))?;
        let results = Source(optimized.context("it grew too large")?)
            .interpret(&launch)
            .context(program.name())?;
        ensure!(
            results == source.interpret(&launch)?,
            "{} differs",
            program.name()
        );
    }
    Ok(())
}

fn printed_text_compiles_alike(source: &Source, random: &mut Rng) -> Result<()> {
    let text = source.0.to_kir();
    let compare = |random: &mut Rng| {
        let read = Source::new(&text, None)?;
        ensure!(read.0.to_kir() == text, "it prints as\n{}", read.0.to_kir());
        compile_alike(source, &read, random)
    };
    compare(random).with_context(|| format!("printed as\n{text}"))
}

fn verified_module_compiles_alike(source: &Source, random: &mut Rng) -> Result<()> {
    let (module, source_map) = source.0.clone().into_parts();
    let built = Source(spvc_ir::Program::from_module(module, source_map)?);
    compile_alike(source, &built, random)
}

/// Both give the same words and reflection, or both are refused.
fn compile_alike(first: &Source, second: &Source, random: &mut Rng) -> Result<()> {
    for target in APIS.map(|api| some_target(api, random)) {
        let [first, second] = [first, second].map(|it| unless_refused(it.emit(&target)));
        let (first, second) = match (first?, second?) {
            (Some(first), Some(second)) => (first, second),
            (None, None) => continue,
            _ => bail!("only one is refused for {target}"),
        };
        if first.words != second.words {
            let (first, second) = (first.disassemble()?, second.disassemble()?);
            let difference = first.lines().zip(second.lines()).find(|(a, b)| a != b);
            bail!("the modules for {target} differ: {difference:?}");
        }
        ensure!(
            first.reflection == second.reflection,
            "the reflections for {target} differ"
        );
    }
    Ok(())
}

fn valid_without_workarounds(source: &Source, random: &mut Rng) -> Result<()> {
    for target in APIS.map(|api| some_target(api, random)) {
        let Some(module) = unless_refused(source.emit(&target))? else {
            continue;
        };
        // Raw instructions can make a module invalid, as some cases show.
        if source.0.has_raw_instructions() && module.validate().is_err() {
            continue;
        }
        for disabled in [Workarounds::ALL, Workarounds::from_bits(random.u64(..))] {
            let validate = || source.emit_without(&target, disabled)?.validate();
            validate().with_context(|| {
                let names = Workaround::ALL.iter().filter(|it| disabled.contains(**it));
                format!("for {target}, without {:?}", names.collect::<Vec<_>>())
            })?;
        }
    }
    Ok(())
}

fn some_target(api: Api, random: &mut Rng) -> Target {
    random
        .choice(every_target(api, &[]))
        .expect("every API has a target")
}

fn unless_refused<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is::<Refused>() => Ok(None),
        other => other.map(Some),
    }
}
