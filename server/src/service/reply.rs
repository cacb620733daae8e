//! A successful compile's answer, and the memory that it holds until it has been sent.

use std::sync::Arc;

use bytes::Bytes;
use prost::Message;
use spvc_driver::{Answer, CachedModule, Key};
use spvc_proto::v1::CompileResponse;

use super::Caller;
use crate::{
    budget::{Lease, Share},
    cache::{Entry, Origin},
    compiler::fingerprint,
    failure::Failure,
    wire::{Details, Rope},
};

/// What any reply takes besides its content: its headers, and the state of its stream.
pub(crate) const REPLY_BYTES: usize = 2 << 10;

/// How much of a reply the client will see.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    ModuleOnly,
    Full,
    /// All of it, once it is linked as a stage of a pipeline.
    Stage,
}

impl Form {
    /// What [`Reply::details`] holds.
    pub(super) fn encode(self, answer: Answer) -> Bytes {
        let details = Details::from(answer);
        match self {
            Self::ModuleOnly => Bytes::new(),
            Self::Full => details.encode(),
            Self::Stage => postcard::to_stdvec(&details)
                .expect("a vector takes any bytes")
                .into(),
        }
    }
}

#[derive(Clone)]
pub(crate) struct Reply {
    pub(crate) key: Key,
    pub(crate) origin: Origin,
    pub(crate) module: Bytes,
    /// The fields of a `CompileResponse` that describe the module for this request. They are kept
    /// encoded, so that they are compact in the cache and their size is known. A stage has
    /// its [`Details`] as the compiler gave them.
    pub(super) details: Bytes,
    pub(super) disassembly: Bytes,
    entry: Arc<Entry>,
    /// The lease with which the module or its disassembly came from a worker or a store.
    pub(super) lease: Option<Arc<Lease>>,
}

/// The leases on a reply's memory.
pub(crate) struct Reservation {
    _shared: Option<Arc<Lease>>,
    _own: Option<Lease>,
}

impl Reply {
    /// `None` if the entry is not a module's.
    pub(super) fn new(key: Key, entry: Arc<Entry>, origin: Origin) -> Option<Self> {
        Some(Self {
            key,
            origin,
            module: CachedModule::from_stored(entry.payload())?.spirv(),
            details: Bytes::new(),
            disassembly: Bytes::new(),
            entry,
            lease: None,
        })
    }

    pub(crate) fn size(&self) -> usize {
        self.module.len() + self.details.len() + self.disassembly.len()
    }

    /// Takes the memory to send the reply as it is, with `extra` bytes more.
    ///
    /// The cache may evict a module while a client is reading it. So a module counts, but however many
    /// clients read a large one, it counts once.
    pub(crate) async fn reserve(
        &mut self,
        replies: &'static Share,
        extra: usize,
        caller: &Caller,
    ) -> Result<Reservation, Failure> {
        let (module, is_large) = (self.entry.size(), self.entry.size() > Share::SMALL);
        let rest = REPLY_BYTES + self.details.len() + self.disassembly.len() + extra;
        let others = || (self.entry.lease.lock().upgrade()).filter(|it| !it.is_wanted());
        let may_share = is_large && rest <= Share::SMALL.max(module / 16);
        let shared = match self.lease.take().or_else(|| may_share.then(others)?) {
            Some(lease) => lease,
            None if is_large => Arc::new(caller.admit(replies, module + rest).await?),
            None => return Ok(caller.admit(replies, module + rest).await?.into()),
        };
        if is_large {
            *self.entry.lease.lock() = Arc::downgrade(&shared);
        }
        let own = (module + rest).saturating_sub(shared.bytes());
        Ok(Reservation {
            _own: Some(replies.force(own.max(REPLY_BYTES))),
            _shared: Some(shared),
        })
    }

    /// Takes the memory to make the reply's JSON. Gives that lease, and about how long the text will be.
    pub(crate) async fn reserve_json(
        &mut self,
        replies: &'static Share,
        caller: &Caller,
    ) -> Result<(Lease, usize), Failure> {
        // The new lease may need the very room that this one has.
        self.lease = None;
        let texts = self.module.len() + self.disassembly.len();
        let length = 512 + texts / 3 * 4 + 8 * self.details.len();
        // Each part is there once more, decoded or in base64, while the text is written.
        let lease = caller.admit(replies, REPLY_BYTES + 2 * length).await?;
        Ok((lease, length))
    }

    /// Encodes as a `CompileResponse` does. To build a real one would copy the module, and decode the
    /// reflection only to encode it again.
    pub(crate) fn encode(self) -> Rope {
        const MODULE: u32 = 1;
        const DISASSEMBLY: u32 = 5;
        let mut message = Rope::for_bytes(self.size());
        message.put_message(&self.summary());
        message.put_field(MODULE, self.module);
        message.put(self.details);
        if !self.disassembly.is_empty() {
            message.put_field(DISASSEMBLY, self.disassembly);
        }
        message
    }

    fn summary(&self) -> CompileResponse {
        CompileResponse {
            key: String::from(&*self.key.hex()),
            cache: self.origin.as_str().into(),
            compiler: fingerprint().into(),
            ..CompileResponse::default()
        }
    }
}

impl From<Reply> for CompileResponse {
    fn from(reply: Reply) -> Self {
        let mut response = Self {
            module: reply.module.clone(),
            disassembly: String::from_utf8_lossy(&reply.disassembly).into(),
            ..reply.summary()
        };
        (response.merge(reply.details)).expect("this process encoded the details");
        response
    }
}

impl From<Lease> for Reservation {
    fn from(lease: Lease) -> Self {
        Self {
            _shared: None,
            _own: Some(lease),
        }
    }
}
