//! Takes out each `Mark`, and decorates the variable that it is about instead.
//!
//! SPIR-V can say that one access is coherent or volatile, or that one descriptor differs between
//! invocations. KIR says so only of a whole variable.

use super::references::has_op;
use rspirv::spirv::{Decoration, StorageClass};
use spvc_codegen::Target;
use spvc_import::{ImportedModule, Result};
use spvc_ir::Imported::{Mark, Resource};
use spvc_ir::rewrite::rewrite_instructions;
use spvc_ir::{Function, FunctionId, Op, callees_first};

/// A set of marks has one bit for each of these.
const DECORATIONS: [Decoration; 3] = [
    Decoration::Volatile,
    Decoration::Coherent,
    Decoration::NonUniform,
];

type Marks = u8;

pub(super) fn run(imported: &mut ImportedModule, _: &Target) -> Result<()> {
    let has_marks = |it: &Function| has_op(it, |op| matches!(op, Op::Imported(Mark(_))));
    let functions = &imported.editor.module.functions;
    if !functions.iter().any(has_marks) {
        return Ok(());
    }
    let mut parameters = vec![Vec::new(); functions.len()];
    let all = (0..functions.len() as u32).map(FunctionId);
    for id in callees_first(functions, all, |_, _| {}) {
        parameters[id.index()] = decorate_roots(imported, id, &parameters);
    }
    rewrite_instructions(imported, has_marks, |b, step| match step.op {
        Op::Imported(Mark(_)) => step.operands[0],
        _ => step.copy(b),
    });
    Ok(())
}

/// Follows a function's marks back to its variables, and gives those that reach its parameters.
/// `parameters` has the same for each of its callees.
fn decorate_roots(
    imported: &mut ImportedModule,
    id: FunctionId,
    parameters: &[Vec<Marks>],
) -> Vec<Marks> {
    let (module, shader) = (&imported.editor.module, &mut imported.shader);
    let function = &module.functions[id.index()];
    let mut marks: Vec<Marks> = vec![0; function.instructions().len()];
    for (index, it) in function.instructions().iter().enumerate().rev() {
        let own = marks[index];
        let decorations = DECORATIONS.into_iter().enumerate();
        let mut decorations =
            decorations.filter_map(|(bit, it)| (own >> bit & 1 != 0).then_some(it));
        match it.op {
            Op::Imported(Resource(index)) => {
                let stated = &mut shader.resources[index as usize].declaration.decorations;
                decorations.for_each(|it| stated.set(it, &[]));
            }
            Op::Global(index) if decorations.any(|it| it == Decoration::Volatile) => {
                let variable = &mut shader.variables[index as usize];
                if variable.class == StorageClass::Workgroup {
                    (variable.declaration.decorations).set(Decoration::Volatile, &[]);
                }
            }
            Op::Imported(Mark(_)) | Op::Call(_) => {}
            _ if own == 0 => continue,
            _ => {}
        }
        for (position, operand) in function.operands(it).iter().enumerate() {
            let is_reference =
                |index: &usize| (module.types).is_reference(function.instructions()[*index].ty);
            if let Some(operand) = operand.as_instruction().filter(is_reference) {
                marks[operand] |= match it.op {
                    Op::Imported(Mark(decoration)) => bit_of(decoration),
                    Op::Call(callee) => *parameters[callee.index()].get(position).unwrap_or(&0),
                    _ => own,
                };
            }
        }
    }
    marks.truncate(function.parameters().len());
    marks
}

fn bit_of(decoration: u32) -> Marks {
    let position = DECORATIONS.iter().position(|it| *it as u32 == decoration);
    position.map_or(0, |it| 1 << it)
}
