//! What a valid module declares, by id.

use foldhash::{HashMap, HashSet};
use rspirv::spirv::{Decoration, Op};
use spvc_frontend::words::{Instruction, instructions, string};

/// An id, and a member if it is a struct's.
pub(super) type Subject = (u32, Option<u32>);

#[derive(Default)]
pub(super) struct Declarations<'a> {
    /// Everything before the first function, in order.
    pub(super) all: Vec<Instruction<'a>>,
    /// The operands after the id, of each constant.
    pub(super) constants: HashMap<u32, &'a [u32]>,
    pub(super) functions: HashMap<u32, Function>,
    names: HashMap<Subject, &'a [u32]>,
    decorations: HashMap<Subject, Vec<&'a [u32]>>,
}

#[derive(Default)]
pub(super) struct Function {
    /// Each with its type.
    pub(super) parameters: Vec<(u32, u32)>,
    /// The functions that it calls and the pointers that it uses, among other ids.
    mentions: Vec<u32>,
}

impl<'a> Declarations<'a> {
    pub(super) fn of(words: &'a [u32]) -> Self {
        let mut module = Self::default();
        let mut current = None;
        for instruction in instructions(words) {
            let (Some(op), operands) = (instruction.op(), instruction.operands()) else {
                continue;
            };
            match (op, operands, &mut current) {
                (Op::Function, &[_, id, ..], _) => current = Some((id, Function::default())),
                (Op::FunctionEnd, ..) => module.functions.extend(current.take()),
                (Op::FunctionParameter, &[ty, id], Some((_, function))) => {
                    function.parameters.push((id, ty))
                }
                (_, _, Some((_, function))) => {
                    function.mentions.extend(pointer_operands(op, operands))
                }
                (_, _, None) => {
                    module.note(op, operands);
                    module.all.push(instruction);
                }
            }
        }
        module
    }

    /// The operands of each declaration of one kind.
    pub(super) fn each(&self, op: Op) -> impl Iterator<Item = &'a [u32]> {
        self.all
            .iter()
            .filter(move |it| it.op() == Some(op))
            .map(|it| it.operands())
    }

    pub(super) fn name(&self, subject: Subject) -> String {
        self.names
            .get(&subject)
            .map_or(String::new(), |name| string(name))
    }

    /// The operands of each decoration of one kind.
    pub(super) fn decorations(
        &self,
        subject: Subject,
        kind: Decoration,
    ) -> impl Iterator<Item = &'a [u32]> {
        let all = self.decorations.get(&subject).into_iter().flatten();
        all.filter_map(move |decoration| decoration.strip_prefix(&[kind as u32]))
    }

    pub(super) fn has(&self, subject: Subject, kind: Decoration) -> bool {
        self.decorations(subject, kind).next().is_some()
    }

    pub(super) fn number(&self, subject: Subject, kind: Decoration) -> Option<u32> {
        self.decorations(subject, kind).next()?.first().copied()
    }

    /// The value of an integer constant, or the default of a specialization constant.
    pub(super) fn value(&self, id: u32) -> Option<u32> {
        self.constants.get(&id)?.first().copied()
    }

    /// What a function and those that it calls mention.
    pub(super) fn reached_from(&self, function: u32) -> HashSet<u32> {
        let (mut reached, mut pending) = (HashSet::default(), vec![function]);
        while let Some(id) = pending.pop() {
            if reached.insert(id) {
                pending.extend(self.functions.get(&id).iter().flat_map(|it| &it.mentions));
            }
        }
        reached
    }

    fn note(&mut self, op: Op, operands: &'a [u32]) {
        match (op, operands) {
            (Op::Name, [id, name @ ..]) => _ = self.names.insert((*id, None), name),
            (Op::MemberName, [id, member, name @ ..]) => {
                _ = self.names.insert((*id, Some(*member)), name)
            }
            (Op::Decorate, [id, rest @ ..]) => {
                self.decorations.entry((*id, None)).or_default().push(rest)
            }
            (Op::MemberDecorate, [id, member, rest @ ..]) => {
                self.decorations
                    .entry((*id, Some(*member)))
                    .or_default()
                    .push(rest);
            }
            (Op::GroupDecorate, [group, targets @ ..]) => {
                let mut shared = self
                    .decorations
                    .get(&(*group, None))
                    .cloned()
                    .unwrap_or_default();
                // Real groups have one or two, and the copies must not multiply without bound.
                shared.truncate(8);
                for target in targets {
                    self.decorations
                        .entry((*target, None))
                        .or_default()
                        .extend(&shared);
                }
            }
            (
                Op::Constant | Op::SpecConstant | Op::ConstantComposite | Op::SpecConstantComposite,
                [_, id, value @ ..],
            ) => {
                self.constants.insert(*id, value);
            }
            _ => {}
        }
    }
}

/// Those operands of an instruction that can be a function or a global variable.
fn pointer_operands(op: Op, operands: &[u32]) -> &[u32] {
    let is_atomic = (Op::AtomicLoad..=Op::AtomicXor).contains(&op)
        || matches!(
            op,
            Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT
        );
    let range = match op {
        Op::Store | Op::CopyMemory | Op::AtomicStore => 0..2,
        Op::FunctionCall | Op::Select | Op::Phi => 2..operands.len(),
        Op::Load
        | Op::AccessChain
        | Op::InBoundsAccessChain
        | Op::PtrAccessChain
        | Op::CopyObject
        | Op::ArrayLength
        | Op::ImageTexelPointer => 2..3,
        _ if is_atomic => 2..3,
        _ => 0..0,
    };
    operands.get(range).unwrap_or_default()
}
