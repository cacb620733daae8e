//! Turns each access to a cooperative matrix whose order the host can set into a branch between the two.

use super::references::has_op;
use spvc_codegen::Target;
use spvc_import::{ImportedModule, Result};
use spvc_ir::rewrite::rewrite_instructions;
use spvc_ir::{Cooperative, Imported, Op, Order, TypeId, Uses};

const ACCESS: Op = Op::Imported(Imported::MatrixAccess);

pub(super) fn run(imported: &mut ImportedModule, _: &Target) -> Result<()> {
    rewrite_instructions(
        imported,
        |function| function.uses().contains(Uses::IMPORTED) && has_op(function, |op| op == ACCESS),
        |b, step| {
            if step.op != ACCESS {
                return step.copy(b);
            }
            let mut operands = step.operands.to_vec();
            let is_column_major = operands.remove(3);
            let loaded = (step.ty != TypeId::VOID).then(|| b.undefined_variable(step.ty));
            b.effect(Op::If, &[is_column_major]);
            for (order, next) in [(Order::ColumnMajor, Op::Else), (Order::RowMajor, Op::End)] {
                let op = loaded.map_or(Cooperative::Store(order), |_| Cooperative::Load(order));
                let result = b.push_exactly(Op::Cooperative(op), step.ty, &operands);
                loaded.map(|it| b.store(it, result));
                b.effect(next, &[]);
            }
            loaded.map_or(is_column_major, |it| b.load(it))
        },
    );
    Ok(())
}
