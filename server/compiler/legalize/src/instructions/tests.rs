//! Gives every instruction random operands, most of them wrong.

use super::PASSES;
use crate::Builder;
use fastrand::Rng;
use rspirv::grammar::{INSTRUCTION_TABLE, ext_inst_table};
use rspirv::spirv::{self, FPRoundingMode};
use spvc_codegen::Target;
use spvc_import::{FloatRules, ImportedModule, Opcode, SpirvInstruction};
use spvc_ir::{Dimension, Format, Image, Op, Site, Space, Type, TypeId, Types, Usage};

const TRIES_PER_INSTRUCTION: usize = 150;

/// Each opcode, and whether it is a kernel's if that is fixed.
fn opcodes() -> Vec<(Opcode, Option<bool>)> {
    use spirv::Op::*;
    let is_relevant = |op: &spirv::Op| {
        (ImageSampleImplicitLod..=GroupNonUniformQuadSwap).contains(op)
            || (SDot..=SUDotAccSat).contains(op)
            || matches!(op, ReadClockKHR | SubgroupReadInvocationKHR | AtomicFAddEXT)
    };
    let core = INSTRUCTION_TABLE
        .iter()
        .map(|it| it.opcode)
        .filter(is_relevant);
    let mut all: Vec<_> = core.map(|op| (Opcode::Core(op), None)).collect();
    for (set, is_kernel) in [("GLSL.std.450", false), ("OpenCL.std", true)] {
        let names = ext_inst_table(set).unwrap().iter().map(|it| it.opname);
        all.extend(names.map(|name| (Opcode::Extended { set, name }, Some(is_kernel))));
    }
    all
}

fn random_type(rng: &mut Rng, types: &mut Types) -> TypeId {
    let scalar = match rng.u8(..7) {
        0 => TypeId::BOOL,
        1..=3 => types.int(8 << rng.u8(..4), rng.bool()),
        _ => types.float(16 << rng.u8(..3)),
    };
    let number = types.vector([1, 1, 1, 2, 3, 4, 8][rng.usize(..7)], scalar);
    match rng.u8(..24) {
        0 => types.structure(&[number, number]),
        1 => types.array(2, number),
        2 => types.pointer(Space::Shared, number, true),
        3 => {
            let half = types.float(16);
            let column = types.vector(2, half);
            types.intern(Type::Matrix { columns: 2, column })
        }
        4 => types.intern(Type::Image(Image {
            dimension: Dimension::Two,
            channel: TypeId::F32,
            usage: [Usage::Sampled, Usage::Storage][rng.usize(..2)],
            format: Format::Unknown,
            depth: None,
            arrayed: false,
            multisampled: false,
            access: None,
        })),
        _ => number,
    }
}

/// A function with one instruction. Its operands often share a type, so that some calls are right.
fn random_module(rng: &mut Rng, opcode: Opcode, is_kernel: bool) -> ImportedModule {
    let mut imported = ImportedModule {
        is_kernel,
        ..ImportedModule::default()
    };
    let choices = [(); 2].map(|()| random_type(rng, &mut imported.types));
    let choose = |rng: &mut Rng| choices[usize::from(rng.u8(..4) == 0)];
    // The reader leaves the types of products of vectors and matrices to the final verifier.
    let products = spirv::Op::VectorTimesMatrix..=spirv::Op::Dot;
    let can_be_precise =
        matches!(opcode, Opcode::Core(op) if FloatRules::apply_to(op) && !products.contains(&op));
    let op = imported.op_for(SpirvInstruction {
        is_exact: false,
        rounding: FPRoundingMode::from_u32(rng.u32(..6)),
        saturates: rng.bool(),
        is_fast: rng.bool(),
        float_rules: FloatRules {
            no_contraction: can_be_precise && rng.bool(),
            fast_math: None,
        },
        opcode,
    });

    let mut b = Builder::new(&mut imported, TypeId::VOID, Site::default());
    let mut operands = Vec::new();
    for _ in 0..[0, 1, 1, 2, 2, 3, 3, 4, 6][rng.usize(..9)] {
        let ty = choose(rng);
        operands.push(match rng.u8(..5) {
            0 => b.word(rng.u32(..4)),
            1 if b.types.is_data(ty) => b.zero(ty),
            _ => b.push_exactly(Op::Parameter, ty, &[]),
        });
    }
    let result = Some(choose(rng)).filter(|it| b.types.is_data(*it) && rng.u8(..16) > 0);
    b.push_exactly(op, result.unwrap_or(TypeId::VOID), &operands);
    b.effect(Op::Return, &[]);
    b.finish();
    imported
}

#[test]
fn any_operands_are_refused_or_give_well_typed_code() {
    let targets = ["vulkan", "opencl"].map(|it| Target::new(it, None, [""; 0]).unwrap());
    let (mut rng, mut accepted) = (Rng::with_seed(1), 0);
    for (opcode, family) in opcodes() {
        for _ in 0..TRIES_PER_INSTRUCTION {
            let is_kernel = family.unwrap_or_else(|| rng.bool());
            let mut imported = random_module(&mut rng, opcode, is_kernel);
            let target = &targets[rng.usize(..2)];
            if PASSES
                .iter()
                .all(|(_, pass)| pass(&mut imported, target).is_ok())
            {
                crate::verify(&imported, "widen_raw").unwrap_or_else(|it| panic!("{opcode}: {it}"));
                accepted += 1;
            }
        }
    }
    assert!(accepted > 1000, "only {accepted} calls were accepted");
}
