//! Passes an instruction through under its SPIR-V name. Where the target lacks a narrow type, the
//! instruction is given 32-bit numbers, and its result is narrowed again.

use crate::importer::{Expression, Importer};
use crate::instruction::Instruction;
use crate::refusal::Result;
use rspirv::spirv::Op;
use spvc_ir::{Traits, Type, TypeId};

impl Importer<'_, '_> {
    /// Whether the target has this instruction, with the types that it has here.
    pub(super) fn can_pass_exactly(&mut self, it: &Instruction) -> Result<bool> {
        let mut is_native = self.is_same_family;
        for id in it.ids().chain([it.id]) {
            let ty = self.value_type(self.source.definition(id)?.ty)?;
            is_native &= self.is_native(ty);
        }
        Ok(is_native)
    }

    pub(super) fn pass(&mut self, it: &Instruction) -> Result<String> {
        self.pass_as(&format!("Op{:?}", it.op), it)
    }

    pub(super) fn pass_as(&mut self, name: &str, it: &Instruction) -> Result<String> {
        if !self.is_same_family {
            refuse!(
                "`{name}` has no meaning in KIR, and {} does not have it",
                self.target.api()
            );
        }
        let mut operands = Vec::new();
        for (position, &word) in it.operands.iter().enumerate() {
            operands.push(match it.is_id(position) {
                true if self.source.is_pointer(word) => self.pointer_operand(name, word)?,
                true => self.value(word)?,
                false => Expression {
                    text: word.to_string(),
                    ty: TypeId::U32,
                },
            });
        }
        if it.id != 0 && self.source.is_pointer(it.id) {
            refuse!("`{name}` gives a pointer, and cannot be retargeted");
        }
        let ty = if it.ty == 0 {
            TypeId::VOID
        } else {
            self.value_type(it.ty)?
        };
        if let Some(text) = self.passed_as_words(name, it.op, &operands, ty)? {
            return Ok(text);
        }
        if !self
            .types
            .traits(ty)
            .intersects(self.emulated & Traits::VECTOR16)
            || !name.contains('.')
        {
            let name = name.to_owned() + &self.float_rules(it);
            return self.named(&name, &operands, ty).map(|it| it.text);
        }
        // Each of the extended instructions that takes a long vector works lane by lane.
        let lanes: Vec<_> = operands.iter().map(|it| self.lanes(it)).collect();
        let lane = |index: usize| {
            let operands: Vec<_> = lanes
                .iter()
                .map(|it| it[index % it.len()].clone())
                .collect();
            self.named(name, &operands, self.types.scalar(ty))
        };
        let results: Vec<_> = (0..lanes.first().map_or(0, Vec::len))
            .map(lane)
            .collect::<Result<_>>()?;
        Ok(self.make(ty, &results).text)
    }

    /// An instruction that only moves, compares or makes 64-bit integers takes each as two words.
    fn passed_as_words(
        &mut self,
        name: &str,
        op: Op,
        operands: &[Expression],
        ty: TypeId,
    ) -> Result<Option<String>> {
        let pair = self.types.vector(2, TypeId::U32);
        let position = match op {
            Op::ReadClockKHR if !self.is_native(ty) => {
                let words = self.named(name, operands, pair)?;
                return Ok(Some(self.bitcast(&words, ty).text));
            }
            Op::SubgroupFirstInvocationKHR | Op::SubgroupReadInvocationKHR => 0,
            Op::GroupNonUniformAllEqual
            | Op::GroupNonUniformBroadcast
            | Op::GroupNonUniformQuadBroadcast
            | Op::GroupNonUniformQuadSwap
            | Op::GroupNonUniformRotateKHR => 1,
            _ => return Ok(None),
        };
        let is_wide = |it: &&Expression| self.types.bits(it.ty) == 64 && !self.is_native(it.ty);
        let Some(value) = operands.get(position).filter(is_wide) else {
            return Ok(None);
        };
        let (mut operands, mut results) = (operands.to_vec(), Vec::new());
        for lane in self.lanes(value) {
            operands[position] = self.bitcast(&lane, pair);
            results.push(match ty {
                TypeId::BOOL => self.named(name, &operands, ty)?,
                _ => {
                    let words = self.named(name, &operands, pair)?;
                    self.bitcast(&words, lane.ty)
                }
            });
        }
        Ok(match (ty, results.len()) {
            (TypeId::BOOL, _) | (_, 1) => {
                (results.into_iter().map(|it| it.text)).reduce(|a, b| format!("and({a}, {b})"))
            }
            _ => Some(self.make(ty, &results).text),
        })
    }

    /// `spirv<T>("name", operands)`, in types that the target has.
    pub(super) fn named(
        &mut self,
        name: &str,
        operands: &[Expression],
        ty: TypeId,
    ) -> Result<Expression> {
        // The code generator keeps a matrix of halves as an array, which no instruction takes.
        let mut lacking = self.emulated;
        let is_half_matrix = |ty| {
            self.types
                .traits(ty)
                .contains(Traits::MATRIX | Traits::FLOAT16)
        };
        if operands
            .iter()
            .map(|it| it.ty)
            .chain([ty])
            .any(is_half_matrix)
        {
            lacking |= Traits::FLOAT16;
        }
        // No shader has derivatives of halves.
        if name.starts_with("OpDPd") || name.starts_with("OpFwidth") {
            lacking |= Traits::FLOAT16;
        }
        // The first invocation of an exclusive scan gets a limit of the type, which widening would change.
        let is_exclusive = |it: &Expression| matches!(&it.text[..], "2" | "8");
        if name.starts_with("OpGroup")
            && (name.contains("SMin") || name.contains("SMax"))
            && operands.get(1).is_some_and(is_exclusive)
            && !self.is_native(ty)
        {
            refuse!(
                "`{name}` scans a `{}` here, which the target lacks, and it has no emulation",
                self.spell(ty)
            );
        }
        let mut texts = vec![format!("\"{name}\"")];
        for operand in operands {
            let wider = self.widened(name, operand.ty, lacking)?;
            texts.push(self.cast_columns(operand.clone(), wider)?.text);
        }
        let (wider, operands) = (self.widened(name, ty, lacking)?, texts.join(", "));
        let text = match ty {
            TypeId::VOID => format!("spirv({operands})"),
            _ => format!("spirv<{}>({operands})", self.spell(wider)),
        };
        self.cast_columns(Expression { text, ty: wider }, ty)
    }

    fn pointer_operand(&mut self, name: &str, id: u32) -> Result<Expression> {
        if self.source.is_kernel {
            refuse!("`{name}` takes a pointer, and cannot be retargeted");
        }
        Ok(Expression {
            text: self.pointer(id)?,
            ty: TypeId::VOID,
        })
    }

    fn widened(&mut self, name: &str, ty: TypeId, lacking: Traits) -> Result<TypeId> {
        if !self.types.traits(ty).intersects(lacking) {
            return Ok(ty);
        }
        Ok(match (self.types[ty], self.types.bits(ty)) {
            (Type::Matrix { columns, column }, _) => {
                let column = self.widened(name, column, lacking)?;
                self.types.intern(Type::Matrix { columns, column })
            }
            (_, 16) if self.types.is_float(ty) => self.types.with_element(ty, TypeId::F32),
            (_, 2..32) => self.integers_like(ty, 32, self.types.is_signed(ty)),
            _ => refuse!(
                "`{name}` works on a `{}` here, which the target lacks, and it has no emulation",
                self.spell(ty)
            ),
        })
    }

    /// A cast, of a matrix too.
    fn cast_columns(&mut self, mut value: Expression, ty: TypeId) -> Result<Expression> {
        let (Type::Matrix { columns, column }, true) = (self.types[ty], value.ty != ty) else {
            return Ok(self.cast(&value, ty));
        };
        value.text = self.bind(&value.text);
        let columns: Vec<_> = (0..columns.into())
            .map(|it| self.part(&value, it))
            .collect::<Result<_>>()?;
        let columns: Vec<_> = columns.iter().map(|it| self.cast(it, column)).collect();
        Ok(self.make(ty, &columns))
    }
}
