//! What an output's path leads to, once its links are followed.

use std::{
    fs::{self, File, Metadata},
    io::{self, ErrorKind},
    os::fd::BorrowedFd,
    path::{Component, Path, PathBuf},
};

use rustix::io::{Errno, FdFlags, fcntl_getfd};

use super::folder_of;

/// As many as Linux follows in one path.
const MOST_LINKS: usize = 40;

pub(super) enum Destination {
    /// Nothing is there yet, and its folders may be missing too.
    New(PathBuf),
    /// A regular file. The path's last part is no link.
    File(PathBuf, Metadata),
    /// A descriptor that this process was started with, as `/dev/stdout` and `/dev/fd/3` name them.
    Inherited(File),
    /// A device, a pipe, or a file that a process has open: it can be added to, but not replaced.
    Stream(PathBuf),
}

impl Destination {
    pub(super) fn of(path: &Path) -> io::Result<Self> {
        let mut path = path.to_owned();
        for _ in 0..MOST_LINKS {
            let Some(metadata) = unless_absent(fs::symlink_metadata(&path))? else {
                match towards_missing(&path)? {
                    Some(nearer) => path = nearer,
                    None => return Ok(Self::New(path)),
                }
                continue;
            };
            if metadata.is_file() && folder_of(&path) != "/dev/fd" {
                return Ok(Self::File(path, metadata));
            }
            let folder = fs::canonicalize(folder_of(&path))?;
            if folder.ends_with("fd") && (folder.starts_with("/proc") || folder == *"/dev/fd") {
                return Ok(inherited(&folder, &path).map_or(Self::Stream(path), Self::Inherited));
            }
            if !metadata.is_symlink() {
                return Ok(Self::Stream(path));
            }
            path = link_target(&path)?;
        }
        Err(Errno::LOOP.into())
    }
}

fn link_target(link: &Path) -> io::Result<PathBuf> {
    // The system refuses to follow some links, such as another user's in /tmp.
    unless_absent(fs::metadata(link))?;
    Ok(link.with_file_name(fs::read_link(link)?))
}

/// Spells a path that leads nowhere as it will be read once its folders are made: one dangling link
/// is followed, or else each `missing/..` is taken out. `None` if there is neither.
fn towards_missing(path: &Path) -> io::Result<Option<PathBuf>> {
    if path.as_os_str().as_encoded_bytes().ends_with(b"/") {
        return Err(Errno::ISDIR.into());
    }
    if folder_of(path).is_dir() {
        return Ok(None);
    }
    let (mut walked, mut rest) = (PathBuf::new(), path.components());
    while let Some(component) = rest.next() {
        if component == Component::ParentDir && walked.file_name().is_some() && !walked.exists() {
            walked.pop();
            continue;
        }
        walked.push(component);
        if walked.is_symlink() && !walked.exists() {
            return Ok(Some(
                link_target(&walked)?.components().chain(rest).collect(),
            ));
        }
    }
    Ok((walked != path).then_some(walked))
}

/// A copy of the descriptor, which shares its offset and its append mode with the shell's. Opening
/// the path again would share neither, and cannot open a socket.
#[allow(unsafe_code)]
fn inherited(folder: &Path, path: &Path) -> Option<File> {
    let is_ours = fs::canonicalize("/proc/self").is_ok_and(|it| folder.starts_with(it));
    let number = path.file_name()?.to_str()?.parse::<u16>().ok()?;
    if !is_ours && folder != "/dev/fd" {
        return None;
    }
    // SAFETY: the system has just listed the descriptor as open, and it is only copied.
    let descriptor = unsafe { BorrowedFd::borrow_raw(number.into()) };
    // The process's own, such as its connection to the server, are all closed on exec.
    let is_inherited = !fcntl_getfd(descriptor).ok()?.contains(FdFlags::CLOEXEC);
    let copy = is_inherited.then(|| descriptor.try_clone_to_owned())?;
    Some(copy.ok()?.into())
}

fn unless_absent<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}
