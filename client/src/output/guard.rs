//! Keeps a run's outputs from replacing its inputs or one another, by whatever paths they are named.

use std::{
    collections::{HashMap, HashSet},
    fmt,
    fs::{self, File, Metadata},
    io,
    os::{
        fd::AsFd,
        unix::fs::{FileTypeExt, MetadataExt},
    },
    path::{Path, PathBuf},
};

use super::destination::{Destination, folder_of};
use crate::{Config, Includes};

/// The files that one run reads and writes. The path `-` is standard input or output.
///
/// Add every source, and then every output. Includes are found while sources compile, so before an
/// output is written, ask [`Self::check_includes`] too.
pub struct OutputGuard {
    inputs: HashSet<FileId>,
    includes: Includes,
    /// Whether each is written as a stream.
    outputs: HashMap<Output, bool>,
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

/// The same for every path, link and descriptor that leads to one file.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct FileId {
    device: u64,
    inode: u64,
}

/// A file that exists, or else the nearest folder that does and the way on from there.
#[derive(PartialEq, Eq, Hash)]
struct Output {
    existing: FileId,
    missing: PathBuf,
}

impl OutputGuard {
    /// Guards the files that `config` names, and all that `includes` and its clones read.
    pub fn new(config: &Config, includes: &Includes) -> Self {
        let mut guard = Self {
            inputs: HashSet::new(),
            includes: includes.clone(),
            outputs: HashMap::new(),
        };
        let settings = [&config.token_file, &config.ca_file].into_iter().flatten();
        settings.for_each(|path| guard.add_input(path));
        guard
    }

    /// Notes a file that the run reads.
    pub fn add_input(&mut self, path: impl AsRef<Path>) {
        let metadata = match path.as_ref() {
            path if path.as_os_str() == "-" => metadata_of(io::stdin()),
            path => fs::metadata(path),
        };
        // A terminal or a socket may well be both read and written.
        let file = metadata.ok().filter(Metadata::is_file);
        self.inputs.extend(file.as_ref().map(FileId::of));
    }

    /// Notes a file that the run will write.
    pub fn add_output(&mut self, path: impl AsRef<Path>) -> Result<(), Clash> {
        let Some((output, is_stream)) = Output::at(path.as_ref()) else {
            return Ok(());
        };
        if self.inputs.contains(&output.existing) {
            return Err(Clash::Input);
        }
        match self.outputs.insert(output, is_stream) {
            Some(true) if is_stream => Err(Clash::Stream),
            Some(_) => Err(Clash::Output),
            None => Ok(()),
        }
    }

    /// Fails if the output is one of the includes that have been read so far.
    pub fn check_includes(&self, path: impl AsRef<Path>) -> Result<(), Clash> {
        match Output::at(path.as_ref()) {
            Some((output, _)) if self.includes.has_read(output.existing) => Err(Clash::Include),
            _ => Ok(()),
        }
    }
}

impl Output {
    /// Also says whether it is a stream. `None` for a device such as `/dev/null`, which takes any
    /// number of outputs, and for a path that cannot be followed, which cannot be written either.
    fn at(path: &Path) -> Option<(Self, bool)> {
        let new = |existing: &Metadata, missing: &Path| Self {
            existing: FileId::of(existing),
            missing: missing.into(),
        };
        let stream = |metadata: io::Result<Metadata>| {
            let metadata = metadata.ok().filter(|it| !it.file_type().is_char_device());
            Some((new(&metadata?, "".as_ref()), true))
        };
        if path.as_os_str() == "-" {
            return stream(metadata_of(io::stdout()));
        }
        match Destination::of(path).ok()? {
            Destination::File(_, metadata) => Some((new(&metadata, "".as_ref()), false)),
            Destination::Inherited(file) => stream(file.metadata()),
            Destination::Stream(path) => stream(fs::metadata(path)),
            Destination::New(path) => path.ancestors().find_map(|first_missing| {
                let folder = fs::metadata(folder_of(first_missing)).ok()?;
                let missing = path.strip_prefix(first_missing.parent()?).ok()?;
                Some((new(&folder, missing), false))
            }),
        }
    }
}

impl FileId {
    pub(crate) fn of(metadata: &Metadata) -> Self {
        Self {
            device: metadata.dev(),
            inode: metadata.ino(),
        }
    }
}

fn metadata_of(stream: impl AsFd) -> io::Result<Metadata> {
    File::from(stream.as_fd().try_clone_to_owned()?).metadata()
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
