//! The input of a front end.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use spvc_frontend::preprocess::File;

use crate::{
    Error, ErrorKind, Job, LanguageId, Options, Source,
    language::{Language, headers::Headers},
};

/// A job without all that cannot change its module, as far as that can be told without compiling it.
/// Jobs that have the same unit share one build.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TranslationUnit {
    pub(crate) language: LanguageId,
    pub(crate) options: Options,
    pub(crate) source: Source,
    /// The defines that are left for the front end to apply.
    pub(crate) defines: Vec<String>,
    /// Directives that come before the source.
    pub(crate) preamble: String,
    /// The extensions that the source cannot do without.
    pub(crate) required_extensions: Vec<String>,
    /// Those that the module must not list, since only the text turns them on.
    pub(crate) implied_extensions: Vec<String>,
    /// The files that debug info names, with the source first. Empty without debug info. A file has
    /// its text only if the front end cannot take that from the source.
    pub(crate) debug_files: Vec<File>,
    /// The files that a front end with its own preprocessor may include.
    pub(crate) headers: Headers,
}

impl TranslationUnit {
    /// The unit of a source that is one file, and that is compiled as it stands.
    pub(crate) fn of_one_file(job: &Job) -> Self {
        let debug_file = job.options.debug_info.then(|| File {
            name: job.debug_name(&job.file_name),
            text: Default::default(),
        });
        Self {
            language: job.language.clone(),
            options: job.options.clone(),
            source: job.source.clone(),
            defines: Vec::new(),
            headers: Headers::default(),
            preamble: String::new(),
            required_extensions: Vec::new(),
            implied_extensions: Vec::new(),
            debug_files: debug_file.into_iter().collect(),
        }
    }

    /// The unit with only as much of its target as can bear on its front end's module.
    pub(crate) fn narrowed<'w>(&self, words: impl FnOnce() -> Cow<'w, [u32]>) -> Cow<'_, Self> {
        let mut unit = Cow::Borrowed(self);
        if !self.options.target.is_narrow() {
            unit.to_mut().options.target.narrow_to_module(&words());
        }
        unit
    }

    /// What debug info calls the source, if there is to be any.
    pub(crate) fn debug_name(&self) -> Option<&str> {
        self.debug_files.first().map(|file| file.name.as_str())
    }

    /// The entry point that the driver has to pick out of the front end's module.
    pub(crate) fn entry_to_keep(&self, language: &dyn Language) -> Option<&str> {
        (self.options.entry.as_deref()).filter(|_| language.keeps_all_entry_points())
    }

    /// Hashes the serialized unit, so that no field can be forgotten.
    pub(crate) fn hash(&self) -> Result<blake3::Hash, Error> {
        let hasher = postcard::to_io(self, blake3::Hasher::new());
        let hasher = hasher.map_err(|error| ErrorKind::Internal.because(error))?;
        Ok(hasher.finalize())
    }
}
