//! What `spvc-glslc`, `spvc-glslang` and `spvc-slangc` have in common. Paths are held as names, which
//! [`name_to_path`] turns back, and `-` is standard input or output.

use std::{
    fs,
    io::{self, Read, Write},
    mem::ManuallyDrop,
    path::Path,
};

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use tokio::runtime::{self, Runtime};

use crate::{
    Clash, Client, Config, Includes, OutputGuard, depfile_path, depfile_rule, name_to_path,
    names::word_to_name,
    path_to_name,
    proto::{CompileRequest, CompileResponse},
};

/// Of several files on one command line.
const FILES_AT_ONCE: usize = 16;

/// The extensions of the files of each stage.
pub const STAGE_EXTENSIONS: [&str; 14] = [
    "vert", "frag", "comp", "tesc", "tese", "geom", "task", "mesh", "rgen", "rint", "rahit",
    "rchit", "rmiss", "rcall",
];

/// One run of a program. It is never dropped, since the process's end closes everything sooner.
pub struct Run {
    pub client: Client,
    pub includes: Includes,
    guard: OutputGuard,
    runtime: Runtime,
}

impl Run {
    pub fn new(include_folders: &[String]) -> Result<ManuallyDrop<Self>, String> {
        let config = Config::from_env().map_err(|error| error.to_string())?;
        let includes = Includes::new(include_folders.iter().map(|it| name_to_path(it)));
        // One thread: on a hit, starting more would cost as much as the call.
        let runtime = runtime::Builder::new_current_thread().enable_all().build();
        Ok(ManuallyDrop::new(Self {
            guard: OutputGuard::new(&config, &includes),
            client: Client::new(config).map_err(|error| error.to_string())?,
            includes,
            runtime: runtime.map_err(|error| error.to_string())?,
        }))
    }

    /// Fails if an output would replace an input or another output.
    pub fn reserve(
        &mut self,
        inputs: impl IntoIterator<Item: AsRef<str>>,
        outputs: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<(), String> {
        inputs
            .into_iter()
            .for_each(|it| self.guard.add_input(name_to_path(it.as_ref())));
        check(outputs, |path| self.guard.add_output(path))
    }

    /// Gives the results in order. Nothing may be written before they are all there, since a macro can name an
    /// include.
    pub fn all<F: Future>(&self, jobs: impl Iterator<Item = F>) -> Vec<F::Output> {
        self.runtime
            .block_on(stream::iter(jobs).buffered(FILES_AT_ONCE).collect())
    }

    pub fn compile_all(
        &self,
        requests: Vec<CompileRequest>,
    ) -> Vec<crate::Result<CompileResponse>> {
        self.all(
            requests
                .into_iter()
                .map(|it| self.client.compile_with(it, &self.includes)),
        )
    }

    /// Writes the files in order, or none if a source includes one of them.
    pub fn write(&self, files: &[(&str, Bytes)]) -> Result<(), String> {
        check(files.iter().map(|it| it.0), |path| {
            self.guard.check_includes(path)
        })?;
        files
            .iter()
            .try_for_each(|(name, contents)| write(name, contents))
    }
}

fn check(
    outputs: impl IntoIterator<Item: AsRef<str>>,
    mut check: impl FnMut(&Path) -> Result<(), Clash>,
) -> Result<(), String> {
    outputs
        .into_iter()
        .try_for_each(|name| match check(&name_to_path(name.as_ref())) {
            // The texts of several files are printed one after another.
            Ok(()) | Err(Clash::Stream) => Ok(()),
            Err(clash) => Err(format!("'{}' {clash}", in_one_line(name.as_ref()))),
        })
}

/// The program's arguments, with those of its response files.
pub fn arguments() -> Result<Vec<String>, String> {
    Ok(crate::command_line()?
        .iter()
        .map(|it| word_to_name(it))
        .collect())
}

/// The name of the file that an argument gives.
pub fn file_name(argument: &str) -> String {
    path_to_name(name_to_path(argument))
}

pub fn read(name: &str) -> io::Result<Bytes> {
    let mut source = Vec::new();
    match name {
        "-" => _ = io::stdin().read_to_end(&mut source)?,
        _ => source = fs::read(name_to_path(name))?,
    }
    Ok(source.into())
}

pub fn write(name: &str, contents: &[u8]) -> Result<(), String> {
    let written = if name == "-" {
        let mut output = io::stdout().lock();
        output.write_all(contents).and_then(|()| output.flush())
    } else {
        crate::write_whole(name_to_path(name), contents)
    };
    written.map_err(|error| format!("cannot open output file: '{}': {error}", in_one_line(name)))
}

/// The bytes of the rule that a file depends on these. With `target`, that is written in the file's place.
pub fn rule(
    file: &str,
    target: Option<&str>,
    inputs: impl IntoIterator<Item: AsRef<str>>,
) -> Result<Bytes, String> {
    let target = target.map_or_else(|| depfile_path(file), |it| Ok(it.into()));
    let rule = target
        .and_then(|it| depfile_rule(&it, inputs))
        .map_err(|error| error.to_string())?;
    Ok(name_to_path(&rule)
        .into_os_string()
        .into_encoded_bytes()
        .into())
}

/// A module's words in hexadecimal, with commas between them, as lines of `width` words.
pub fn word_lines(module: &[u8], width: usize) -> Vec<String> {
    let word = |bytes: &[u8; 4]| format!("{:#010x}", u32::from_le_bytes(*bytes));
    let line = |words: &[[u8; 4]]| Vec::from_iter(words.iter().map(word)).join(",");
    module.as_chunks().0.chunks(width).map(line).collect()
}

/// The first Vulkan that takes a version of SPIR-V. The other compilers write any for any Vulkan, but the
/// validator needs one that takes it.
pub fn least_vulkan(spirv_version: &str) -> &'static str {
    match spirv_version {
        "" | "1.0" => "vulkan1.0",
        "1.5" => "vulkan1.2",
        "1.6" => "vulkan1.3",
        _ => "vulkan1.1",
    }
}

/// Why a call failed, where that is not in a source.
pub fn cause(error: &crate::Error) -> String {
    error
        .problem()
        .map_or(error.to_string(), |it| it.detail.clone())
}

/// A file's name, which must not start a line that reads as another message.
pub fn in_one_line(name: &str) -> String {
    name.replace('\n', "?")
}

/// Writes to standard error: in one piece, so that parallel compiles do not mix, and with nothing that commands a
/// terminal.
pub fn complain(text: &str) {
    let text = text.replace(
        |it: char| it.is_control() && !matches!(it, '\n' | '\t'),
        "?",
    );
    // With nowhere to print to, the exit status still tells.
    let _ = io::stderr().write_all(text.as_bytes());
}
