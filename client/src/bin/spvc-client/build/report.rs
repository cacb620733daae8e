//! What became of a build's jobs: the summary line and the JSON report.

use std::fmt;

use serde::Serialize;
use spvc_client::{
    path_to_name,
    proto::{CompileResponse, Diagnostic},
};

use super::manifest::Job;

#[derive(Serialize)]
pub(super) struct Report {
    pub(super) summary: Summary,
    jobs: Vec<JobReport>,
}

#[derive(Serialize)]
pub(super) struct Summary {
    jobs: usize,
    hits: usize,
    misses: usize,
    failures: usize,
    skipped: usize,
    written: usize,
}

#[derive(Default, Serialize)]
pub(super) struct JobReport {
    source: String,
    target: String,
    features: String,
    permutation: Vec<String>,
    output: String,
    pub(super) status: Status,
    pub(super) written: bool,
    key: Option<String>,
    cache: Option<String>,
    compiler: Option<String>,
    pub(super) diagnostics: Vec<Diagnostic>,
}

#[derive(Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Status {
    Hit,
    Miss,
    Failed,
    #[default]
    Skipped,
}

impl Report {
    pub(super) fn new(jobs: Vec<JobReport>) -> Self {
        let count = |status| jobs.iter().filter(|job| job.status == status).count();
        let summary = Summary {
            jobs: jobs.len(),
            hits: count(Status::Hit),
            misses: count(Status::Miss),
            failures: count(Status::Failed),
            skipped: count(Status::Skipped),
            written: jobs.iter().filter(|job| job.written).count(),
        };
        Self { summary, jobs }
    }
}

impl JobReport {
    pub(super) fn not_run(job: &Job) -> Self {
        Self {
            source: path_to_name(&job.source),
            target: job.target.clone(),
            features: job.feature_set.clone(),
            permutation: job.permutation.clone(),
            output: job.output.as_ref().map(path_to_name).unwrap_or_default(),
            ..Self::default()
        }
    }

    pub(super) fn compiled(&mut self, response: &CompileResponse) {
        let hit = response.cache.starts_with("hit");
        self.status = if hit { Status::Hit } else { Status::Miss };
        self.key = Some(response.key.clone());
        self.cache = Some(response.cache.clone());
        self.compiler = Some(response.compiler.clone());
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            jobs,
            hits,
            misses,
            failures,
            skipped,
            written,
        } = self;
        write!(
            formatter,
            "jobs: {jobs}, hits: {hits}, misses: {misses}, failures: {failures}, "
        )?;
        if *skipped > 0 {
            write!(formatter, "skipped: {skipped}, ")?;
        }
        write!(formatter, "written: {written}")
    }
}
