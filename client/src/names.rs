//! Paths as the names that requests and replies carry.
//!
//! A path is any bytes, and a name is UTF-8. Each byte that is not UTF-8 is spelled as U+FFFD and
//! two hex digits, so that different paths have different names and a name leads back to its file. On Windows
//! a name has `/` for each `\`, so that it is the same as on any other system.

use std::{ffi::OsStr, path::PathBuf};

const ESCAPE: &str = "\u{fffd}";

/// The name of a file in a request's `file_name`. A path in UTF-8 is its own name.
pub fn path_to_name(path: impl AsRef<OsStr>) -> String {
    match word_to_name(path.as_ref()) {
        // After this prefix, Windows takes no other separator.
        name if cfg!(windows) && !name.starts_with(r"\\?\") => name.replace('\\', "/"),
        name => name,
    }
}

/// Likewise for an argument that need not be a path, and so keeps its backslashes.
pub(crate) fn word_to_name(word: &OsStr) -> String {
    let escaped = |bytes: &[u8]| -> String {
        let each = bytes.iter().map(|byte| format!("{ESCAPE}{byte:02X}"));
        each.collect()
    };
    let mut name = String::new();
    for chunk in word.as_encoded_bytes().utf8_chunks() {
        match chunk.valid() {
            text if text.contains(ESCAPE) => {
                name += &text.replace(ESCAPE, &escaped(ESCAPE.as_bytes()))
            }
            text => name += text,
        }
        name += &escaped(chunk.invalid());
    }
    name
}

/// The file behind a name that [`path_to_name`] gave, or that a reply lists in `included`.
pub fn name_to_path(name: &str) -> PathBuf {
    let mut pieces = name.split(ESCAPE);
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let byte = piece
            .get(..2)
            .and_then(|it| u8::from_str_radix(it, 16).ok());
        match byte.filter(|byte| !byte.is_ascii()) {
            Some(byte) => bytes.extend([&[byte], &piece.as_bytes()[2..]].concat()),
            None => bytes.extend([ESCAPE, piece].concat().bytes()),
        }
    }
    path_of_bytes(bytes)
}

#[cfg(unix)]
pub(crate) fn path_of_bytes(bytes: Vec<u8>) -> PathBuf {
    <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes).into()
}

#[cfg(windows)]
pub(crate) fn path_of_bytes(bytes: Vec<u8>) -> PathBuf {
    String::from_utf8_lossy(&bytes).into_owned().into()
}

#[cfg(unix)]
#[test]
fn every_path_comes_back_from_its_name() {
    use std::os::unix::ffi::OsStrExt;
    assert_eq!(path_to_name("é/a b.h"), "é/a b.h");
    assert_eq!(path_to_name(OsStr::from_bytes(b"caf\xe9")), "caf\u{fffd}E9");
    let pieces: [&[u8]; 7] = [
        ESCAPE.as_bytes(),
        b"E9",
        b"2F",
        b"\xe9",
        b"\xef\xbf",
        b"\xbd",
        b"/",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let path = [(); 5].map(|()| pieces[random.usize(..7)]).concat();
        let path = OsStr::from_bytes(&path);
        assert_eq!(name_to_path(&path_to_name(path)).as_os_str(), path);
    }
}
