//! Refuses a module that lowering has grown past what SPIR-V itself can hold.

use super::Emitter;
use super::globals::DeclarationKey;
use super::writer::MAX_WORDS;
use spvc_ir::DiagnosticKind;

const MAX_VARIABLES: usize = 0xffff;
const MAX_IDS: u32 = 0x3f_ffff;

impl Emitter<'_, '_> {
    pub(super) fn check_limits(&mut self) {
        let is_variable = |it: &&DeclarationKey| !matches!(it, DeclarationKey::Specialization(_));
        let message = if let Some(op) = self.writer.too_long {
            format!("an `Op{op:?}` has too many words for SPIR-V: the limit is {MAX_WORDS}")
        } else if self.variables.keys().filter(is_variable).count() > MAX_VARIABLES {
            format!("the module has too many variables and tables: the limit is {MAX_VARIABLES}")
        } else if self.next_id > MAX_IDS {
            format!("the module has too many values for SPIR-V: the limit is {MAX_IDS}")
        } else {
            return;
        };
        self.unit.record(self.site, DiagnosticKind::Limit, message);
    }
}
