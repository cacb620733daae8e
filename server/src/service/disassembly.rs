//! The disassembly of a module that a worker is not building anyway.
//!
//! The disassembler is C++, and its text can be far larger than the module, so it runs in a worker. The
//! memory tier keeps the text.

use std::sync::Arc;

use spvc_driver::Key;

use super::{Service, modules::Compiled};
use crate::{
    cache::{Entry, Origin},
    failure::Failure,
    workers::{WhenFull, task},
};

/// Starts a disassembly's entry, so that it cannot be taken for a module.
const TAG: &[u8] = b"dasm";

impl Service {
    pub(super) async fn disassembly(
        self: &Arc<Self>,
        compiled: &Compiled,
        when_full: WhenFull,
    ) -> Result<Arc<str>, Failure> {
        if let Some(text) = &compiled.disassembly {
            return Ok(text.clone());
        }
        let key = key_of(compiled);
        if let Some(entry) = self.cache.get_from_memory(key) {
            return Ok(String::from_utf8_lossy(&entry.payload()[TAG.len()..]).into());
        }
        let (service, compiled) = (self.clone(), compiled.clone());
        let disassemble = || async move {
            let task = task::Disassemble(compiled.built.module.spirv());
            let text = service.pool.run(&task, when_full).await?;
            service.store_disassembly(&compiled, &text);
            Ok((text.into(), Origin::Compiled))
        };
        Ok(self.disassemblies.run(key, when_full, disassemble).await?.0)
    }

    pub(super) fn store_disassembly(&self, compiled: &Compiled, text: &str) {
        let key = key_of(compiled);
        let entry = Entry::new(key, &[TAG, text.as_bytes()].concat());
        self.cache.put_in_memory(key, &Arc::new(entry));
    }
}

/// Follows from the module's bytes, since a module that is not repeatable can differ under one key.
fn key_of(compiled: &Compiled) -> Key {
    Key::of(&[("disassembly", Key(compiled.checksum).to_string())])
}
