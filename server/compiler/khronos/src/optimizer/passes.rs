//! The passes for each recipe, and the guards between them.

use std::ffi::CStr;

use rspirv::spirv::{Capability, Decoration, FunctionControl, MemoryAccess, Op, StorageClass};
use spvc_spirv::{Binary, Patch, declares, scan_for};

use self::Step::Pass;
use super::{Goal, Recipe, folding, inserts, phis, size::Size, unrolling};

#[derive(Clone, Copy)]
pub(super) enum Step {
    /// A pass, by its flag in `spirv-opt`.
    Pass(&'static CStr),
    Guard(Guard),
}

#[derive(Clone, Copy)]
pub(super) struct Guard {
    /// Sees the module from before the passes that are waiting to run, so it must allow for whatever
    /// they can make of it.
    pub(super) may_apply: fn(&[u32]) -> bool,
    pub(super) apply: for<'a> fn(&Binary<'a>) -> Patch<'a>,
}

const BLOCK_LOADS: &CStr = c"--eliminate-local-single-block";
const COMBINE_CHAINS: &CStr = c"--combine-access-chains";
const CONSTANTS: &CStr = c"--ccp";
const CONVERT_CHAINS: &CStr = c"--convert-local-access-chains";
const COPY_ARRAYS: &CStr = c"--copy-propagate-arrays";
const DEAD_BRANCHES: &CStr = c"--eliminate-dead-branches";
const DEAD_CODE: &CStr = c"--eliminate-dead-code-aggressive";
const DEAD_FUNCTIONS: &CStr = c"--eliminate-dead-functions";
const DEAD_INSERTS: &CStr = c"--eliminate-dead-inserts";
const DEAD_LANES: &CStr = c"--vector-dce";
const DEAD_MEMBERS: &CStr = c"--eliminate-dead-members";
const FLATTEN_IFS: &CStr = c"--if-conversion";
const LOCALIZE: &CStr = c"--private-to-local";
const MERGE_BLOCKS: &CStr = c"--merge-blocks";
const NARROW_LOADS: &CStr = c"--reduce-load-size";
const PHIS: &CStr = c"--ssa-rewrite";
const REPEATS: &CStr = c"--redundancy-elimination";
const REPEATS_IN_BLOCKS: &CStr = c"--local-redundancy-elimination";
const SIMPLIFY: &CStr = c"--simplify-instructions";
const SINGLE_STORES: &CStr = c"--eliminate-local-single-store";
const SPLIT_VARIABLES: &CStr = c"--scalar-replacement=0";
const STRIP_NAMES: &CStr = c"--strip-debug";
const UNROLL: &CStr = c"--loop-unroll";

const INLINE: &[&CStr] = &[
    c"--wrap-opkill",
    DEAD_BRANCHES,
    c"--merge-return",
    c"--inline-entry-points-exhaustive",
    DEAD_FUNCTIONS,
];
const FORWARD_STORES: &[&CStr] = &[BLOCK_LOADS, SINGLE_STORES, DEAD_CODE];

/// The passes of `spirv-opt --legalize-hlsl`, except one that only DXC's modules need.
#[rustfmt::skip]
const LEGALIZATION: &[&[&CStr]] = &[
    INLINE,
    &[LOCALIZE, c"--fix-storage-class"],
    FORWARD_STORES,
    &[SPLIT_VARIABLES],
    FORWARD_STORES,
    &[PHIS, DEAD_CODE, CONSTANTS, UNROLL, DEAD_BRANCHES, SIMPLIFY],
    &[DEAD_CODE, COPY_ARRAYS, DEAD_LANES, DEAD_INSERTS, NARROW_LOADS],
    &[DEAD_CODE, c"--remove-unused-interface-variables"],
    &[c"--interpolate-fixup", c"--fix-opextinst-opcodes"],
];

/// The passes of `spirv-opt -O`. Blocks are merged once more than there, which saves the search for
/// repeats about as much time as the guards take.
#[rustfmt::skip]
const PERFORMANCE: &[&[&CStr]] = &[
    INLINE,
    &[DEAD_CODE, LOCALIZE],
    FORWARD_STORES,
    &[SPLIT_VARIABLES, CONVERT_CHAINS],
    FORWARD_STORES,
    &[PHIS, DEAD_CODE, CONSTANTS, DEAD_CODE, UNROLL, DEAD_BRANCHES],
    &[MERGE_BLOCKS, REPEATS, COMBINE_CHAINS, SIMPLIFY, SPLIT_VARIABLES, CONVERT_CHAINS],
    FORWARD_STORES,
    &[PHIS, DEAD_CODE, DEAD_LANES, DEAD_INSERTS, DEAD_BRANCHES, SIMPLIFY],
    &[FLATTEN_IFS, COPY_ARRAYS, NARROW_LOADS, DEAD_CODE, MERGE_BLOCKS],
    &[REPEATS, DEAD_BRANCHES, MERGE_BLOCKS, SIMPLIFY],
];

/// The passes of `spirv-opt -Os`.
#[rustfmt::skip]
const SIZE: &[&[&CStr]] = &[
    INLINE,
    &[LOCALIZE, SPLIT_VARIABLES, PHIS, CONSTANTS, UNROLL, DEAD_BRANCHES],
    &[SIMPLIFY, SPLIT_VARIABLES, SINGLE_STORES, FLATTEN_IFS, SIMPLIFY],
    &[DEAD_CODE, DEAD_BRANCHES, MERGE_BLOCKS, CONVERT_CHAINS, BLOCK_LOADS],
    &[DEAD_CODE, COPY_ARRAYS, DEAD_LANES, DEAD_INSERTS, DEAD_MEMBERS],
    &[SINGLE_STORES, MERGE_BLOCKS, PHIS, REPEATS, SIMPLIFY, DEAD_CODE],
    &[c"--cfg-cleanup"],
];

const TIDYING: &[&CStr] = &[DEAD_FUNCTIONS, BLOCK_LOADS, REPEATS_IN_BLOCKS, DEAD_CODE];

pub(super) fn for_tidying(recipe: Recipe) -> Vec<&'static CStr> {
    let mut passes = Vec::from_iter(recipe.strip_names.then_some(STRIP_NAMES));
    passes.extend(recipe.goal.map_or(&[][..], |_| TIDYING));
    passes
}

pub(super) fn steps(words: &[u32], size: Size, recipe: Recipe) -> Vec<Step> {
    let mut passes = Vec::new();
    if recipe.legalize {
        passes.extend(LEGALIZATION.concat());
    }
    passes.extend(recipe.strip_names.then_some(STRIP_NAMES));
    match recipe.goal {
        Some(Goal::Performance) => passes.extend(PERFORMANCE.concat()),
        Some(Goal::Size) => passes.extend(SIZE.concat()),
        None => {}
    }
    passes.retain(|pass| !harms(pass, words, recipe));
    for pass in &mut passes {
        if *pass == REPEATS && !size.can_share_values() {
            *pass = REPEATS_IN_BLOCKS;
        }
    }

    let mut steps = Vec::new();
    if passes.contains(&SIMPLIFY) {
        steps.push(Step::Guard(folding::OPERATIONS));
    }
    let (mut has_new_inserts, mut has_new_selections) = (true, false);
    for pass in passes {
        let mut guard = |guard| steps.push(Step::Guard(guard));
        // The optimizer may be stopped for its phis anyway, so the inserts are looked at there.
        if [PHIS, SIMPLIFY, DEAD_INSERTS].contains(&pass) && has_new_inserts {
            guard(inserts::GUARD);
            has_new_inserts = false;
        }
        if pass == SIMPLIFY && has_new_selections {
            guard(folding::NEW_SELECTIONS);
            has_new_selections = false;
        }
        if pass == PHIS {
            guard(phis::GUARD);
        } else if pass == UNROLL {
            guard(unrolling::GUARD);
        }
        has_new_inserts |= pass == CONVERT_CHAINS;
        has_new_selections |= pass == FLATTEN_IFS;
        steps.push(Pass(pass));
    }
    steps
}

/// Whether the pass has to be left out for this module.
fn harms(pass: &CStr, words: &[u32], recipe: Recipe) -> bool {
    let any = |op, test: &dyn Fn(&[u32]) -> bool| scan_for(words, op).any(|it| test(it.operands));
    if pass == LOCALIZE {
        // A private variable that only one function uses would lose its value between two calls.
        declares(words, Capability::Linkage)
            || any(Op::Function, &|it| {
                it[0] & FunctionControl::DONT_INLINE.bits() != 0
            })
    } else if pass == CONSTANTS || pass == SIMPLIFY {
        // The rules for floats do not read the modes that this capability lets a module ask for.
        declares(words, Capability::FloatControls2)
    } else if pass == REPEATS {
        // Two loads of what the shader cannot write become one, even if it is volatile.
        let is_volatile = |access: &u32| access & MemoryAccess::VOLATILE.bits() != 0;
        any(Op::Decorate, &|it| it[1] == Decoration::Volatile as u32)
            || any(Op::MemberDecorate, &|it| {
                it[2] == Decoration::Volatile as u32
            })
            || any(Op::Load, &|it| it.get(1).is_some_and(is_volatile))
    } else if pass == DEAD_MEMBERS {
        // It changes reflection, and moves the members of what is shared without stated offsets.
        !recipe.remove_unused_bindings || any(Op::Variable, &|it| is_shared_by_stages(it[0]))
    } else {
        false
    }
}

/// Inputs and outputs do not count, as the optimizer knows to leave them whole.
fn is_shared_by_stages(class: u32) -> bool {
    use StorageClass::*;
    let own = [
        UniformConstant,
        Input,
        Uniform,
        Output,
        Workgroup,
        Private,
        Function,
        PushConstant,
        StorageBuffer,
    ];
    own.iter().all(|it| *it as u32 != class)
}
