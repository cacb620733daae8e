//! One source to compile, with its includes and options.

use std::sync::LazyLock;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::{Devices, Error, ErrorKind, LanguageId, Options};

pub const MAX_SOURCE_BYTES: usize = 16 << 20;
/// What diagnostics call a source that has no name.
pub const DEFAULT_FILE_NAME: &str = "<source>";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub language: LanguageId,
    pub source: Source,
    /// What diagnostics call the source.
    pub file_name: String,
    pub includes: Vec<Include>,
    /// `NAME=VALUE` or `NAME`: macros, or values of WGSL's overrides.
    pub defines: Vec<String>,
    /// In debug info, a file name that starts with the first string starts with the second instead.
    /// The last pair that matches counts.
    pub path_prefix_map: Vec<(String, String)>,
    pub options: Options,
    /// Those that the target was made from. The module is checked against each.
    pub devices: Devices,
    /// Asks for [`Answer::disassembly`](crate::Answer::disassembly).
    pub disassemble: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Source {
    /// The bytes of a file.
    File(Bytes),
    /// KIR as a syntax tree, in an encoding that only the [`TreeReader`](crate::TreeReader) knows.
    Tree(Bytes),
}

/// A file that the source may include.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Include {
    pub name: String,
    /// Empty also if the client sent only the hash, and the server has no content for it.
    pub content: Bytes,
    /// The BLAKE3 hash of the content.
    pub hash: [u8; 32],
    /// The directives that lead to this file. With none, it is found by its name.
    pub directives: Vec<IncludeDirective>,
    /// Another name of the same file, for `#pragma once`.
    pub same_as: Option<String>,
}

/// An `#include` line, after its macros are expanded.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct IncludeDirective {
    pub name: String,
    pub includer: String,
    pub angled: bool,
}

/// A file that the client has to send before the job can be compiled.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MissingInclude {
    pub name: String,
    pub directive: Option<IncludeDirective>,
    /// The hash that came in place of the content, if one did.
    pub hash: Option<[u8; 32]>,
}

impl Job {
    /// The bytes of the source, its includes and its defines together.
    pub fn size(&self) -> usize {
        let includes = self.includes.iter().map(Include::size);
        let defines = self.defines.iter().map(|define| define.len() + 1);
        self.source.bytes().len() + includes.chain(defines).sum::<usize>()
    }

    /// For a front end that takes the defines as arguments.
    pub(crate) fn check_defines(&self) -> Result<(), Error> {
        match self
            .defines
            .iter()
            .any(|it| it.is_empty() || it.contains(['\0', '\n', '\r']))
        {
            true => {
                Err(ErrorKind::Malformed.because("a define is NAME or NAME=VALUE, on one line"))
            }
            false => Ok(()),
        }
    }

    /// What debug info calls a file.
    pub(crate) fn debug_name(&self, name: &str) -> String {
        let mut prefixes = self.path_prefix_map.iter().rev();
        let mapped = prefixes.find_map(|(old, new)| Some([new, name.strip_prefix(old)?].concat()));
        mapped.unwrap_or_else(|| name.into())
    }
}

impl Source {
    pub(crate) fn bytes(&self) -> &Bytes {
        let (Self::File(bytes) | Self::Tree(bytes)) = self;
        bytes
    }
}

impl Include {
    /// Whether only the hash of the content is known.
    pub fn lacks_content(&self) -> bool {
        static HASH_OF_NOTHING: LazyLock<blake3::Hash> = LazyLock::new(|| blake3::hash(b""));
        self.content.is_empty() && *HASH_OF_NOTHING != self.hash
    }

    fn size(&self) -> usize {
        let directives = self.directives.iter();
        let directives = directives.map(|it| it.name.len() + it.includer.len() + 1);
        self.name.len() + self.content.len() + self.hash.len() + directives.sum::<usize>()
    }
}
