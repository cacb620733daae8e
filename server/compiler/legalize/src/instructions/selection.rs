//! Chooses what stands for each SPIR-V instruction, in one walk over each function. The method is
//! decided once for each entry of the module's table, and only the types are looked at for each use.

use super::expansion::{self, Expansion};
use super::{
    conversions, division, dot_products, images, lanes, matrices, rebuild, subgroups,
    synchronization, tables, wrong_operands,
};
use crate::kernel::is_image_operation;
use crate::{Builder, is_same_family};
use rspirv::spirv::{self, ExecutionMode};
use spvc_codegen::Target;
use spvc_import::{
    ImportedModule, Opcode, Refusal, Result, SpirvInstruction, composite_operation, core_operation,
};
use spvc_ir::{Imported, Op, Traits, TypeId, Uses, Value};

#[cfg(test)]
mod tests;

/// What the choice depends on, beside the instruction itself.
pub(super) struct Selector<'t> {
    pub target: &'t Target,
    /// The traits of the types that the target cannot compute with.
    emulated: Traits,
    /// Whether an instruction can pass through as it is.
    pub is_same_family: bool,
    /// The widths of the floats for which the current entry point has `RoundingModeRTZ`.
    pub rounded_toward_zero: Vec<u32>,
    /// By entry of the module's table: its index among the raw instructions, once it has one.
    raw_indices: Vec<Option<u32>>,
}

/// One use of a SPIR-V instruction.
#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub instruction: SpirvInstruction,
    /// Where the instruction is in the module's table.
    pub index: u32,
    pub ty: TypeId,
    pub operands: &'a [Value],
}

#[derive(Clone, Copy)]
enum Method {
    /// A later pass takes it out.
    Leave,
    PassThrough,
    /// It is a KIR operation, and came here only for float rules that this target cannot keep.
    Plain(spirv::Op),
    Conversion(spirv::Op),
    Expand(Expansion),
    DotProduct(spirv::Op),
    Barrier(spirv::Op),
    Atomic(spirv::Op),
    Subgroup(subgroups::Operation),
    /// An image instruction that passes through, and the position of its mask of image operands.
    ImageWithOperands(usize),
    Image(spirv::Op),
    KernelDivision,
    KernelRoot(&'static str),
    Determinant,
    Inverse,
    Cross,
    Shuffle,
}

pub(super) fn run(imported: &mut ImportedModule, target: &Target) -> Result<()> {
    let mut selector = Selector {
        target,
        emulated: spvc_codegen::emulated(target),
        is_same_family: is_same_family(imported, target),
        rounded_toward_zero: Vec::new(),
        raw_indices: Vec::new(),
    };
    let method =
        |it: &SpirvInstruction| selector.method(it, imported.is_kernel, selector.is_same_family);
    let methods: Vec<_> = imported.instructions.iter().map(method).collect();
    let mut current_entry = None;
    for function in 0..imported.functions.len() {
        if !(imported.functions[function].uses()).contains(Uses::SPIRV_INSTRUCTION) {
            continue;
        }
        let entry = imported.entry_point_of(function);
        if std::mem::replace(&mut current_entry, entry) != entry {
            selector.rounded_toward_zero = widths_rounded_toward_zero(imported, entry);
        }
        rebuild(imported, function, |b, it, operands| {
            let Op::Imported(Imported::Instruction(index)) = it.op else {
                return Ok(None);
            };
            let call = Call {
                instruction: b.instructions[index as usize],
                index,
                ty: it.ty,
                operands,
            };
            let method = match selector.has_soft_doubles(b, &call) {
                // Nothing fuses emulated doubles, whatever their rules.
                true => selector.method(&call.instruction, b.is_kernel, false),
                false => methods[index as usize],
            };
            let result = selector.select(b, method, &call)?;
            match it.ty == TypeId::VOID || b.ty(result) == it.ty {
                true => Ok(Some(result)),
                false => Err(call.wrong_operands()),
            }
        })?;
    }
    Ok(())
}

fn widths_rounded_toward_zero(imported: &ImportedModule, entry: Option<usize>) -> Vec<u32> {
    let modes = entry.map_or(&[][..], |it| &imported.entry_points[it].modes);
    let is_stated = |width: &u32| {
        (modes.iter())
            .any(|it| it.mode == ExecutionMode::RoundingModeRTZ && it.operands == [*width])
    };
    [16, 32, 64].into_iter().filter(is_stated).collect()
}

impl Selector<'_> {
    /// `keeps_rules` says whether an instruction can keep its float rules.
    fn method(&self, instruction: &SpirvInstruction, is_kernel: bool, keeps_rules: bool) -> Method {
        use spirv::Op::*;
        let expand = |it: Option<Expansion>| it.map_or(Method::PassThrough, Method::Expand);
        let op = match instruction.opcode {
            Opcode::Core(op) => op,
            Opcode::Extended { name, .. } => {
                return match (name, is_kernel) {
                    ("sqrt" | "rsqrt", true) if !keeps_rules && !instruction.is_fast => {
                        Method::KernelRoot(name)
                    }
                    ("cross", true) => Method::Cross,
                    ("shuffle" | "shuffle2", true) => Method::Shuffle,
                    (_, true) if instruction.is_fast => {
                        expand(tables::opencl::fast_expansion(name))
                    }
                    (_, true) => expand(tables::opencl::expansion(name)),
                    ("Determinant", _) => Method::Determinant,
                    ("MatrixInverse", _) => Method::Inverse,
                    _ if name.starts_with("InterpolateAt") => Method::Leave,
                    _ => expand(tables::glsl::expansion(name)),
                };
            }
        };
        let has_float_rules = !instruction.float_rules.is_empty();
        let keeps_images = self.is_same_family && !is_kernel;
        match op {
            // It stays the one instruction that it is, with its decorations, so that it gives what
            // it gives in a shader that was not retargeted.
            _ if has_float_rules && keeps_rules => Method::PassThrough,
            FDiv if is_kernel => Method::KernelDivision,
            _ if is_kernel && (op == GroupAsyncCopy || is_image_operation(op)) => Method::Leave,
            _ if let Some(expansion) = tables::core::expansion(op) => Method::Expand(expansion),
            _ if has_float_rules => Method::Plain(op),
            _ if conversions::is_conversion(op) => Method::Conversion(op),
            _ if (SDot..=SUDotAccSat).contains(&op) => Method::DotProduct(op),
            ControlBarrier | MemoryBarrier => Method::Barrier(op),
            _ if synchronization::is_atomic(op) => Method::Atomic(op),
            _ if let Some(operation) = subgroups::Operation::of(op) => Method::Subgroup(operation),
            _ if keeps_images && let Some(position) = images::mask_position(op) => {
                Method::ImageWithOperands(position)
            }
            _ if !keeps_images && images::has_kir_operation(op) => Method::Image(op),
            _ => Method::PassThrough,
        }
    }

    fn select(&mut self, b: &mut Builder, method: Method, call: &Call) -> Result<Value> {
        match method {
            Method::Leave => {
                let op = Op::Imported(Imported::Instruction(call.index));
                Ok(b.push_exactly(op, call.ty, call.operands))
            }
            Method::PassThrough => self.pass_through(b, call),
            Method::Plain(op @ (spirv::Op::MatrixTimesScalar | spirv::Op::OuterProduct)) => {
                composite_operation(b, op, call.ty, call.operands, &[])
            }
            Method::Plain(op) => match core_operation(b, op, call.ty, call.operands)? {
                Some(result) => Ok(result),
                None => self.pass_through(b, call),
            },
            Method::Conversion(op) => conversions::build(b, self, op, call),
            Method::Expand(it) => expansion::build(b, self, it, call),
            Method::DotProduct(op) => dot_products::build(b, self, op, call),
            Method::Barrier(op) => synchronization::barrier(b, self, op, call),
            Method::Atomic(op) => synchronization::atomic(b, self, op, call),
            Method::Subgroup(operation) => subgroups::build(b, self, operation, call),
            Method::ImageWithOperands(position) => images::pass_through(b, self, position, call),
            Method::Image(op) => images::build(b, op, call),
            Method::KernelDivision => division::build(b, self, call),
            Method::KernelRoot(name) => division::root(b, name, call),
            Method::Determinant | Method::Inverse
                if self.is_same_family && !self.has_soft_doubles(b, call) =>
            {
                self.pass_through(b, call)
            }
            Method::Determinant => matrices::determinant(b, call),
            Method::Inverse => matrices::inverse(b, call),
            Method::Cross => lanes::cross(b, call),
            Method::Shuffle => lanes::shuffle(b, call),
        }
    }

    /// Whether the target computes with every type that the call has.
    pub(super) fn has_native_types(&self, b: &Builder, call: &Call) -> bool {
        self.emulated_in(b, call).is_empty()
    }

    pub(super) fn has_soft_doubles(&self, b: &Builder, call: &Call) -> bool {
        self.emulated_in(b, call).contains(Traits::FLOAT64)
    }

    fn emulated_in(&self, b: &Builder, call: &Call) -> Traits {
        let values = call.operands.iter().map(|it| b.ty(*it));
        let types = values.chain([call.ty]).filter(|it| b.types.is_data(*it));
        types.fold(Traits::empty(), |all, it| all | b.types.traits(it)) & self.emulated
    }

    /// Whether the target has this instruction, with the types that it has here.
    pub(super) fn has_exactly(&self, b: &Builder, call: &Call) -> bool {
        self.is_same_family && self.has_native_types(b, call)
    }

    /// Keeps the instruction, or refuses it if the target is of the other family.
    pub(super) fn pass_through(&mut self, b: &mut Builder, call: &Call) -> Result<Value> {
        let name = call.instruction.opcode;
        let pointers = Traits::REFERENCE | Traits::ADDRESS;
        if !self.is_same_family {
            let api = self.target.api();
            refuse!("`{name}` has no meaning in KIR, and {api} does not have it");
        } else if call
            .operands
            .iter()
            .any(|it| b.types.traits(b.ty(*it)).contains(Traits::ADDRESS))
        {
            refuse!("`{name}` takes a pointer, and cannot be retargeted");
        } else if b.types.traits(call.ty).intersects(pointers) {
            refuse!("`{name}` gives a pointer, and cannot be retargeted");
        }
        let op = self.raw_op(b, call.index);
        Ok(b.push_exactly(op, call.ty, call.operands))
    }

    /// Builds a core instruction that has no result, and that every target has.
    pub(super) fn raw_effect(&mut self, b: &mut Builder, op: spirv::Op, words: &[u32]) -> Value {
        let index = b.instructions.insert_full(Opcode::Core(op).into()).0;
        let op = self.raw_op(b, index as u32);
        let operands: super::Values = words.iter().map(|it| b.word(*it)).collect();
        b.effect(op, &operands)
    }

    fn raw_op(&mut self, imported: &mut ImportedModule, index: u32) -> Op {
        self.raw_indices.resize(imported.instructions.len(), None);
        Op::Raw(*self.raw_indices[index as usize].get_or_insert_with(|| {
            let it = imported.instructions[index as usize];
            (imported.raw_instructions).push(format!("{}{}", it.opcode, it.float_rules));
            imported.raw_instructions.len() as u32 - 1
        }))
    }
}

impl Call<'_> {
    pub(super) fn wrong_operands(&self) -> Refusal {
        wrong_operands(self.instruction.opcode)
    }

    /// The operands, if there are exactly `N`.
    pub(super) fn exactly<const N: usize>(&self) -> Result<[Value; N]> {
        self.operands.try_into().map_err(|_| self.wrong_operands())
    }

    pub(super) fn with_operands<'b>(&self, operands: &'b [Value]) -> Call<'b> {
        Call { operands, ..*self }
    }
}
