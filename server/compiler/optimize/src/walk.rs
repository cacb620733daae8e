//! What the passes share: the frame that builds each function anew, and facts about instructions.

use crate::Builder;
use spvc_ir::build::{Context, Editor};
use spvc_ir::{Function, ImageOp, Instruction, Op, Type, TypeId, Value};

/// The function that is being built anew, and what each of its values has become.
pub(crate) struct Walk<'f> {
    pub old: &'f Function,
    pub values: Vec<Value>,
}

/// Builds anew each function for which `plan` finds something to do.
pub(crate) fn each_function<P>(
    editor: &mut Editor,
    plan: impl Fn(&Editor, &Function) -> Option<P>,
    build: impl Fn(&mut Builder, &mut Walk, P),
) {
    editor.state_mut().start_pass();
    for index in 0..editor.functions.len() {
        if let Some(plan) = plan(editor, &editor.functions[index]) {
            rebuild(editor, index, |b, walk| build(b, walk, plan));
        }
    }
}

pub(crate) fn rebuild(
    editor: &mut Editor,
    index: usize,
    build: impl FnOnce(&mut Builder, &mut Walk),
) {
    let function = &mut editor.functions[index];
    let old = std::mem::replace(function, Function::new(function.result, function.site));
    let mut b = Builder::new(editor, old.result, old.site);
    b.function.reserve(old.instructions().len());
    let mut walk = Walk::new(&mut b, &old);
    build(&mut b, &mut walk);
    editor.functions[index] = b.function;
}

pub(crate) type Operands = smallvec::SmallVec<[Value; 4]>;

impl<'f> Walk<'f> {
    pub(crate) fn new(b: &mut Builder, old: &'f Function) -> Self {
        // What is left out keeps this value, and nothing uses it.
        let values = vec![b.word(0); old.instructions().len()];
        Self { old, values }
    }

    pub(crate) fn instructions(&self) -> impl Iterator<Item = (usize, &'f Instruction)> + use<'f> {
        self.old.instructions().iter().enumerate()
    }

    /// An instruction's new operands. What is built next gets its site.
    pub(crate) fn enter(&self, b: &mut Builder, it: &Instruction) -> Operands {
        b.site = it.site;
        let new = |it: &Value| it.as_instruction().map_or(*it, |index| self.values[index]);
        self.old.operands(it).iter().map(new).collect()
    }

    /// The instruction that gives an instruction's first operand.
    pub(crate) fn first_operand(&self, it: &Instruction) -> Option<usize> {
        self.old.operands(it).first()?.as_instruction()
    }

    pub(crate) fn copy(&mut self, b: &mut Builder, index: usize) {
        let it = &self.old.instructions()[index];
        let operands = self.enter(b, it);
        self.values[index] = copy(b, it, &operands);
    }
}

/// Builds an instruction again. An index may have become a constant that is out of range, in code that
/// never runs. No module may hold one, so it becomes 0.
pub(crate) fn copy(b: &mut Builder, it: &Instruction, operands: &[Value]) -> Value {
    let (Op::Element | Op::Descriptor | Op::ExtractDynamic, &[whole, index]) = (it.op, operands)
    else {
        return b.push(it.op, it.ty, operands);
    };
    let ty = b.ty(whole);
    let length = match b.types[ty] {
        Type::Descriptors { length, .. } => length,
        Type::Pointer { pointee, .. } => b.types.part_count(pointee),
        _ => b.types.part_count(ty),
    };
    let Some(known) = b.known(index) else {
        return b.push(it.op, it.ty, operands);
    };
    let known = if known < length.unwrap_or(u32::MAX).into() {
        known as u32
    } else {
        0
    };
    if it.op == Op::ExtractDynamic && length.is_some() {
        return b.extract(whole, known);
    }
    let index = b.word(known);
    b.push(it.op, it.ty, &[whole, index])
}

/// Whether an instruction gives data that depends on its operands alone.
pub(crate) fn is_pure(it: &Instruction) -> bool {
    use Op::{Extract, ExtractDynamic, Image, Make, Math, Query, Shuffle, Specialization};
    matches!(
        it.op,
        Math(_)
            | Make
            | Extract(_)
            | ExtractDynamic
            | Shuffle
            | Specialization(_)
            | Query(..)
            | Image(ImageOp::Size)
    )
}

/// By instruction: the type in a variable that is only ever loaded and stored whole.
pub(crate) fn plain_variables(editor: &Editor, function: &Function) -> Vec<Option<TypeId>> {
    let mut plain = Vec::with_capacity(function.instructions().len());
    for it in function.instructions() {
        let is_access = matches!(it.op, Op::Load | Op::Store);
        for operand in &function.operands(it)[usize::from(is_access)..] {
            if let Some(index) = operand.as_instruction() {
                plain[index] = None;
            }
        }
        let held = (it.op == Op::Variable).then(|| editor.types.target_of(it.ty));
        plain.push(held.flatten().map(|it| it.1));
    }
    plain
}

/// By instruction that opens a construct: the index of its `End`.
pub(crate) fn ends(function: &Function) -> Vec<usize> {
    let (mut ends, mut open) = (vec![0; function.instructions().len()], Vec::new());
    for (index, it) in function.instructions().iter().enumerate() {
        if it.op.opens_construct() {
            open.push(index);
        } else if let Some(opener) = open.pop_if(|_| it.op == Op::End) {
            ends[opener] = index;
        }
    }
    ends
}
