//! Everything that adds to the disk cache or takes from it, always under the ledger's lock.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
    time::SystemTime,
};

use prometheus_client::metrics::gauge::Gauge;
use spvc_driver::Key;

use super::{
    entry_path,
    ledger::{Ledger, SHARDS},
    private, shard_path, unless_absent,
};

const BLOCK: u64 = 4096;
/// The space that the cache's folder, the format's folder and the ledger take.
const FIXED_SPACE: u64 = 3 * BLOCK;
/// How many files are looked at in one go. Keys are uniform, so the oldest files in a few shards
/// are as old as the oldest anywhere; in a cache no larger than this, the order is exact.
const SAMPLE_FILES: usize = 4096;

pub(super) struct Writer {
    root: PathBuf,
    /// The space that the shards may take.
    capacity: u64,
    /// Where the next sample starts.
    next_shard: u8,
    /// How many shards have yet to be counted before the ledger is trusted.
    unaudited: usize,
    size: Gauge,
}

struct StoredFile {
    last_use: SystemTime,
    space: u64,
    shard: u8,
    path: PathBuf,
}

/// The space that a file of this length takes: whole blocks, and its name in its folder.
pub(in crate::cache) fn space_for(length: u64) -> u64 {
    length.next_multiple_of(BLOCK) + 128
}

impl Writer {
    pub(super) fn new(root: PathBuf, capacity: u64, size: Gauge) -> Self {
        Self {
            root,
            capacity: capacity.saturating_sub(FIXED_SPACE),
            next_shard: fastrand::u8(..),
            unaudited: SHARDS,
            size,
        }
    }

    pub(super) fn put(&mut self, key: Key, stored: &[u8]) -> io::Result<()> {
        let space = space_for(stored.len() as u64);
        // One more block is kept free, in case the shard's folder is new.
        let Some(limit) = self.capacity.checked_sub(space + BLOCK) else {
            return Ok(());
        };
        let mut ledger = self.lock()?;
        // One sample covers a small cache. The rest of a large one is left to the audit, so that
        // new results do not wait for it.
        if self.unaudited == SHARDS {
            self.sample(&mut ledger)?;
        }
        while ledger.total() > limit {
            self.evict_some(&mut ledger, limit)?;
        }
        match self.add(&mut ledger, key, stored) {
            // The disk filled up before the cache did, so old entries make way there too.
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::StorageFull | ErrorKind::QuotaExceeded
                ) =>
            {
                let limit = ledger.total().saturating_sub(2 * space + BLOCK);
                self.evict_some(&mut ledger, limit)?;
                self.add(&mut ledger, key, stored)
            }
            result => result,
        }
    }

    pub(super) fn touch(&self, key: Key) -> io::Result<()> {
        let file = unless_absent(File::open(entry_path(&self.root, key)))?;
        file.map_or(Ok(()), |file| file.set_modified(SystemTime::now()))
    }

    pub(super) fn remove(&mut self, key: Key) -> io::Result<bool> {
        let path = entry_path(&self.root, key);
        let Some(metadata) = unless_absent(fs::metadata(&path))? else {
            return Ok(false);
        };
        let mut ledger = self.lock()?;
        self.delete(&mut ledger, key.0[0], &path, space_for(metadata.len()))?;
        self.save(&ledger)?;
        Ok(true)
    }

    /// True at the start, and again after the ledger is found lost.
    pub(super) fn needs_audit(&self) -> bool {
        self.unaudited > 0
    }

    /// Counts a few shards, or once all are counted evicts a little of any excess. False when there
    /// is no more of either to do.
    pub(super) fn audit_some(&mut self) -> io::Result<bool> {
        let mut ledger = self.lock()?;
        if self.unaudited > 0 {
            self.sample(&mut ledger)?;
        } else if ledger.total() > self.capacity {
            self.evict_some(&mut ledger, self.capacity)?;
        }
        self.save(&ledger)?;
        Ok(self.unaudited > 0 || ledger.total() > self.capacity)
    }

    fn lock(&mut self) -> io::Result<Ledger> {
        let ledger = Ledger::lock(&self.root)?;
        if !ledger.intact {
            self.unaudited = SHARDS;
        }
        Ok(ledger)
    }

    fn save(&self, ledger: &Ledger) -> io::Result<()> {
        self.size.set((ledger.total() + FIXED_SPACE) as i64);
        ledger.save()
    }

    fn add(&self, ledger: &mut Ledger, key: Key, stored: &[u8]) -> io::Result<()> {
        let shard = key.0[0];
        let count = &mut ledger.shards[usize::from(shard)];
        *count = (*count).max(BLOCK) + space_for(stored.len() as u64);
        self.save(ledger)?;
        // Under the lock every write can use the same temporary name, so a kill leaves no stray files.
        let incoming = self.root.join("incoming");
        let write = || {
            let mut file = private::file_options().truncate(true).open(&incoming)?;
            file.write_all(stored)?;
            // The file system's own clock is too coarse to order entries by.
            file.set_modified(SystemTime::now())?;
            let rename = || fs::rename(&incoming, entry_path(&self.root, key));
            match unless_absent(rename())? {
                Some(()) => Ok(()),
                None => {
                    private::create_folders(&shard_path(&self.root, shard)).and_then(|()| rename())
                }
            }
        };
        write().inspect_err(|_| drop(fs::remove_file(&incoming)))
    }

    fn delete(&self, ledger: &mut Ledger, shard: u8, path: &Path, space: u64) -> io::Result<()> {
        unless_absent(fs::remove_file(path))?;
        let count = &mut ledger.shards[usize::from(shard)];
        *count = count.saturating_sub(space);
        if *count <= BLOCK {
            let _ = fs::remove_dir(shard_path(&self.root, shard));
            *count = 0;
        }
        Ok(())
    }

    /// Evicts the oldest files of one sample: the sample's share of the excess over `limit`, and
    /// at least a sixteenth of it, so that many writes share the cost of looking.
    fn evict_some(&mut self, ledger: &mut Ledger, limit: u64) -> io::Result<()> {
        let mut files = self.sample(ledger)?;
        let total = ledger.total();
        if total <= limit {
            return Ok(());
        }
        let share = ((total - limit) as f64 / total as f64).max(1.0 / 16.0);
        let mut to_free = share * files.iter().map(|file| file.space).sum::<u64>() as f64;
        files.sort_unstable_by_key(|file| file.last_use);
        for file in files {
            if to_free <= 0.0 {
                break;
            }
            self.delete(ledger, file.shard, &file.path, file.space)?;
            to_free -= file.space as f64;
        }
        Ok(())
    }

    /// Lists the next few shards, and sets their counts to what is really there.
    fn sample(&mut self, ledger: &mut Ledger) -> io::Result<Vec<StoredFile>> {
        let mut files = Vec::new();
        for _ in 0..SHARDS {
            let shard = self.next_shard;
            self.next_shard = shard.wrapping_add(1);
            self.unaudited = self.unaudited.saturating_sub(1);
            let listed = self.list(shard)?;
            ledger.shards[usize::from(shard)] = if listed.is_empty() {
                // A kill can leave a folder with no file, which would take a block uncounted.
                let _ = fs::remove_dir(shard_path(&self.root, shard));
                0
            } else {
                BLOCK + listed.iter().map(|file| file.space).sum::<u64>()
            };
            files.extend(listed);
            if files.len() >= SAMPLE_FILES {
                break;
            }
        }
        Ok(files)
    }

    fn list(&self, shard: u8) -> io::Result<Vec<StoredFile>> {
        let mut files = Vec::new();
        let listing = unless_absent(fs::read_dir(shard_path(&self.root, shard)))?;
        if listing.is_some() {
            private::close(&shard_path(&self.root, shard));
        }
        for item in listing.into_iter().flatten() {
            let item = item?;
            if let Some(metadata) = unless_absent(item.metadata())?.filter(fs::Metadata::is_file) {
                let path = item.path();
                private::close_known(&path, &metadata);
                files.push(StoredFile {
                    last_use: metadata.modified()?,
                    space: space_for(metadata.len()),
                    shard,
                    path,
                });
            }
        }
        Ok(files)
    }
}

#[cfg(test)]
mod tests;
