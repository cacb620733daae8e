//! Splits a variable that holds a struct or a short array into one for each part, unless it is indexed
//! at run time or its address is passed on.

use crate::Builder;
use crate::walk::{Operands, Walk, each_function};
use foldhash::HashMap;
use spvc_ir::build::Editor;
use spvc_ir::{Function, Op, Type, TypeId};

const MAX_PARTS: u32 = 16;

pub(crate) fn run(editor: &mut Editor) {
    each_function(editor, candidates, split);
}

/// The type in each variable that can be split.
fn candidates(editor: &Editor, function: &Function) -> Option<HashMap<usize, TypeId>> {
    let (types, mut found) = (&editor.types, HashMap::default());
    for (index, it) in function.instructions().iter().enumerate() {
        let operands = function.operands(it);
        let names_part = match it.op {
            Op::Variable => {
                let held = types.target_of(it.ty)?.1;
                let is_aggregate = matches!(types[held], Type::Struct(_) | Type::Array { .. });
                if is_aggregate && matches!(types.part_count(held), Some(1..=MAX_PARTS)) {
                    found.insert(index, held);
                }
                continue;
            }
            _ if found.is_empty() => continue,
            Op::Element => operands[1].as_constant().is_some(),
            op => matches!(op, Op::Load | Op::Store | Op::Field(_)),
        };
        for operand in operands[usize::from(names_part)..]
            .iter()
            .filter_map(|it| it.as_instruction())
        {
            found.remove(&operand);
        }
    }
    (!found.is_empty()).then_some(found)
}

fn split(b: &mut Builder, walk: &mut Walk, held: HashMap<usize, TypeId>) {
    let mut parts = HashMap::<usize, Operands>::default();
    for (index, it) in walk.instructions() {
        let operands = walk.enter(b, it);
        if let Some(&ty) = held.get(&index) {
            let indices = 0..b.types.part_count(ty).unwrap_or(0);
            let variables = indices.map(|part| b.undefined_variable(b.types.part(ty, part).ty));
            parts.insert(index, variables.collect());
            continue;
        }
        let Some(parts) = walk.first_operand(it).and_then(|it| parts.get(&it)) else {
            walk.copy(b, index);
            continue;
        };
        walk.values[index] = match it.op {
            Op::Field(field) => parts[field as usize],
            Op::Element => parts[b.known(operands[1]).unwrap_or(0) as usize % parts.len()],
            Op::Load => {
                let values: Operands = parts.iter().map(|it| b.load(*it)).collect();
                b.push(Op::Make, it.ty, &values)
            }
            _ => {
                for (part, variable) in (0..).zip(parts) {
                    let value = b.extract(operands[1], part);
                    b.store(*variable, value);
                }
                continue;
            }
        };
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::after;
    use expect_test::expect;

    #[test]
    fn an_array_is_split_unless_it_is_indexed_at_run_time() {
        let body = "var fixed: array<2, u32> var indexed: array<2, u32>
            fixed[1] = n indexed[n] = fixed[1] x[fixed[0]] = indexed[0]";
        expect![[r#"
            kernel k(x: buffer<u32>, n: u32) workgroup(1) {
                var indexed: array<2, u32>
                indexed[n] = n
                x[0] = indexed[0]
            }
        "#]]
        .assert_eq(&after(crate::clean, body));
    }
}
