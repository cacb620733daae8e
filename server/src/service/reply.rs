//! A successful compile's answer.

use bytes::{Buf, BufMut, Bytes};
use prost::{
    DecodeError, Message,
    encoding::{DecodeContext, WireType},
};
use spvc_driver::{CachedModule, Key};
use spvc_proto::v1::CompileResponse;

use crate::{
    cache::{Origin, Shortcut},
    compiler::fingerprint,
};

/// How much of a reply the client will see.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    ModuleOnly,
    Full,
}

#[derive(Clone)]
pub(crate) struct Reply {
    pub(crate) key: Key,
    pub(crate) origin: Origin,
    pub(crate) module: Bytes,
    /// The fields of a `CompileResponse` that describe the module for this request. They are kept
    /// encoded, so that they are compact in the cache and their size is known.
    details: Bytes,
}

/// Encodes as a `CompileResponse` does. To build a real one would decode the reflection only to encode
/// it again, which takes a quarter of a hit's time.
#[derive(Debug, Default)]
pub(crate) struct WireReply {
    common: CompileResponse,
    details: Bytes,
}

impl Reply {
    pub(super) fn new(shortcut: Shortcut, module: &CachedModule, origin: Origin) -> Self {
        Self {
            key: shortcut.key,
            origin,
            module: module.spirv(),
            details: shortcut.details,
        }
    }

    pub(crate) fn size(&self) -> usize {
        self.module.len() + self.details.len()
    }
}

impl From<Reply> for WireReply {
    fn from(reply: Reply) -> Self {
        let common = CompileResponse {
            module: reply.module,
            key: String::from(&*reply.key.hex()),
            cache: reply.origin.as_str().into(),
            compiler: fingerprint().into(),
            ..CompileResponse::default()
        };
        let details = reply.details;
        Self { common, details }
    }
}

impl From<Reply> for CompileResponse {
    fn from(reply: Reply) -> Self {
        let WireReply {
            mut common,
            details,
        } = reply.into();
        (common.merge(details)).expect("this process encoded the details");
        common
    }
}

impl Message for WireReply {
    /// A message's fields may come in any order.
    fn encode_raw(&self, buffer: &mut impl BufMut) {
        self.common.encode_raw(buffer);
        buffer.put_slice(&self.details);
    }

    fn encoded_len(&self) -> usize {
        self.common.encoded_len() + self.details.len()
    }

    fn merge_field(
        &mut self,
        tag: u32,
        wire_type: WireType,
        buffer: &mut impl Buf,
        context: DecodeContext,
    ) -> Result<(), DecodeError> {
        self.common.merge_field(tag, wire_type, buffer, context)
    }

    fn clear(&mut self) {
        *self = Self::default();
    }
}
