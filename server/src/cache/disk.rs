//! The disk tier: one file for each entry, in 256 folders by the key's first byte.
//!
//! Readers take no lock and need no index, so a start costs nothing however full the cache is. A
//! file's modification time is its last use. Nothing is synced, since a file that a power cut has
//! damaged fails its checksum.

mod inline_stat;
mod ledger;
mod private;
mod writer;

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, SystemTime},
};

use anyhow::{Context, Result};
use async_trait::async_trait;
use bytes::Bytes;
use prometheus_client::metrics::gauge::Gauge;
use spvc_driver::Key;
use tokio::{
    sync::{Mutex, Notify, Semaphore},
    task::spawn_blocking,
};

pub(super) use self::writer::space_for;
use self::{inline_stat::InlineStat, writer::Writer};
use super::{
    entry::{FORMAT, MAX_ENTRY_BYTES},
    store::{Change, Room, Store},
};

/// This many reads keep a solid-state disk busy. Each takes a thread, which has a heap of its own.
const PARALLEL_READS: usize = 8;

pub(super) struct Disk {
    root: PathBuf,
    inline_stat: InlineStat,
    readers: Arc<Semaphore>,
    writer: Arc<Mutex<Writer>>,
    audit_wanted: Notify,
}

impl Disk {
    /// `size` is kept up to date with the space in use.
    pub(super) fn open(folder: &Path, capacity: u64, size: Gauge) -> Arc<Self> {
        let root = folder.join(FORMAT);
        let writer = Arc::new(Mutex::new(Writer::new(root.clone(), capacity, size)));
        let disk = Arc::new(Self {
            root,
            inline_stat: InlineStat::default(),
            readers: Arc::new(Semaphore::new(PARALLEL_READS)),
            writer,
            audit_wanted: Notify::new(),
        });
        tokio::spawn(disk.clone().audit());
        disk
    }

    /// Corrects the ledger for whatever happened while no server ran, and counts afresh if it is
    /// lost. It goes a little at a time, so that new results are not kept waiting.
    async fn audit(self: Arc<Self>) {
        loop {
            let disk = self.clone();
            let audit_some = move |writer: &mut Writer| {
                let goes_on = writer.audit_some()?;
                if !goes_on {
                    disk.inline_stat.allow_if_local(&disk.root);
                }
                Ok(goes_on)
            };
            match self.write(audit_some).await {
                Ok(true) => continue,
                Ok(false) => {}
                Err(error) => {
                    let error = format!("{error:#}");
                    tracing::warn!(error, "the disk cache cannot be written");
                }
            }
            self.audit_wanted.notified().await;
        }
    }

    async fn write<T: Send + 'static>(
        &self,
        change: impl FnOnce(&mut Writer) -> io::Result<T> + Send + 'static,
    ) -> Result<T> {
        let mut writer = self.writer.clone().lock_owned().await;
        let result = spawn_blocking(move || change(&mut writer)).await?;
        result.with_context(|| self.root.display().to_string())
    }
}

#[async_trait]
impl Store for Disk {
    async fn get(&self, key: Key, room: Room) -> Result<Option<Bytes>> {
        let path = entry_path(&self.root, key);
        if self.inline_stat.shows_absent(&path) {
            return Ok(None);
        }
        let reader = self.readers.clone().acquire_owned().await?;
        let read = move || {
            let _reader = reader;
            let file = File::open(path)?;
            // A read-only cache still serves.
            let _ = file.set_modified(SystemTime::now());
            let size = file.metadata()?.len().min(MAX_ENTRY_BYTES);
            if !room.fits(size as usize) {
                return Ok(None);
            }
            let mut stored = Vec::with_capacity(size as usize);
            file.take(size).read_to_end(&mut stored)?;
            io::Result::Ok(Some(stored.into()))
        };
        Ok(match spawn_blocking(read).await? {
            Ok(stored) => stored,
            Err(error) if is_absent(&error) => None,
            // One file that cannot be read is a damaged entry, not a reason to stop using the rest.
            Err(_) => Some(Bytes::new()),
        })
    }

    async fn put(&self, key: Key, stored: Bytes) -> Result<()> {
        self.apply(vec![Change::Put(key, stored)]).await
    }

    async fn apply(&self, changes: Vec<Change>) -> Result<()> {
        let apply = move |writer: &mut Writer| {
            let mut result = Ok(());
            for change in changes {
                result = result.and(match change {
                    Change::Put(key, stored) => writer.put(key, &stored),
                    Change::Touch(key) => writer.touch(key),
                });
            }
            result.map(|()| writer.needs_audit())
        };
        if self.write(apply).await? {
            self.audit_wanted.notify_one();
        }
        Ok(())
    }

    /// Waking a thread for each write would take longer than the write, and slow the reply.
    fn gathering_time(&self) -> Option<Duration> {
        Some(Duration::from_millis(10))
    }

    async fn remove(&self, key: Key) -> Result<bool> {
        self.write(move |writer| writer.remove(key)).await
    }
}

fn shard_path(root: &Path, shard: u8) -> PathBuf {
    root.join(format!("{shard:02x}"))
}

fn entry_path(root: &Path, key: Key) -> PathBuf {
    shard_path(root, key.0[0]).join(&*key.hex())
}

/// Anything may have been deleted by someone else, at any time.
fn unless_absent<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if is_absent(&error) => Ok(None),
        result => result.map(Some),
    }
}

fn is_absent(error: &io::Error) -> bool {
    use io::ErrorKind::{NotADirectory, NotFound};
    matches!(error.kind(), NotFound | NotADirectory)
}
