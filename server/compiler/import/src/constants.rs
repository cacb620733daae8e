//! Constants and specialization constants.
//!
//! One that follows from a specialization constant in a way that KIR's constants cannot becomes a
//! function, which the driver works out when it loads the module.

use crate::formula::Sign;
use crate::importer::{Expression, Importer};
use crate::instruction::{Id, Instruction};
use crate::refusal::{Refusal, Result};
use crate::source::pattern;
use foldhash::HashSet;
use rspirv::spirv::{BuiltIn, Decoration, Op};
use spvc_ir::{Type, TypeId};

/// KIR derives no signed remainder, which Vulkan leaves undefined for negative operands.
const REMAINDER: &str = "sub($0, mul(div_unchecked($0, $1), $1))";

impl<'a> Importer<'_, 'a> {
    pub(crate) fn constant(&self, id: Id) -> Result<Expression> {
        let missing = || Err(Refusal::malformed(format_args!("%{id} is not a constant")));
        self.constants.get(&id).cloned().unwrap_or_else(missing)
    }

    /// OpenCL cannot specialize a size, so there the constants behind one keep their defaults.
    pub(crate) fn fixed_specializations(&self) -> HashSet<Id> {
        let (source, mut fixed) = (self.source, HashSet::default());
        if !self.is_for_opencl() {
            return fixed;
        }
        let modes = source.entry_points.iter().flat_map(|it| source.modes(it));
        fixed.extend(
            modes
                .filter(|it| it.op == Op::ExecutionModeId)
                .flat_map(|it| it.from(2)),
        );
        for it in source.declarations.iter().rev() {
            let is_workgroup = source.decoration(it.id, None, Decoration::BuiltIn)
                == Some(BuiltIn::WorkgroupSize as u32);
            if it.op == Op::TypeArray || is_workgroup || fixed.contains(&it.id) {
                let inner = (it.op == Op::SpecConstantOp).then(|| it.unwrapped().ok());
                fixed.extend(inner.flatten().unwrap_or(*it).ids());
            }
        }
        let id = |it: &Instruction| source.decoration(it.id, None, Decoration::SpecId);
        let ids: HashSet<_> = source
            .declarations
            .iter()
            .filter(|it| fixed.contains(&it.id))
            .filter_map(id)
            .collect();
        fixed.extend(
            source
                .declarations
                .iter()
                .filter(|it| id(it).is_some_and(|id| ids.contains(&id)))
                .map(|it| it.id),
        );
        fixed
    }

    pub(crate) fn declared_constant(
        &mut self,
        it: &Instruction<'a>,
        is_fixed: bool,
    ) -> Result<Expression> {
        let ty = self.value_type(it.ty)?;
        let text = match it.op {
            Op::ConstantTrue | Op::SpecConstantTrue => "true".to_owned(),
            Op::ConstantFalse | Op::SpecConstantFalse => "false".to_owned(),
            Op::Constant | Op::SpecConstant => self.literal(ty, pattern(it.operands)),
            Op::ConstantNull | Op::Undef => format!("zero<{}>()", self.spell(ty)),
            Op::ConstantComposite | Op::SpecConstantComposite => {
                let parts: Vec<_> = it
                    .operands
                    .iter()
                    .map(|id| self.constant(*id))
                    .collect::<Result<_>>()?;
                let value = self.make(ty, &parts).text;
                let is_plain = it.op == Op::ConstantComposite;
                return self.named_constant(it.id, ty, is_plain, |_| Ok(value));
            }
            Op::SpecConstantOp => return self.derived(&it.unwrapped()?, ty),
            other => refuse!("`Op{other:?}` cannot be retargeted"),
        };
        let id = self.source.decoration(it.id, None, Decoration::SpecId);
        let Some(id) = id.filter(|_| !is_fixed) else {
            return Ok(Expression { text, ty });
        };
        let spelled = self.spell(ty);
        if !self.is_native(ty) {
            refuse!(
                "the specialization constant {id} is a `{spelled}`, which the host could not give on this target"
            );
        }
        let name = self.claim_name(self.source.name(it.id, None), it.id);
        // glslang gives the workgroup's size a constant of its own, with another default.
        let overlaps = if self.is_new(&format!("_id{id}")) {
            ""
        } else {
            "@overlaps "
        };
        self.declare(&format!(
            "@id({id}) {overlaps}const {name}: {spelled} = {text}"
        ));
        Ok(Expression { text: name, ty })
    }

    /// A scalar of this type and pattern.
    pub(crate) fn literal(&mut self, ty: TypeId, bits: u64) -> String {
        let (name, unused) = (self.spell(ty), 64 - self.types.bits(ty).clamp(1, 64));
        let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
        match self.types[ty] {
            Type::Float { bits: 32 } if single.is_finite() => format!("f32({single:?})"),
            Type::Float { bits: 64 } if double.is_finite() => format!("f64({double:?})"),
            Type::Float { .. } => format!("bitcast<{name}>({:#x})", bits << unused >> unused),
            Type::Int { signed: true, .. } => {
                format!("{name}({})", (bits as i64) << unused >> unused)
            }
            _ => format!("{name}({})", bits << unused >> unused),
        }
    }

    fn derived(&mut self, it: &Instruction<'a>, ty: TypeId) -> Result<Expression> {
        if let (Op::CompositeExtract, &[whole, index]) = (it.op, it.operands)
            && let whole = self.source.definition(whole)?
            && matches!(whole.op, Op::ConstantComposite | Op::SpecConstantComposite)
        {
            return self.constant(whole.word(index as usize)?);
        }
        let is_word = |ty| matches!(self.types[ty], Type::Bool | Type::Int { bits: 32, .. });
        let is_plain = |id| {
            self.constant(id)
                .is_ok_and(|it| is_word(it.ty) && !it.text.starts_with("_derived"))
        };
        let is_plain = is_derivable(it.op) && is_word(ty) && it.ids().all(is_plain);
        self.named_constant(it.id, ty, is_plain, |importer| match (it.op, is_plain) {
            (Op::SRem, true) => importer.formula_of((Sign::Signed, REMAINDER), it.operands, ty),
            (Op::SMod, true) => {
                let rest = Expression {
                    text: importer.formula_of((Sign::Signed, REMAINDER), it.operands, ty)?,
                    ty,
                };
                let steps = "add($0, select(and(ne($0, 0), lt(xor($0, $1), 0)), $1, 0))";
                let divisor = importer.constant(it.word(1)?)?;
                importer.formula((Sign::Signed, steps), &[rest, divisor], ty)
            }
            _ => importer.compute(it),
        })
    }

    fn named_constant(
        &mut self,
        id: Id,
        ty: TypeId,
        is_plain: bool,
        value: impl FnOnce(&mut Self) -> Result<String>,
    ) -> Result<Expression> {
        self.body = Default::default();
        let (value, spelled) = (value(self)?, self.spell(ty));
        self.check_size()?;
        let text = if is_plain {
            self.declare(&format!("const _{id}: {spelled} = {value}"));
            format!("_{id}")
        } else {
            let steps = std::mem::take(&mut self.body.text);
            self.declare(&format!(
                "fn _derived{id}() -> {spelled} {{\n{steps}  return {value}\n}}"
            ));
            format!("_derived{id}()")
        };
        Ok(Expression { text, ty })
    }
}

fn is_derivable(op: Op) -> bool {
    use Op::*;
    let is_comparison = (LogicalEqual..=SLessThanEqual).contains(&op);
    let is_bitwise = (ShiftRightLogical..=Not).contains(&op);
    is_comparison
        || is_bitwise
        || matches!(
            op,
            IAdd | ISub | IMul | SNegate | UDiv | SDiv | UMod | SRem | SMod
        )
}
