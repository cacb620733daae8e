//! Declares each root as an array of words, when it is first accessed.

use crate::importer::Importer;
use crate::instruction::Id;
use crate::refusal::{Refusal, Result};
use rspirv::spirv::{Decoration, Op, StorageClass};
use spvc_ir::limits::MAX_VALUE_BYTES;

impl Importer<'_, '_> {
    /// The name of a root's words.
    pub(super) fn words_of(&mut self, root: Id) -> Result<String> {
        if let Some(name) = self.resource_names.get(&root) {
            self.body.resources.insert(root);
            return Ok(name.clone());
        } else if let Some(name) = self.kernel.words.get(&root) {
            return Ok(name.clone());
        }
        let declared = self.declare_root(root);
        declared.map_err(|it| it.within(|| self.source.describe("variable", root)))
    }

    /// Words that each invocation has to itself. No function recurses, so one set serves all its calls.
    pub(super) fn private_words(&mut self, root: Id, bytes: u32) -> String {
        let ty = format!("array<{}, u32>", bytes.div_ceil(4).max(1));
        self.declare_words(root, "var", &format!("{ty} = undefined<{ty}>()"))
    }

    pub(super) fn declare_words(&mut self, root: Id, keyword: &str, rest: &str) -> String {
        let name = format!("_memory{root}");
        if self.kernel.words.insert(root, name.clone()).is_none() {
            self.note_origin("variable", root);
            let decorations = (keyword == "shared").then(|| self.shared_decorations(root));
            let decorations = decorations.unwrap_or_default();
            self.declare(&format!("{decorations}{keyword} {name}: {rest}"));
        }
        name
    }

    fn declare_root(&mut self, root: Id) -> Result<String> {
        let (it, pointee) = (self.source.definition(root)?, self.source.pointee(root)?);
        let size = self.layout(pointee)?.size;
        if u64::from(size) > MAX_VALUE_BYTES {
            return Err(Refusal::over_limit(
                "a variable has too many bytes",
                MAX_VALUE_BYTES as usize,
            ));
        }
        let ty = format!("array<{}, u32>", size.div_ceil(4).max(1));
        let is_constant = self.source.has(root, Decoration::Constant);
        match (
            self.source
                .type_of(root)?
                .known(0, StorageClass::from_u32)?,
            it.operands.get(1),
        ) {
            (StorageClass::Function, _) => Ok(self.private_words(root, size)),
            (StorageClass::Workgroup, _) => Ok(self.declare_words(root, "shared", &ty)),
            (class, Some(initial)) if is_constant || class == StorageClass::UniformConstant => {
                let mut bytes = vec![0; size.next_multiple_of(4).max(4) as usize];
                self.write_constant(*initial, &mut bytes)?;
                let words: Vec<_> = bytes
                    .as_chunks()
                    .0
                    .iter()
                    .map(|it| format!("{:#x}", u32::from_le_bytes(*it)))
                    .collect();
                let value = match bytes.iter().all(|it| *it == 0) {
                    true => format!("zero<{ty}>()"),
                    false => format!("make<{ty}>({})", words.join(", ")),
                };
                Ok(self.declare_words(root, "const", &format!("{ty} = {value}")))
            }
            (StorageClass::Input, _) => refuse!("a pointer is taken to a built-in"),
            _ => refuse!(
                "a variable that outlives the kernel, or that is defined elsewhere, cannot be retargeted"
            ),
        }
    }

    fn write_constant(&self, id: Id, bytes: &mut [u8]) -> Result<()> {
        let it = self.source.definition(id)?;
        let size = self.layout(it.ty)?.size as usize;
        let misfit = || Refusal::malformed("a constant does not fit its variable");
        let bytes = bytes.get_mut(..size).ok_or_else(misfit)?;
        match (it.op, self.source.number(id)) {
            _ if size == 0 => {}
            (_, Some(number)) => bytes
                .iter_mut()
                .zip(number.to_le_bytes())
                .for_each(|(byte, new)| *byte = new),
            (Op::ConstantComposite, _) => {
                for (index, part) in (0..).zip(it.operands) {
                    let (ty, offset) = self.part_at(it.ty, index)?;
                    let fits = self.source.definition(*part)?.ty == ty;
                    self.write_constant(
                        *part,
                        bytes
                            .get_mut(offset as usize..)
                            .filter(|_| fits)
                            .ok_or_else(misfit)?,
                    )?;
                }
            }
            _ => refuse!("a pointer or a specialization constant is kept in constant memory"),
        }
        Ok(())
    }
}
