//! Gives an existing file new contents, and keeps its mode, owner, attributes and hard links.

use std::{
    fs::{self, File, Metadata},
    io::{self, ErrorKind, Write},
    os::unix::fs::{FileExt, MetadataExt, fchown},
    path::Path,
    time::UNIX_EPOCH,
};

use rustix::fs::{Access, AtFlags, CWD, accessat, listxattr};

use super::temporary_beside;

/// Renames a new file over the old one where the two cannot be told apart afterwards, since no
/// reader then sees a part of it. Otherwise it writes into the old one.
pub(super) fn rewrite(path: &Path, old: &Metadata, contents: &[u8]) -> io::Result<()> {
    match accessat(CWD, path, Access::WRITE_OK, AtFlags::EACCESS) {
        // A cleaning step may have removed it since.
        Ok(()) | Err(rustix::io::Errno::NOENT) => {}
        Err(error) => return Err(error.into()),
    }
    if old.nlink() > 1 || has_attributes(path) {
        return overwrite(path, contents);
    }
    match replace(path, old, contents) {
        Err(error) if forbids_replacing(&error) => overwrite(path, contents),
        result => result,
    }
}

/// The folder is read-only, the file is another user's, or the file is a mount point.
fn forbids_replacing(error: &io::Error) -> bool {
    use ErrorKind::*;
    matches!(
        error.kind(),
        PermissionDenied | ReadOnlyFilesystem | InvalidInput | Unsupported | ResourceBusy
    )
}

/// Such as an access control list. SELinux gives every file a label, and the new one gets its own.
fn has_attributes(path: &Path) -> bool {
    const LABEL: &[u8] = b"security.selinux\0";
    let mut names = [0; LABEL.len()];
    match listxattr(path, &mut names) {
        Ok(length) => length > 0 && names != LABEL,
        Err(error) => error == rustix::io::Errno::RANGE,
    }
}

fn replace(path: &Path, old: &Metadata, contents: &[u8]) -> io::Result<()> {
    let mut temporary = temporary_beside(path, 0o600)?;
    let new = temporary.as_file().metadata()?;
    if (new.uid(), new.gid()) != (old.uid(), old.gid()) {
        fchown(&temporary, Some(old.uid()), Some(old.gid()))?;
    }
    temporary.as_file_mut().write_all(contents)?;
    temporary.as_file().set_permissions(old.permissions())?;
    temporary.persist(path)?;
    Ok(())
}

fn overwrite(path: &Path, contents: &[u8]) -> io::Result<()> {
    let file = File::options().write(true).open(path)?;
    let old_length = file.metadata()?.len();
    let (over, beyond) = contents.split_at(contents.len().min(old_length as usize));
    let write = || {
        // What needs more room goes first, so a full disk leaves the old contents whole.
        file.write_all_at(beyond, old_length)?;
        file.write_all_at(over, 0)?;
        file.set_len(contents.len() as u64)
    };
    write().inspect_err(|_| {
        // No build may take what is left as fresh. Only a file's owner can make it older.
        let _ = file.set_len(old_length);
        if file.set_modified(UNIX_EPOCH).is_err() && fs::remove_file(path).is_err() {
            let _ = file.set_len(0);
        }
    })
}
