//! Source locations, from `OpLine` and from the `DebugLine` of `NonSemantic.Shader.DebugInfo.100`.

use super::Module;
use crate::error::Result;
use crate::instruction::{Id, Instruction};
use rspirv::grammar::reflect;
use rspirv::spirv::Op;

/// Its version follows.
const DEBUG_INFO_SET: &str = "NonSemantic.Shader.DebugInfo.";
const DEBUG_LINE: u32 = 103;
const DEBUG_NO_LINE: u32 = 104;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    /// The `OpString` that names the file. [`crate::Binary::string`] reads it.
    pub file: Id,
    pub line: u32,
    /// 0 if the front end gives none.
    pub column: u32,
}

/// An `OpSource`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceFile {
    /// A `SourceLanguage`. It stays a number, since new languages are added often.
    pub language: u32,
    pub version: u32,
    /// The `OpString` that names the file.
    pub file: Option<Id>,
}

impl Module<'_> {
    /// Where in the source a declaration, or an instruction of a function, came from.
    pub fn location(&self, it: &Instruction) -> Option<Location> {
        let changes = self.lines.partition_point(|line| line.0 <= it.offset);
        self.lines[..changes].last()?.1
    }

    pub fn has_locations(&self) -> bool {
        !self.lines.is_empty()
    }

    /// Records the change of location that an instruction makes, if it makes one.
    #[inline]
    pub(super) fn track_location(&mut self, it: &Instruction) -> Result<()> {
        let location = match (it.op, it.operands) {
            (Op::Line, _) => Some(Location {
                file: it.word(0)?,
                line: it.word(1)?,
                column: it.word(2)?,
            }),
            (Op::ExtInst, [_, DEBUG_LINE | DEBUG_NO_LINE, operands @ ..])
                if self.set_of(it).starts_with(DEBUG_INFO_SET) =>
            {
                self.debug_line(operands)
            }
            (Op::NoLine | Op::FunctionEnd, _) => None,
            // A location lasts to the end of its block.
            (op, _) if self.has_locations() && reflect::is_block_terminator(op) => None,
            _ => return Ok(()),
        };
        if self.lines.last().and_then(|line| line.1) != location {
            self.lines.push((it.offset + 1, location));
        }
        Ok(())
    }

    fn debug_line(&self, operands: &[u32]) -> Option<Location> {
        let &[source, line, _, column, ..] = operands else {
            return None;
        };
        Some(Location {
            file: *self.get(source)?.operands.get(2)?,
            line: self.number(line)? as u32,
            column: self.number(column)? as u32,
        })
    }
}
