//! The subgroup instructions that KIR has, and so can give to any width and any API.

use crate::formula::Sign::{self, Either, Signed, Unsigned};
use crate::importer::{Expression, Importer};
use crate::instruction::Instruction;
use crate::refusal::Result;
use rspirv::spirv::{Op, Scope};
use spvc_ir::TypeId;

impl Importer<'_, '_> {
    pub(super) fn subgroup(&mut self, it: &Instruction) -> Result<Option<String>> {
        use Op::*;
        let scope = it.operands.first().and_then(|id| self.source.number(*id));
        if scope != Some(Scope::Subgroup as u64) {
            return Ok(None);
        }
        let name = match it.op {
            GroupNonUniformElect => return Ok(Some("subgroup_elect()".to_owned())),
            GroupNonUniformAll | GroupAll => "all",
            GroupNonUniformAny | GroupAny => "any",
            GroupNonUniformBallot => "ballot",
            GroupNonUniformBroadcastFirst => "broadcast_first",
            GroupNonUniformShuffle => "shuffle",
            GroupNonUniformShuffleXor => "shuffle_xor",
            GroupNonUniformShuffleUp => "shuffle_up",
            GroupNonUniformShuffleDown => "shuffle_down",
            GroupNonUniformBroadcast | GroupBroadcast => match self.source.number(it.word(2)?) {
                Some(lane) => {
                    return Ok(Some(format!(
                        "subgroup_broadcast({}, {lane})",
                        self.value(it.word(1)?)?.text
                    )));
                }
                None if self.is_same_family => return Ok(None),
                None => "shuffle",
            },
            _ => return self.combined(it),
        };
        let mut operands = vec![self.value(it.word(1)?)?.text];
        if let Some(lane) = it.operands.get(2) {
            let lane = self.value(*lane)?;
            operands.push(self.cast(&lane, TypeId::U32).text);
        }
        Ok(Some(format!("subgroup_{name}({})", operands.join(", "))))
    }

    fn combined(&mut self, it: &Instruction) -> Result<Option<String>> {
        let Some((sign, step)) = combination(it.op) else {
            return Ok(None);
        };
        let (ty, mut value) = (self.value_type(it.ty)?, self.value(it.word(2)?)?);
        if sign != Either {
            value = self.with_sign(&value, sign == Signed);
        }
        let result = match ["", "inclusive_", "exclusive_"].get(it.word(1)? as usize) {
            Some(scan) => Expression {
                text: format!("subgroup_{scan}{step}({})", value.text),
                ..value
            },
            // A cluster, which only needs its operand's sign put right before it is widened.
            None if self.is_same_family => {
                let operation = Expression {
                    text: it.word(1)?.to_string(),
                    ty: TypeId::U32,
                };
                let (scope, ty) = (self.value(it.word(0)?)?, value.ty);
                let operands = [vec![scope, operation, value], self.values(it.from(3))?].concat();
                self.named(&format!("Op{:?}", it.op), &operands, ty)?
            }
            None => return Ok(None),
        };
        Ok(Some(self.cast(&result, ty).text))
    }
}

fn combination(op: Op) -> Option<(Sign, &'static str)> {
    use Op::*;
    Some(match op {
        GroupNonUniformIAdd | GroupNonUniformFAdd | GroupIAdd | GroupFAdd => (Either, "add"),
        GroupNonUniformIMul | GroupNonUniformFMul => (Either, "mul"),
        GroupNonUniformSMin | GroupSMin => (Signed, "min"),
        GroupNonUniformSMax | GroupSMax => (Signed, "max"),
        GroupNonUniformUMin | GroupNonUniformFMin | GroupUMin | GroupFMin => (Unsigned, "min"),
        GroupNonUniformUMax | GroupNonUniformFMax | GroupUMax | GroupFMax => (Unsigned, "max"),
        GroupNonUniformBitwiseAnd | GroupNonUniformLogicalAnd => (Either, "and"),
        GroupNonUniformBitwiseOr | GroupNonUniformLogicalOr => (Either, "or"),
        GroupNonUniformBitwiseXor | GroupNonUniformLogicalXor => (Either, "xor"),
        _ => return None,
    })
}
