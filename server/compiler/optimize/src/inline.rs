//! Copies functions into their callers, and empties those that are then never called.
//!
//! Drivers inline everything, so this is only to let the other passes see through a call. A function
//! that is small, or is called once, is always worth it.

use crate::Builder;
use crate::walk::{Walk, copy, rebuild};
use spvc_ir::build::{Context, Editor};
use spvc_ir::limits::{MAX_BLOCK_DEPTH, MAX_BRANCHES, MAX_INSTRUCTIONS};
use spvc_ir::{Function, FunctionId, Op, TypeId, Value, callees_first};

/// A function of so many instructions costs about as much as a call.
const SMALL: usize = 24;

/// Functions that are [`Urge::Some`] may add so many times the module's size, or this many instructions.
const GROWTH: (usize, usize) = (3, 20_000);

/// How much the caller of [`inline`] wants a function inlined, whatever its size.
#[derive(Clone, Copy, PartialEq)]
pub enum Urge {
    None,
    /// While the module stays within a few times its size.
    Some,
    /// While it stays within the limits of the IR.
    Must,
}

/// `urge` sees each function after its own calls have been inlined. Says whether any call was.
pub fn inline(
    editor: &mut Editor,
    roots: &[FunctionId],
    urge: &dyn Fn(&Editor, &Function) -> Urge,
) -> bool {
    editor.state_mut().start_pass();
    let order = callees_first(&editor.functions, roots.iter().copied(), |_, _| {});
    let (mut calls, mut size) = (vec![0; editor.functions.len()], 0);
    for function in order.iter().map(|it| &editor.functions[it.index()]) {
        function
            .callees()
            .for_each(|(callee, _)| calls[callee.index()] += 1);
        size += function.instructions().len();
    }
    let mut allowance = Allowance {
        wanted: (size * GROWTH.0).max(GROWTH.1),
        most: (MAX_INSTRUCTIONS / 2).saturating_sub(size),
    };
    let (mut chosen, mut has_changed) = (vec![None; calls.len()], false);
    for id in order {
        if editor.functions[id.index()]
            .callees()
            .any(|it| chosen[it.0.index()].is_some())
        {
            rebuild(editor, id.index(), |b, walk| {
                has_changed |= expand(b, walk, &chosen)
            });
        }
        let function = &editor.functions[id.index()];
        if calls[id.index()] > 0
            && allowance.allows(function, calls[id.index()], urge(editor, function))
        {
            chosen[id.index()] = Some(Shape::of(function));
        }
    }
    empty_unused(editor, roots);
    has_changed
}

/// How many more instructions may be made.
struct Allowance {
    wanted: usize,
    most: usize,
}

impl Allowance {
    fn allows(&mut self, function: &Function, calls: usize, urge: Urge) -> bool {
        let size = function.instructions().len();
        let growth = size * (calls - 1);
        let is_worth = calls == 1
            || size <= SMALL
            || urge == Urge::Must
            || (urge == Urge::Some && growth <= self.wanted);
        let is_allowed = is_worth && size * calls <= self.most;
        if is_allowed {
            self.wanted = self.wanted.saturating_sub(growth);
            self.most -= size * calls;
        }
        is_allowed
    }
}

/// What the limits of a function count.
#[derive(Clone, Copy, Default)]
struct Shape {
    branches: usize,
    depth: usize,
}

impl Shape {
    fn of(function: &Function) -> Self {
        let (mut shape, mut depth) = (Self::default(), 0);
        for it in function.instructions() {
            depth = depth + usize::from(it.op.opens_construct()) - usize::from(it.op == Op::End);
            shape.branches += usize::from(it.op.opens_construct() || it.op == Op::Case);
            shape.depth = shape.depth.max(depth);
        }
        shape
    }
}

/// Stays well within the limits, since later passes add constructs too.
fn expand(b: &mut Builder, walk: &mut Walk, chosen: &[Option<Shape>]) -> bool {
    let (mut branches, mut depth, mut has_changed) = (Shape::of(walk.old).branches, 0, false);
    for (index, it) in walk.instructions() {
        depth = depth + usize::from(it.op.opens_construct()) - usize::from(it.op == Op::End);
        if let Op::Call(callee) = it.op
            && let Some(shape) = chosen[callee.index()]
            && depth + shape.depth < MAX_BLOCK_DEPTH / 2
            && (branches + shape.branches < MAX_BRANCHES / 4
                || branches == 0
                || shape.branches == 0)
        {
            let (arguments, callee) = (walk.enter(b, it), b.functions[callee.index()].clone());
            walk.values[index] = paste(b, &callee, &arguments);
            (branches, has_changed) = (branches + shape.branches, true);
        } else {
            walk.copy(b, index);
        }
    }
    has_changed
}

/// Unless the only `return` is the last instruction, the body goes in a block that each breaks out of.
fn paste(b: &mut Builder, callee: &Function, arguments: &[Value]) -> Value {
    let instructions = callee.instructions();
    let first_return = instructions.iter().position(|it| it.op == Op::Return);
    let is_straight = first_return == Some(instructions.len() - 1);
    let has_variable = !is_straight && callee.result != TypeId::VOID;
    let variable = has_variable.then(|| b.undefined_variable(callee.result));
    let block = (!is_straight).then(|| b.effect(Op::Block, &[]));

    let mut walk = Walk::new(b, callee);
    let mut result = walk.values[0];
    walk.values[..arguments.len()].copy_from_slice(arguments);
    for (index, it) in walk.instructions().skip(arguments.len()) {
        let operands = walk.enter(b, it);
        if it.op != Op::Return {
            walk.values[index] = copy(b, it, &operands);
            continue;
        }
        result = operands.first().copied().unwrap_or(result);
        if let Some(variable) = variable {
            b.store(variable, result);
        }
        if let Some(block) = block {
            b.effect(Op::Break, &[block]);
        }
    }
    if block.is_some() {
        b.effect(Op::End, &[]);
    }
    variable.map_or(result, |it| b.load(it))
}

fn empty_unused(editor: &mut Editor, roots: &[FunctionId]) {
    let mut is_used = vec![false; editor.functions.len()];
    for id in callees_first(&editor.functions, roots.iter().copied(), |_, _| {}) {
        is_used[id.index()] = true;
    }
    for index in (0..is_used.len()).filter(|it| !is_used[*it]) {
        let site = editor.functions[index].site;
        let mut b = Builder::new(editor, TypeId::VOID, site);
        b.effect(Op::Return, &[]);
        editor.functions[index] = b.function;
    }
    // A helper that was made earlier may be one of those.
    editor.state_mut().forget_helpers();
}

#[cfg(test)]
mod tests {
    use super::{Urge, inline};
    use crate::testing::module_after;
    use expect_test::expect;
    use spvc_ir::FunctionId;

    #[test]
    fn an_early_return_breaks_out_of_a_block() {
        let text = "fn bounded(v: u32) -> u32 { if gt(v, 9) { return 9 } return v }
            fn twice(v: u32) -> u32 { return mul(bounded(v), 2) }
            kernel k(x: buffer<u32>) workgroup(1) { x[0] = twice(x[1]) }";
        let listing = module_after(
            |it| _ = inline(it, &[FunctionId(0)], &|_, _| Urge::None),
            text,
        );
        expect![[r#"
            kernel k(x: buffer<u32>) workgroup(1) {
                let v0 = &x[0]
                let v1 = x[1]
                var x0 = undefined<u32>()
                L0: block {
                    if gt(v1, 9) {
                        x0 = 9
                        break L0
                    }
                    x0 = v1
                    break L0
                }
                v0.* = mul(x0, 2)
            }
        "#]]
        .assert_eq(&listing);
    }

    #[test]
    fn calls_that_double_at_each_level_do_not_make_the_module_explode() {
        let level = |it| {
            format!(
                "fn f{}(v: u32) -> u32 {{ return f{it}(f{it}(v)) }}\n",
                it + 1
            )
        };
        let text = format!(
            "fn f0(v: u32) -> u32 {{ return mul(v, v) }} {} kernel k(x: buffer<u32>) workgroup(1) {{ x[0] = f40(x[1]) }}",
            String::from_iter((0..40).map(level))
        );
        let listing = module_after(
            |it| _ = inline(it, &[FunctionId(0)], &|_, _| Urge::Some),
            &text,
        );
        assert!((100..40_000).contains(&listing.matches("mul(").count()));
    }
}
