//! Keeps a run's outputs from replacing its inputs or one another, by whatever paths they are named.

use std::{collections::HashSet, fmt, io, path::Path};

use super::{Output, output_at};
use crate::{Config, Includes, file_id::FileId};

/// The files that one run reads and writes. The path `-` is standard input or output.
///
/// Add every source, and then every output. Includes are found while sources compile, so before an
/// output is written, ask [`Self::check_includes`] too.
pub struct OutputGuard {
    inputs: HashSet<FileId>,
    includes: Includes,
    outputs: HashSet<Output>,
}

/// Why an output must not be written. It reads as the rest of a sentence that starts with the path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clash {
    /// It is a source, a manifest, or a file of the client's settings.
    Input,
    /// A source includes it.
    Include,
    /// It is another output.
    Output,
    /// Another output goes to the same stream. Neither would be lost, but they would run together.
    Stream,
}

impl OutputGuard {
    /// Guards the files that `config` names, and all that `includes` and its clones read.
    pub fn new(config: &Config, includes: &Includes) -> Self {
        let mut guard = Self {
            inputs: HashSet::new(),
            includes: includes.clone(),
            outputs: HashSet::new(),
        };
        let settings = [&config.token_file, &config.ca_file].into_iter().flatten();
        settings.for_each(|path| guard.add_input(path));
        #[cfg(feature = "cli")]
        for path in crate::response_files::READ.lock().unwrap().iter() {
            guard.add_input(path);
        }
        guard
    }

    /// Notes a file that the run reads.
    pub fn add_input(&mut self, path: impl AsRef<Path>) {
        // A terminal or a socket may well be both read and written.
        self.inputs.extend(match path.as_ref() {
            path if path.as_os_str() == "-" => {
                FileId::of_stream(io::stdin()).and_then(|(id, is_file)| is_file.then_some(id))
            }
            path => path
                .metadata()
                .ok()
                .filter(|it| it.is_file())
                .and_then(|it| FileId::of(path, &it)),
        });
    }

    /// Notes a file that the run will write.
    pub fn add_output(&mut self, path: impl AsRef<Path>) -> Result<(), Clash> {
        let Some(output) = output(path.as_ref()) else {
            return Ok(());
        };
        let has = |output| self.outputs.contains(&output);
        match output {
            Output::File(id) | Output::Stream(id) if self.inputs.contains(&id) => Err(Clash::Input),
            Output::File(id) if has(Output::Stream(id)) => Err(Clash::Output),
            Output::Stream(id) if has(Output::File(id)) => Err(Clash::Output),
            Output::Stream(id) if has(Output::Stream(id)) => Err(Clash::Stream),
            _ => self
                .outputs
                .insert(output)
                .then_some(())
                .ok_or(Clash::Output),
        }
    }

    /// Fails if the output is one of the includes that have been read so far.
    pub fn check_includes(&self, path: impl AsRef<Path>) -> Result<(), Clash> {
        match output(path.as_ref()) {
            Some(Output::File(id) | Output::Stream(id)) if self.includes.has_read(id) => {
                Err(Clash::Include)
            }
            _ => Ok(()),
        }
    }
}

/// `None` for a device such as `/dev/null`, which takes any number of outputs, and for a path that cannot be
/// followed, which cannot be written either.
fn output(path: &Path) -> Option<Output> {
    match path.as_os_str() == "-" {
        true => Some(Output::Stream(FileId::of_stream(io::stdout())?.0)),
        false => output_at(path),
    }
}

impl fmt::Display for Clash {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Input => "is an input, and would be overwritten",
            Self::Include => "is included by a source, and would be overwritten",
            Self::Output | Self::Stream => "would be written twice, as two different outputs",
        })
    }
}

impl std::error::Error for Clash {}
