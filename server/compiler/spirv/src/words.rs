//! The binary form: byte order, the header, and literals.

use rspirv::spirv::MAGIC_NUMBER;

pub const HEADER_WORDS: usize = 5;
/// The word of the header that is greater than every id.
pub(crate) const BOUND: usize = 3;

/// Whether the bytes start as a module does, in either byte order.
pub fn is_binary(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC_NUMBER.to_le_bytes()) || bytes.starts_with(&MAGIC_NUMBER.to_be_bytes())
}

/// Reads either byte order. Bytes after the last whole word are left out.
pub fn from_bytes(bytes: &[u8]) -> Vec<u32> {
    let words = bytes.as_chunks().0.iter().copied();
    match bytes.starts_with(&MAGIC_NUMBER.to_be_bytes()) {
        true => words.map(u32::from_be_bytes).collect(),
        false => words.map(u32::from_le_bytes).collect(),
    }
}

pub fn to_bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// N, for a module of SPIR-V 1.N.
pub fn minor_version(words: &[u32]) -> u8 {
    words.get(1).map_or(0, |version| (version >> 8) as u8)
}

/// The literal string that these words start with.
pub fn text(words: &[u32]) -> String {
    let bytes = words.iter().flat_map(|it| it.to_le_bytes());
    let bytes = bytes.take_while(|byte| *byte != 0).collect();
    String::from_utf8(bytes).unwrap_or_else(|it| String::from_utf8_lossy(it.as_bytes()).into())
}

/// The words of a literal string, which ends with at least one zero byte.
pub fn text_words(text: &str) -> Vec<u32> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize((bytes.len() / 4 + 1) * 4, 0);
    let words = bytes.as_chunks().0.iter().copied();
    words.map(u32::from_le_bytes).collect()
}

/// The bits of a literal number of one or two words.
pub fn pattern(words: &[u32]) -> u64 {
    let low_first = words.iter().take(2);
    low_first.rfold(0, |high, low| high << 32 | u64::from(*low))
}
