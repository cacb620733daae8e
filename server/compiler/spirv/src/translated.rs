//! Mends what LLVM's SPIR-V back end and its older translator get wrong in an OpenCL module.
//!
//! Both leave modules that the validator refuses, though their meaning is plain, and both leave some of
//! OpenCL C's functions as calls to nothing. Whatever is not one of these known faults stays as it is,
//! for the validator to judge.

mod built_ins;
mod declarations;
mod instructions;
mod local_arrays;
mod mangling;
mod mender;
mod one_lane;
mod options;
mod pointees;

pub use local_arrays::may_have_lost_local_arrays;
pub use options::SourceOptions;

use crate::{Module, Result, edit};
use mender::Mender;
use rspirv::spirv::Op;

/// SPIR-V's limit on the nesting of structs.
const MAX_DEPTH: u32 = 255;

/// `source` is for a module that clang has just made from source that began with the server's prelude.
pub fn mend(words: &[u32], source: Option<SourceOptions>) -> Result<Vec<u32>> {
    let scalars = one_lane::as_scalars(words);
    let words = scalars.as_deref().unwrap_or(words);
    let module = Module::read(words)?;
    let mut mender = Mender::new(&module, source);
    let mut imports = built_ins::Imports::of(&module);
    declarations::mend(&mut mender);
    let mut first_label = None;
    let mut all = crate::instructions(words).peekable();
    while let Some(it) = all.next().transpose()? {
        match it.op {
            _ if (it.offset as usize) < module.functions_offset => {}
            Op::Function => first_label = None,
            Op::Label => _ = first_label.get_or_insert(it.offset),
            // In a kernel these are only hints, and the translator puts code between one and its branch.
            Op::LoopMerge | Op::SelectionMerge => {
                let is_branch = |op| matches!(op, Op::Branch | Op::BranchConditional | Op::Switch);
                if !all
                    .peek()
                    .is_some_and(|next| next.as_ref().is_ok_and(|it| is_branch(it.op)))
                {
                    mender.patch.remove(it.offset);
                }
            }
            Op::Variable => mender.move_to_start(&it, first_label),
            Op::FunctionCall => imports.replace_call(&mut mender, &it),
            _ => {
                pointees::mend(&mut mender, &it);
                instructions::mend(&mut mender, &it);
            }
        }
    }
    imports.remove_replaced(&mut mender);
    let mut mended = edit::with_blocks_in_order(&mender.finish())?;
    // Without its maker's version, it is not mended a second time for a fault that only that shows.
    if mended[instructions::GENERATOR] == instructions::CLANG_22 {
        mended[instructions::GENERATOR] &= !0xffff;
    }
    // What was compiled from source here has all its arrays.
    if source.is_some() {
        mended[instructions::GENERATOR] = 0;
    }
    Ok(mended)
}

/// Whether someone else's run of LLVM's back end has made a module, so that a `local` variable that seems
/// to be a number may have been an array.
pub fn is_from_llvm(words: &[u32]) -> bool {
    (words.get(instructions::GENERATOR)).is_some_and(|it| it >> 16 == instructions::CLANG_22 >> 16)
}

/// Whether a module calls `printf`.
pub fn prints(words: &[u32]) -> bool {
    let sets = crate::scan_declarations(words).filter(|it| it.op == Op::ExtInstImport);
    let set = sets
        .filter(|it| it.text(0).0 == "OpenCL.std")
        .last()
        .map(|it| it.id);
    let printf = rspirv::spirv::OpenclStd100Op::printf as u32;
    set.is_some_and(|set| {
        crate::scan_for(words, Op::ExtInst).any(|it| it.operands.starts_with(&[set, printf]))
    })
}
