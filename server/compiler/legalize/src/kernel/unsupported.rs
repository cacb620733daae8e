//! Refuses the uses of addresses that the later passes cannot follow.

use spvc_codegen::Target;
use spvc_import::{ImportedModule, Result};
use spvc_ir::{Function, Imported, Instruction, Op, Traits};

pub(super) fn run(module: &mut ImportedModule, _: &Target) -> Result<()> {
    for function in module
        .functions
        .iter()
        .filter(|it| super::has_addresses(it))
    {
        for it in function.instructions() {
            check(module, function, it).map_err(|refusal| refusal.within(it.site))?;
        }
    }
    Ok(())
}

fn check(module: &ImportedModule, function: &Function, it: &Instruction) -> Result<()> {
    let types = &module.types;
    let mut operands =
        (function.operands(it).iter()).map(|it| function.type_of(*it, &module.constants));
    let is_address = |ty| types.traits(ty).contains(Traits::ADDRESS);
    match it.op {
        Op::Imported(Imported::Load(_) | Imported::Store(_)) => {
            let moved = operands.nth(1).unwrap_or(it.ty);
            if is_address(moved) {
                refuse!("a pointer is kept in memory");
            } else if types.is_reference(moved) {
                refuse!("an image or a sampler is kept in memory");
            }
        }
        Op::Imported(Imported::IntegerToAddress) => refuse!("a pointer is made from a number"),
        Op::Atomic(_) => match types.size(operands.nth(1).unwrap_or(it.ty)) * 8 {
            32 => {}
            bits => refuse!("an atomic of {bits} bits cannot be retargeted from OpenCL"),
        },
        Op::Raw(index) if is_address(it.ty) || operands.any(is_address) => {
            let name = &module.raw_instructions[index as usize];
            refuse!("`{name}` takes a pointer, and cannot be retargeted")
        }
        _ => {}
    }
    Ok(())
}
