//! Tells whether two paths lead to one file.

use std::{fs::Metadata, path::Path};

/// The same for every path, link and descriptor that leads to one file.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct FileId {
    device: u64,
    inode: u64,
}

impl FileId {
    /// Of a file or a folder that exists.
    pub(crate) fn at(path: &Path) -> Option<Self> {
        Self::of(path, &path.metadata().ok()?)
    }
}

#[cfg(unix)]
impl FileId {
    /// Like [`Self::at`], for a caller that has the path's metadata.
    pub(crate) fn of(_: &Path, metadata: &Metadata) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;
        Some(Self {
            device: metadata.dev(),
            inode: metadata.ino(),
        })
    }

    /// Also says whether it is a regular file. `None` for a device, such as a terminal or `/dev/null`.
    pub(crate) fn of_stream(stream: impl std::os::fd::AsFd) -> Option<(Self, bool)> {
        let metadata = std::fs::File::from(stream.as_fd().try_clone_to_owned().ok()?)
            .metadata()
            .ok()?;
        Some((
            Self::unless_device("".as_ref(), &metadata)?,
            metadata.is_file(),
        ))
    }

    pub(crate) fn unless_device(path: &Path, metadata: &Metadata) -> Option<Self> {
        use std::os::unix::fs::FileTypeExt;
        Self::of(path, metadata).filter(|_| !metadata.file_type().is_char_device())
    }
}

#[cfg(windows)]
impl FileId {
    pub(crate) fn of(path: &Path, _: &Metadata) -> Option<Self> {
        Self::of_handle(&winapi_util::Handle::from_path_any(path).ok()?)
    }

    pub(crate) fn of_stream(stream: impl std::os::windows::io::AsHandle) -> Option<(Self, bool)> {
        let file = std::fs::File::from(stream.as_handle().try_clone_to_owned().ok()?);
        let handle = winapi_util::Handle::from_file(file);
        match winapi_util::file::typ(&handle).ok()? {
            kind if kind.is_disk() => Some((Self::of_handle(&handle)?, true)),
            // A pipe has no number, and only one can be an output.
            kind => kind.is_pipe().then_some((
                Self {
                    device: 0,
                    inode: 0,
                },
                false,
            )),
        }
    }

    fn of_handle(handle: &winapi_util::Handle) -> Option<Self> {
        let facts = winapi_util::file::information(handle).ok()?;
        Some(Self {
            device: facts.volume_serial_number(),
            inode: facts.file_index(),
        })
    }
}
