//! A build manifest, and its jobs.

use std::{
    fs,
    ops::Range,
    path::{Path, PathBuf},
};

use serde::Deserialize;
use spvc_client::{
    Includes, name_to_path, path_to_name,
    proto::{CompileRequest, Diagnostic},
};

use super::group::Group;
use crate::{
    diagnostics,
    exit::{Exit, Outcome},
    files,
    options::device_files,
};

pub(super) struct Manifest {
    pub(super) compiler: Option<String>,
    pub(super) archive: Option<PathBuf>,
    pub(super) jobs: Vec<Job>,
    /// The jobs that are the stages of each pipeline. They come after all the others.
    pub(super) pipelines: Vec<Range<usize>>,
}

/// One source, for one target with one feature set, in one permutation.
pub(super) struct Job {
    pub(super) source: PathBuf,
    /// The source and the defines, as an archive's index has them.
    pub(super) name: String,
    pub(super) indexed_defines: String,
    pub(super) target: String,
    pub(super) feature_set: String,
    /// `NAME=VALUE`, for each name that is permuted.
    pub(super) permutation: Vec<String>,
    pub(super) includes: Includes,
    pub(super) output: Option<PathBuf>,
    pub(super) symbol: Option<String>,
    pub(super) reflection: Option<PathBuf>,
    /// Where the layout goes, if this is the first stage of a pipeline.
    pub(super) layout: Option<PathBuf>,
    pub(super) language: Option<String>,
    pub(super) options: CompileRequest,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    compiler: Option<String>,
    archive: Option<PathBuf>,
    #[serde(default)]
    compile: Vec<Group>,
    #[serde(default)]
    pipeline: Vec<Group>,
}

impl Manifest {
    /// `archive` is that of the command line.
    pub(super) fn read(
        path: &Path,
        archive: Option<PathBuf>,
        includes: &Includes,
    ) -> Outcome<Self> {
        let unreadable = |error| Exit::Usage.because(files::cannot("read", path, error));
        let text = fs::read_to_string(path).map_err(unreadable)?;
        let document = parse(text.trim_start_matches('\u{feff}'), path)?;

        let folder = path.parent().unwrap_or(path);
        if document.compile.is_empty() && document.pipeline.is_empty() {
            let cause = format!("{} has no [[compile]] and no [[pipeline]]", path.display());
            return Err(Exit::Usage.because(cause));
        }
        let archive = archive.or(document.archive.as_ref().map(|it| folder.join(it)));
        let (mut jobs, mut pipelines) = (Vec::new(), Vec::new());
        for (kind, groups) in [
            ("compile", &document.compile),
            ("pipeline", &document.pipeline),
        ] {
            for (number, group) in (1..).zip(groups) {
                let place = format!("{}, [[{kind}]] number {number}", path.display());
                let invalid = |cause| Exit::Usage.because(format!("{place}: {cause}"));
                let start = jobs.len();
                jobs.extend(
                    group
                        .expand((kind == "pipeline", archive.is_some()), folder, includes)
                        .map_err(invalid)?,
                );
                if let count @ 1.. = group.stages.len() {
                    pipelines.extend((start..jobs.len()).step_by(count).map(|it| it..it + count));
                }
            }
        }
        let compiler = document.compiler;
        Ok(Self {
            compiler,
            archive,
            jobs,
            pipelines,
        })
    }
}

impl Job {
    pub(super) fn outputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.layout
            .iter()
            .chain(&self.reflection)
            .chain(&self.output)
    }

    /// Its source, and the files of its devices.
    pub(super) fn inputs(&self) -> impl Iterator<Item = PathBuf> {
        let devices = device_files(&self.options.devices).map(|it| name_to_path(it));
        devices.chain([self.source.clone()])
    }

    pub(super) fn request(&self, source: CompileRequest) -> CompileRequest {
        CompileRequest {
            source: source.source,
            kir: source.kir,
            file_name: source.file_name,
            language: self.language.clone().unwrap_or(source.language),
            ..self.options.clone()
        }
    }
}

fn parse(text: &str, path: &Path) -> Outcome<Document> {
    toml::from_str(text).map_err(|error| {
        let before = &text[..text.floor_char_boundary(error.span().unwrap_or_default().start)];
        let manifest = CompileRequest {
            source: text.to_owned().into(),
            file_name: path_to_name(path),
            ..Default::default()
        };
        let diagnostic = Diagnostic {
            line: before.split('\n').count() as u32,
            column: before
                .chars()
                .rev()
                .take_while(|&each| each != '\n')
                .count() as u32
                + 1,
            ..diagnostics::error_at(&manifest.file_name, error.message())
        };
        diagnostics::print(&diagnostic, &manifest);
        Exit::Usage
    })
}
