//! `build`: everything that a manifest lists, as one batch.

mod answers;
mod group;
mod manifest;
mod permutations;
mod report;
mod sources;
mod whole;

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    fs::File,
    io::{Read, Write},
    path::{Path, PathBuf},
};

use clap::Args;
use futures_util::StreamExt;
use indicatif::{ProgressBar, ProgressStyle};
use spvc_client::{
    Client, Config, Includes, OutputGuard, Result, path_to_name,
    proto::{CompileRequest, Diagnostic},
};

use self::{
    answers::{Answer, answers, sent},
    manifest::{Job, Manifest},
    report::{JobReport, Report, Status},
    whole::Whole,
};
use crate::{
    compile::dooms_the_rest,
    diagnostics,
    embed::Format,
    exit::{Exit, Outcome, worse},
    files,
};

#[derive(Args)]
#[command(after_help = r#"A manifest, with paths relative to its directory:
  [[compile]]
  sources = ["kernels/*.kir"]
  targets = ["vulkan1.2", "opencl1.2"]
  features = { bare = [], full = ["all"] }
  output = "out/{target}/{features}/{name}.spv"

  [[compile]]
  sources = ["shaders/*.frag"]
  include-dirs = ["shaders/include"]
  permutations = { QUALITY = [0, 1, 2] }
  output = "out/{name}.q{QUALITY}.h"

  [[pipeline]]
  stages = ["lit.vert", "lit.frag"]
  device = ["VP_ANDROID_baseline_2022", "desktop.json"]
  layout = "out/lit.json""#)]
pub(crate) struct BuildArguments {
    /// The TOML file that lists sources, targets and feature sets
    manifest: PathBuf,
    /// Go on with the other jobs after one fails
    #[arg(short, long)]
    keep_going: bool,
    /// Write what became of each job as JSON; - is standard output
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Put all the modules in this one file, in place of the manifest's `archive`
    #[arg(long, value_name = "FILE")]
    archive: Option<PathBuf>,
    /// Write a Make rule that lists the manifest, and every source, include and device
    #[arg(long, value_name = "FILE")]
    depfile: Option<PathBuf>,
    /// That rule's target, such as a stamp file [default: the archive and every module]
    #[arg(long, value_name = "FILE", requires = "depfile")]
    depfile_target: Option<PathBuf>,
    /// Print only errors and warnings
    #[arg(short, long)]
    quiet: bool,
}

pub(crate) async fn build(mut config: Config, arguments: BuildArguments) -> Outcome {
    let includes = Includes::default();
    let Manifest {
        compiler,
        archive,
        jobs,
        pipelines,
    } = Manifest::read(&arguments.manifest, arguments.archive, &includes)?;
    let whole = Whole::new(
        archive,
        arguments.depfile,
        arguments.depfile_target.map(path_to_name),
    );
    let mut guard = OutputGuard::new(&config, &includes);
    let sources: BTreeSet<_> = jobs.iter().flat_map(Job::inputs).collect();
    let inputs = Vec::from_iter(
        sources
            .iter()
            .chain([&arguments.manifest])
            .map(PathBuf::as_path),
    );
    inputs.iter().for_each(|it| guard.add_input(it));
    for output in jobs
        .iter()
        .flat_map(Job::outputs)
        .chain(&arguments.report)
        .chain(whole.outputs())
    {
        files::unless_clashing(output, guard.add_output(output))?;
    }
    config.compiler = config.compiler.or(compiler);
    let client = Client::new(config)?;
    let mut build = Build::new(&jobs, &guard, whole, arguments.quiet);

    let requests = build.read_sources();
    if build.outcome.is_ok() || arguments.keep_going {
        let (alone, linked) = sent(&requests, &pipelines);
        // A macro can name an include, so they are all known only when every job has its answer.
        let mut unanswered = alone.len() + linked.iter().map(|it| it.len()).sum::<usize>();
        let (mut results, mut waiting) = (
            answers(&client, &jobs, &requests, (alone, linked)),
            Vec::new(),
        );
        while let Some((job, result)) = results.next().await {
            unanswered -= 1;
            let hopeless = result.as_ref().is_err_and(dooms_the_rest);
            let request = requests[job].as_ref().expect("it was sent");
            if result.is_ok() && jobs[job].outputs().any(|path| could_be_included(path)) {
                waiting.push((job, request, result));
            } else {
                build.finish(job, request, result);
            }
            build.progress.inc(1);
            if hopeless || (build.outcome.is_err() && !arguments.keep_going) {
                break;
            }
        }
        if unanswered == 0 {
            for (job, request, result) in waiting {
                build.finish(job, request, result);
            }
        }
    }
    build.progress.finish_and_clear();
    build.outcome = build
        .outcome
        .and_then(|()| build.whole.write(&jobs, &inputs, &guard));

    let report = Report::new(build.reports);
    if !arguments.quiet {
        let _ = writeln!(std::io::stderr(), "{}", report.summary);
    }
    let write = |path: PathBuf| {
        files::unless_clashing(&path, guard.check_includes(&path))?;
        files::write(&path, &files::json(&report))
    };
    worse(build.outcome, arguments.report.map_or(Ok(()), write))
}

struct Build<'a> {
    jobs: &'a [Job],
    guard: &'a OutputGuard,
    whole: Whole,
    reports: Vec<JobReport>,
    progress: ProgressBar,
    /// A mistake in a source is reported once, not once for each of its targets.
    printed: HashSet<Diagnostic>,
    outcome: Outcome,
}

impl<'a> Build<'a> {
    fn new(jobs: &'a [Job], guard: &'a OutputGuard, whole: Whole, quiet: bool) -> Self {
        // The bar draws itself only on a terminal.
        let progress = match quiet {
            true => ProgressBar::hidden(),
            false => ProgressBar::new(jobs.len() as u64),
        };
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {elapsed}");
        Self {
            jobs,
            guard,
            whole,
            reports: jobs.iter().map(JobReport::not_run).collect(),
            progress: progress.with_style(style.expect("the template is valid")),
            printed: HashSet::new(),
            outcome: Ok(()),
        }
    }

    /// The request of each job, if its source can be read. A source is read once, so all of its
    /// outputs come from one version of it.
    fn read_sources(&mut self) -> Vec<Option<CompileRequest>> {
        let mut sources = BTreeMap::new();
        let mut requests = Vec::new();
        for (index, job) in self.jobs.iter().enumerate() {
            let path = &job.source;
            let read =
                || files::read_source(path).map_err(|error| files::cannot("read", path, error));
            match sources.entry(path).or_insert_with(read) {
                Ok(source) => requests.push(Some(job.request(source.clone()))),
                Err(cause) => {
                    requests.push(None);
                    self.fail_on_file(index, Exit::Refused, cause);
                    self.progress.inc(1);
                }
            }
        }
        requests
    }

    fn finish(&mut self, index: usize, request: &CompileRequest, result: Result<Answer>) {
        match result {
            Ok(answer) => {
                self.tell(index, &answer.response.warnings, request);
                self.reports[index].compiled(&answer.response);
                self.whole.add(index, &answer.response);
                match write_outputs(&self.jobs[index], answer, self.guard) {
                    Ok(written) => self.reports[index].written = written,
                    Err((exit, cause)) => self.fail_on_file(index, exit, &cause),
                }
            }
            Err(error) => {
                self.tell(index, &diagnostics::of_error(&error, request), request);
                self.fail(index, Exit::for_error(&error));
            }
        }
    }

    fn fail_on_file(&mut self, index: usize, exit: Exit, cause: &str) {
        let diagnostic = diagnostics::error_at("", cause);
        self.tell(index, &[diagnostic], &CompileRequest::default());
        self.fail(index, exit);
    }

    fn fail(&mut self, index: usize, exit: Exit) {
        self.reports[index].status = Status::Failed;
        self.outcome = worse(self.outcome, Err(exit));
    }

    fn tell(&mut self, index: usize, found: &[Diagnostic], request: &CompileRequest) {
        self.reports[index].diagnostics.extend_from_slice(found);
        let Job {
            target,
            feature_set,
            permutation,
            ..
        } = &self.jobs[index];
        for diagnostic in found {
            if self.printed.insert(diagnostic.clone()) {
                let mut diagnostic = diagnostic.clone();
                let values: String = permutation.iter().map(|it| format!(", {it}")).collect();
                diagnostic.message += &format!(" [{target}, {feature_set}{values}]");
                self.progress
                    .suspend(|| diagnostics::print(&diagnostic, request));
            }
        }
    }
}

/// Whether a file is there that is not plainly an earlier build's output.
fn could_be_included(path: &Path) -> bool {
    const JSON_OBJECT: &[u8] = b"{\n  \"";
    if !path.is_file() {
        return false;
    }
    let mut start = Vec::new();
    let _ = File::open(path).and_then(|file| file.take(32).read_to_end(&mut start));
    !(start.starts_with(JSON_OBJECT) || Format::has_rendered(&start))
}

/// Returns whether any file changed. The module goes last, as in `compile`.
fn write_outputs(
    job: &Job,
    Answer { response, layout }: Answer,
    guard: &OutputGuard,
) -> Result<bool, (Exit, String)> {
    for path in job.outputs() {
        let clashes = |clash| (Exit::Usage, files::clashes(path, clash));
        guard.check_includes(path).map_err(clashes)?;
    }
    let write = |path: &Path, contents: &[u8]| {
        spvc_client::write_if_changed(path, contents)
            .map_err(|error| (Exit::Refused, files::cannot("write", path, error)))
    };
    let mut written = false;
    if let Some(path) = &job.layout {
        written |= write(path, &files::json(&layout.unwrap_or_default()))?;
    }
    if let Some(path) = &job.reflection {
        written |= write(path, &files::json(&response.reflection.unwrap_or_default()))?;
    }
    if let Some(path) = &job.output {
        written |= write(
            path,
            &Format::of(path).render(&response.module, path, job.symbol.as_deref()),
        )?;
    }
    Ok(written)
}
