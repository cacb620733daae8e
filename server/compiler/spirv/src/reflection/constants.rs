//! The values that a module's integer constants have if the host specializes none of them.

use super::ArrayLength;
use crate::{Id, Instruction, Module, pattern};
use foldhash::HashMap;
use rspirv::spirv::{Decoration, Op};

/// An expression with a longer text is given as `?`, so that text stays linear in the module.
const LONGEST_TEXT: usize = 200;
/// Likewise, the most `SpecId`s that are listed for one constant.
const MOST_IDS: usize = 32;

pub(super) struct Constants<'a> {
    module: &'a Module<'a>,
    specialized: HashMap<Id, Constant>,
}

#[derive(Clone, Default)]
struct Constant {
    /// With zeros above its width.
    bits: u64,
    width: u32,
    /// The `SpecId`s that it depends on, in order.
    ids: Vec<u32>,
    text: String,
}

impl<'a> Constants<'a> {
    /// One pass is enough, since a constant's operands are declared before it.
    pub(super) fn of(module: &'a Module<'a>) -> Self {
        let specialized = HashMap::default();
        let mut constants = Self {
            module,
            specialized,
        };
        for it in &module.declarations {
            let constant = match it.op {
                Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse => {
                    constants.settable(it)
                }
                Op::SpecConstantOp => constants.derived(it),
                _ => continue,
            };
            (constants.specialized).extend(constant.map(|constant| (it.id, constant)));
        }
        constants
    }

    pub(super) fn bits(&self, id: Id) -> Option<u64> {
        let specialized = self.specialized.get(&id).map(|it| it.bits);
        specialized.or_else(|| self.module.number(id))
    }

    pub(super) fn value(&self, id: Id) -> Option<u32> {
        Some(self.bits(id)?.try_into().unwrap_or(u32::MAX))
    }

    pub(super) fn is_specialized(&self, id: Id) -> bool {
        self.specialized.contains_key(&id)
    }

    pub(super) fn as_length(&self, id: Id) -> ArrayLength {
        let from = self.specialized.get(&id).filter(|it| !it.ids.is_empty());
        let Constant { ids, text, .. } = from.cloned().unwrap_or_default();
        ArrayLength {
            length: self.value(id).unwrap_or(0),
            constant_ids: ids,
            expression: text,
        }
    }

    fn get(&self, id: Id) -> Option<Constant> {
        self.specialized.get(&id).cloned().or_else(|| {
            let bits = self.module.number(id)?;
            Some(Constant::literal(
                bits,
                self.width(self.module.type_id(id)?)?,
            ))
        })
    }

    fn width(&self, ty: Id) -> Option<u32> {
        let ty = self.module.number_type(ty)?;
        (ty.lanes == 1 && (1..=64).contains(&ty.bits)).then_some(ty.bits)
    }

    fn settable(&self, it: &Instruction) -> Option<Constant> {
        let bits = match it.op {
            Op::SpecConstant => pattern(it.operands),
            op => u64::from(op == Op::SpecConstantTrue),
        };
        let mut constant = Constant::literal(bits, self.width(it.ty)?);
        if let Some(id) = self.module.decoration(it.id, None, Decoration::SpecId) {
            let name = self.module.name(it.id, None);
            let is_usable = (1..=LONGEST_TEXT).contains(&name.len());
            constant.text = if is_usable { name } else { format!("#{id}") };
            constant.ids = vec![id];
        }
        Some(constant)
    }

    fn derived(&self, it: &Instruction) -> Option<Constant> {
        let (op, operands) = it.operands.split_first()?;
        let (op, width) = (Op::from_u32(*op)?, self.width(it.ty)?);
        if let (Op::CompositeExtract, [composite, indices @ ..]) = (op, operands) {
            let part = |whole: Id, index: &u32| {
                let whole = self.module.get(whole)?;
                let is_list = matches!(whole.op, Op::ConstantComposite | Op::SpecConstantComposite);
                whole
                    .operands
                    .get(*index as usize)
                    .copied()
                    .filter(|_| is_list)
            };
            return self.get(indices.iter().try_fold(*composite, part)?);
        }
        let operands = operands.iter().take(3).map(|it| self.get(*it));
        let operands = operands.collect::<Option<Vec<_>>>()?;
        let (bits, text) = match &operands[..] {
            [a] => unary(op, a).map(|(bits, sign)| (bits, format!("{sign}{}", a.text)))?,
            // glslang adds 0 to change a constant's signedness.
            [a, b] if op == Op::IAdd && b.ids.is_empty() && b.bits == 0 => (a.bits, a.text.clone()),
            [a, b] => {
                let (bits, sign) = binary(op, a, b)?;
                (bits, format!("({} {sign} {})", a.text, b.text))
            }
            [test, a, b] if op == Op::Select => (
                if test.bits != 0 { a.bits } else { b.bits },
                format!("({} ? {} : {})", test.text, a.text, b.text),
            ),
            _ => return None,
        };
        let mut ids: Vec<_> = operands.into_iter().flat_map(|it| it.ids).collect();
        ids.sort_unstable();
        ids.dedup();
        ids.truncate(MOST_IDS);
        let is_short = text.len() <= LONGEST_TEXT;
        Some(Constant {
            ids,
            text: if is_short { text } else { "?".into() },
            ..Constant::literal(bits, width)
        })
    }
}

impl Constant {
    fn literal(bits: u64, width: u32) -> Self {
        let bits = bits & (u64::MAX >> (64 - width));
        Self {
            bits,
            width,
            ids: Vec::new(),
            text: bits.to_string(),
        }
    }

    fn signed(&self) -> i64 {
        (self.bits << (64 - self.width)) as i64 >> (64 - self.width)
    }
}

/// The result, and C's operator.
fn unary(op: Op, a: &Constant) -> Option<(u64, &'static str)> {
    Some(match op {
        Op::UConvert => (a.bits, ""),
        Op::SConvert => (a.signed() as u64, ""),
        Op::SNegate => (a.bits.wrapping_neg(), "-"),
        Op::Not => (!a.bits, "~"),
        Op::LogicalNot => (!a.bits, "!"),
        _ => return None,
    })
}

/// Likewise. `None` also where the result is undefined.
fn binary(op: Op, a: &Constant, b: &Constant) -> Option<(u64, &'static str)> {
    let ((x, y), (i, j)) = ((a.bits, b.bits), (a.signed(), b.signed()));
    let amount = || u32::try_from(y).ok().filter(|it| *it < a.width);
    Some(match op {
        Op::IAdd => (x.wrapping_add(y), "+"),
        Op::ISub => (x.wrapping_sub(y), "-"),
        Op::IMul => (x.wrapping_mul(y), "*"),
        Op::UDiv => (x.checked_div(y)?, "/"),
        Op::SDiv => (i.checked_div(j)? as u64, "/"),
        Op::UMod => (x.checked_rem(y)?, "%"),
        Op::SRem => (i.checked_rem(j)? as u64, "%"),
        Op::SMod => (
            i.checked_rem(j)?.checked_add(j)?.checked_rem(j)? as u64,
            "%",
        ),
        Op::ShiftLeftLogical => (x << amount()?, "<<"),
        Op::ShiftRightLogical => (x >> amount()?, ">>"),
        Op::ShiftRightArithmetic => ((i >> amount()?) as u64, ">>"),
        Op::BitwiseAnd => (x & y, "&"),
        Op::BitwiseOr => (x | y, "|"),
        Op::BitwiseXor => (x ^ y, "^"),
        Op::LogicalAnd => (x & y, "&&"),
        Op::LogicalOr => (x | y, "||"),
        Op::IEqual | Op::LogicalEqual => ((x == y).into(), "=="),
        Op::INotEqual | Op::LogicalNotEqual => ((x != y).into(), "!="),
        Op::ULessThan => ((x < y).into(), "<"),
        Op::SLessThan => ((i < j).into(), "<"),
        Op::ULessThanEqual => ((x <= y).into(), "<="),
        Op::SLessThanEqual => ((i <= j).into(), "<="),
        Op::UGreaterThan => ((x > y).into(), ">"),
        Op::SGreaterThan => ((i > j).into(), ">"),
        Op::UGreaterThanEqual => ((x >= y).into(), ">="),
        Op::SGreaterThanEqual => ((i >= j).into(), ">="),
        _ => return None,
    })
}
