//! Writes the decorations, execution modes and capabilities that a program states in SPIR-V's own
//! words, such as `BuiltIn FragCoord` or `Location 2`.

use super::Emitter;
use super::types::Layout;
use super::writer::Section;
use rspirv::spirv::{BuiltIn, Capability, Decoration, ExecutionMode, Op, Word};
use spvc_ir::{EntryPoint, TypeId};
use std::str::FromStr;

impl<'a> Emitter<'_, 'a> {
    pub(super) fn stated_decorations(&self, global: u32) -> &'a [String] {
        let stated = self.unit.decorations.get(&(global as usize));
        stated.copied().unwrap_or_default()
    }

    pub(super) fn is_stated(&self, global: u32, decoration: &str) -> bool {
        self.stated_decorations(global)
            .iter()
            .any(|it| it == decoration)
    }

    /// `Block` and `member N ...` are for the variable's type, and `NonUniform` is for its uses.
    pub(super) fn decorate_as_stated(&mut self, global: u32, id: Word) {
        let is_own =
            |it: &&String| !matches!(&it[..], "Block" | "NonUniform") && !it.starts_with("member ");
        for text in self.stated_decorations(global).iter().filter(is_own) {
            let words = self.stated_words(text, "decoration", |it: Decoration| it as u32);
            self.writer
                .write(Section::Decorations, Op::Decorate, &[id], &words);
        }
    }

    /// The struct of a stage's input or output block, which no other variable shares.
    pub(super) fn stated_block(&mut self, global: u32, ty: TypeId) -> Word {
        let count = self.unit.types.part_count(ty).unwrap_or(0);
        let member = |index| self.type_in(self.unit.types.part(ty, index).ty, Layout::Plain);
        let members: Vec<_> = (0..count).map(member).collect();
        let (id, _) = self.unique(Op::TypeStruct, &members, &[u32::MAX, global]);
        self.decorate(id, Decoration::Block, &[]);
        for text in self.stated_decorations(global) {
            let Some(rest) = text.strip_prefix("member ") else {
                continue;
            };
            let (member, rest) = rest.split_once(' ').unwrap_or_default();
            let head = [id, member.parse().unwrap_or(u32::MAX)];
            let words = self.stated_words(rest, "decoration", |it: Decoration| it as u32);
            self.writer
                .write(Section::Decorations, Op::MemberDecorate, &head, &words);
        }
        id
    }

    pub(super) fn stated_modes(&mut self, entry: &EntryPoint, function: Word) {
        for name in &entry.capabilities {
            match name.parse::<Capability>() {
                Ok(capability) => self.capability(capability, "this entry point"),
                Err(()) => _ = self.refuse(format!("`{name}` is not a SPIR-V capability")),
            }
        }
        for text in &entry.modes {
            let words = self.stated_words(text, "execution mode", |it: ExecutionMode| it as u32);
            self.writer.write(
                Section::ExecutionModes,
                Op::ExecutionMode,
                &[function],
                &words,
            );
        }
    }

    /// A name of some kind, then numbers or the name of a built-in.
    fn stated_words<T: FromStr>(
        &mut self,
        text: &str,
        kind: &str,
        number: impl Fn(T) -> u32,
    ) -> Vec<u32> {
        let mut words = text.split(' ');
        let first = words.next().and_then(|it| it.parse().ok()).map(number);
        let rest = words.map(|it| {
            it.parse()
                .ok()
                .or_else(|| Some(it.parse::<BuiltIn>().ok()? as u32))
        });
        let numbers: Option<_> = [first].into_iter().chain(rest).collect();
        numbers.unwrap_or_else(|| vec![self.refuse(format!("`{text}` is not a SPIR-V {kind}"))])
    }
}
