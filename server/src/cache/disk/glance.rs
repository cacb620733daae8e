//! Tells on the spot that a key is not on disk.
//!
//! Every miss asks, and the trip to another thread and back would be an eighth of a small one. The
//! folders of a local disk are nearly always in memory, since the audit has read them, so there the
//! answer takes microseconds.

use std::{
    fs,
    path::Path,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

/// A glance that takes longer has probably waited for the device.
const QUICK: Duration = Duration::from_millis(1);
/// How many lookups go to a thread after that.
const LOOKUPS_AFTER_SLOW: u32 = 256;
/// As `statfs` numbers them: Btrfs, ext4, F2FS, overlayfs, tmpfs, XFS and ZFS.
const LOCAL_FILE_SYSTEMS: [u32; 7] = [
    0x9123_683e,
    0xef53,
    0xf2f5_2010,
    0x794c_7630,
    0x0102_1994,
    0x5846_5342,
    0x2fc1_2fc1,
];

/// How many lookups are to go without a glance. `None` for all, as on a network mount, which can
/// hang for good. Locked for each glance, so that a failing device stalls one thread at most.
#[derive(Default)]
pub(super) struct Glance(Mutex<Option<u32>>);

impl Glance {
    /// May block.
    pub(super) fn allow_if_local(&self, folder: &Path) {
        let kind = rustix::fs::statfs(folder).map(|found| found.f_type as u32);
        if kind.is_ok_and(|kind| LOCAL_FILE_SYSTEMS.contains(&kind)) {
            *self.0.lock() = Some(0);
        }
    }

    /// False if the file is there, or if only a lookup that may wait can tell.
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

    fn allowed() -> Glance {
        Glance(Mutex::new(Some(0)))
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
    fn another_kind_of_file_system_gets_no_glance() {
        let glance = Glance::default();
        glance.allow_if_local(Path::new("/proc"));
        assert!(!glance.unless_slow(|| panic!("it looked")));
    }

    #[test]
    fn a_stuck_glance_holds_up_no_other() {
        let glance = allowed();
        assert!(glance.unless_slow(|| !glance.unless_slow(|| panic!("it looked"))));
    }

    #[test]
    fn a_slow_glance_is_the_last_for_a_while() {
        let glance = allowed();
        glance.unless_slow(|| {
            std::thread::sleep(2 * QUICK);
            true
        });
        let skipped = (0..).take_while(|_| !glance.unless_slow(|| true)).count();
        assert_eq!(skipped, LOOKUPS_AFTER_SLOW as usize);
    }
}
