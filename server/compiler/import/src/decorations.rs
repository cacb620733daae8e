//! What becomes of each of SPIR-V's decorations. None is lost in silence: it is kept, or it changes
//! nothing that the module may do, or it is refused by name, as is any that is new to this list.

use crate::instruction::{Id, Instruction};
use crate::operations::keeps_float_rules;
use crate::refusal::Result;
use crate::source::{Source, text};
use rspirv::spirv::{BuiltIn, Decoration, FPFastMathMode, Op};
use spvc_codegen::{Feature, Target};
use std::fmt::Write;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fate {
    /// The importer reads it, and says the same in KIR's terms or states it again.
    Followed,
    /// It tells the host or another stage about a variable, which keeps it word for word. On a
    /// member of a struct that is no input or output, it means nothing.
    Copied,
    /// It only promises something to the driver, or allows it something.
    Hint,
    /// It is followed on a conversion, and would mean something else anywhere else.
    OfConversion,
    Refused,
}

pub(crate) fn fate(decoration: Decoration) -> Fate {
    use Decoration::*;
    match decoration {
        SpecId | Block | BufferBlock | RowMajor | ColMajor | ArrayStride | MatrixStride
        | CPacked | Binding | DescriptorSet | Volatile | Coherent | NonUniform | NonWritable
        | NonReadable | Restrict | Aliased | Constant | FuncParamAttr | LinkageAttributes
        | NoContraction | FPFastMathMode | CounterBuffer => Fate::Followed,
        BuiltIn | Location | Component | Index | Offset | InputAttachmentIndex | Invariant => {
            Fate::Copied
        }
        NoPerspective | Flat | Patch | Centroid | Sample | Stream | XfbBuffer | XfbStride => {
            Fate::Copied
        }
        ExplicitInterpAMD
        | PerVertexKHR
        | PerPrimitiveEXT
        | PerViewNV
        | PerTaskNV
        | PassthroughNV
        | OverrideCoverageNV
        | ViewportRelativeNV
        | SecondaryViewportRelativeNV => Fate::Copied,
        WeightTextureQCOM
        | BlockMatchTextureQCOM
        | BlockMatchSamplerQCOM
        | BindlessSamplerNV
        | BindlessImageNV
        | BoundSamplerNV
        | BoundImageNV => Fate::Copied,
        RelaxedPrecision | UserSemantic | UserTypeGOOGLE => Fate::Copied,
        GLSLShared
        | GLSLPacked
        | Uniform
        | UniformId
        | Alignment
        | AlignmentId
        | MaxByteOffset
        | MaxByteOffsetId
        | NoSignedWrap
        | NoUnsignedWrap
        | RestrictPointer
        | AliasedPointer
        | AliasScopeINTEL
        | NoAliasINTEL
        | CacheControlLoadINTEL
        | CacheControlStoreINTEL => Fate::Hint,
        FPRoundingMode | SaturatedConversion => Fate::OfConversion,
        _ => Fate::Refused,
    }
}

/// Refuses the module's first decoration that would be lost.
pub(crate) fn check(source: &Source) -> Result<()> {
    for &(id, member) in &source.decorated {
        let target = source.definition(id)?;
        for &(decoration, operands) in source.decorations(id, member) {
            if target.op != Op::DecorationGroup && !is_kept(source, &target, decoration, operands) {
                let (op, what) = (target.op, source.describe("result", id));
                refuse!(
                    "the decoration {decoration:?} of {what}, an `Op{op:?}`, cannot be retargeted"
                );
            }
        }
    }
    Ok(())
}

fn is_kept(source: &Source, it: &Instruction, decoration: Decoration, operands: &[u32]) -> bool {
    let usual = FPFastMathMode::NOT_NAN
        | FPFastMathMode::NOT_INF
        | FPFastMathMode::NSZ
        | FPFastMathMode::ALLOW_RECIP;
    match fate(decoration) {
        // In a kernel it can only allow more. In a shader it can also take back what is usual.
        _ if decoration == Decoration::FPFastMathMode => {
            let allowed = FPFastMathMode::from_bits_retain(operands.first().copied().unwrap_or(0));
            source.is_kernel || keeps_float_rules(it.op) || allowed.contains(usual)
        }
        Fate::Followed | Fate::Copied | Fate::Hint => true,
        Fate::OfConversion => {
            (Op::ConvertFToU..=Op::FConvert).contains(&it.op)
                || matches!(it.op, Op::SatConvertSToU | Op::SatConvertUToS)
        }
        Fate::Refused => false,
    }
}

/// Whether the target can have something that HLSL's compilers note for reflection. No driver reads it.
pub(crate) fn takes_note(target: &Target, decoration: Decoration) -> bool {
    let has = |name| target.has(Feature::Extension(name));
    (target.spirv_version().minor >= 4 || has("SPV_GOOGLE_hlsl_functionality1"))
        && (decoration != Decoration::UserTypeGOOGLE || has("SPV_GOOGLE_user_type"))
}

/// `@decorate("...") ` for each decoration of a variable or member that is copied.
pub(crate) fn copied(
    source: &Source,
    target: &Target,
    id: Id,
    member: Option<u32>,
) -> Result<String> {
    let prefix = member.map_or(String::new(), |index| format!("member {index} "));
    let mut all = String::new();
    for &(decoration, operands) in source.decorations(id, member) {
        if matches!(
            decoration,
            Decoration::UserSemantic | Decoration::UserTypeGOOGLE
        ) {
            if !takes_note(target, decoration) {
                continue;
            }
            let text = text(operands);
            if text.contains(|it: char| it == '"' || it.is_control()) {
                refuse!(
                    "the decoration {decoration:?} holds a quotation mark or a control character"
                );
            }
            let _ = write!(all, "@decorate(\"{prefix}{decoration:?} {text}\") ");
        } else if fate(decoration) == Fate::Copied {
            all.push_str(&decorate(&prefix, decoration, operands));
        }
    }
    Ok(all)
}

/// `@decorate("...") `
pub(crate) fn decorate(prefix: &str, decoration: Decoration, operands: &[u32]) -> String {
    let mut text = format!("@decorate(\"{prefix}{decoration:?}");
    for operand in operands {
        let _ = match BuiltIn::from_u32(*operand).filter(|_| decoration == Decoration::BuiltIn) {
            Some(builtin) => write!(text, " {builtin:?}"),
            None => write!(text, " {operand}"),
        };
    }
    text + "\") "
}
