//! Gives the instructions that passed through only types that the target has, since the code
//! generator cannot emulate what it does not know.
//!
//! Narrow numbers are widened to 32 bits, and the result is narrowed again. A long vector is done lane
//! by lane, and a 64-bit number that is only moved is done as two words. The rest is refused.

use super::{Values, rebuild};
use crate::Builder;
use rspirv::spirv::GroupOperation;
use spvc_codegen::Target;
use spvc_import::{ImportedModule, Refusal, Result, lanes_of};
use spvc_ir::{Function, Math, Op, Spelling, Traits, Type, TypeId, Uses, Value, formula};

#[cfg(test)]
mod tests;

/// What widening must know of an instruction.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// An instruction of an extended set. Those that take long vectors work lane by lane.
    Extended,
    /// No shader has derivatives of halves.
    Derivative,
    /// It gives a 64-bit integer, or two words if asked.
    Clock,
    /// It only moves or compares the operand at this position.
    Moves(usize),
    /// A group's signed minimum or maximum.
    SignedExtreme,
    Other,
}

impl Kind {
    /// From a raw instruction's name, which its decorations may follow.
    fn of(text: &str) -> Self {
        match text.split_once(',').map_or(text, |it| it.0) {
            "OpReadClockKHR" => Self::Clock,
            "OpSubgroupFirstInvocationKHR" | "OpSubgroupReadInvocationKHR" => Self::Moves(0),
            "OpGroupNonUniformAllEqual"
            | "OpGroupNonUniformBroadcast"
            | "OpGroupNonUniformQuadBroadcast"
            | "OpGroupNonUniformQuadSwap"
            | "OpGroupNonUniformRotateKHR" => Self::Moves(1),
            name if name.contains('.') => Self::Extended,
            name if name.starts_with("OpDPd") || name.starts_with("OpFwidth") => Self::Derivative,
            name if name.starts_with("OpGroup")
                && (name.contains("SMin") || name.contains("SMax")) =>
            {
                Self::SignedExtreme
            }
            _ => Self::Other,
        }
    }
}

/// One raw instruction whose types must change.
#[derive(Clone, Copy)]
struct Raw {
    index: u32,
    kind: Kind,
    /// The traits of the types that it cannot have.
    lacking: Traits,
}

pub(super) fn run(imported: &mut ImportedModule, target: &Target) -> Result<()> {
    let emulated = spvc_codegen::emulated(target);
    let kinds: Vec<_> = imported
        .raw_instructions
        .iter()
        .map(|it| Kind::of(it))
        .collect();
    // The instruction, if it is a raw one whose types must change.
    let concerned = |imported: &ImportedModule, function: &Function, op, ty, operands: &[Value]| {
        let Op::Raw(index) = op else { return None };
        let types = (operands
            .iter()
            .map(|it| function.type_of(*it, &imported.constants)))
        .chain([ty]);
        let data = types.filter(|it| imported.types.is_data(*it));
        let traits = data.fold(Traits::empty(), |all, it| all | imported.types.traits(it));
        let (kind, mut lacking) = (kinds[index as usize], emulated);
        // The code generator keeps a matrix of halves as an array, which no instruction takes.
        if kind == Kind::Derivative || traits.contains(Traits::MATRIX) {
            lacking |= Traits::FLOAT16;
        }
        (traits.intersects(lacking)).then_some(Raw {
            index,
            kind,
            lacking,
        })
    };
    for index in 0..imported.functions.len() {
        let function = &imported.functions[index];
        let has_work = function.uses().contains(Uses::RAW)
            && function.traits().intersects(emulated | Traits::FLOAT16)
            && function.instructions().iter().any(|it| {
                concerned(imported, function, it.op, it.ty, function.operands(it)).is_some()
            });
        if has_work {
            rebuild(imported, index, |b, it, operands| {
                let raw = concerned(b, &b.function, it.op, it.ty, operands);
                raw.map(|raw| raw.build(b, it.ty, operands)).transpose()
            })?;
        }
    }
    Ok(())
}

impl Raw {
    fn build(self, b: &mut Builder, ty: TypeId, operands: &[Value]) -> Result<Value> {
        let lacking = |ty| b.types.traits(ty) & self.lacking;
        let is_wide = |ty| {
            b.types.is_scalar_or_vector(ty)
                && lacking(ty).intersects(Traits::INT64 | Traits::FLOAT64)
        };
        match self.kind {
            Kind::Clock if is_wide(ty) && b.types.lanes(ty) == 1 => {
                self.giving_words(b, ty, operands)
            }
            Kind::Moves(at) if operands.get(at).is_some_and(|it| is_wide(b.ty(*it))) => {
                self.moving_words(b, ty, operands, at)
            }
            Kind::Extended if b.types.lanes(ty) > 1 && lacking(ty).contains(Traits::VECTOR16) => {
                self.by_lanes(b, ty, operands)
            }
            // The first invocation of such a scan gets a limit of the type, which widening would change.
            Kind::SignedExtreme if is_exclusive_scan(b, operands) && !lacking(ty).is_empty() => {
                Err(self.no_emulation(b, "scans", ty))
            }
            _ => self.widened(b, ty, operands),
        }
    }

    /// Builds the instruction on 32-bit numbers.
    fn widened(self, b: &mut Builder, ty: TypeId, operands: &[Value]) -> Result<Value> {
        let mut wide = Values::new();
        for &operand in operands {
            let ty = self.wider_type(b, b.ty(operand))?;
            wide.push(cast(b, operand, ty));
        }
        let wide_type = self.wider_type(b, ty)?;
        let result = b.push_exactly(Op::Raw(self.index), wide_type, &wide);
        Ok(cast(b, result, ty))
    }

    /// Builds the instruction to give two words, and joins them into the 64-bit integer `ty`.
    fn giving_words(self, b: &mut Builder, ty: TypeId, operands: &[Value]) -> Result<Value> {
        let pair = b.types.vector(2, TypeId::U32);
        let words = self.widened(b, pair, operands)?;
        Ok(b.bitcast(words, ty))
    }

    /// Builds the instruction for each lane of the operand at `position`, as two words.
    fn moving_words(
        self,
        b: &mut Builder,
        ty: TypeId,
        operands: &[Value],
        position: usize,
    ) -> Result<Value> {
        let (moved, pair) = (operands[position], b.types.vector(2, TypeId::U32));
        if ty != TypeId::BOOL && ty != b.ty(moved) {
            return Err(self.wrong_operands(b));
        }
        let (mut operands, mut results) = (Values::from_slice(operands), Values::new());
        for mut lane in lanes_of(b, moved) {
            // Doubles that are compared must be equal as numbers, and not only as bits.
            if ty == TypeId::BOOL && b.types.is_float(b.ty(lane)) {
                results.push(formula!(b, Eq(lane, lane)));
                lane = formula!(b, Select(Eq(lane, 0), 0, lane));
            }
            operands[position] = b.bitcast(lane, pair);
            results.push(match ty {
                TypeId::BOOL => self.widened(b, ty, &operands)?,
                _ => self.giving_words(b, b.ty(lane), &operands)?,
            });
        }
        Ok(match ty {
            TypeId::BOOL => {
                (results[1..].iter()).fold(results[0], |all, it| b.math(Math::And, &[all, *it]))
            }
            _ => b.concatenate(&results),
        })
    }

    /// Builds the instruction once for each lane. A scalar operand goes to each.
    fn by_lanes(self, b: &mut Builder, ty: TypeId, operands: &[Value]) -> Result<Value> {
        let (count, element) = (b.types.lanes(ty), b.types.scalar(ty));
        if !operands.iter().all(|it| [1, count].contains(&b.lanes(*it))) {
            return Err(self.wrong_operands(b));
        }
        let lanes: Vec<_> = operands.iter().map(|it| lanes_of(b, *it)).collect();
        let mut results = Values::new();
        for lane in 0..usize::from(count) {
            let operands: Values = lanes.iter().map(|it| it[lane % it.len()]).collect();
            results.push(self.widened(b, element, &operands)?);
        }
        Ok(b.concatenate(&results))
    }

    fn wider_type(self, b: &mut Builder, ty: TypeId) -> Result<TypeId> {
        if !b.types.is_data(ty) || !b.types.traits(ty).intersects(self.lacking) {
            return Ok(ty);
        } else if let Type::Matrix { columns, column } = b.types[ty] {
            let column = self.wider_type(b, column)?;
            return Ok(b.types.intern(Type::Matrix { columns, column }));
        }
        let element = match b.types[b.types.scalar(ty)] {
            Type::Float { bits: 16 } => TypeId::F32,
            Type::Int { bits: ..32, signed } => b.types.int(32, signed),
            _ => return Err(self.no_emulation(b, "works on", ty)),
        };
        Ok(b.types.with_element(ty, element))
    }

    fn no_emulation(self, b: &Builder, verb: &str, ty: TypeId) -> Refusal {
        let name = &b.raw_instructions[self.index as usize];
        let ty = (b.source_map.spellings()).describe(&b.types, ty, Spelling::NONE);
        Refusal::new(format!(
            "`{name}` {verb} a `{ty}` here, which the target lacks, and it has no emulation"
        ))
    }

    fn wrong_operands(self, b: &Builder) -> Refusal {
        super::wrong_operands(&b.raw_instructions[self.index as usize])
    }
}

fn is_exclusive_scan(b: &Builder, operands: &[Value]) -> bool {
    let operation = operands.get(1).and_then(|it| b.known(*it));
    matches!(
        operation.and_then(|it| GroupOperation::from_u32(it as u32)),
        Some(GroupOperation::ExclusiveScan | GroupOperation::PartitionedExclusiveScanEXT)
    )
}

/// Casts a scalar, a vector or a matrix to a type of the same shape.
fn cast(b: &mut Builder, value: Value, ty: TypeId) -> Value {
    let element = b.types.scalar(ty);
    match b.types[ty] {
        _ if b.ty(value) == ty => value,
        Type::Matrix { columns, .. } => {
            let column = |index| {
                let column = b.extract(value, index);
                b.cast(column, element)
            };
            let columns: Values = (0..columns.into()).map(column).collect();
            b.push(Op::Make, ty, &columns)
        }
        _ => b.cast(value, element),
    }
}
