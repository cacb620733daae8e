//! WGSL's `discard` makes the invocation a helper, which keeps running so that its neighbours have
//! derivatives. naga kills it instead.
//!
//! A device that cannot demote an invocation gets a flag instead. While it is set nothing is
//! written to a buffer or an image, and the invocation is killed as its entry point returns.

use foldhash::{HashMap, HashSet};
use naga::{Expression, Literal, Span, Statement};
use rspirv::{
    dr::{Block, Function, Instruction, Operand},
    spirv::{Capability, ExecutionModel, Op, SelectionControl, StorageClass, Word},
};

use super::each_block;
use spvc_spirv::editor::{Editor, ids, operand};
use spvc_spirv::{Number, NumberKind};

/// naga drops the code after a `discard`, but not that after `if true { discard; }`.
pub(super) fn keep_what_follows(function: &mut naga::Function) {
    let mut always = None;
    each_block(&mut function.body, &mut |block| {
        for (statement, span) in block.span_iter_mut() {
            if let Statement::Kill = statement {
                let literal = Expression::Literal(Literal::Bool(true));
                let add = || function.expressions.append(literal, Span::UNDEFINED);
                let mut accept = naga::Block::new();
                accept.push(Statement::Kill, span.map_or(Span::UNDEFINED, |it| *it));
                *statement = Statement::If {
                    condition: *always.get_or_insert_with(add),
                    accept,
                    reject: naga::Block::new(),
                };
            }
        }
    });
}

pub(super) fn leave_helpers(editor: &mut Editor, can_demote: bool) {
    if !(editor.module.all_inst_iter()).any(|it| it.class.opcode == Op::Kill) {
        return;
    }
    if can_demote {
        let extension = "SPV_EXT_demote_to_helper_invocation";
        editor.require(Capability::DemoteToHelperInvocation, extension, 6);
        return replace_kills(editor, &statement(Op::DemoteToHelperInvocation, &[]));
    }
    let (entries, reached) = discarding_entry_points(editor);
    let functions = editor.module.functions.iter();
    let reached_code = functions.filter(|it| reached.contains(&id_of(it)));
    // If nothing needs derivatives, killing the invocation has the same effect and is quicker.
    if !(reached_code.flat_map(Function::all_inst_iter)).any(needs_helpers) {
        return;
    }
    let flag = Flag::declare(editor);
    let set = editor.declare(Op::ConstantTrue, Some(flag.ty), Vec::new());
    replace_kills(editor, &statement(Op::Store, &[flag.variable, set]));
    let mut functions = std::mem::take(&mut editor.module.functions);
    for function in functions
        .iter_mut()
        .filter(|it| reached.contains(&id_of(it)))
    {
        let is_entry = entries.contains(&id_of(function));
        flag.guard(editor, function, is_entry);
    }
    editor.module.functions = functions;
}

/// Each kill is in the selection that [`keep_what_follows`] made. It becomes a branch to the end of that.
fn replace_kills(editor: &mut Editor, replacement: &Instruction) {
    let mut merge = 0;
    editor.rewrite(|_, instruction, code| match instruction.class.opcode {
        Op::SelectionMerge => merge = operand(instruction, 0),
        Op::Kill => {
            code.push(replacement.clone());
            *instruction = statement(Op::Branch, &[merge]);
        }
        _ => {}
    });
}

/// The fragment entry points that may discard, and all the functions that they reach.
fn discarding_entry_points(editor: &Editor) -> (HashSet<Word>, HashSet<Word>) {
    // naga writes a function after those that it calls.
    let functions = &editor.module.functions;
    let calls = |it: &Instruction| (it.class.opcode == Op::FunctionCall).then(|| operand(it, 0));
    let mut discarding = HashSet::default();
    for function in functions {
        if function.all_inst_iter().any(|it| {
            it.class.opcode == Op::Kill || calls(it).is_some_and(|id| discarding.contains(&id))
        }) {
            discarding.insert(id_of(function));
        }
    }
    let entries = editor.module.entry_points.iter();
    let fragments = entries.filter(|it| it.operands[0] == ExecutionModel::Fragment.into());
    let entries = fragments.map(|it| operand(it, 1));
    let entries: HashSet<_> = entries.filter(|id| discarding.contains(id)).collect();
    let mut reached = entries.clone();
    for function in functions.iter().rev() {
        if reached.contains(&id_of(function)) {
            reached.extend(function.all_inst_iter().filter_map(calls));
        }
    }
    (entries, reached)
}

fn needs_helpers(instruction: &Instruction) -> bool {
    let name = instruction.class.opname;
    let parts = ["DPd", "Fwidth", "ImplicitLod", "GroupNonUniform"];
    parts.iter().any(|part| name.contains(part))
}

struct Flag {
    ty: Word,
    variable: Word,
}

impl Flag {
    fn declare(editor: &mut Editor) -> Self {
        let ty = editor.number_type(Number {
            kind: NumberKind::Bool,
            ..Number::U32
        });
        let pointer = Some(editor.pointer_type(StorageClass::Private, ty));
        let clear = editor.declare(Op::ConstantFalse, Some(ty), Vec::new());
        let operands = vec![StorageClass::Private.into(), Operand::IdRef(clear)];
        let variable = editor.new_id();
        editor.declare_as(
            variable,
            Instruction::new(Op::Variable, pointer, None, operands),
        );
        if editor.minor_version() >= 4 {
            for entry in &mut editor.module.entry_points {
                entry.operands.push(Operand::IdRef(variable));
            }
        }
        Self { ty, variable }
    }

    /// Puts each write that others can see under a test of the flag, which splits its block.
    fn guard(&self, editor: &mut Editor, function: &mut Function, is_entry: bool) {
        let mut last_pieces = HashMap::default();
        for old in std::mem::take(&mut function.blocks) {
            let first = old.label_id().unwrap_or_default();
            let (mut label, mut code) = (first, Vec::new());
            for mut instruction in old.instructions {
                let is_end = is_entry && instruction.class.opcode == Op::Return;
                if !is_end && !is_seen_by_others(&instruction, editor) {
                    code.push(instruction);
                    continue;
                }
                let (inside, merge) = (editor.new_id(), editor.new_id());
                let is_set = editor.push(&mut code, Op::Load, self.ty, &[self.variable]);
                let operands = vec![Operand::IdRef(merge), SelectionControl::NONE.into()];
                code.push(Instruction::new(Op::SelectionMerge, None, None, operands));
                let (if_set, if_clear, guarded, after) = if is_end {
                    let kill = vec![statement(Op::Kill, &[])];
                    (inside, merge, kill, Some(instruction))
                } else {
                    let result = joined(editor, &mut instruction, label, inside);
                    let write = vec![instruction, statement(Op::Branch, &[merge])];
                    (merge, inside, write, result)
                };
                code.push(statement(
                    Op::BranchConditional,
                    &[is_set, if_set, if_clear],
                ));
                function
                    .blocks
                    .extend([block(label, code), block(inside, guarded)]);
                (label, code) = (merge, Vec::from_iter(after));
            }
            function.blocks.push(block(label, code));
            last_pieces.insert(first, label);
        }
        rename_predecessors(function, &last_pieces);
    }
}

/// The phi that replaces a guarded atomic's result. A helper's compare-and-swap seems to succeed,
/// so that a loop around it ends.
fn joined(
    editor: &mut Editor,
    atomic: &mut Instruction,
    skipping: Word,
    inside: Word,
) -> Option<Instruction> {
    let (ty, result) = (atomic.result_type, atomic.result_id?);
    let otherwise = match atomic.class.opcode {
        Op::AtomicCompareExchange => operand(atomic, 5),
        _ => editor.declare(Op::ConstantNull, ty, Vec::new()),
    };
    let own = editor.new_id();
    atomic.result_id = Some(own);
    let operands = ids(&[otherwise, skipping, own, inside]);
    Some(Instruction::new(Op::Phi, ty, Some(result), operands))
}

/// After blocks are split, a phi must name the last piece of each of its predecessors.
fn rename_predecessors(function: &mut Function, last_pieces: &HashMap<Word, Word>) {
    let is_old = |it: &&mut Block| {
        it.label_id()
            .is_some_and(|id| last_pieces.contains_key(&id))
    };
    let blocks = function.blocks.iter_mut().filter(is_old);
    let code = blocks.flat_map(|it| &mut it.instructions);
    for phi in code.filter(|it| it.class.opcode == Op::Phi) {
        for id in phi.operands.iter_mut().filter_map(Operand::id_ref_any_mut) {
            *id = last_pieces.get(id).copied().unwrap_or(*id);
        }
    }
}

fn is_seen_by_others(instruction: &Instruction, editor: &Editor) -> bool {
    match instruction.class.opcode {
        Op::ImageWrite | Op::CooperativeMatrixStoreKHR => true,
        Op::Store => {
            let pointee = editor.pointee(editor.type_of(operand(instruction, 0)));
            matches!(pointee, Some((StorageClass::StorageBuffer, _)))
        }
        Op::AtomicLoad => false,
        _ => instruction.class.opname.starts_with("Atomic"),
    }
}

fn id_of(function: &Function) -> Word {
    function.def_id().unwrap_or_default()
}

fn statement(op: Op, operands: &[Word]) -> Instruction {
    Instruction::new(op, None, None, ids(operands))
}

fn block(label: Word, instructions: Vec<Instruction>) -> Block {
    Block {
        label: Some(Instruction::new(Op::Label, None, Some(label), Vec::new())),
        instructions,
    }
}
