//! A successful compile's answer.

use bytes::Bytes;
use prost::Message;
use spvc_frontend::words;
use spvc_proto::v1::CompileResponse;

use crate::{
    cache::{Entry, Origin, Shortcut},
    failure::{Failure, Kind},
    key::{Key, fingerprint},
};

/// How much of a reply the asker will see.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    ModuleOnly,
    Full,
}

pub(crate) struct Reply {
    pub(crate) key: Key,
    pub(crate) origin: Origin,
    pub(crate) module: Bytes,
    /// The fields of a `CompileResponse` that are the asker's own, encoded: so they are compact in
    /// the cache, and their size is known.
    details: Bytes,
}

impl Reply {
    pub(super) fn new(shortcut: Shortcut, entry: &Entry, origin: Origin) -> Self {
        Self {
            key: shortcut.key,
            origin,
            module: entry.module(),
            details: shortcut.details,
        }
    }

    pub(crate) fn size(&self) -> usize {
        self.module.len() + self.details.len()
    }

    /// As an encoded `CompileResponse`. A message's fields may come in any order.
    pub(crate) fn encode(self) -> Vec<u8> {
        let (response, details) = self.split();
        let mut encoded = Vec::with_capacity(response.encoded_len() + details.len());
        response.encode(&mut encoded).expect("a vector grows");
        encoded.extend_from_slice(&details);
        encoded
    }

    fn split(self) -> (CompileResponse, Bytes) {
        let response = CompileResponse {
            module: self.module,
            key: String::from(&*self.key.hex()),
            cache: self.origin.as_str().into(),
            compiler: fingerprint().into(),
            ..CompileResponse::default()
        };
        (response, self.details)
    }
}

impl From<Reply> for CompileResponse {
    fn from(reply: Reply) -> Self {
        let (mut response, details) = reply.split();
        (response.merge(details)).expect("this process encoded the details");
        response
    }
}

/// `describe` gives the reflection, the warnings and the includes.
pub(super) fn details(
    module: &[u8],
    disassemble: bool,
    describe: impl FnOnce(&[u32]) -> CompileResponse,
) -> Result<Bytes, Failure> {
    let words = words::from_bytes(module);
    let mut details = describe(&words);
    // Unlike the other Khronos tools, this one only ever sees validated modules, and makes one pass
    // over them. In a worker it would make a hit wait behind compiles.
    if disassemble {
        details.disassembly = spvc_khronos::disassemble(&words)
            .map_err(|error| Kind::Internal.because(format!("the disassembler failed: {error}")))?;
    }
    Ok(details.encode_to_vec().into())
}
