//! Output files that appear whole or not at all.

use std::{
    fs::{self, Metadata, Permissions},
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::{self, Path},
};

use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_NOW, utimensat};

/// Writes a file, and its folders, so that no reader ever sees a part of it.
///
/// A symbolic link is followed. A device or a pipe, such as `/dev/null`, is written in place.
pub fn write_whole(path: impl AsRef<Path>, contents: &[u8]) -> io::Result<()> {
    let path = path.as_ref();
    let (path, permissions) = match fs::metadata(path) {
        Ok(existing) if !existing.is_file() => return fs::write(path, contents),
        // Replacing a file makes ext4 start writing it to the disk, which is a tenth of a hit's time.
        Ok(existing) if holds(path, &existing, contents) && touch(path) => return Ok(()),
        // A cleaning step may have removed it since.
        Ok(existing) => (
            fs::canonicalize(path).or_else(|_| path::absolute(path))?,
            existing.permissions(),
        ),
        Err(_) => (path::absolute(path)?, Permissions::from_mode(0o666)),
    };
    let folder = path.parent().unwrap_or(&path);
    if !folder.is_dir() {
        fs::create_dir_all(folder)?;
    }
    let mut temporary = tempfile::Builder::new()
        .prefix(".spvc-")
        .permissions(permissions)
        .tempfile_in(folder)?;
    temporary.write_all(contents)?;
    temporary.persist(&path)?;
    Ok(())
}

/// Like [`write_whole`], but leaves alone a file that has these contents already, so that nothing
/// downstream of it rebuilds. Returns whether it wrote.
pub fn write_if_changed(path: impl AsRef<Path>, contents: &[u8]) -> io::Result<bool> {
    let path = path.as_ref();
    let unchanged = fs::metadata(path).is_ok_and(|existing| holds(path, &existing, contents));
    if !unchanged {
        write_whole(path, contents)?;
    }
    Ok(!unchanged)
}

fn holds(path: &Path, existing: &Metadata, contents: &[u8]) -> bool {
    existing.is_file()
        && existing.len() == contents.len() as u64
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
        let file = tempfile::NamedTempFile::new().unwrap();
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
