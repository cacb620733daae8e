//! The rules that the checker and the verifier share.

pub(crate) mod cooperative;
pub(crate) mod message;

use crate::{
    Access, Builtin, Dimension, Image, ImageOp, Math, Passing, Space, Stage, Traits, Type, TypeId,
    Types, Usage, Varying,
};

pub(crate) const MAX_BINDING: u32 = 0xffff;
pub(crate) const MAX_WORKGROUP_SIZE: u32 = 0xffff;
pub(crate) const MAX_DESCRIPTORS: u32 = 1 << 20;

/// What the lanes of an operand may be.
#[derive(Clone, Copy)]
pub(crate) enum OperandClass {
    Integer,
    Float,
    Number,
    Bitwise,
    Any,
}

impl OperandClass {
    /// The class of an operation's operands, and their count.
    #[inline]
    pub(crate) fn of(math: Math) -> (Self, usize) {
        use Math::*;
        match math {
            Neg | Abs | ReduceAdd | ReduceMul | ReduceMin | ReduceMax => (Self::Number, 1),
            Add | Sub | Mul | Min | Max | Lt | Le | Gt | Ge | Dot => (Self::Number, 2),
            Div | Rem | DivFloor | Mod => (Self::Number, 2),
            DivUnchecked | RemUnchecked | DivFloorUnchecked | ModUnchecked => (Self::Number, 2),
            Clamp => (Self::Number, 3),
            Clz | Ctz | Popcount | BitReverse | ByteSwap => (Self::Integer, 1),
            AddSat | SubSat | MulSat | ShlSat | MulHi => (Self::Integer, 2),
            AddOverflow | SubOverflow | MulOverflow | ShlOverflow => (Self::Integer, 2),
            Shl | Shr | ShlUnchecked | ShrUnchecked | Rotl | Rotr => (Self::Integer, 2),
            Not | ReduceAnd | ReduceOr | ReduceXor => (Self::Bitwise, 1),
            And | Or | Xor => (Self::Bitwise, 2),
            Cast | CastUnchecked | Bitcast | Splat => (Self::Any, 1),
            Eq | Ne => (Self::Any, 2),
            Select => (Self::Any, 3),
            Floor | Ceil | Trunc | Round | Sqrt | Rsqrt | Transpose => (Self::Float, 1),
            Sin | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh => (Self::Float, 1),
            Exp | Exp2 | Log | Log2 | Log10 => (Self::Float, 1),
            Atan2 | Pow | Cross | MatMul => (Self::Float, 2),
            Asinh | Acosh | Atanh | Exp10 | Expm1 | Log1p => (Self::Float, 1),
            Cbrt | Erf | Erfc | Lgamma | Tgamma | Sinpi => (Self::Float, 1),
            Cospi | Tanpi | Asinpi | Acospi | Atanpi => (Self::Float, 1),
            Atan2pi | Hypot | Remainder => (Self::Float, 2),
            NativeSqrt | NativeRsqrt | NativeSin | NativeCos => (Self::Float, 1),
            NativeTan | NativeAsin | NativeAcos | NativeAtan => (Self::Float, 1),
            NativeSinh | NativeCosh | NativeTanh | NativeExp => (Self::Float, 1),
            NativeExp2 | NativeLog | NativeLog2 | NativeLog10 => (Self::Float, 1),
            NativeDiv | NativeRem | NativeDivFloor | NativeMod | NativeAtan2 => (Self::Float, 2),
            NativePow | NativeDot | NativeCross | NativeMatMul => (Self::Float, 2),
            Fma | Mad => (Self::Float, 3),
        }
    }

    #[inline]
    pub(crate) fn includes(self, types: &Types, ty: TypeId) -> bool {
        types.is_scalar_or_vector(ty)
            && match self {
                Self::Integer => types.is_int(ty),
                Self::Float => types.is_float(ty),
                Self::Number => !types.is_bool(ty),
                Self::Bitwise => !types.is_float(ty),
                Self::Any => true,
            }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Integer => "integers",
            Self::Float => "floats",
            Self::Number => "numbers",
            Self::Bitwise => "integers or bools",
            Self::Any => "scalars or vectors",
        }
    }
}

/// Why a type that is not data cannot be a value.
pub(crate) fn why_not_data(types: &Types, ty: TypeId) -> &'static str {
    match types.is_reference(ty) {
        true => "buffers, handles and pointers are parameters or `let` values only",
        false => "a runtime_array has no size, and may only end the struct of a `block`",
    }
}

pub(crate) fn out_of_range(what: &str, least: u32, most: u32) -> String {
    format!("the {what} must be from {least} to {most}")
}

/// The problem with an offset or stride that overlaps what comes before, or misaligns a scalar.
pub(crate) fn misplacement(
    types: &Types,
    ty: TypeId,
    bytes: u64,
    least: u64,
    what: &str,
) -> Option<String> {
    let alignment = types.scalar_alignment(ty);
    (bytes < least || !bytes.is_multiple_of(alignment.into()))
        .then(|| format!("this {what} must be {least} or more, and a multiple of {alignment}"))
}

/// Writable converts to read-only, and a pointer to a local, shared or global to a generic one.
pub(crate) fn converts(types: &Types, from: TypeId, to: TypeId) -> bool {
    let is_generic = matches!(types.target_of(to), Some((Space::Generic, _)));
    let (mut from, to) = (types[from], types[to]);
    if let Type::Pointer { space, .. } = &mut from
        && is_generic
        && matches!(space, Space::Local | Space::Shared | Space::Global)
    {
        *space = Space::Generic;
    }
    let same = from == to;
    if let Type::Pointer { writable, .. } | Type::Resource { writable, .. } = &mut from {
        *writable = false;
    }
    same || from == to
}

/// SPIR-V cannot select an array whose length the host sets. A cooperative matrix takes a branch anyway.
pub(crate) fn is_selectable(types: &Types, ty: TypeId) -> bool {
    let traits = types.traits(ty);
    !traits.contains(Traits::SPECIALIZED) || traits.contains(Traits::COOPERATIVE)
}

/// Whether an atomic can work through a pointer of this type.
pub(crate) fn takes_atomics(types: &Types, pointer: TypeId) -> bool {
    types.target_of(pointer).is_some_and(|(space, pointee)| {
        !matches!(space, Space::Local | Space::Constant)
            && matches!(types[pointee], Type::Int { bits: 32 | 64, .. })
    })
}

/// Whether a stage's input or output at a location can have this type.
pub(crate) fn fits_a_location(types: &Types, ty: TypeId) -> bool {
    types.is_scalar_or_vector(ty) && types.bits(ty) == 32 && types.lanes(ty) <= 4
}

/// A built-in's stage, whether it is an output, and its lanes and element.
pub(crate) fn builtin_signature(builtin: Builtin) -> (Stage, bool, u16, TypeId) {
    match builtin {
        Builtin::VertexIndex | Builtin::InstanceIndex => (Stage::Vertex, false, 1, TypeId::U32),
        Builtin::Position => (Stage::Vertex, true, 4, TypeId::F32),
        Builtin::PointSize => (Stage::Vertex, true, 1, TypeId::F32),
        Builtin::FragCoord => (Stage::Fragment, false, 4, TypeId::F32),
        Builtin::FrontFacing => (Stage::Fragment, false, 1, TypeId::BOOL),
        Builtin::PointCoord => (Stage::Fragment, false, 2, TypeId::F32),
        Builtin::FragDepth => (Stage::Fragment, true, 1, TypeId::F32),
    }
}

/// Whether two parameters of an entry point have the same binding, location or built-in.
pub(crate) fn collide(a: Passing, b: Passing) -> bool {
    match (a, b) {
        (Passing::Descriptor { binding, .. }, _) => binding.is_some() && a == b,
        (Passing::Input(a), Passing::Input(b)) | (Passing::Output(a), Passing::Output(b)) => {
            matches!((a, b), (Varying::Location(a, _), Varying::Location(b, _)) if a == b) || a == b
        }
        _ => false,
    }
}

/// What an operation takes, if that is not this image.
pub(crate) fn image_wanted(op: ImageOp, image: Image, has_sampler: bool) -> Option<&'static str> {
    let sampled = image.usage == Usage::Sampled;
    let is_whole = matches!(image.dimension, Dimension::Rect | Dimension::Buffer);
    Some(match op {
        _ if image.dimension == Dimension::Subpass => {
            "an image that is no subpass (`spirv` reads one)"
        }
        ImageOp::Sample if is_whole => "an image that has levels",
        ImageOp::Sample if !has_sampler => "a `sampled_image`, which `image_combine` can make",
        ImageOp::Sample if image.multisampled => "an image that is not multisampled",
        ImageOp::Fetch if !sampled => "a `sampled` image (`image_load` takes the others)",
        ImageOp::Fetch if image.dimension == Dimension::Cube => "an image that is no cube",
        ImageOp::Load | ImageOp::Store if sampled => "a `storage` image",
        ImageOp::Store if image.access == Some(Access::Read) => "an image that may be written",
        ImageOp::Sample | ImageOp::Fetch | ImageOp::Load if image.access == Some(Access::Write) => {
            "an image that may be read"
        }
        _ => return None,
    })
}

/// Why there can be no array of this reference, if there cannot.
pub(crate) fn descriptors_problem(
    types: &Types,
    element: TypeId,
    is_runtime: bool,
) -> Option<&'static str> {
    Some(match types[element] {
        Type::Descriptors { length: None, .. } if is_runtime => message::NESTED_RUNTIME_ARRAYS,
        Type::Descriptors { .. } => "an array of descriptors has one dimension",
        Type::Pointer { .. } => "only physical pointers can be put in an array",
        _ => return None,
    })
}

/// The columns and rows of a transposition or a product, if the operands allow one.
pub(crate) fn matrix_result(types: &Types, math: Math, a: TypeId, b: TypeId) -> Option<(u16, u16)> {
    // A vector is one row on the left, and one column on the right.
    let size = |ty, is_left| match types[ty] {
        Type::Matrix { columns, column } => (columns, types.lanes(column)),
        _ if is_left => (types.lanes(ty), 1),
        _ => (1, types.lanes(ty)),
    };
    let ((inner, rows), (columns, other_inner)) = (size(a, true), size(b, false));
    let fits = inner == other_inner && inner > 1 && types.scalar(a) == types.scalar(b);
    match math {
        Math::Transpose => (rows > 1).then_some((rows, inner)),
        _ => (fits && rows.max(columns) > 1).then_some((columns, rows)),
    }
}

/// Says where a built-in belongs, and what type it has.
pub(crate) fn builtin_usage(builtin: Builtin) -> String {
    let (stage, is_output, lanes, element) = builtin_signature(builtin);
    let mut types = Types::default();
    let ty = types.vector(lanes, element);
    let ty = crate::Spellings::default().describe(&types, ty, crate::Spelling::NONE);
    let direction = if is_output { "output" } else { "input" };
    format!("`{builtin}` is a {stage} {direction} of type `{ty}`")
}

pub(crate) fn recursion(function: &str) -> String {
    format!("this call makes `{function}` recursive; recursion is not allowed")
}

pub(crate) fn wrong_stage(operation: &str, its_stage: Stage, stage: Stage, entry: &str) -> String {
    format!("`{operation}` is only for a {its_stage}, and the {stage} `{entry}` reaches it")
}
