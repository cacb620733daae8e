//! The disassembly of a module that a worker is not building anyway.
//!
//! The disassembler is C++, and its text can be far larger than the module, so it runs in a worker. The
//! memory tier keeps the text.

use std::sync::Arc;

use bytes::Bytes;
use spvc_driver::Key;

use super::{Service, modules::Compiled};
use crate::{
    cache::{Entry, Origin},
    failure::Failure,
    workers::{Requester, task},
};

/// Starts a disassembly's entry, so that it cannot be taken for a module.
const TAG: &[u8] = b"dasm";

impl Service {
    /// Gives the module its disassembly, unless it has that.
    pub(super) async fn disassemble(
        self: &Arc<Self>,
        mut compiled: Compiled,
        requester: Requester,
    ) -> Result<Compiled, Failure> {
        if compiled.disassembly.is_some() {
            return Ok(compiled);
        }
        // The text may need the very room that the module's lease has.
        compiled.lease = None;
        let key = key_of(&compiled);
        compiled.disassembly = self.cache.get_from_memory(key);
        if compiled.disassembly.is_some() {
            return Ok(compiled);
        }
        let (service, module) = (self.clone(), compiled.clone());
        let disassemble = || async move {
            let task = task::Disassemble(module.built.module.spirv());
            let (text, mut lease) = service.pool.run(&task, requester).await?;
            let entry = service.store_disassembly(&module, text);
            lease.resize(module.entry.size() + entry.size());
            Ok(((entry, Arc::new(lease)), Origin::Compiled))
        };
        let flight = (self.disassemblies).run(key, requester.when_full, disassemble);
        let (entry, lease) = flight.await?.0;
        (compiled.disassembly, compiled.lease) = (Some(entry), Some(lease));
        Ok(compiled)
    }

    pub(super) fn store_disassembly(&self, compiled: &Compiled, text: String) -> Arc<Entry> {
        let key = key_of(compiled);
        let entry = Arc::new(Entry::tagged(key, TAG, text.as_bytes()));
        self.cache.put_in_memory(key, &entry);
        entry
    }
}

pub(super) fn text_of(entry: &Entry) -> Bytes {
    entry.payload().slice(TAG.len()..)
}

/// Follows from the module's bytes, since a module that is not repeatable can differ under one key.
pub(super) fn key_of(compiled: &Compiled) -> Key {
    Key::of(&[("disassembly", Key(compiled.entry.checksum()).to_string())])
}
