//! Turns doubles into 64-bit integers if the module only moves them, so that it needs no `Float64`.

use crate::Builder;
use rspirv::spirv::Capability;
use spvc_codegen::Target;
use spvc_import::kernel::ArgumentKind;
use spvc_import::{ImportedModule, Opcode, Result};
use spvc_ir::rewrite::{Rewriter, Step, rewrite};
use spvc_ir::{ConstantId, Function, Imported, Math, Op, Traits, Type, TypeId, Types, Value};

pub(super) fn run(module: &mut ImportedModule, target: &Target) -> Result<()> {
    let computes = |function: &Function| {
        function.traits().contains(Traits::FLOAT64) && computes_with_doubles(module, function)
    };
    if !module.capabilities.contains(&Capability::Float64)
        || target.has(Capability::Float64)
        || module.functions.iter().any(computes)
    {
        return Ok(());
    }
    rewrite(module, &mut AsIntegers);

    let plain = &mut module.editor.module;
    for it in &mut plain.specializations {
        let ty = with_integers(&mut plain.types, plain.constants.ty(it.default));
        it.default = plain
            .constants
            .scalar(ty, plain.constants.bits(it.default).unwrap_or(0));
    }
    for argument in module.kernel.arguments.iter_mut().flatten() {
        if let ArgumentKind::Struct { ty, .. } = &mut argument.kind {
            *ty = with_integers(&mut plain.types, *ty);
        }
    }
    Ok(())
}

fn computes_with_doubles(module: &ImportedModule, function: &Function) -> bool {
    let has_doubles = |ty| module.types.traits(ty).contains(Traits::FLOAT64);
    function.instructions().iter().any(|it| {
        let operands = function.operands(it).iter();
        let mut types = operands.map(|it| function.type_of(*it, &module.constants));
        !only_moves(module, it.op) && (has_doubles(it.ty) || types.any(has_doubles))
    })
}

fn only_moves(module: &ImportedModule, op: Op) -> bool {
    use Op::*;
    match (op, module.instruction_of(op).map(|it| it.opcode)) {
        (_, Some(Opcode::Extended { name, .. })) => {
            matches!(name, "shuffle" | "shuffle2" | "select" | "bitselect")
        }
        (Math(math), _) => {
            matches!(
                math,
                self::Math::Select | self::Math::Bitcast | self::Math::Splat
            )
        }
        (Imported(op), _) => matches!(op, self::Imported::Load(_) | self::Imported::Store(_)),
        (Make | Extract(_) | ExtractDynamic | Shuffle, _) => true,
        (Variable | Field(_) | Element | Load | Store, _) => true,
        (Parameter | Specialization(_) | Call(_) | Return, _) => true,
        _ => false,
    }
}

/// The type with a `u64` for each double, and all its offsets as they were.
fn with_integers(types: &mut Types, ty: TypeId) -> TypeId {
    if !types.traits(ty).contains(Traits::FLOAT64) || types.is_empty(ty) {
        return ty;
    }
    let mut new = types[ty];
    match &mut new {
        Type::Float { .. } => return types.int(64, false),
        Type::Vector { element, .. } | Type::Array { element, .. } => {
            *element = with_integers(types, *element)
        }
        Type::Struct(id) => {
            let mut fields = types.fields(*id).to_vec();
            (fields.iter_mut()).for_each(|it| it.ty = with_integers(types, it.ty));
            return types.structure_at(&fields);
        }
        _ => {}
    }
    types.intern(new)
}

struct AsIntegers;

impl Rewriter<ImportedModule> for AsIntegers {
    fn replaced(&self) -> Traits {
        Traits::FLOAT64
    }

    fn replace_type(&mut self, types: &mut Types, ty: TypeId) -> Option<TypeId> {
        types
            .is_scalar_or_vector(ty)
            .then(|| with_integers(types, ty))
    }

    fn replace_constant(&mut self, b: &mut Builder, old: ConstantId, ty: TypeId) -> Value {
        b.bitcast(old.into(), ty)
    }

    fn instruction(&mut self, b: &mut Builder, step: &Step) -> Value {
        match step.op {
            Op::Math(Math::Bitcast) => b.bitcast(step.operands[0], step.ty),
            _ => b.push_exactly(step.op, step.ty, step.operands),
        }
    }
}
