//! Features by name, and sets of them. The list comes from the SPIR-V grammar.

use rspirv::dr::Operand;
use rspirv::spirv::Capability;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::sync::LazyLock;

/// Something that a device may or may not have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Feature {
    Capability(Capability),
    ScalarBlockLayout,
    /// Uniform blocks may be laid out as storage blocks are.
    UniformBufferStandardLayout,
    /// A variable in workgroup memory may start as zeros.
    ShaderZeroInitializeWorkgroupMemory,
    /// The device's `Fma` instruction rounds once. No API promises that, so `all` leaves it out.
    FusedMultiplyAdd,
    /// A SPIR-V extension, which is one of those that [`Feature::all`] lists.
    Extension(&'static str),
    /// Every extension and extended instruction set that has no feature of its own.
    UnknownExtensions,
}

/// The extensions that offer no capability, and so are not found through the grammar's list.
const PLAIN_EXTENSIONS: [&str; 18] = [
    "SPV_AMD_gcn_shader",
    "SPV_AMD_gpu_shader_half_float",
    "SPV_AMD_gpu_shader_int16",
    "SPV_AMD_shader_early_and_late_fragment_tests",
    "SPV_AMD_shader_explicit_vertex_parameter",
    "SPV_AMD_shader_trinary_minmax",
    "SPV_GOOGLE_decorate_string",
    "SPV_GOOGLE_hlsl_functionality1",
    "SPV_GOOGLE_user_type",
    "SPV_HUAWEI_cluster_culling_shader",
    "SPV_HUAWEI_subpass_shading",
    "SPV_KHR_maximal_reconvergence",
    "SPV_KHR_no_integer_wrap_decoration",
    "SPV_KHR_non_semantic_info",
    "SPV_KHR_relaxed_extended_instruction",
    "SPV_KHR_storage_buffer_storage_class",
    "SPV_KHR_subgroup_uniform_control_flow",
    "SPV_KHR_terminate_invocation",
];

impl Feature {
    /// The extension that gives the `StorageBuffer` storage class to SPIR-V before 1.3.
    pub const STORAGE_BUFFER_CLASS: Self = Self::Extension("SPV_KHR_storage_buffer_storage_class");

    /// Every feature of any environment: capabilities first and in the order of SPIR-V's numbers.
    pub fn all() -> impl Iterator<Item = Self> {
        CATALOGUE.iter().map(|entry| entry.feature)
    }

    /// Finds a feature by its name in any letter case, with or without underscores.
    pub fn named(name: &str) -> Option<Self> {
        let plain = name.replace('_', "");
        let entry = CATALOGUE
            .iter()
            .find(|entry| entry.plain_name.eq_ignore_ascii_case(&plain));
        // The grammar also knows some capabilities by older names.
        let alias = || name.parse().ok().map(Self::Capability);
        entry.map(|entry| entry.feature).or_else(alias)
    }

    /// The feature that lets a module declare the extension of exactly this name.
    pub fn of_extension(name: &str) -> Self {
        let found = FEATURES.binary_search_by(|feature| match feature {
            Self::Extension(known) => (*known).cmp(name),
            other => other.cmp(&Self::Extension("")),
        });
        found.map_or(Self::UnknownExtensions, |index| FEATURES[index])
    }

    pub fn name(self) -> &'static str {
        &CATALOGUE[self.index()].name
    }

    /// This feature, and all that declaring it declares too.
    pub(crate) fn implied(self) -> FeatureSet {
        CATALOGUE[self.index()].implied
    }

    /// The extensions that offer this feature where it is not part of the core, Khronos's first.
    pub(super) fn extensions(self) -> &'static [&'static str] {
        &CATALOGUE[self.index()].extensions
    }

    fn index(self) -> usize {
        match self {
            Self::Capability(capability) => CAPABILITY_INDICES[capability as usize].into(),
            _ => FEATURES.partition_point(|feature| *feature < self),
        }
    }
}

impl From<Capability> for Feature {
    fn from(capability: Capability) -> Self {
        Self::Capability(capability)
    }
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// One bit for each feature.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct FeatureSet([u64; 10]);

impl FeatureSet {
    pub(crate) fn contains(&self, feature: impl Into<Feature>) -> bool {
        self.bit(feature.into().index())
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = Feature> {
        (0..).zip(self.0).flat_map(|(at, word): (usize, u64)| {
            let without_lowest = |rest: &u64| Some(rest & rest.wrapping_sub(1));
            let rests = std::iter::successors(Some(word), without_lowest).take_while(|&it| it != 0);
            rests.map(move |rest| FEATURES[at * 64 + rest.trailing_zeros() as usize])
        })
    }

    pub(super) fn contains_all(&self, other: Self) -> bool {
        (self.0.iter().zip(other.0)).all(|(word, other)| other & !word == 0)
    }

    pub(crate) fn insert_all(&mut self, other: Self) {
        for (word, other) in self.0.iter_mut().zip(other.0) {
            *word |= other;
        }
    }

    pub(super) fn retain_all(&mut self, other: Self) {
        for (word, other) in self.0.iter_mut().zip(other.0) {
            *word &= other;
        }
    }

    /// Removes a feature, and those that cannot be had without it.
    pub(super) fn remove(&mut self, feature: Feature) {
        let removed = feature.index();
        for (index, entry) in CATALOGUE.iter().enumerate() {
            if entry.implied.bit(removed) {
                self.0[index / 64] &= !(1 << (index % 64));
            }
        }
    }

    fn bit(&self, index: usize) -> bool {
        self.0[index / 64] >> (index % 64) & 1 == 1
    }
}

impl<F: Into<Feature>> FromIterator<F> for FeatureSet {
    fn from_iter<I: IntoIterator<Item = F>>(features: I) -> Self {
        let mut set = Self::default();
        for index in features.into_iter().map(|feature| feature.into().index()) {
            set.0[index / 64] |= 1 << (index % 64);
        }
        set
    }
}

struct Entry {
    feature: Feature,
    name: String,
    /// Without underscores.
    plain_name: String,
    implied: FeatureSet,
    extensions: Vec<&'static str>,
}

/// Every capability's number is below this.
const CAPABILITY_NUMBERS: u32 = 8192;

/// Sorted. The grammar has no list of capabilities, but it tells which numbers are one.
static FEATURES: LazyLock<Vec<Feature>> = LazyLock::new(|| {
    let capabilities: Vec<_> = (0..CAPABILITY_NUMBERS)
        .filter_map(Capability::from_u32)
        .collect();
    let offering = (capabilities.iter()).flat_map(|it| offering(*it));
    let mut features = vec![
        Feature::ScalarBlockLayout,
        Feature::UniformBufferStandardLayout,
        Feature::ShaderZeroInitializeWorkgroupMemory,
        Feature::FusedMultiplyAdd,
        Feature::UnknownExtensions,
    ];
    features.extend(offering.chain(PLAIN_EXTENSIONS).map(Feature::Extension));
    features.extend(capabilities.into_iter().map(Feature::Capability));
    features.sort_unstable();
    features.dedup();
    features
});

/// By number. Each compile asks for a dozen, and a search would be the slowest part of that.
static CAPABILITY_INDICES: LazyLock<Vec<u16>> = LazyLock::new(|| {
    let mut indices = vec![0; CAPABILITY_NUMBERS as usize];
    for (index, feature) in (0..).zip(&*FEATURES) {
        if let Feature::Capability(capability) = feature {
            indices[*capability as usize] = index;
        }
    }
    indices
});

static CATALOGUE: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let describe = |&feature| {
        let (name, extensions) = match feature {
            Feature::Capability(capability) => (format!("{capability:?}"), offering(capability)),
            Feature::Extension(name) => (name.to_owned(), Vec::new()),
            _ => (format!("{feature:?}"), Vec::new()),
        };
        Entry {
            feature,
            plain_name: name.replace('_', ""),
            name,
            implied: implied_by(feature),
            extensions,
        }
    };
    FEATURES.iter().map(describe).collect()
});

fn offering(capability: Capability) -> Vec<&'static str> {
    let mut extensions = Operand::Capability(capability).required_extensions();
    extensions.sort_by_key(|name| !name.starts_with("SPV_KHR"));
    extensions
}

fn implied_by(feature: Feature) -> FeatureSet {
    let mut set = FeatureSet::from_iter([feature]);
    if feature == Feature::ScalarBlockLayout {
        set.insert_all(implied_by(Feature::UniformBufferStandardLayout));
    } else if let Feature::Capability(capability) = feature {
        for required in Operand::Capability(capability).required_capabilities() {
            set.insert_all(implied_by(required.into()));
        }
    }
    set
}
