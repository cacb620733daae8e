//! Writes a file on Windows.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Write},
    path::{self, Path, PathBuf},
    time::{SystemTime, UNIX_EPOCH},
};

use super::{Output, folder_of, holds};
use crate::file_id::FileId;

/// As many as Windows follows in one path.
const MOST_LINKS: usize = 63;

/// What a path stands for as an output. `None` for a device, and for a path that cannot be followed.
pub(super) fn output_at(path: &Path) -> Option<Output> {
    let path = followed(path).ok().filter(|it| !is_device(it))?;
    FileId::at(&path)
        .map(Output::File)
        .or_else(|| Output::new_at(&path))
}

/// `keep` is asked about a file that has these contents already. Returns whether it wrote.
pub(super) fn write_unless(
    named: &Path,
    contents: &[u8],
    keep: fn(&Path) -> bool,
) -> io::Result<bool> {
    let path = followed(named)?;
    if is_device(&path) {
        return File::options()
            .write(true)
            .open(path)?
            .write_all(contents)
            .map(|()| true);
    }
    let Ok(old) = fs::metadata(&path) else {
        fs::create_dir_all(folder_of(&path))?;
        return replace(&path, contents).map(|()| true);
    };
    if holds(&path, &old, contents) && keep(&path) {
        return Ok(false);
    }
    // This fails for a read-only file, as a build that has not checked it out should.
    let facts = winapi_util::file::information(File::options().write(true).open(&path)?)?;
    if facts.number_of_links() > 1 {
        return overwrite(&path, contents).map(|()| true);
    }
    match replace(&path, contents) {
        // A program that has the file open may allow writing and not replacing.
        Err(error) if error.kind() == ErrorKind::PermissionDenied => overwrite(&path, contents),
        result => result,
    }
    .map(|()| true)
}

pub(super) fn touch(path: &Path) -> bool {
    let file = File::options().write(true).open(path);
    file.and_then(|it| it.set_modified(SystemTime::now()))
        .is_ok()
}

/// The absolute path, after any links that its last part is.
fn followed(path: &Path) -> io::Result<PathBuf> {
    let mut path = path::absolute(path)?;
    for _ in 0..MOST_LINKS {
        if is_device(&path) || !path.is_symlink() {
            return Ok(path);
        }
        path = path::absolute(path.with_file_name(fs::read_link(&path)?))?;
    }
    Err(io::Error::other("too many links"))
}

/// Such as `NUL` or a named pipe, by its absolute path.
fn is_device(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().starts_with(br"\\.\")
}

fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let mut temporary = tempfile::Builder::new()
        .prefix(".spvc-")
        .tempfile_in(folder_of(path))?;
    temporary.write_all(contents)?;
    temporary
        .into_temp_path()
        .persist(path)
        .map_err(|it| it.error)
}

fn overwrite(path: &Path, contents: &[u8]) -> io::Result<()> {
    let mut file = File::options().write(true).open(path)?;
    let written = file
        .write_all(contents)
        .and_then(|()| file.set_len(contents.len() as u64));
    // No build may take what is left as fresh.
    written.inspect_err(|_| _ = file.set_modified(UNIX_EPOCH))
}
