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

fn without_byte_order_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}
