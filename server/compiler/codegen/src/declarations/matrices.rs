//! Compares a module's cooperative matrices with the shapes that its target lists.

use crate::{MatrixElement, MatrixShape, Target};
use foldhash::HashMap;
use rspirv::spirv::{Capability, Op, Scope};
use spvc_spirv::{declares, scan};

#[derive(Clone, Copy)]
struct Matrix {
    element: MatrixElement,
    size: [u16; 2],
    usage: usize,
}

/// Describes a matrix or a product that the module has and the target does not list. Nothing is held
/// against a size that the host sets, or against a module for NVIDIA's second extension, which has
/// shapes of its own. The words may be anything.
pub fn unlisted_matrix(words: &[u32], target: &Target) -> Option<String> {
    let shapes = target.tensor_cores.shapes.as_ref()?;
    declares(words, Capability::CooperativeMatrixKHR).then_some(())?;
    let (mut elements, mut numbers) = (HashMap::default(), HashMap::default());
    // By the id of a type or of a value.
    let (mut matrices, mut unlisted) = (HashMap::<u32, Matrix>::default(), None);
    for it in scan(words) {
        match (it.op, it.operands) {
            (Op::Extension, _) if it.text(0).0.starts_with("SPV_NV_cooperative_matrix2") => {
                return None;
            }
            (Op::TypeTensorLayoutNV, _) => return None,
            (Op::TypeFloat, &[bits]) => {
                _ = elements.insert(it.id, MatrixElement::Float(bits as u16))
            }
            (Op::TypeInt, &[bits, 0]) => {
                _ = elements.insert(it.id, MatrixElement::Unsigned(bits as u16))
            }
            (Op::TypeInt, &[bits, _]) => {
                _ = elements.insert(it.id, MatrixElement::Signed(bits as u16))
            }
            (Op::Constant, &[number]) => _ = numbers.insert(it.id, number),
            (Op::TypeCooperativeMatrixKHR, &[element, scope, rows, columns, usage]) => {
                let (
                    Some(&element),
                    [
                        Some(&scope),
                        Some(&rows),
                        Some(&columns),
                        Some(&usage @ ..3),
                    ],
                ) = (
                    elements.get(&element),
                    [scope, rows, columns, usage].map(|id| numbers.get(&id)),
                )
                else {
                    continue;
                };
                (scope == Scope::Subgroup as u32).then_some(())?;
                let (size, usage) = ([rows as u16, columns as u16], usage as usize);
                if !shapes.iter().any(|it| it.takes(usage, size, element)) {
                    unlisted
                        .get_or_insert_with(|| format!("a {rows}x{columns} matrix of {element}"));
                }
                matrices.insert(
                    it.id,
                    Matrix {
                        element,
                        size,
                        usage,
                    },
                );
            }
            _ => {}
        }
        if let (Op::CooperativeMatrixMulAddKHR, &[a, b, c, ..]) = (it.op, it.operands)
            && let [Some(a), Some(b), Some(c)] = [a, b, c].map(|id| matrices.get(&id))
            && [a.usage, b.usage, c.usage] == [0, 1, 2]
        {
            let shape = MatrixShape {
                size: [c.size[0], c.size[1], a.size[1]],
                elements: [a.element, b.element, c.element],
            };
            if !shapes.contains(&shape) {
                unlisted.get_or_insert_with(|| format!("the product {shape}"));
            }
        }
        if let Some(matrix) = matrices.get(&it.ty).copied() {
            matrices.insert(it.id, matrix);
        }
    }
    unlisted
}
