//! The outputs that are about a whole build: its archive and its depfile.

use std::{
    collections::{BTreeSet, HashSet},
    path::{Path, PathBuf},
};

use bytes::Bytes;
use spvc_client::{
    OutputGuard,
    archive::{self, Entry},
    depfile_path, depfile_rule, name_to_path, path_to_name,
    proto::CompileResponse,
};

use super::manifest::Job;
use crate::{exit::Outcome, files};

#[derive(Default)]
pub(super) struct Whole {
    archive: Option<PathBuf>,
    depfile: Option<PathBuf>,
    depfile_target: Option<String>,
    /// For the archive, each job's position and its module, of which equal ones are kept once.
    modules: Vec<(usize, Bytes)>,
    distinct: HashSet<Bytes>,
    included: BTreeSet<String>,
}

impl Whole {
    pub(super) fn new(
        archive: Option<PathBuf>,
        depfile: Option<PathBuf>,
        depfile_target: Option<String>,
    ) -> Self {
        Self {
            archive,
            depfile,
            depfile_target,
            ..Self::default()
        }
    }

    pub(super) fn outputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.depfile.iter().chain(&self.archive)
    }

    pub(super) fn add(&mut self, job: usize, response: &CompileResponse) {
        self.included.extend(response.included.iter().cloned());
        if self.archive.is_some() {
            self.distinct.insert(response.module.clone());
            self.modules.extend(
                self.distinct
                    .get(&response.module)
                    .map(|it| (job, it.clone())),
            );
        }
    }

    /// Every job must have succeeded. `inputs` are the manifest and the jobs' own files.
    pub(super) fn write(&self, jobs: &[Job], inputs: &[&Path], guard: &OutputGuard) -> Outcome {
        for path in self.outputs() {
            files::unless_clashing(path, guard.check_includes(path))?;
        }
        if let Some(path) = &self.depfile {
            let mut names = BTreeSet::from_iter(inputs.iter().map(path_to_name));
            names.extend(self.included.iter().cloned());
            let rule = self
                .targets(jobs)
                .and_then(|targets| depfile_rule(&targets, names));
            files::write(
                path,
                name_to_path(&files::written(path, rule)?)
                    .as_os_str()
                    .as_encoded_bytes(),
            )?;
        }
        let Some(path) = &self.archive else {
            return Ok(());
        };
        let entries = self
            .modules
            .iter()
            .map(|(job, module)| entry(&jobs[*job], module));
        let contents = files::written(path, archive::write(entries.collect()))?;
        match files::is_standard_stream(path) {
            true => files::print(contents),
            false => files::written(path, spvc_client::write_if_changed(path, &contents)).map(drop),
        }
    }

    fn targets(&self, jobs: &[Job]) -> std::io::Result<String> {
        if let Some(target) = &self.depfile_target {
            return depfile_path(target);
        }
        let outputs = self
            .archive
            .iter()
            .chain(jobs.iter().flat_map(|it| &it.output));
        let names = outputs.map(|it| depfile_path(&path_to_name(it)));
        Ok(names.collect::<Result<Vec<_>, _>>()?.join(" "))
    }
}

fn entry<'a>(job: &'a Job, module: &'a [u8]) -> Entry<'a> {
    Entry {
        name: &job.name,
        defines: &job.indexed_defines,
        stage: &job.options.stage,
        entry_point: &job.options.entry,
        target: &job.target,
        features: &job.feature_set,
        module,
    }
}
