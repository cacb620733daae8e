//! What becomes of each of SPIR-V's decorations. None is lost in silence: it is kept, or it changes
//! nothing that the module may do, or it is refused by name, as is any that is new to this list.

use crate::reader::Reader;
use crate::{FloatRules, Refusal, Result};
use rspirv::spirv::{Decoration, FPFastMathMode, Op};
use spvc_spirv::{Instruction, Module};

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
pub(crate) fn check(reader: &mut Reader) -> Result<()> {
    let source = reader.source;
    for &(id, member) in &source.decorated {
        let target = source.definition(id)?;
        for &(decoration, operands) in source.decorations(id, member) {
            if target.op != Op::DecorationGroup && !is_kept(source, &target, decoration, operands) {
                let (op, what) = (target.op, source.describe("result", id));
                let message = format!(
                    "the decoration {decoration:?} of {what}, an `Op{op:?}`, cannot be retargeted"
                );
                return Err(Refusal::at(
                    reader.add_site(source.location(&target)),
                    message,
                ));
            }
        }
    }
    Ok(())
}

fn is_kept(source: &Module, it: &Instruction, decoration: Decoration, operands: &[u32]) -> bool {
    let usual = FPFastMathMode::NOT_NAN
        | FPFastMathMode::NOT_INF
        | FPFastMathMode::NSZ
        | FPFastMathMode::ALLOW_RECIP;
    match fate(decoration) {
        // In a kernel it can only allow more. In a shader it can also take back what is usual.
        _ if decoration == Decoration::FPFastMathMode => {
            let allowed = FPFastMathMode::from_bits_retain(operands.first().copied().unwrap_or(0));
            source.is_kernel || FloatRules::apply_to(it.op) || allowed.contains(usual)
        }
        Fate::Followed | Fate::Copied | Fate::Hint => true,
        Fate::OfConversion => {
            (Op::ConvertFToU..=Op::FConvert).contains(&it.op)
                || matches!(it.op, Op::SatConvertSToU | Op::SatConvertUToS)
        }
        Fate::Refused => false,
    }
}
