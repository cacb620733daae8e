//! What a build leaves in the cache, and the bytes that it is stored as.
//!
//! Every job of a key shares these, so none holds a file name or a line that is not part of the key.

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use spvc_spirv::reflection::Reflection;

use crate::{Key, Severity};

/// Entries of all kinds share one cache. These tags tell them from each other and from a bare module,
/// which starts with SPIR-V's magic number.
const REFLECTED_TAG: &[u8] = b"refl";
const RECORD_TAG: &[u8] = b"jobs";

/// The result of building a translation unit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Built {
    /// The module's key.
    pub key: Key,
    pub module: CachedModule,
    pub remarks: Remarks,
}

/// A module that has passed the validator.
///
/// It is stored as a tag, its length, its words and its reflection. The first release stored those from
/// KIR bare, and they can still be fetched by their keys.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CachedModule(Bytes);

/// Leads from the key of a reduced source to the key of its module.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SourceRecord {
    pub module: Key,
    pub remarks: Remarks,
}

/// What a front end says of a unit besides its module.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Remarks {
    pub(crate) warnings: Vec<Note>,
    /// The numbers of the unit's headers that it did not read, in order.
    pub(crate) unread: Vec<usize>,
}

/// An error or a warning about a translation unit. Each job maps its position to its own files.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Note {
    pub(crate) severity: Severity,
    pub(crate) position: Position,
    pub(crate) message: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Position {
    /// A point in the unit's text. `file` is what the front end or the module calls the file, and is
    /// empty if they do not say. A number is 0 if it is unknown.
    Text {
        file: String,
        line: u32,
        column: u32,
    },
    /// The `#extension` directive that requires this extension.
    Extension(String),
}

impl CachedModule {
    pub(crate) fn new(words: &[u32], reflection: &Reflection) -> Self {
        let spirv = spvc_spirv::to_bytes(words);
        let start = [REFLECTED_TAG, &(spirv.len() as u32).to_le_bytes(), &spirv].concat();
        let bytes = postcard::to_extend(reflection, start).expect("a vector takes any bytes");
        Self(bytes.into())
    }

    /// `None` if the bytes are another kind of entry.
    pub fn from_stored(bytes: Bytes) -> Option<Self> {
        split(&bytes)?;
        Some(Self(bytes))
    }

    pub fn stored(&self) -> &Bytes {
        &self.0
    }

    /// The module as little-endian words.
    pub fn spirv(&self) -> Bytes {
        self.0.slice_ref(split(&self.0).unwrap_or_default().0)
    }

    pub(crate) fn reflection(&self) -> Option<Reflection> {
        postcard::from_bytes(split(&self.0)?.1).ok()
    }
}

/// Gives the module and the reflection, which is empty after a bare module.
fn split(stored: &[u8]) -> Option<(&[u8], &[u8])> {
    if spvc_spirv::is_binary(stored) {
        return Some((stored, &[]));
    }
    let (length, rest) = stored.strip_prefix(REFLECTED_TAG)?.split_first_chunk()?;
    rest.split_at_checked(u32::from_le_bytes(*length) as usize)
}

impl Remarks {
    pub fn has_warnings(&self) -> bool {
        !self.warnings.is_empty()
    }
}

impl SourceRecord {
    /// `None` if the bytes are another kind of entry.
    pub fn from_stored(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes(bytes.strip_prefix(RECORD_TAG)?).ok()
    }

    pub fn to_stored(&self) -> Vec<u8> {
        postcard::to_extend(self, RECORD_TAG.to_vec()).expect("a vector takes any bytes")
    }
}

impl Note {
    /// An error in the unit's only file.
    pub(crate) fn error(line: u32, column: u32, message: String) -> Self {
        let file = String::new();
        Self {
            severity: Severity::Error,
            position: Position::Text { file, line, column },
            message,
        }
    }

    pub(crate) fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}
