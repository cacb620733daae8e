//! Keeps the cache from the machine's other users, since a module with debug info holds its source.

use std::{
    fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions},
    io,
    os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt},
    path::Path,
};

use rustix::process::geteuid;

use super::unless_absent;

/// The permissions of the group and of everyone else.
const OTHERS: u32 = 0o077;

/// The options for writing a file, which is created if it is missing.
pub(super) fn file_options() -> OpenOptions {
    let mut options = File::options();
    options.write(true).create(true).mode(0o600);
    options
}

pub(super) fn create_folders(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Makes the folder that holds every entry, or closes one that is open to others. Nothing may be
/// stored if this fails.
pub(super) fn claim_root(root: &Path) -> io::Result<()> {
    let Some(metadata) = unless_absent(fs::metadata(root))? else {
        create_folders(root)?;
        return claim_existing(root, &fs::metadata(root)?);
    };
    claim_existing(root, &metadata)
}

fn claim_existing(root: &Path, metadata: &Metadata) -> io::Result<()> {
    if metadata.uid() != geteuid().as_raw() {
        return Err(io::Error::other(
            "the directory is another user's: give each user a --cache-dir of their own",
        ));
    }
    if metadata.mode() & OTHERS == 0 {
        return Ok(());
    }
    // The folder above may be one that the user keeps other things in, and then stays as it is.
    let above = root.parent().unwrap_or(root);
    if fs::read_dir(above).is_ok_and(|entries| entries.count() == 1) {
        close(above);
    }
    close(&root.join("ledger"));
    close(&root.join("incoming"));
    fs::set_permissions(root, for_owner(metadata))
}

/// Takes away others' permissions, if it can. Inside a closed root they give no access anyway, but
/// they would in a copy.
pub(super) fn close(path: &Path) {
    if let Ok(metadata) = fs::symlink_metadata(path) {
        close_known(path, &metadata);
    }
}

/// Like [`close`], for a caller that has the metadata.
pub(super) fn close_known(path: &Path, metadata: &Metadata) {
    let is_ours = || !metadata.is_symlink() && metadata.uid() == geteuid().as_raw();
    if metadata.mode() & OTHERS != 0 && is_ours() {
        let _ = fs::set_permissions(path, for_owner(metadata));
    }
}

fn for_owner(metadata: &Metadata) -> Permissions {
    Permissions::from_mode(metadata.mode() & !OTHERS)
}
