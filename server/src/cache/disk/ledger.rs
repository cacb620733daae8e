//! The file that counts the cache's size. Servers that share a folder lock it to take turns writing.

use std::{fs::File, io, os::unix::fs::FileExt, path::Path};

use super::private;

pub(super) const SHARDS: usize = 256;
const COUNTS_BYTES: usize = SHARDS * size_of::<u64>();

/// The ledger, locked until this is dropped or its process dies.
///
/// It is saved before a file is added and after one is removed, so a kill can only leave it too
/// high. That corrects itself, since a shard is counted afresh before anything is evicted from it.
pub(super) struct Ledger {
    file: File,
    /// The space that each shard takes.
    pub(super) shards: [u64; SHARDS],
    /// False if the file was new or damaged, and the counts start from nothing.
    pub(super) intact: bool,
}

impl Ledger {
    pub(super) fn lock(root: &Path) -> io::Result<Self> {
        private::claim_root(root)?;
        let file = private::file_options()
            .read(true)
            .open(root.join("ledger"))?;
        file.lock()?;
        let mut bytes = [0; COUNTS_BYTES + blake3::OUT_LEN];
        let whole = file.read_exact_at(&mut bytes, 0).is_ok();
        let (counts, checksum) = bytes.split_at(COUNTS_BYTES);
        let intact = whole && blake3::hash(counts) == *checksum;
        let mut shards = [0; SHARDS];
        if intact {
            for (shard, count) in shards.iter_mut().zip(counts.as_chunks().0) {
                *shard = u64::from_le_bytes(*count);
            }
        }
        Ok(Self {
            file,
            shards,
            intact,
        })
    }

    pub(super) fn total(&self) -> u64 {
        self.shards.iter().sum()
    }

    pub(super) fn save(&self) -> io::Result<()> {
        let mut bytes = self.shards.map(u64::to_le_bytes).as_flattened().to_vec();
        bytes.extend(blake3::hash(&bytes).as_bytes());
        self.file.write_all_at(&bytes, 0)
    }
}
