//! Writes subgroup operations, for which SPIR-V has three families of instructions: the non-uniform
//! ones from 1.3 on, ballots and votes by extension before that, and OpenCL's.

use super::Emitter;
use crate::Capability;
use rspirv::spirv::{Op, Scope, Word};
use smallvec::SmallVec;
use spvc_ir::{Math, Subgroup, TypeId, Value};

impl Emitter<'_, '_> {
    pub(super) fn subgroup(&mut self, subgroup: Subgroup, ty: TypeId, operands: &[Value]) -> Word {
        let types = &self.unit.types;
        // Which of a float, a signed and an unsigned instruction this type takes.
        let kind = if types.is_float(ty) {
            0
        } else {
            2 - usize::from(types.is_signed(ty))
        };
        let instruction = match (self.unit.is_kernel(), self.has_only_ballots()) {
            (true, _) => opencl(subgroup, kind),
            (_, true) => by_extension(subgroup),
            _ => None,
        };
        let (op, capability) = instruction.unwrap_or_else(|| non_uniform(subgroup, kind));
        self.capability(capability, "this subgroup operation");

        let mut words = SmallVec::<[Word; 4]>::new();
        if !matches!(
            capability,
            Capability::SubgroupBallotKHR | Capability::SubgroupVoteKHR
        ) {
            words.push(self.word(Scope::Subgroup as u32));
        }
        if let Subgroup::Combine(_, scan) = subgroup {
            words.push(scan as u32);
        }
        words.extend(self.operands(operands));
        self.compute(op, ty, &words)
    }

    /// Whether this is a shader from before SPIR-V had subgroups.
    pub(super) fn has_only_ballots(&self) -> bool {
        !self.unit.is_kernel() && self.unit.target.spirv_version().minor < 3
    }
}

fn non_uniform(subgroup: Subgroup, kind: usize) -> (Op, Capability) {
    use Capability::{GroupNonUniformBallot as Ballot, GroupNonUniformShuffle as Shuffle};
    use Capability::{GroupNonUniformShuffleRelative as Relative, GroupNonUniformVote as Vote};
    match subgroup {
        Subgroup::Elect => (Op::GroupNonUniformElect, Capability::GroupNonUniform),
        Subgroup::All => (Op::GroupNonUniformAll, Vote),
        Subgroup::Any => (Op::GroupNonUniformAny, Vote),
        Subgroup::Ballot => (Op::GroupNonUniformBallot, Ballot),
        Subgroup::Broadcast => (Op::GroupNonUniformBroadcast, Ballot),
        Subgroup::BroadcastFirst => (Op::GroupNonUniformBroadcastFirst, Ballot),
        Subgroup::Shuffle => (Op::GroupNonUniformShuffle, Shuffle),
        Subgroup::ShuffleXor => (Op::GroupNonUniformShuffleXor, Shuffle),
        Subgroup::ShuffleUp => (Op::GroupNonUniformShuffleUp, Relative),
        Subgroup::ShuffleDown => (Op::GroupNonUniformShuffleDown, Relative),
        Subgroup::Combine(math, _) => {
            let op = match (math, kind) {
                (Math::Add, 0) => Op::GroupNonUniformFAdd,
                (Math::Add, _) => Op::GroupNonUniformIAdd,
                (Math::Mul, 0) => Op::GroupNonUniformFMul,
                (Math::Mul, _) => Op::GroupNonUniformIMul,
                (Math::Min, _) => [
                    Op::GroupNonUniformFMin,
                    Op::GroupNonUniformSMin,
                    Op::GroupNonUniformUMin,
                ][kind],
                (Math::Max, _) => [
                    Op::GroupNonUniformFMax,
                    Op::GroupNonUniformSMax,
                    Op::GroupNonUniformUMax,
                ][kind],
                (Math::And, _) => Op::GroupNonUniformBitwiseAnd,
                (Math::Or, _) => Op::GroupNonUniformBitwiseOr,
                _ => Op::GroupNonUniformBitwiseXor,
            };
            (op, Capability::GroupNonUniformArithmetic)
        }
    }
}

fn by_extension(subgroup: Subgroup) -> Option<(Op, Capability)> {
    Some(match subgroup {
        Subgroup::All => (Op::SubgroupAllKHR, Capability::SubgroupVoteKHR),
        Subgroup::Any => (Op::SubgroupAnyKHR, Capability::SubgroupVoteKHR),
        Subgroup::Ballot => (Op::SubgroupBallotKHR, Capability::SubgroupBallotKHR),
        Subgroup::Broadcast => (Op::SubgroupReadInvocationKHR, Capability::SubgroupBallotKHR),
        Subgroup::BroadcastFirst => (
            Op::SubgroupFirstInvocationKHR,
            Capability::SubgroupBallotKHR,
        ),
        _ => return None,
    })
}

fn opencl(subgroup: Subgroup, kind: usize) -> Option<(Op, Capability)> {
    let op = match subgroup {
        Subgroup::All => Op::GroupAll,
        Subgroup::Any => Op::GroupAny,
        Subgroup::Broadcast => Op::GroupBroadcast,
        Subgroup::Combine(Math::Add, _) => [Op::GroupFAdd, Op::GroupIAdd, Op::GroupIAdd][kind],
        Subgroup::Combine(Math::Min, _) => [Op::GroupFMin, Op::GroupSMin, Op::GroupUMin][kind],
        Subgroup::Combine(Math::Max, _) => [Op::GroupFMax, Op::GroupSMax, Op::GroupUMax][kind],
        _ => return None,
    };
    Some((op, Capability::Groups))
}
