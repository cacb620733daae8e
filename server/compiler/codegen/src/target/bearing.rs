//! Which of a target's features can bear on the module that a source becomes.
//!
//! A device has hundreds, of which a source is compiled with only these. So devices that differ in the
//! rest share its module. A pass that comes to ask for another feature must add it here: a test compares
//! modules that are compiled with these and with all.

use crate::declarations::features_asked;
use crate::{Feature, Target};
use rspirv::spirv::Capability::{self, *};
use spvc_ir::{Cooperative, Math, MathSet, Op, Program, Query, Traits, Type, Uses};

/// Without `Int8`, a byte is computed in the narrowest integer that there is.
const BYTES: &[Capability] = &[Int8, Int16, StorageBuffer8BitAccess];
const HALVES: &[Capability] = &[
    Int16,
    Float16,
    StorageBuffer16BitAccess,
    StorageInputOutput16,
];
const LONGS: &[Capability] = &[Int64, Float64];
#[rustfmt::skip]
const SUBGROUPS: &[Capability] = &[
    GroupNonUniform, GroupNonUniformVote, GroupNonUniformArithmetic, GroupNonUniformBallot,
    GroupNonUniformShuffle, GroupNonUniformShuffleRelative,
];
const MATRICES: &[Capability] = &[CooperativeMatrixKHR, VulkanMemoryModel];
#[rustfmt::skip]
const IMAGES: &[Capability] = &[
    ImageCubeArray, SampledCubeArray, ImageMSArray, StorageImageMultisample, ImageGatherExtended,
    StorageImageReadWithoutFormat, StorageImageWriteWithoutFormat, Int64ImageEXT,
];
#[rustfmt::skip]
const DESCRIPTOR_ARRAYS: &[Capability] = &[
    RuntimeDescriptorArray, ShaderNonUniform, UniformBufferArrayDynamicIndexing,
    SampledImageArrayDynamicIndexing, StorageBufferArrayDynamicIndexing,
    StorageImageArrayDynamicIndexing, InputAttachmentArrayDynamicIndexing,
    UniformTexelBufferArrayDynamicIndexing, StorageTexelBufferArrayDynamicIndexing,
    UniformBufferArrayNonUniformIndexing, SampledImageArrayNonUniformIndexing,
    StorageBufferArrayNonUniformIndexing, StorageImageArrayNonUniformIndexing,
    InputAttachmentArrayNonUniformIndexing, UniformTexelBufferArrayNonUniformIndexing,
    StorageTexelBufferArrayNonUniformIndexing,
];

/// The library computes these with 64-bit integers, even for narrower floats.
const WITH_LONGS: MathSet = MathSet::of(&[Math::Fma, Math::Sin, Math::Cos, Math::Tan]);

/// `None` if any of them can.
pub fn features_for_program(program: &Program) -> Option<Vec<Feature>> {
    if program.has_raw_instructions() {
        return None;
    }
    let module = program.module();
    let (functions, types) = (module.functions.iter(), &module.types);
    let traits = functions
        .clone()
        .fold(Traits::empty(), |all, it| all | it.traits());
    let uses = functions
        .clone()
        .fold(Uses::empty(), |all, it| all | it.uses());
    let entries = module
        .entry_points
        .iter()
        .map(|it| &module.functions[it.function.index()]);
    let parameters = entries.flat_map(|it| it.parameters()).map(|it| it.ty);
    let has_addresses = traits.contains(Traits::PHYSICAL_POINTER);
    // A `bool` in memory is a byte.
    let stores_bools = parameters
        .clone()
        .any(|it| types.traits(it).contains(Traits::BOOL));
    let has_arrays = parameters
        .clone()
        .any(|it| matches!(types[it], Type::Descriptors { .. }));
    let has_images = parameters.clone().any(|it| types.image_of(it).is_some());
    let calls_library = functions.clone().any(|it| it.math().intersects(WITH_LONGS));
    let mut instructions = functions.clone().flat_map(|it| it.instructions());
    let multiplies_vectors = uses.contains(Uses::COOPERATIVE)
        && instructions.any(|it| matches!(it.op, Op::Cooperative(Cooperative::MatVec(_))));
    let asks_of_subgroups = functions.flat_map(|it| it.instructions()).any(|it| {
        use Query::*;
        matches!(
            it.op,
            Op::Query(
                SubgroupSize | SubgroupLocalId | SubgroupId | SubgroupCount,
                _
            )
        )
    });
    let has_matrices = traits.contains(Traits::COOPERATIVE);
    // A matrix's elements may be cut out of an integer as wide as the array's.
    let has_every_width = has_addresses || has_matrices || multiplies_vectors;
    let has = |wanted| has_every_width || traits.intersects(wanted | Traits::ODD_INT);
    let has_longs = has(Traits::INT64 | Traits::FLOAT64);
    Some(chosen([
        (has(Traits::INT8) || stores_bools, BYTES),
        (has(Traits::INT16 | Traits::FLOAT16), HALVES),
        (has_longs, LONGS),
        (calls_library, &[Int64]),
        (has_longs && uses.contains(Uses::ATOMIC), &[Int64Atomics]),
        (has_addresses, &[PhysicalStorageBufferAddresses]),
        (
            uses.intersects(Uses::SUBGROUP | Uses::SUBGROUP_BARRIER)
                || asks_of_subgroups
                || has_matrices,
            SUBGROUPS,
        ),
        (has_matrices, MATRICES),
        (
            multiplies_vectors,
            &[CooperativeVectorNV, VulkanMemoryModel],
        ),
        (has_images || has_arrays, IMAGES),
        (has_arrays, DESCRIPTOR_ARRAYS),
    ]))
}

/// But for the layout of blocks, of which `is_laid_out` says whether it suits the target. The words may
/// be anything.
pub fn features_for_module(words: &[u32], target: &Target, is_laid_out: bool) -> Vec<Feature> {
    let mut features = features_asked(words, target.api());
    let asks = |group: &[Capability]| {
        let mut implied = features.iter().map(|it| it.implied());
        implied.any(|it| group.iter().any(|wanted| it.contains(*wanted)))
    };
    let is_kernel = asks(&[Kernel]);
    // These change no result, so a module that loses them is not retargeted for that.
    let is_hint =
        |name: &str| name.starts_with("SPV_GOOGLE") || name == "SPV_KHR_non_semantic_info";
    let fits = is_laid_out
        && spvc_spirv::minor_version(words) <= target.spirv_version().minor
        && features
            .iter()
            .all(|it| target.has(*it) || is_hint(it.name()))
        && spvc_spirv::edit::without_other_widths(words).is_none();
    let has_matrices = asks(&[CooperativeMatrixKHR]);
    if !fits || (has_matrices && crate::unlisted_matrix(words, target).is_some()) {
        let for_emulation = chosen([
            (
                is_kernel
                    || has_matrices
                    || asks(BYTES)
                    || asks(&[StoragePushConstant8, DotProduct]),
                BYTES,
            ),
            (
                is_kernel
                    || has_matrices
                    || asks(HALVES)
                    || asks(&[BFloat16TypeKHR])
                    || asks(&[StoragePushConstant16]),
                HALVES,
            ),
            (
                is_kernel || has_matrices || asks(LONGS) || asks(&[PhysicalStorageBufferAddresses]),
                LONGS,
            ),
            (is_kernel || asks(SUBGROUPS) || has_matrices, SUBGROUPS),
            (has_matrices, MATRICES),
            (is_kernel, IMAGES),
            (
                is_kernel,
                &[
                    Int64Atomics,
                    DotProduct,
                    DotProductInputAll,
                    DotProductInput4x8BitPacked,
                ],
            ),
            (asks(DESCRIPTOR_ARRAYS), DESCRIPTOR_ARRAYS),
        ]);
        features.extend(for_emulation);
    }
    features
}

/// The groups that are wanted, and what only the job itself can have named.
fn chosen<const N: usize>(groups: [(bool, &[Capability]); N]) -> Vec<Feature> {
    let wanted = groups.into_iter().filter(|it| it.0).flat_map(|it| it.1);
    let wanted = wanted.map(|it| Feature::from(*it));
    wanted.chain([Feature::FusedMultiplyAdd]).collect()
}
