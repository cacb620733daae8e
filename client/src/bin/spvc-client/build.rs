//! `build`: everything that a manifest lists, as one batch.

mod manifest;
mod permutations;
mod report;

use std::{
    collections::{BTreeMap, HashSet},
    io::Write,
    path::{Path, PathBuf},
};

use clap::Args;
use futures_util::StreamExt;
use indicatif::{ProgressBar, ProgressStyle};
use spvc_client::{
    Client, Config, Result,
    proto::{CompileRequest, CompileResponse, Diagnostic},
};

use self::{
    manifest::{Job, Manifest},
    report::{JobReport, Report, Status},
};
use crate::{
    compile::dooms_the_rest,
    diagnostics,
    embed::Format,
    exit::{Exit, Outcome, worse},
    files,
};

#[derive(Args)]
#[command(after_help = r#"A manifest, with paths relative to its folder:
  [[compile]]
  sources = ["kernels/*.kir"]
  targets = ["vulkan1.2", "opencl1.2"]
  features = { bare = [], full = ["all"] }
  output = "out/{target}/{features}/{name}.spv"

  [[compile]]
  sources = ["shaders/*.frag"]
  include-dirs = ["shaders/include"]
  permutations = { QUALITY = [0, 1, 2] }
  output = "out/{name}.q{QUALITY}.h""#)]
pub(crate) struct BuildArguments {
    /// The TOML file that lists sources, targets and feature sets
    manifest: PathBuf,
    /// Go on with the other jobs after one fails
    #[arg(short, long)]
    keep_going: bool,
    /// Write what became of each job as JSON; - is standard output
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Print only errors and warnings
    #[arg(short, long)]
    quiet: bool,
}

pub(crate) async fn build(mut config: Config, arguments: BuildArguments) -> Outcome {
    let Manifest { compiler, jobs } = Manifest::read(&arguments.manifest)?;
    config.compiler = config.compiler.or(compiler);
    let client = Client::new(config)?;
    let mut build = Build::new(&jobs, arguments.quiet);

    let requests = build.read_sources();
    if build.outcome.is_ok() || arguments.keep_going {
        let with_includes = |(job, request): &(usize, CompileRequest)| {
            (request.clone(), jobs[*job].includes.clone())
        };
        let mut results = client.compile_batch_with(requests.iter().map(with_includes));
        while let Some((position, result)) = results.next().await {
            let hopeless = result.as_ref().is_err_and(dooms_the_rest);
            let (job, request) = &requests[position];
            build.finish(*job, request, result);
            if hopeless || (build.outcome.is_err() && !arguments.keep_going) {
                break;
            }
        }
    }
    build.progress.finish_and_clear();

    let report = Report::new(build.reports);
    if !arguments.quiet {
        let _ = writeln!(std::io::stderr(), "{}", report.summary);
    }
    let write = |path: PathBuf| files::write(&path, &files::json(&report));
    worse(build.outcome, arguments.report.map_or(Ok(()), write))
}

struct Build<'a> {
    jobs: &'a [Job],
    reports: Vec<JobReport>,
    progress: ProgressBar,
    /// A mistake in a source is reported once, not once for each of its targets.
    printed: HashSet<Diagnostic>,
    outcome: Outcome,
}

impl<'a> Build<'a> {
    fn new(jobs: &'a [Job], quiet: bool) -> Self {
        // The bar draws itself only on a terminal.
        let progress = match quiet {
            true => ProgressBar::hidden(),
            false => ProgressBar::new(jobs.len() as u64),
        };
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {elapsed}");
        Self {
            jobs,
            reports: jobs.iter().map(JobReport::not_run).collect(),
            progress: progress.with_style(style.expect("the template is valid")),
            printed: HashSet::new(),
            outcome: Ok(()),
        }
    }

    /// The request of each job whose source can be read. A source is read once, so all of its
    /// outputs come from one version of it.
    fn read_sources(&mut self) -> Vec<(usize, CompileRequest)> {
        let mut sources = BTreeMap::new();
        let mut requests = Vec::new();
        for (index, job) in self.jobs.iter().enumerate() {
            let path = &job.source;
            let read =
                || files::read_source(path).map_err(|error| files::cannot("read", path, error));
            match sources.entry(path).or_insert_with(read) {
                Ok(source) => requests.push((index, job.request(source.clone()))),
                Err(cause) => {
                    self.fail_on_file(index, cause);
                    self.progress.inc(1);
                }
            }
        }
        requests
    }

    fn finish(&mut self, index: usize, request: &CompileRequest, result: Result<CompileResponse>) {
        match result {
            Ok(response) => {
                self.tell(index, &response.warnings, request);
                self.reports[index].compiled(&response);
                match write_outputs(&self.jobs[index], response) {
                    Ok(written) => self.reports[index].written = written,
                    Err(cause) => self.fail_on_file(index, &cause),
                }
            }
            Err(error) => {
                self.tell(index, &diagnostics::of_error(&error, request), request);
                self.fail(index, Exit::for_error(&error));
            }
        }
        self.progress.inc(1);
    }

    fn fail_on_file(&mut self, index: usize, cause: &str) {
        let diagnostic = diagnostics::error_at("", cause);
        self.tell(index, &[diagnostic], &CompileRequest::default());
        self.fail(index, Exit::Refused);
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

/// Returns whether any file changed.
fn write_outputs(job: &Job, response: CompileResponse) -> Result<bool, String> {
    let write = |path: &Path, contents: &[u8]| {
        spvc_client::write_if_changed(path, contents)
            .map_err(|error| files::cannot("write", path, error))
    };
    let contents =
        Format::of(&job.output).render(&response.module, &job.output, job.symbol.as_deref());
    let mut written = write(&job.output, &contents)?;
    if let Some(path) = &job.reflection {
        written |= write(path, &files::json(&response.reflection.unwrap_or_default()))?;
    }
    Ok(written)
}
