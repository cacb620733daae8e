//! What spvc does to GLSL, HLSL and WGSL without any C++.
//!
//! [`preprocess`] reduces GLSL and HLSL to the text that matters, for glslang. [`wgsl`] is a whole
//! front end, and [`hlsl`] mends what glslang gets wrong of that language.

pub mod hlsl;
pub mod overflow;
pub mod preprocess;
pub mod sources;
mod tokens;
pub mod wgsl;

use bytes::Bytes;

/// A point in one of a job's files. A line or column of 0 is unknown.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SourceLocation {
    pub file: String,
    pub line: u32,
    /// In characters.
    pub column: u32,
}

/// A text as its editor shows it: no byte-order mark, and LF for every line's end.
pub fn plain_text(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(without_byte_order_mark(bytes));
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// Likewise for a file that is to go into a key, so that checkouts on Windows share it. One that is not UTF-8
/// stays as it is.
pub fn plain_file(file: &Bytes) -> Bytes {
    let is_plain =
        without_byte_order_mark(file).len() == file.len() && memchr::memchr(b'\r', file).is_none();
    match is_plain || str::from_utf8(file).is_err() {
        true => file.clone(),
        false => plain_text(file).into(),
    }
}

fn without_byte_order_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}
