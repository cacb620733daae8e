//! The needs that depend on an instruction's stage, type or memory.

use super::Needs;
use crate::device::{QUADS_EVERYWHERE, STAGES};
use foldhash::HashSet;
use rspirv::spirv::{Capability, Op, Scope, StorageClass};
use spvc_spirv::reflection::{Need, Stage};
use spvc_spirv::{Instruction, Module, NumberKind, scan_for};

/// By width, the features for atomics on floats in buffers and in workgroup memory: for loads, stores
/// and exchanges, for sums, and for minima and maxima.
#[rustfmt::skip]
const FLOAT_ATOMICS: [(u32, [[&str; 3]; 2]); 3] = [
    (16, [["shaderBufferFloat16Atomics", "shaderBufferFloat16AtomicAdd", "shaderBufferFloat16AtomicMinMax"],
          ["shaderSharedFloat16Atomics", "shaderSharedFloat16AtomicAdd", "shaderSharedFloat16AtomicMinMax"]]),
    (32, [["shaderBufferFloat32Atomics", "shaderBufferFloat32AtomicAdd", "shaderBufferFloat32AtomicMinMax"],
          ["shaderSharedFloat32Atomics", "shaderSharedFloat32AtomicAdd", "shaderSharedFloat32AtomicMinMax"]]),
    (64, [["shaderBufferFloat64Atomics", "shaderBufferFloat64AtomicAdd", "shaderBufferFloat64AtomicMinMax"],
          ["shaderSharedFloat64Atomics", "shaderSharedFloat64AtomicAdd", "shaderSharedFloat64AtomicMinMax"]]),
];
const IMAGE_FLOAT_ATOMICS: [&str; 3] = [
    "shaderImageFloat32Atomics",
    "shaderImageFloat32AtomicAdd",
    "shaderImageFloat32AtomicMinMax",
];

impl Needs {
    /// `declarations` has no functions. They are only read if the module may have such an instruction.
    pub(super) fn add_instructions(&mut self, declarations: &Module) {
        use Capability::*;
        let is_telling = |it: &Capability| {
            (GroupNonUniform..=GroupNonUniformQuad).contains(it)
                || (AtomicFloat32AddEXT..=AtomicFloat64AddEXT).contains(it)
                || matches!(
                    it,
                    Int64Atomics
                        | Int64ImageEXT
                        | AtomicFloat16AddEXT
                        | AtomicFloat16MinMaxEXT
                        | AtomicFloat32MinMaxEXT
                        | AtomicFloat64MinMaxEXT
                        | GroupNonUniformRotateKHR
                        | ShaderClockKHR
                )
        };
        // These three take floats without any capability.
        let plain = [Op::AtomicLoad, Op::AtomicStore, Op::AtomicExchange];
        if !declarations.capabilities.iter().any(is_telling)
            && plain
                .iter()
                .all(|op| scan_for(declarations.words, *op).next().is_none())
        {
            return;
        }
        let Ok(module) = Module::read(declarations.words) else {
            return;
        };
        // Each function is read once for each stage that reaches it.
        let entries = module.entry_points.iter();
        let mut pending: Vec<_> = entries
            .map(|it| (it.function, Stage::from(it.model)))
            .collect();
        let mut seen: HashSet<_> = pending.iter().copied().collect();
        while let Some((function, stage)) = pending.pop() {
            let function = module.functions.get(&function).into_iter();
            for it in function.flat_map(|it| it.instructions()) {
                match (it.op, it.operands) {
                    (Op::FunctionCall, &[callee, ..]) if seen.insert((callee, stage)) => {
                        pending.push((callee, stage))
                    }
                    _ => _ = self.add_instruction(it, stage, &module),
                }
            }
        }
    }

    /// `None` if the instruction needs nothing more.
    fn add_instruction(&mut self, it: &Instruction, stage: Stage, module: &Module) -> Option<()> {
        use Op::*;
        match it.op {
            AtomicFAddEXT => self.add_atomic(it, 1, module)?,
            AtomicFMinEXT | AtomicFMaxEXT => self.add_atomic(it, 2, module)?,
            op if (AtomicLoad..=AtomicXor).contains(&op) => self.add_atomic(it, 0, module)?,
            ReadClockKHR if module.number(*it.operands.first()?)? == Scope::Device as u64 => {
                self.feature("shaderDeviceClock")
            }
            ReadClockKHR => self.feature("shaderSubgroupClock"),
            op if (GroupNonUniformElect..=GroupNonUniformQuadSwap).contains(&op)
                || op == GroupNonUniformRotateKHR =>
            {
                self.add_subgroup_operation(it, stage, module)?
            }
            _ => {}
        }
        Some(())
    }

    /// `column` is that of the tables above.
    fn add_atomic(&mut self, it: &Instruction, column: usize, module: &Module) -> Option<()> {
        let pointer = module.type_of(*it.operands.first()?).ok()?;
        let class = StorageClass::from_u32(pointer.word(0).ok()?)?;
        let number = module.number_type(pointer.word(1).ok()?)?;
        let is_shared = matches!(
            class,
            StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT
        );
        self.feature(match (number.kind, number.bits, class) {
            _ if number.lanes > 1 => return None,
            (NumberKind::Float, _, StorageClass::Image) => IMAGE_FLOAT_ATOMICS[column],
            (NumberKind::Float, bits, _) => {
                FLOAT_ATOMICS.iter().find(|it| it.0 == bits)?.1[usize::from(is_shared)][column]
            }
            (_, 64, StorageClass::Image) => "shaderImageInt64Atomics",
            (_, 64, _) if is_shared => "shaderSharedInt64Atomics",
            (_, 64, _) => "shaderBufferInt64Atomics",
            _ => return None,
        });
        Some(())
    }

    fn add_subgroup_operation(
        &mut self,
        it: &Instruction,
        stage: Stage,
        module: &Module,
    ) -> Option<()> {
        use Op::*;
        self.property(STAGES, stage.vulkan_name());
        let is_quad = matches!(
            it.op,
            GroupNonUniformQuadBroadcast | GroupNonUniformQuadSwap
        );
        if is_quad && !matches!(stage, Stage::Fragment | Stage::Compute) {
            self.property(QUADS_EVERYWHERE, "VK_TRUE");
        }
        let number = match it.op {
            GroupNonUniformAllEqual => module.number_type_of(*it.operands.get(1)?),
            _ => module.number_type(it.ty),
        }?;
        if !matches!(number.bits, 1 | 32) && (number.kind, number.bits) != (NumberKind::Float, 64) {
            self.feature("shaderSubgroupExtendedTypes");
        }
        match (it.op, it.operands) {
            (GroupNonUniformBroadcast | GroupNonUniformQuadBroadcast, &[_, _, lane])
                if !module.get(lane)?.op.is_constant() =>
            {
                self.feature("subgroupBroadcastDynamicId");
            }
            (op, &[_, _, _, cluster]) => {
                if op == GroupNonUniformRotateKHR {
                    self.feature("shaderSubgroupRotateClustered");
                }
                self.0
                    .insert(Need::SubgroupSize(module.number(cluster)? as u32));
            }
            _ => {}
        }
        Some(())
    }
}
