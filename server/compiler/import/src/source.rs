//! A SPIR-V module, sorted into its parts.

use crate::instruction::{Id, Instruction};
use crate::refusal::{Refusal, Result};
use foldhash::{HashMap, HashSet};
use rspirv::grammar::{ext_inst_table, reflect};
use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionModel, MAGIC_NUMBER, MemoryAccess,
    Op, StorageClass,
};

pub(crate) const HEADER_WORDS: usize = 5;

#[derive(Default)]
pub(crate) struct Source<'a> {
    pub capabilities: Vec<Capability>,
    pub extensions: Vec<String>,
    /// Whether it is for OpenCL, where pointers are addresses and control flow has no structure.
    pub is_kernel: bool,
    pub pointer_bytes: u32,
    pub entry_points: Vec<EntryPoint<'a>>,
    /// Types, constants and variables, in order.
    pub declarations: Vec<Instruction<'a>>,
    pub functions: HashMap<Id, Function<'a>>,
    /// Whether any result is decorated `NoContraction` or `FPFastMathMode`.
    pub has_float_rules: bool,
    /// Whether any load or store of workgroup memory is volatile.
    pub has_volatile_shared: bool,
    /// Each id or member that has a decoration, in order.
    pub decorated: Vec<(Id, Option<u32>)>,
    modes: HashMap<Id, Vec<Instruction<'a>>>,
    definitions: HashMap<Id, Instruction<'a>>,
    names: HashMap<(Id, Option<u32>), Instruction<'a>>,
    decorations: HashMap<(Id, Option<u32>), Vec<Decorated<'a>>>,
    sets: HashMap<Id, String>,
}

pub(crate) type Decorated<'a> = (Decoration, &'a [u32]);

pub(crate) struct EntryPoint<'a> {
    pub model: ExecutionModel,
    pub function: Id,
    pub name: String,
    pub interface: &'a [Id],
}

/// One with no blocks is only declared.
pub(crate) struct Function<'a> {
    pub id: Id,
    pub result: Id,
    pub parameters: Vec<Instruction<'a>>,
    pub blocks: Vec<Block<'a>>,
}

pub(crate) struct Block<'a> {
    pub label: Id,
    pub phis: Vec<Instruction<'a>>,
    pub body: Vec<Instruction<'a>>,
    pub merge: Option<Instruction<'a>>,
    pub terminator: Instruction<'a>,
}

impl<'a> Function<'a> {
    pub(crate) fn instructions(&self) -> impl DoubleEndedIterator<Item = &Instruction<'a>> {
        self.blocks.iter().flat_map(Block::instructions)
    }
}

impl<'a> Block<'a> {
    pub(crate) fn instructions(&self) -> impl DoubleEndedIterator<Item = &Instruction<'a>> {
        self.phis.iter().chain(&self.body).chain([&self.terminator])
    }
}

impl<'a> Source<'a> {
    pub(crate) fn read(words: &'a [u32]) -> Result<Self> {
        let Some(([MAGIC_NUMBER, ..], rest)) = words.split_at_checked(HEADER_WORDS) else {
            return Err(Refusal::malformed("it does not start as SPIR-V does"));
        };
        let (mut source, mut rest) = (Self::default(), rest);
        source.definitions.reserve(words.len() / 4);
        while !rest.is_empty() {
            match source.next(&mut rest)? {
                it if it.op == Op::Function => source.function(it, &mut rest)?,
                it => source.declaration(it)?,
            }
        }
        Ok(source)
    }

    pub(crate) fn definition(&self, id: Id) -> Result<Instruction<'a>> {
        let undefined = || Refusal::malformed(format_args!("%{id} is not defined"));
        self.definitions.get(&id).copied().ok_or_else(undefined)
    }

    /// The declaration of a value's type.
    pub(crate) fn type_of(&self, value: Id) -> Result<Instruction<'a>> {
        self.definition(self.definition(value)?.ty)
    }

    pub(crate) fn is_pointer(&self, value: Id) -> bool {
        self.type_of(value).is_ok_and(|it| it.op == Op::TypePointer)
    }

    /// The type that a pointer points to.
    pub(crate) fn pointee(&self, pointer: Id) -> Result<Id> {
        self.type_of(pointer)?.word(1)
    }

    /// Each struct that a type is or holds, once, outermost first.
    pub(crate) fn structs_in(&self, ty: Id) -> Vec<Instruction<'a>> {
        let (mut found, mut seen, mut pending) = (Vec::new(), HashSet::default(), vec![ty]);
        while let Some(id) = pending.pop() {
            match self.definitions.get(&id).filter(|_| seen.insert(id)) {
                Some(it) if it.op == Op::TypeStruct => {
                    found.push(*it);
                    pending.extend(it.operands);
                }
                Some(it) if matches!(it.op, Op::TypeArray | Op::TypeRuntimeArray) => {
                    pending.extend(it.operands.first())
                }
                _ => {}
            }
        }
        found
    }

    pub(crate) fn builtin(&self, id: Id) -> Option<BuiltIn> {
        BuiltIn::from_u32(self.decoration(id, None, Decoration::BuiltIn)?)
    }

    /// The pattern of a scalar constant that the host cannot set.
    pub(crate) fn number(&self, id: Id) -> Option<u64> {
        let it = self.definitions.get(&id)?;
        match it.op {
            Op::Constant => Some(pattern(it.operands)),
            Op::ConstantNull | Op::ConstantFalse | Op::Undef => Some(0),
            Op::ConstantTrue => Some(1),
            _ => None,
        }
    }

    pub(crate) fn modes(&self, entry: &EntryPoint) -> &[Instruction<'a>] {
        self.modes.get(&entry.function).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn name(&self, id: Id, member: Option<u32>) -> String {
        let text = |it: &Instruction| it.text(1 + usize::from(member.is_some())).0;
        self.names.get(&(id, member)).map(text).unwrap_or_default()
    }

    /// What a message calls a function or variable.
    pub(crate) fn describe(&self, kind: &str, id: Id) -> String {
        let entry_point = self.entry_points.iter().find(|it| it.function == id);
        let name = entry_point.map_or_else(|| self.name(id, None), |it| it.name.clone());
        match name.escape_debug().take(200).collect::<String>() {
            name if name.is_empty() => format!("the {kind} %{id}"),
            name => format!("the {kind} `{name}`"),
        }
    }

    pub(crate) fn decorations(&self, id: Id, member: Option<u32>) -> &[Decorated<'a>] {
        self.decorations
            .get(&(id, member))
            .map_or(&[], Vec::as_slice)
    }

    /// The first operand of a decoration, or 0 if it takes none.
    pub(crate) fn decoration(
        &self,
        id: Id,
        member: Option<u32>,
        wanted: Decoration,
    ) -> Option<u32> {
        let found = self
            .decorations(id, member)
            .iter()
            .find(|it| it.0 == wanted);
        found.map(|it| it.1.first().copied().unwrap_or(0))
    }

    pub(crate) fn has(&self, id: Id, wanted: Decoration) -> bool {
        self.decoration(id, None, wanted).is_some()
    }

    pub(crate) fn set_of(&self, extended: &Instruction) -> &str {
        let set = extended.operands.first().and_then(|id| self.sets.get(id));
        set.map_or("", String::as_str)
    }

    /// The name of an `OpExtInst`, and the instruction with only its own operands.
    pub(crate) fn extended(&self, it: &Instruction<'a>) -> Result<(&'static str, Instruction<'a>)> {
        let set = self.set_of(it);
        let is_known = match self.is_kernel {
            true => set == "OpenCL.std",
            false => set == "GLSL.std.450" || set.starts_with("SPV_AMD_"),
        };
        let Some(table) = ext_inst_table(set).filter(|_| is_known) else {
            refuse!("the instructions of {set:?} cannot be retargeted");
        };
        let grammar = table.lookup_opcode(it.word(1)?);
        let grammar =
            grammar.ok_or_else(|| Refusal::malformed("an unknown extended instruction"))?;
        Ok((grammar.opname, it.extended(grammar.operands)))
    }

    fn next(&mut self, words: &mut &'a [u32]) -> Result<Instruction<'a>> {
        let it = Instruction::split_off(words)?;
        if it.id != 0 && self.definitions.insert(it.id, it).is_some() {
            return Err(Refusal::malformed(format_args!(
                "%{} is defined twice",
                it.id
            )));
        }
        Ok(it)
    }

    /// Whether an instruction changes nothing that the module does.
    fn is_remark(&self, it: &Instruction) -> bool {
        let set = || self.sets.get(it.operands.first()?);
        let is_for_tools = |set: &String| set.starts_with("NonSemantic.") || set.contains("Debug");
        match it.op {
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => set().is_some_and(is_for_tools),
            Op::Line | Op::NoLine | Op::Nop | Op::AssumeTrueKHR => true,
            other => matches!(other, Op::LifetimeStart | Op::LifetimeStop),
        }
    }

    fn is_volatile_shared_access(&self, it: &Instruction) -> bool {
        let ((Op::Load, &[pointer, mask, ..]) | (Op::Store, &[pointer, _, mask, ..])) =
            (it.op, it.operands)
        else {
            return false;
        };
        let class = || self.type_of(pointer)?.known(0, StorageClass::from_u32);
        MemoryAccess::from_bits_retain(mask).contains(MemoryAccess::VOLATILE)
            && matches!(class(), Ok(StorageClass::Workgroup | StorageClass::Generic))
    }

    fn declaration(&mut self, it: Instruction<'a>) -> Result<()> {
        match it.op {
            Op::Capability => self.capabilities.push(it.known(0, Capability::from_u32)?),
            Op::Extension => self.extensions.push(it.text(0).0),
            Op::ExtInstImport => _ = self.sets.insert(it.id, it.text(0).0),
            Op::MemoryModel => {
                let addressing = it.known(0, AddressingModel::from_u32)?;
                self.is_kernel = matches!(
                    addressing,
                    AddressingModel::Physical32 | AddressingModel::Physical64
                );
                self.pointer_bytes = if addressing == AddressingModel::Physical32 {
                    4
                } else {
                    8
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
            Op::Name => _ = self.names.insert((it.word(0)?, None), it),
            Op::MemberName => _ = self.names.insert((it.word(0)?, Some(it.word(1)?)), it),
            Op::Decorate
            | Op::DecorateId
            | Op::DecorateString
            | Op::MemberDecorate
            | Op::MemberDecorateString
            | Op::MemberDecorateIdEXT => {
                let is_own = matches!(it.op, Op::Decorate | Op::DecorateId | Op::DecorateString);
                let first = 2 - usize::from(is_own);
                let member = it.operands.get(1).copied().filter(|_| first == 2);
                let decoration = it.known(first, Decoration::from_u32)?;
                self.has_float_rules |= matches!(
                    decoration,
                    Decoration::NoContraction | Decoration::FPFastMathMode
                );
                self.decorate((it.word(0)?, member), &[(decoration, it.from(first + 1))])?;
            }
            Op::GroupDecorate | Op::GroupMemberDecorate => {
                let group = self.decorations(it.word(0)?, None).to_vec();
                let width = 1 + usize::from(it.op == Op::GroupMemberDecorate);
                for target in it.from(1).chunks_exact(width) {
                    self.decorate((target[0], target.get(1).copied()), &group)?;
                }
            }
            _ if it.id != 0 && !self.is_remark(&it) => self.declarations.push(it),
            _ => {}
        }
        Ok(())
    }

    fn decorate(&mut self, target: (Id, Option<u32>), more: &[Decorated<'a>]) -> Result<()> {
        const MAX_DECORATIONS: usize = 256;
        let all = self.decorations.entry(target).or_default();
        self.decorated.extend(all.is_empty().then_some(target));
        all.extend(more);
        match all.len() {
            ..=MAX_DECORATIONS => Ok(()),
            _ => Err(Refusal::over_limit(
                "an id has too many decorations",
                MAX_DECORATIONS,
            )),
        }
    }

    fn function(&mut self, head: Instruction<'a>, words: &mut &'a [u32]) -> Result<()> {
        let (mut parameters, mut blocks) = (Vec::new(), Vec::new());
        let (mut label, mut phis, mut body, mut merge) = (0, Vec::new(), Vec::new(), None);
        loop {
            let it = self.next(words)?;
            match it.op {
                Op::FunctionEnd => break,
                Op::FunctionParameter => parameters.push(it),
                Op::Label => label = it.id,
                Op::Phi => phis.push(it),
                Op::LoopMerge | Op::SelectionMerge => merge = Some(it),
                op if reflect::is_block_terminator(op) => blocks.push(Block {
                    label,
                    phis: std::mem::take(&mut phis),
                    body: std::mem::take(&mut body),
                    merge: merge.take(),
                    terminator: it,
                }),
                _ if self.is_remark(&it) => {}
                _ => {
                    self.has_volatile_shared |= self.is_volatile_shared_access(&it);
                    body.push(it);
                }
            }
        }
        let (id, result) = (head.id, head.ty);
        self.functions.insert(
            id,
            Function {
                id,
                result,
                parameters,
                blocks,
            },
        );
        Ok(())
    }
}

/// The string that these words start with.
pub(crate) fn text(words: &[u32]) -> String {
    let bytes = words.iter().flat_map(|it| it.to_le_bytes());
    let bytes: Vec<_> = bytes.take_while(|byte| *byte != 0).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// A literal of one or two words.
pub(crate) fn pattern(words: &[u32]) -> u64 {
    words
        .iter()
        .take(2)
        .rfold(0, |high, low| high << 32 | u64::from(*low))
}
