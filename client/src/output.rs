//! Output files that appear whole or not at all.

mod destination;
mod existing;
mod guard;
mod signals;

use std::{
    fs::{self, File, Metadata, Permissions},
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::Path,
};

use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_NOW, utimensat};
use tempfile::NamedTempFile;

pub(crate) use self::guard::FileId;
pub use self::guard::{Clash, OutputGuard};
use self::{
    destination::{Destination, folder_of},
    signals::HeldSignals,
};

/// Writes a file, and its folders, so that a failure leaves no part of it that looks fresh.
///
/// A symbolic link is followed, also to a file that is yet to be made. An existing file must be
/// writable, and keeps its mode, owner and hard links. It is replaced in one step where that keeps
/// them, and else is written in place. A device, a pipe or an open descriptor, such as
/// `/dev/stdout`, is added to.
pub fn write_whole(path: impl AsRef<Path>, contents: &[u8]) -> io::Result<()> {
    // Replacing a file makes ext4 start writing it to the disk, which is a tenth of a hit's time.
    write_unless(path.as_ref(), contents, touch).map(drop)
}

/// Like [`write_whole`], but leaves alone a file that has these contents already, so that nothing
/// downstream of it rebuilds. Returns whether it wrote.
pub fn write_if_changed(path: impl AsRef<Path>, contents: &[u8]) -> io::Result<bool> {
    write_unless(path.as_ref(), contents, |_| true)
}

/// `keep` is asked about a file that has these contents already. Returns whether it wrote.
fn write_unless(named: &Path, contents: &[u8], keep: fn(&Path) -> bool) -> io::Result<bool> {
    match Destination::of(named)? {
        Destination::File(path, old) if holds(&path, &old, contents) && keep(&path) => {
            return Ok(false);
        }
        Destination::File(path, old) => {
            let _signals = HeldSignals::new();
            existing::rewrite(&path, &old, contents)?;
        }
        Destination::New(path) => {
            // They differ after a link or a `missing/..`, and the name must lead to the file too.
            for folder in [folder_of(&path), folder_of(named)] {
                if !folder.is_dir() {
                    fs::create_dir_all(folder)?;
                }
            }
            let _signals = HeldSignals::new();
            let mut temporary = temporary_beside(&path, 0o666)?;
            temporary.as_file_mut().write_all(contents)?;
            temporary.persist(&path)?;
        }
        Destination::Inherited(mut file) => file.write_all(contents)?,
        Destination::Stream(path) => File::options()
            .append(true)
            .open(path)?
            .write_all(contents)?,
    }
    Ok(true)
}

fn temporary_beside(path: &Path, mode: u32) -> io::Result<NamedTempFile> {
    tempfile::Builder::new()
        .prefix(".spvc-")
        .permissions(Permissions::from_mode(mode))
        .tempfile_in(folder_of(path))
}

fn holds(path: &Path, existing: &Metadata, contents: &[u8]) -> bool {
    existing.len() == contents.len() as u64
        && fs::read(path).is_ok_and(|existing| existing == contents)
}

/// By the file system's clock, as a write would.
fn touch(path: &Path) -> bool {
    let now = Timespec {
        tv_sec: 0,
        tv_nsec: UTIME_NOW,
    };
    let times = Timestamps {
        last_access: now,
        last_modification: now,
    };
    utimensat(CWD, path, &times, AtFlags::empty()).is_ok()
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{MetadataExt, symlink};

    use super::*;

    #[test]
    fn a_change_replaces_the_file_and_no_change_leaves_it() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/a.spv");
        let inode = || fs::metadata(&path).unwrap().ino();
        assert!(write_if_changed(&path, b"one").unwrap());
        let first = inode();
        assert!(!write_if_changed(&path, b"one").unwrap());
        assert_eq!(inode(), first);
        assert!(write_if_changed(&path, b"two").unwrap());
        assert_ne!(inode(), first);
        assert_eq!(fs::read(&path).unwrap(), b"two");
        assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
    }

    #[test]
    fn writing_the_same_contents_makes_the_file_newer() {
        let file = NamedTempFile::new().unwrap();
        fs::write(&file, "same").unwrap();
        file.as_file().set_modified(std::time::UNIX_EPOCH).unwrap();
        write_whole(&file, b"same").unwrap();
        assert!(fs::metadata(&file).unwrap().mtime() > 0);
    }

    #[test]
    fn a_link_stays_a_link() {
        let folder = tempfile::tempdir().unwrap();
        let (file, link) = (folder.path().join("file"), folder.path().join("link"));
        fs::write(&file, "old").unwrap();
        symlink(&file, &link).unwrap();
        write_whole(&link, b"new").unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read(&file).unwrap(), b"new");
    }
}
