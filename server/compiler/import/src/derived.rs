//! Constants that follow from those that the host sets: `OpSpecConstantOp`.
//!
//! KIR derives specializations only in 32-bit scalars, and an array's length or an image's offset
//! must be one. So a vector is derived lane by lane, and an integer of another width also as its low
//! 32 bits. Any other constant becomes a function.

use crate::arithmetic::{core_operation, with_sign};
use crate::constants::Constant;
use crate::reader::{Builder, Reader};
use crate::{Refusal, Result, Size, instructions};
use rspirv::spirv;
use spvc_ir::build::Context;
use spvc_ir::{Op, Origin, Site, Specialization, Type, TypeId, Value, formula};
use spvc_spirv::{Id, Instruction};

pub(crate) fn read<'a>(
    reader: &mut Reader<'_, 'a>,
    it: &Instruction<'a>,
    ty: TypeId,
) -> Result<Constant> {
    if let Some(part) = selected_part(reader, it)? {
        return match part.ty(reader) == ty {
            true => Ok(part),
            false => Err(Refusal::malformed("a constant has the wrong type")),
        };
    } else if let Some(mut lanes) = derived_lanes(reader, it, ty)? {
        return match (reader.types.lanes(ty), lanes.len()) {
            (1, 1) => Ok(lanes.swap_remove(0)),
            _ => reader.composite_constant(it.id, ty, lanes),
        };
    }
    if let Some(word) = derived_low_word(reader, it, ty) {
        if reader.types.bits(ty) == 32
            && let Some(whole) = derive(reader, &[word], |b, it| Some(b.cast(it[0], ty)))
        {
            return Ok(Constant::Value(whole));
        }
        reader.low_words.insert(it.id, word);
    }
    reader.computed_constant(it.id, ty, |b| instructions::compute(b, it))
}

/// A constant as the length of an array or the size of a workgroup.
pub(crate) fn size(reader: &mut Reader, id: Id) -> Result<Size> {
    if let Some(plain) = reader.declared_constant(id)?.as_plain() {
        let number = reader.constants.bits(plain).unwrap_or(u64::MAX);
        return Ok(Size {
            default: number.try_into().unwrap_or(u32::MAX),
            from: None,
        });
    }
    let Some(word) = extended_word(reader, id, false) else {
        refuse!(
            "a size follows from a specialization constant in a way that needs more or fewer than \
             32 bits, which cannot be retargeted"
        )
    };
    Ok(Size {
        default: reader.constants.bits(reader.default_of(word)).unwrap_or(0) as u32,
        from: word.as_instruction().map(|index| index as u32),
    })
}

/// Builds some code on constants and specializations, and makes a specialization of each
/// instruction. `None` if one cannot be.
fn derive(
    reader: &mut Reader,
    operands: &[Value],
    build: impl FnOnce(&mut Builder, &[Value]) -> Option<Value>,
) -> Option<Value> {
    let mut b = Builder::new(reader, TypeId::VOID, Site::default());
    let operands: Vec<_> = (operands.iter())
        .map(|it| Constant::Value(*it).build(&mut b))
        .collect();
    let result = build(&mut b, &operands)?;
    let (code, mut derived) = (b.function, Vec::new());
    let translate = |derived: &[Value], it: Value| it.as_instruction().map_or(it, |at| derived[at]);
    for it in code.instructions() {
        let operands = code.operands(it).iter().map(|it| translate(&derived, *it));
        derived.push(match it.op {
            Op::Specialization(index) => Value::of_instruction(index as usize),
            Op::Math(math) => specialization(reader, math, it.ty, operands.collect())?,
            _ => return None,
        });
    }
    Some(translate(&derived, result))
}

fn specialization(
    reader: &mut Reader,
    math: spvc_ir::Math,
    ty: TypeId,
    operands: Box<[Value]>,
) -> Option<Value> {
    let defaults: Vec<_> = operands.iter().map(|it| reader.default_of(*it)).collect();
    let (types, constants) = reader.tables_mut();
    let operand_types: Vec<_> = defaults.iter().map(|it| constants.ty(*it)).collect();
    if !Specialization::is_derivable(types, math, ty, &operand_types) {
        return None;
    }
    let default = spvc_ir::fold(types, constants, Op::Math(math), ty, &defaults);
    let default = default.unwrap_or_else(|| constants.scalar(ty, 0));
    Some(reader.add_specialization(Origin::Derived(math, operands), default, ""))
}

/// The result of an `OpCompositeExtract`, if that is an earlier constant.
fn selected_part(reader: &mut Reader, it: &Instruction) -> Result<Option<Constant>> {
    use spirv::Op::{CompositeExtract, ConstantComposite, SpecConstantComposite};
    let (CompositeExtract, &[mut whole, ref path @ ..]) = (it.op, it.operands) else {
        return Ok(None);
    };
    let mut path = path;
    while let [index, rest @ ..] = path
        && let stated = reader.source.definition(whole)?
        && matches!(stated.op, ConstantComposite | SpecConstantComposite)
    {
        (whole, path) = (stated.word(*index as usize)?, rest);
    }
    Ok(match (path, reader.declared_constant(whole)?) {
        ([], part) => {
            let word = reader.low_words.get(&whole).copied();
            reader.low_words.extend(word.map(|word| (it.id, word)));
            Some(part)
        }
        ([index], Constant::Composite(_, parts)) => parts.get(*index as usize).cloned(),
        _ => None,
    })
}

/// A scalar is its own one lane. `None` if a function computes the vector.
fn lanes(reader: &mut Reader, id: Id) -> Result<Option<Vec<Constant>>> {
    let whole = reader.declared_constant(id)?;
    let count = reader.types.lanes(whole.ty(reader));
    let (types, constants) = reader.tables_mut();
    Ok(match (&whole, whole.as_plain()) {
        _ if count == 1 => Some(vec![whole]),
        (Constant::Composite(_, lanes), _) => Some(lanes.to_vec()),
        (_, plain) => plain.map(|plain| {
            let lane = |index| Constant::Value(constants.part(types, plain, index).into());
            (0..count.into()).map(lane).collect()
        }),
    })
}

/// The result's lanes, if each is an earlier constant or can be derived in 32 bits.
fn derived_lanes(
    reader: &mut Reader,
    it: &Instruction,
    ty: TypeId,
) -> Result<Option<Vec<Constant>>> {
    let operands = it.ids().map(|id| lanes(reader, id));
    let Some(mut operands) = operands.collect::<Result<Option<Vec<_>>>>()? else {
        return Ok(None);
    };
    let count = usize::from(reader.types.lanes(ty));
    Ok(match (it.op, &mut operands[..]) {
        _ if !reader.types.is_scalar_or_vector(ty) => None,
        (spirv::Op::VectorShuffle, both) if count > 1 => {
            let both = both.concat();
            // A shuffle may leave a lane undefined.
            let lane = |&index| both.get(if index == u32::MAX { 0 } else { index as usize });
            it.from(2).iter().map(|it| lane(it).cloned()).collect()
        }
        (spirv::Op::CompositeInsert, [part, whole]) if count > 1 => {
            let missing = || Refusal::malformed("an index names no lane");
            *whole.get_mut(it.word(2)? as usize).ok_or_else(missing)? = part[0].clone();
            Some(whole.clone())
        }
        (op, operands) => (0..count)
            .map(|index| {
                let lane = |lanes: &Vec<Constant>| match lanes[index % lanes.len()] {
                    Constant::Value(value) => Some(value),
                    _ => None,
                };
                let operands: Vec<_> = operands.iter().map(lane).collect::<Option<_>>()?;
                let scalar = reader.types.scalar(ty);
                derive_operation(reader, op, scalar, &operands).map(Constant::Value)
            })
            .collect(),
    })
}

fn derive_operation(
    reader: &mut Reader,
    op: spirv::Op,
    ty: TypeId,
    operands: &[Value],
) -> Option<Value> {
    derive(reader, operands, |b, operands| {
        let (spirv::Op::SRem | spirv::Op::SMod, &[x, y]) = (op, operands) else {
            return core_operation(b, op, ty, operands).ok()?;
        };
        // KIR derives no signed remainder, because Vulkan leaves it undefined for negative operands.
        let quotient = core_operation(b, spirv::Op::SDiv, ty, operands).ok()??;
        let [x, y, quotient] = [x, y, quotient].map(|it| with_sign(b, it, true));
        let mut rest = formula!(b, Sub(x, Mul(quotient, y)));
        if op == spirv::Op::SMod {
            rest = formula!(
                b,
                Add(rest, Select(And(Ne(rest, 0), Lt(Xor(rest, y), 0)), y, 0))
            );
        }
        Some(b.cast(rest, ty))
    })
}

/// The low 32 bits of an integer result, where those of its operands decide them. Above a narrower
/// result, they may be anything.
fn derived_low_word(reader: &mut Reader, it: &Instruction, ty: TypeId) -> Option<Value> {
    use spirv::Op::*;
    if !matches!(reader.types[ty], Type::Int { .. }) {
        return None;
    }
    let operands: Vec<_> = match (it.op, it.operands) {
        (UConvert | SConvert, &[value]) => return extended_word(reader, value, it.op == SConvert),
        (Select, &[condition, a, b]) => {
            let self::Constant::Value(condition) = reader.declared_constant(condition).ok()? else {
                return None;
            };
            vec![condition, low_word(reader, a)?, low_word(reader, b)?]
        }
        (ShiftLeftLogical, &[_, amount]) if reader.source.number(amount)? >= 32 => return None,
        (UDiv | UMod | SDiv | SRem | SMod | ShiftRightLogical | ShiftRightArithmetic, both)
            if reader.types.bits(ty) < 32 =>
        {
            let signed = !matches!(it.op, UDiv | UMod | ShiftRightLogical);
            let both = both.iter().map(|id| extended_word(reader, *id, signed));
            both.collect::<Option<_>>()?
        }
        (
            IAdd | ISub | IMul | SNegate | Not | BitwiseAnd | BitwiseOr | BitwiseXor
            | ShiftLeftLogical,
            all,
        ) => (all.iter().map(|id| low_word(reader, *id))).collect::<Option<_>>()?,
        _ => return None,
    };
    derive_operation(reader, it.op, TypeId::U32, &operands)
}

/// The low 32 bits, with a narrow integer extended to fill them.
fn extended_word(reader: &mut Reader, id: Id, signed: bool) -> Option<Value> {
    let word = low_word(reader, id)?;
    let ty = reader.declared_constant(id).ok()?.ty(reader);
    let spare = 32_u16.saturating_sub(reader.types.bits(ty));
    derive(reader, &[word], |b, word| {
        if spare == 0 {
            return Some(word[0]);
        }
        let raised = formula!(b, ShlUnchecked({ word[0] }, spare));
        let raised = with_sign(b, raised, signed);
        Some(formula!(
            b,
            Cast(ShrUnchecked(raised, spare), { TypeId::U32 })
        ))
    })
}

/// An integer's low 32 bits, as a `u32`.
fn low_word(reader: &mut Reader, id: Id) -> Option<Value> {
    let whole = reader.declared_constant(id).ok()?;
    let is_integer = matches!(reader.types[whole.ty(reader)], Type::Int { .. });
    match whole {
        _ if let Some(word) = reader.low_words.get(&id) => Some(*word),
        Constant::Value(value) if is_integer => {
            derive(reader, &[value], |b, it| Some(b.cast(it[0], TypeId::U32)))
        }
        _ => None,
    }
}
