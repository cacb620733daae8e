//! Finds out that a key is not on disk with a `stat` on the calling thread.
//!
//! Every miss looks on disk, and a trip to another thread would add an eighth to a small miss. The
//! folders of a local disk are nearly always in memory, since the audit has read them, so there the
//! answer takes microseconds.

use std::{
    fs,
    path::Path,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

/// A `stat` that takes longer has probably waited for the device.
const QUICK: Duration = Duration::from_millis(1);
/// How many lookups go to another thread after a slow `stat`.
const LOOKUPS_AFTER_SLOW: u32 = 256;
/// The numbers that `statfs` gives for Btrfs, ext4, F2FS, overlayfs, tmpfs, XFS and ZFS.
const LOCAL_FILE_SYSTEMS: [u32; 7] = [
    0x9123_683e,
    0xef53,
    0xf2f5_2010,
    0x794c_7630,
    0x0102_1994,
    0x5846_5342,
    0x2fc1_2fc1,
];

/// Holds how many of the next lookups must go to another thread. With `None` all must, as on a network
/// mount, which can hang for good. It is locked during a `stat`, so a failing device stalls only one thread.
#[derive(Default)]
pub(super) struct InlineStat(Mutex<Option<u32>>);

impl InlineStat {
    /// This call may block.
    pub(super) fn allow_if_local(&self, folder: &Path) {
        let kind = rustix::fs::statfs(folder).map(|found| found.f_type as u32);
        if kind.is_ok_and(|kind| LOCAL_FILE_SYSTEMS.contains(&kind)) {
            *self.0.lock() = Some(0);
        }
    }

    /// Returns false if the file is there, or if the lookup has to go to another thread.
    pub(super) fn shows_absent(&self, path: &Path) -> bool {
        self.unless_slow(|| fs::symlink_metadata(path).is_err_and(|it| super::is_absent(&it)))
    }

    fn unless_slow(&self, look: impl FnOnce() -> bool) -> bool {
        let mut state = self.0.try_lock();
        let Some(Some(to_skip)) = state.as_deref_mut() else {
            return false;
        };
        if *to_skip > 0 {
            *to_skip -= 1;
            return false;
        }
        let (start, answer) = (Instant::now(), look());
        if start.elapsed() > QUICK {
            *to_skip = LOOKUPS_AFTER_SLOW;
        }
        answer
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allowed() -> InlineStat {
        InlineStat(Mutex::new(Some(0)))
    }

    #[test]
    fn only_a_missing_file_is_shown_absent() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("entry");
        assert!(allowed().shows_absent(&path));
        fs::write(&path, "").unwrap();
        assert!(!allowed().shows_absent(&path));
    }

    #[test]
    fn another_kind_of_file_system_gets_no_inline_stat() {
        let inline_stat = InlineStat::default();
        inline_stat.allow_if_local(Path::new("/proc"));
        assert!(!inline_stat.unless_slow(|| panic!("it looked")));
    }

    #[test]
    fn a_stuck_stat_holds_up_no_other() {
        let inline_stat = allowed();
        assert!(inline_stat.unless_slow(|| !inline_stat.unless_slow(|| panic!("it looked"))));
    }

    #[test]
    fn a_slow_stat_is_the_last_for_a_while() {
        let inline_stat = allowed();
        inline_stat.unless_slow(|| {
            std::thread::sleep(2 * QUICK);
            true
        });
        let skipped = (0..)
            .take_while(|_| !inline_stat.unless_slow(|| true))
            .count();
        assert_eq!(skipped, LOOKUPS_AFTER_SLOW as usize);
    }
}
