//! Writes a file on Unix.

mod destination;
mod existing;
mod signals;

use std::{
    fs::{self, File, Permissions},
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::Path,
};

use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_NOW, utimensat};
use tempfile::NamedTempFile;

use self::{destination::Destination, signals::HeldSignals};
use super::{Output, folder_of, holds};
use crate::file_id::FileId;

/// What a path stands for as an output. `None` for a device, and for a path that cannot be followed.
pub(super) fn output_at(path: &Path) -> Option<Output> {
    match Destination::of(path).ok()? {
        Destination::File(path, metadata) => FileId::of(&path, &metadata).map(Output::File),
        Destination::Inherited(file) => Some(Output::Stream(FileId::of_stream(file)?.0)),
        Destination::Stream(path) => {
            FileId::unless_device(&path, &path.metadata().ok()?).map(Output::Stream)
        }
        Destination::New(path) => Output::new_at(&path),
    }
}

/// `keep` is asked about a file that has these contents already. Returns whether it wrote.
pub(super) fn write_unless(
    named: &Path,
    contents: &[u8],
    keep: fn(&Path) -> bool,
) -> io::Result<bool> {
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

/// By the file system's clock, as a write would.
pub(super) fn touch(path: &Path) -> bool {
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
    use crate::{write_if_changed, write_whole};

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
