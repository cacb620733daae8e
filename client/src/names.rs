//! Paths as the names that requests and replies carry.
//!
//! A path is any bytes, and a name is UTF-8. Each byte that is not UTF-8 is spelled as U+FFFD and
//! two hex digits, so that different paths have different names and a name leads back to its file.

use std::{
    ffi::{OsStr, OsString},
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::PathBuf,
};

const ESCAPE: &str = "\u{fffd}";

/// The name of a file in a request's `file_name`. A path in UTF-8 is its own name.
pub fn path_to_name(path: impl AsRef<OsStr>) -> String {
    let escaped = |bytes: &[u8]| -> String {
        let each = bytes.iter().map(|byte| format!("{ESCAPE}{byte:02X}"));
        each.collect()
    };
    let mut name = String::new();
    for chunk in path.as_ref().as_bytes().utf8_chunks() {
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
    OsString::from_vec(bytes).into()
}

#[test]
fn every_path_comes_back_from_its_name() {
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
