//! A source as a stage of a pipeline: `FILE`, `FILE#STAGE` or `FILE#STAGE=ENTRY`.

use std::path::{Path, PathBuf};

use spvc_client::{proto::CompileRequest, split_fragment};

use crate::files;

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct StageSource {
    pub(crate) path: PathBuf,
    stage: String,
    entry: String,
}

impl StageSource {
    pub(crate) fn parse(text: &Path) -> Self {
        let (path, fragment) = split_fragment(text);
        let (stage, entry) = fragment.split_once('=').unwrap_or((&fragment, ""));
        Self {
            path,
            stage: stage.into(),
            entry: entry.into(),
        }
    }

    /// A source that is compiled by itself.
    pub(crate) fn whole(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            ..Self::default()
        }
    }

    /// What its outputs are called, given the part of its path that counts. Two stages of one file differ in
    /// their entry points, or else in their stages.
    pub(crate) fn stem(&self, path: &Path) -> PathBuf {
        let part = [&self.entry, &self.stage]
            .into_iter()
            .find(|it| !it.is_empty());
        files::stem(path).with_added_extension(part.map_or("", String::as_str))
    }

    pub(crate) fn apply_to(&self, mut request: CompileRequest) -> CompileRequest {
        for (own, field) in [
            (&self.stage, &mut request.stage),
            (&self.entry, &mut request.entry),
        ] {
            if !own.is_empty() {
                field.clone_from(own);
            }
        }
        request
    }
}
