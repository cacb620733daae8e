//! Builds the index, in one pass over the words.

use super::{Block, Decorated, EntryPoint, Function, Module, SourceFile};
use crate::binary::Binary;
use crate::error::{Error, Result};
use crate::instruction::{Id, Instruction};
use crate::scan::{instructions, instructions_from};
use rspirv::grammar::reflect;
use rspirv::spirv::{AddressingModel, Capability, Decoration, ExecutionModel, Op};
use std::mem::take;

/// Keeps a look-up quick, and stops decoration groups from multiplying without bound.
const MAX_DECORATIONS: usize = 256;

impl<'a> Module<'a> {
    pub fn read(words: &'a [u32]) -> Result<Self> {
        let mut module = Self::read_declarations(words)?;
        let mut rest = instructions_from(words, module.functions_offset);
        while let Some(it) = rest.next() {
            match module.register(it?)? {
                it if it.op == Op::Function => module.read_function(it, &mut rest)?,
                it => module.read_declaration(it)?,
            }
        }
        Ok(module)
    }

    /// Reads only what comes before the first function.
    pub fn read_declarations(words: &'a [u32]) -> Result<Self> {
        let mut module = Self {
            binary: Binary::without_definitions(words),
            functions_offset: words.len(),
            ..Self::default()
        };
        for it in instructions(words) {
            let it = it?;
            if it.op == Op::Function {
                module.functions_offset = it.offset as usize;
                break;
            }
            module.register(it)?;
            module.read_declaration(it)?;
        }
        Ok(module)
    }

    #[inline]
    fn register(&mut self, it: Instruction<'a>) -> Result<Instruction<'a>> {
        if it.id != 0 && !self.binary.define(&it) {
            let id = it.id;
            return Err(Error::malformed(format_args!("%{id} is defined twice")));
        }
        self.track_location(&it)?;
        Ok(it)
    }

    /// Whether an instruction is debug information or a hint, which changes no result.
    fn is_non_semantic(&self, it: &Instruction) -> bool {
        match it.op {
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {
                let set = self.set_of(it);
                set.starts_with("NonSemantic.") || set.contains("Debug")
            }
            Op::Line | Op::NoLine | Op::Nop | Op::AssumeTrueKHR => true,
            other => matches!(other, Op::LifetimeStart | Op::LifetimeStop),
        }
    }

    fn read_declaration(&mut self, it: Instruction<'a>) -> Result<()> {
        match it.op {
            Op::Capability => self.capabilities.push(it.known(0, Capability::from_u32)?),
            Op::Extension => self.extensions.push(it.text(0).0),
            Op::ExtInstImport => _ = self.sets.insert(it.id, it.text(0).0),
            Op::MemoryModel => {
                (self.is_kernel, self.pointer_bytes) =
                    match it.known(0, AddressingModel::from_u32)? {
                        AddressingModel::Physical32 => (true, 4),
                        AddressingModel::Physical64 => (true, 8),
                        _ => (false, 8),
                    };
            }
            Op::EntryPoint => {
                let (name, interface) = it.text(2);
                self.entry_points.push(EntryPoint {
                    model: it.known(0, ExecutionModel::from_u32)?,
                    function: it.word(1)?,
                    name,
                    interface,
                });
            }
            Op::ExecutionMode | Op::ExecutionModeId => {
                self.modes.entry(it.word(0)?).or_default().push(it)
            }
            Op::Source => self.sources.push(SourceFile {
                language: it.word(0)?,
                version: it.word(1)?,
                file: it.operands.get(2).copied(),
            }),
            Op::SourceExtension => self.source_extensions.push(it.operands),
            Op::TypeForwardPointer => self.forward_pointers.push(it),
            Op::Name => _ = self.names.insert((it.word(0)?, None), it.from(1)),
            Op::MemberName => {
                let member = (it.word(0)?, Some(it.word(1)?));
                self.names.insert(member, it.from(2));
            }
            Op::Decorate | Op::DecorateId | Op::DecorateString => {
                let decoration = (it.known(1, Decoration::from_u32)?, it.from(2));
                self.decorate((it.word(0)?, None), &[decoration])?;
            }
            Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT => {
                let decoration = (it.known(2, Decoration::from_u32)?, it.from(3));
                self.decorate((it.word(0)?, Some(it.word(1)?)), &[decoration])?;
            }
            Op::GroupDecorate | Op::GroupMemberDecorate => {
                let group = self.decorations(it.word(0)?, None).to_vec();
                let width = 1 + usize::from(it.op == Op::GroupMemberDecorate);
                for target in it.from(1).chunks_exact(width) {
                    self.decorate((target[0], target.get(1).copied()), &group)?;
                }
            }
            _ if it.id != 0 && !self.is_non_semantic(&it) => self.declarations.push(it),
            _ => {}
        }
        Ok(())
    }

    fn decorate(&mut self, target: (Id, Option<u32>), more: &[Decorated<'a>]) -> Result<()> {
        let all = self.decorations.entry(target).or_default();
        if all.is_empty() && !more.is_empty() {
            self.decorated.push(target);
        }
        all.extend(more);
        match all.len() {
            ..=MAX_DECORATIONS => Ok(()),
            _ => Err(Error::OverLimit {
                what: "an id has too many decorations",
                limit: MAX_DECORATIONS,
            }),
        }
    }

    fn read_function(
        &mut self,
        head: Instruction<'a>,
        rest: &mut impl Iterator<Item = Result<Instruction<'a>>>,
    ) -> Result<()> {
        let mut function = Function {
            id: head.id,
            result: head.ty,
            parameters: Vec::new(),
            blocks: Vec::new(),
        };
        let (mut label, mut phis, mut body, mut merge) = (0, Vec::new(), Vec::new(), None);
        for it in rest {
            let it = self.register(it?)?;
            match it.op {
                Op::FunctionEnd => {
                    self.functions.insert(function.id, function);
                    return Ok(());
                }
                Op::FunctionParameter => function.parameters.push(it),
                Op::Label => label = it.id,
                Op::Phi => phis.push(it),
                Op::LoopMerge | Op::SelectionMerge => merge = Some(it),
                op if reflect::is_block_terminator(op) => function.blocks.push(Block {
                    label,
                    phis: take(&mut phis),
                    body: take(&mut body),
                    merge: merge.take(),
                    terminator: it,
                }),
                _ if self.is_non_semantic(&it) => {}
                _ => body.push(it),
            }
        }
        Err(Error::malformed("a function has no end"))
    }
}
