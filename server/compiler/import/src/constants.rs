//! Constants and specialization constants.

use crate::importer::{Expression, Importer};
use crate::instruction::{Id, Instruction};
use crate::refusal::{Refusal, Result};
use crate::source::pattern;
use foldhash::HashSet;
use rspirv::spirv::{BuiltIn, Decoration, Op};
use spvc_ir::{Type, TypeId};

/// Starts the name of a function that gives a constant which KIR cannot derive.
pub(crate) const DERIVED: &str = "_derived";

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
                let (value, is_plain) = (self.make(ty, &parts), it.op == Op::ConstantComposite);
                // Spelled out where it is used, it can still be an image's offset, or four of them.
                let is_flat = |it: &Expression| self.types.is_scalar_or_vector(it.ty);
                if !is_plain && parts.len() <= 4 && parts.iter().all(is_flat) {
                    return Ok(value);
                }
                return self.named_constant(it.id, ty, is_plain, |_| Ok(value.text));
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

    /// A `const` if it is plain, and else a function.
    pub(crate) fn named_constant(
        &mut self,
        id: impl std::fmt::Display,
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
                "fn {DERIVED}{id}() -> {spelled} {{\n{steps}  return {value}\n}}"
            ));
            format!("{DERIVED}{id}()")
        };
        Ok(Expression { text, ty })
    }
}
