//! Replaces calls to the functions of OpenCL C that a translator has left as imports.

use super::instructions::FIRST_ORDER;
use super::mangling::{Overload, overload};
use super::mender::Mender;
use crate::{Id, Instruction, Module, Number, NumberKind, scan, text};
use foldhash::HashMap;
use rspirv::spirv::{
    Capability, Decoration, FPRoundingMode, ImageOperands, MemorySemantics as Semantics, Op,
    OpenclStd100Op, Scope, StorageClass,
};

/// The functions that a module declares and does not define.
pub(super) struct Imports {
    /// By function: its name, and whether a call to it is left.
    functions: HashMap<Id, (String, bool)>,
}

impl Imports {
    pub(super) fn of(module: &Module) -> Self {
        let declared = module.functions.values().filter(|it| it.blocks.is_empty());
        let named = declared.filter_map(|it| {
            let linkage = module
                .decorations(it.id, None)
                .iter()
                .find(|it| it.0 == Decoration::LinkageAttributes)?;
            Some((it.id, (text(linkage.1), false)))
        });
        Self {
            functions: named.collect(),
        }
    }

    pub(super) fn replace_call(&mut self, m: &mut Mender, it: &Instruction) {
        if let Some((symbol, is_called)) = it
            .operands
            .first()
            .and_then(|it| self.functions.get_mut(it))
        {
            *is_called |= overload(symbol)
                .and_then(|function| replace(m, it, &function))
                .is_none();
        }
    }

    pub(super) fn remove_replaced(&self, m: &mut Mender) {
        let mut is_removed = false;
        for it in scan(m.module.words).filter(|_| !self.functions.is_empty()) {
            if it.op == Op::Function {
                is_removed = self.functions.get(&it.id).is_some_and(|it| !it.1);
            }
            if is_removed {
                m.patch.remove(it.offset);
                m.undecorate(it.id);
            }
            is_removed &= it.op != Op::FunctionEnd;
        }
    }
}

/// `None` if the function is unknown, or its arguments are not what they should be.
fn replace(m: &mut Mender, it: &Instruction, function: &Overload) -> Option<()> {
    let (name, arguments) = (function.name, it.from(1));
    match (name, arguments) {
        _ if let Some(rest) = name.trim_start_matches("spvc_").strip_prefix("convert_") => {
            return convert(m, it, rest, function.is_signed);
        }
        ("line", &[file, line]) => {
            let (file, line) = (m.module.number(file)?, m.module.number(line)?);
            let file = m.string(m.source?.files.get(file as usize)?);
            m.patch
                .replace(it.offset, Op::Line, &[file, line as u32, 0]);
        }
        ("fma", [_, _, _]) => {
            let mut sets = m.module.all(Op::ExtInstImport);
            let set = sets.find(|it| it.text(0).0 == "OpenCL.std")?.id;
            m.replace(
                it,
                Op::ExtInst,
                &[&[set, OpenclStd100Op::fma as u32], arguments].concat(),
            );
        }
        ("mem_fence" | "read_mem_fence" | "write_mem_fence", &[flags]) => {
            // Programs count on a fence for their global atomics, so it is for the whole device.
            let operands = [m.word(Scope::Device as u32), fence(m, flags)];
            m.patch.replace(it.offset, Op::MemoryBarrier, &operands);
        }
        ("sub_group_barrier", &[flags, ..]) => {
            let operands = [
                m.word(Scope::Subgroup as u32),
                m.word(Scope::Workgroup as u32),
                fence(m, flags),
            ];
            m.patch.replace(it.offset, Op::ControlBarrier, &operands);
        }
        // Both of the flags, which is right for any pointer.
        ("get_fence", [_]) => {
            let flags = m.word(3);
            m.replace(it, Op::CopyObject, &[flags]);
        }
        ("__to_global" | "__to_local" | "__to_private", &[pointer]) => {
            let class = m.module.get(it.ty)?.word(0).ok()?;
            let pointee = m.module.get(it.ty)?.word(1).ok()?;
            let generic = m.declare(Op::TypePointer, 0, &[StorageClass::Generic as u32, pointee]);
            let pointer = m.before(it, Op::Bitcast, generic, &[pointer]);
            m.replace(it, Op::GenericCastToPtrExplicit, &[pointer, class]);
        }
        ("get_image_channel_order", &[image]) => {
            let operands = [
                m.before(it, Op::ImageQueryOrder, it.ty, &[image]),
                m.word(FIRST_ORDER),
            ];
            m.replace(it, Op::IAdd, &operands);
        }
        ("read_imageh" | "read_imagei", _) => return read_image(m, it, name == "read_imagei"),
        ("write_imagei", &[image, point, texel]) => {
            let operands = [&[image, point, texel], sign_extension(m).as_slice()].concat();
            m.patch.replace(it.offset, Op::ImageWrite, &operands);
        }
        _ => {
            let operation = name
                .strip_prefix("atomic_")
                .or(name.strip_prefix("atom_"))?;
            return atomic(m, it, operation, function.is_signed);
        }
    }
    Some(())
}

/// The semantics of OpenCL C's flags. Those that are not a constant may be any.
fn fence(m: &mut Mender, flags: Id) -> Id {
    let (flags, mut semantics) = (
        m.module.number(flags).unwrap_or(3),
        Semantics::SEQUENTIALLY_CONSISTENT,
    );
    semantics.set(Semantics::WORKGROUP_MEMORY, flags & 1 != 0);
    semantics.set(Semantics::CROSS_WORKGROUP_MEMORY, flags & 2 != 0);
    semantics.set(Semantics::IMAGE_MEMORY, flags & 4 != 0);
    m.word(semantics.bits())
}

/// `name` is what follows `convert_`, as in `uchar4_sat_rte`.
fn convert(m: &mut Mender, it: &Instruction, name: &str, from_signed: bool) -> Option<()> {
    use NumberKind::Float;
    let value = it.word(1).ok()?;
    let (from, to) = (
        m.module.number_type_of(value)?,
        m.module.number_type(it.ty)?,
    );
    let op = match (from.kind, to.kind) {
        _ if from == to && to.kind == Float => Op::CopyObject,
        (Float, Float) => Op::FConvert,
        (Float, _) if name.starts_with('u') => Op::ConvertFToU,
        (Float, _) => Op::ConvertFToS,
        (_, Float) if from_signed => Op::ConvertSToF,
        (_, Float) => Op::ConvertUToF,
        _ if name.contains("_sat") && from_signed && name.starts_with('u') => Op::SatConvertSToU,
        _ if name.contains("_sat") && !from_signed && !name.starts_with('u') => Op::SatConvertUToS,
        _ if from.bits == to.bits => Op::CopyObject,
        _ if from_signed => Op::SConvert,
        _ => Op::UConvert,
    };
    m.replace(it, op, &[value]);
    if [from, to]
        .iter()
        .any(|it| (it.kind, it.bits) == (Float, 16))
    {
        m.require(Capability::Float16);
    }
    let is_plain = matches!(op, Op::CopyObject | Op::SatConvertSToU | Op::SatConvertUToS);
    for suffix in name.split('_').skip(1).filter(|_| !is_plain) {
        let modes = [
            ("rte", FPRoundingMode::RTE),
            ("rtz", FPRoundingMode::RTZ),
            ("rtp", FPRoundingMode::RTP),
            ("rtn", FPRoundingMode::RTN),
        ];
        match modes.iter().find(|it| it.0 == suffix) {
            Some(_) if from.kind != Float && to.kind != Float => {}
            Some((_, mode)) => m.decorate(it.id, Decoration::FPRoundingMode, &[*mode as u32]),
            None => m.decorate(it.id, Decoration::SaturatedConversion, &[]),
        }
    }
    Some(())
}

/// `name` is what follows `atomic_`. OpenCL C 1.2's functions order nothing, and 2.0's `fetch_` ones order
/// everything unless they say otherwise.
fn atomic(m: &mut Mender, it: &Instruction, name: &str, is_signed: bool) -> Option<()> {
    let (fetched, arguments) = (name.strip_prefix("fetch_"), it.from(1));
    let (op, count) = match (
        fetched.unwrap_or(name).trim_end_matches("_explicit"),
        is_signed,
    ) {
        ("inc", _) => (Op::AtomicIIncrement, 1),
        ("dec", _) => (Op::AtomicIDecrement, 1),
        ("xchg", _) => (Op::AtomicExchange, 2),
        ("min", true) => (Op::AtomicSMin, 2),
        ("min", false) => (Op::AtomicUMin, 2),
        ("max", true) => (Op::AtomicSMax, 2),
        ("max", false) => (Op::AtomicUMax, 2),
        _ => return None,
    };
    let (number, given) = (m.module.number_type(it.ty)?, arguments.get(..count)?);
    if number.kind == NumberKind::Float && op != Op::AtomicExchange {
        return None;
    } else if number.bits == 64 {
        m.require(Capability::Int64Atomics);
    }
    let is_relaxed =
        fetched.is_none() || arguments.get(count).and_then(|it| m.module.number(*it)) == Some(0);
    let ordered = Semantics::SEQUENTIALLY_CONSISTENT
        | Semantics::WORKGROUP_MEMORY
        | Semantics::CROSS_WORKGROUP_MEMORY;
    let class = m.module.type_of(given[0]).ok()?.word(0).ok()?;
    let pointer = m.declare(Op::TypePointer, 0, &[class, it.ty]);
    let head = [
        m.before(it, Op::Bitcast, pointer, &[given[0]]),
        m.word(Scope::Device as u32),
        m.word(if is_relaxed { 0 } else { ordered.bits() }),
    ];
    m.replace(it, op, &[&head, &given[1..]].concat());
    Some(())
}

fn read_image(m: &mut Mender, it: &Instruction, is_signed: bool) -> Option<()> {
    let extension = sign_extension(m).filter(|_| is_signed);
    match *it.from(1) {
        [image, point] => m.replace(
            it,
            Op::ImageRead,
            &[&[image, point], extension.as_slice()].concat(),
        ),
        [image, sampler, point] => {
            let both = m.declare(Op::TypeSampledImage, 0, &[m.module.type_id(image)?]);
            let both = m.before(it, Op::SampledImage, both, &[image, sampler]);
            let float = m.ty(Number {
                kind: NumberKind::Float,
                bits: 32,
                lanes: 1,
            });
            let operands = [
                both,
                point,
                ImageOperands::LOD.bits() | extension.unwrap_or(0),
                m.zero(float),
            ];
            m.replace(it, Op::ImageSampleExplicitLod, &operands);
        }
        _ => return None,
    }
    Some(())
}

/// The mask of image operands that says that texels are signed, if the module's version has it.
fn sign_extension(m: &Mender) -> Option<u32> {
    (crate::minor_version(m.module.words) >= 4).then_some(ImageOperands::SIGN_EXTEND.bits())
}
