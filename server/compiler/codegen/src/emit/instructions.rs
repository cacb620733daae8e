//! Writes one instruction.

use super::Emitter;
use crate::{Capability, Workaround};
use rspirv::spirv::{self, Scope, Word};
use smallvec::SmallVec;
use spvc_ir::{Derivative, ImageOp, Instruction, Lowered, Op, Type, TypeId, Value};

impl Emitter<'_, '_> {
    /// Gives the result's id, or 0 if it has none of its own.
    pub(super) fn instruction(&mut self, instruction: &Instruction, operands: &[Value]) -> Word {
        let (op, ty) = (instruction.op, instruction.ty);
        self.note_line();
        match op {
            Op::Math(math) => return self.math(math, ty, operands),
            Op::Make => return self.construct(ty, operands),
            Op::ExtractDynamic => {
                return self.direct(spirv::Op::VectorExtractDynamic, ty, operands);
            }
            Op::Extract(index) => {
                let whole = self.id(operands[0]);
                return self.compute(spirv::Op::CompositeExtract, ty, &[whole, index]);
            }
            Op::Shuffle => return self.shuffle(ty, operands),
            Op::Specialization(index) => return self.specialization(index, ty),
            Op::Variable => return self.local_variable(ty),
            // A kernel's plain argument. Pointers and handles are written where they are used.
            Op::Global(index) if self.unit.types.is_data(ty) => return self.argument(index),
            Op::Global(_) | Op::AddressOf | Op::Descriptor | Op::Contents | Op::Field(_) => {}
            Op::Element | Op::Image(ImageOp::Combine) => {}
            Op::Load => return self.load(ty, operands[0], None),
            Op::Store => self.store(operands[0], operands[1], None),
            Op::Length => return self.length(operands[0]),
            Op::Atomic(atomic) => return self.atomic(atomic, operands),
            Op::Barrier => self.barrier(Scope::Workgroup, true),
            Op::SubgroupBarrier => self.barrier(Scope::Subgroup, true),
            Op::Cooperative(op) => return self.cooperative(op, ty, operands),
            Op::Image(op) => return self.image(op, ty, operands),
            Op::Derivative(derivative) => return self.derivative(derivative, ty, operands),
            Op::Subgroup(subgroup) => return self.subgroup(subgroup, ty, operands),
            Op::Raw(index) => return self.raw_instruction(index, ty, operands),
            Op::Call(callee) => return self.call(callee, ty, operands),
            Op::If | Op::Loop | Op::Block | Op::Switch => self.open(op, operands),
            Op::Else | Op::Case => self.next_arm(),
            Op::End => self.close(),
            Op::Break | Op::Continue => self.jump(op, operands[0]),
            Op::Return => match self.operands(operands)[..] {
                [value] => self.terminate(spirv::Op::ReturnValue, &[value]),
                _ => self.terminate(spirv::Op::Return, &[]),
            },
            Op::Discard if self.unit.target.spirv_version().minor >= 6 => {
                self.terminate(spirv::Op::TerminateInvocation, &[]);
            }
            Op::Discard => self.terminate(spirv::Op::Kill, &[]),
            Op::Imported(_) => unreachable!("the verifier refuses imported operations"),
            Op::Lowered(lowered) => return self.lowered(lowered, ty, operands),
            Op::Parameter | Op::ConvertPointer | Op::View | Op::Query(..) => {
                return self.unexpected(op);
            }
        }
        0
    }

    /// The id of any value: for a pointer or a handle, written here.
    pub(super) fn operand(&mut self, value: Value) -> Word {
        let ty = self.type_of(value);
        match (
            self.unit.types.target_of(ty),
            self.unit.types.is_reference(ty),
        ) {
            (Some(_), _) => self.pointer(value).0,
            (_, true) => self.handle(value),
            _ => self.id(value),
        }
    }

    pub(super) fn operands(&mut self, values: &[Value]) -> SmallVec<[Word; 8]> {
        values.iter().map(|value| self.operand(*value)).collect()
    }

    /// An instruction whose operands are just these values.
    pub(super) fn direct(&mut self, op: spirv::Op, ty: TypeId, operands: &[Value]) -> Word {
        let operands = self.operands(operands);
        self.compute(op, ty, &operands)
    }

    fn lowered(&mut self, lowered: Lowered, ty: TypeId, operands: &[Value]) -> Word {
        let op = match lowered {
            Lowered::Core(opcode) => spirv::Op::from_u32(opcode.into()).expect("it was an opcode"),
            Lowered::Extended(number) => {
                let operands = self.operands(operands);
                return self.extended(number.into(), ty, &operands);
            }
            Lowered::PointerCast => spirv::Op::Bitcast,
            Lowered::PointerAdd => spirv::Op::InBoundsPtrAccessChain,
            Lowered::ToGeneric => spirv::Op::PtrCastToGeneric,
            Lowered::FromAddress => match self.unit.types.lanes(self.type_of(operands[0])) {
                1 => spirv::Op::ConvertUToPtr,
                _ => spirv::Op::Bitcast,
            },
            Lowered::LoadAligned(alignment) => return self.load(ty, operands[0], Some(alignment)),
            Lowered::StoreAligned(alignment) => {
                self.store(operands[0], operands[1], Some(alignment));
                return 0;
            }
            Lowered::MatrixLoad(order) | Lowered::MatrixStore(order) => {
                return self.matrix_access(order, ty, operands);
            }
            Lowered::MatVec(order) => return self.vector_product(order, ty, operands),
            Lowered::SubgroupFence => {
                let operands = self.barrier_operands(Scope::Subgroup, true);
                self.perform(spirv::Op::MemoryBarrier, &operands[1..]);
                return 0;
            }
            Lowered::SharedBarrier => {
                self.barrier(Scope::Workgroup, false);
                return 0;
            }
        };
        self.direct(op, ty, operands)
    }

    /// If all the elements of an array have the same id, the first becomes a copy. NVIDIA's OpenGL
    /// driver would otherwise treat the array as a vector, and fill it wrongly.
    fn construct(&mut self, ty: TypeId, operands: &[Value]) -> Word {
        let mut parts = self.operands(operands);
        if self.unit.needs(Workaround::CopyRepeatedElement)
            && let Type::Array { element, .. } = self.unit.types[ty]
            && let [first, rest @ ..] = &mut parts[..]
            && rest.iter().all(|it| it == first)
        {
            *first = self.compute(spirv::Op::CopyObject, element, &[*first]);
        }
        self.compute(spirv::Op::CompositeConstruct, ty, &parts)
    }

    fn shuffle(&mut self, ty: TypeId, operands: &[Value]) -> Word {
        let mut words = self.operands(&operands[..2]);
        let lanes = operands[2..]
            .iter()
            .filter_map(|it| self.unit.constants.bits(it.as_constant()?));
        words.extend(lanes.map(|lane| lane as u32));
        self.compute(spirv::Op::VectorShuffle, ty, &words)
    }

    fn derivative(&mut self, derivative: Derivative, ty: TypeId, operands: &[Value]) -> Word {
        let op = match derivative {
            Derivative::X => spirv::Op::DPdx,
            Derivative::Y => spirv::Op::DPdy,
            Derivative::Width => spirv::Op::Fwidth,
            Derivative::XFine => spirv::Op::DPdxFine,
            Derivative::YFine => spirv::Op::DPdyFine,
            Derivative::WidthFine => spirv::Op::FwidthFine,
            Derivative::XCoarse => spirv::Op::DPdxCoarse,
            Derivative::YCoarse => spirv::Op::DPdyCoarse,
            Derivative::WidthCoarse => spirv::Op::FwidthCoarse,
        };
        if !matches!(
            derivative,
            Derivative::X | Derivative::Y | Derivative::Width
        ) {
            self.capability(Capability::DerivativeControl, "a fine or coarse derivative");
        }
        self.direct(op, ty, operands)
    }
}
