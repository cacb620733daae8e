//! Output files that appear whole or not at all.

mod guard;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::{
    fs::{self, Metadata},
    io,
    path::{Path, PathBuf},
};

pub use self::guard::{Clash, OutputGuard};
#[cfg(unix)]
use self::unix::{output_at, touch, write_unless};
#[cfg(windows)]
use self::windows::{output_at, touch, write_unless};
use crate::file_id::FileId;

/// Equal for all the paths that would write to one place.
#[derive(PartialEq, Eq, Hash)]
enum Output {
    File(FileId),
    /// Something open, which is added to.
    Stream(FileId),
    /// The nearest folder that exists, and the way on from there.
    New(FileId, PathBuf),
}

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

impl Output {
    fn new_at(path: &Path) -> Option<Self> {
        path.ancestors().find_map(|first_missing| {
            let folder = FileId::at(folder_of(first_missing))?;
            let missing = path.strip_prefix(first_missing.parent()?).ok()?;
            // The usual file systems there ignore case.
            Some(Self::New(
                folder,
                match cfg!(any(windows, target_os = "macos")) {
                    true => missing.to_string_lossy().to_lowercase().into(),
                    false => missing.into(),
                },
            ))
        })
    }
}

fn folder_of(path: &Path) -> &Path {
    let parent = path.parent().filter(|it| !it.as_os_str().is_empty());
    parent.unwrap_or(".".as_ref())
}

fn holds(path: &Path, existing: &Metadata, contents: &[u8]) -> bool {
    existing.len() == contents.len() as u64
        && fs::read(path).is_ok_and(|existing| existing == contents)
}
