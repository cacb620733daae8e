//! A module as text, which can be thousands of times as large as the module.

use foldhash::HashMap;
use rspirv::spirv::Op;

use crate::{Error, error::internal};

pub const MAX_DISASSEMBLY_BYTES: usize = 60 << 20;

/// A valid module as `spirv-dis` prints it.
pub fn disassemble(spirv: &[u8]) -> Result<String, Error> {
    let check = |bytes| Error::check_size("the disassembly", bytes, MAX_DISASSEMBLY_BYTES);
    let words = spvc_spirv::from_bytes(spirv);
    check(bytes_of_names(&words))?;
    let text = spvc_khronos::disassemble(&words).map_err(internal("the disassembler failed"))?;
    check(text.len())?;
    Ok(text)
}

/// The text repeats an id's name at each use. Counting those first refuses a huge text without making it.
fn bytes_of_names(words: &[u32]) -> usize {
    let mut lengths = HashMap::default();
    for it in spvc_spirv::scan_declarations(words).filter(|it| it.op == Op::Name) {
        if let Ok(id) = it.word(0) {
            lengths.entry(id).or_insert(it.text(1).0.len());
        }
    }
    let ids = spvc_spirv::scan(words).flat_map(|it| it.ids().chain([it.ty]));
    ids.filter_map(|id| lengths.get(&id)).sum()
}
