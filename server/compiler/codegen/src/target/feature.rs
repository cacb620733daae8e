//! Features by name, and sets of them. The list comes from the SPIR-V grammar.

use rspirv::dr::Operand;
use rspirv::spirv::Capability;
use std::fmt;
use std::sync::LazyLock;

/// Something that a device may or may not have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Feature {
    Capability(Capability),
    ScalarBlockLayout,
}

impl Feature {
    /// Every feature of any environment, in the order of SPIR-V's numbers.
    pub fn all() -> impl Iterator<Item = Self> {
        CATALOGUE.iter().map(|entry| entry.feature)
    }

    /// Finds a feature by its name in any letter case, with or without underscores.
    pub fn named(name: &str) -> Option<Self> {
        let plain = name.replace('_', "");
        let entry = CATALOGUE
            .iter()
            .find(|entry| entry.name.eq_ignore_ascii_case(&plain));
        // The grammar also knows some capabilities by older names.
        let alias = || name.parse().ok().map(Self::Capability);
        entry.map(|entry| entry.feature).or_else(alias)
    }

    pub fn name(self) -> &'static str {
        &CATALOGUE[self.index()].name
    }

    /// This feature, and all that declaring it declares too.
    pub(super) fn implied(self) -> FeatureSet {
        CATALOGUE[self.index()].implied
    }

    /// The extensions that offer this feature, where it is not part of the core.
    pub(super) fn extensions(self) -> &'static [&'static str] {
        &CATALOGUE[self.index()].extensions
    }

    fn index(self) -> usize {
        FEATURES.partition_point(|feature| *feature < self)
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct FeatureSet([u64; 8]);

impl FeatureSet {
    pub(super) fn contains(&self, feature: impl Into<Feature>) -> bool {
        self.bit(feature.into().index())
    }

    pub(super) fn iter(self) -> impl Iterator<Item = Feature> {
        (0..).zip(self.0).flat_map(|(at, word): (usize, u64)| {
            let without_lowest = |rest: &u64| Some(rest & rest.wrapping_sub(1));
            let rests = std::iter::successors(Some(word), without_lowest).take_while(|&it| it != 0);
            rests.map(move |rest| FEATURES[at * 64 + rest.trailing_zeros() as usize])
        })
    }

    pub(super) fn insert_all(&mut self, other: Self) {
        for (word, other) in self.0.iter_mut().zip(other.0) {
            *word |= other;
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
    implied: FeatureSet,
    extensions: Vec<&'static str>,
}

/// Sorted. The grammar has no list of capabilities, but it tells which numbers are one.
static FEATURES: LazyLock<Vec<Feature>> = LazyLock::new(|| {
    let capabilities = (0..8192).filter_map(Capability::from_u32);
    let features = capabilities.map(Feature::Capability);
    features.chain([Feature::ScalarBlockLayout]).collect()
});

static CATALOGUE: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let describe = |&feature| match feature {
        Feature::Capability(capability) => Entry {
            feature,
            name: format!("{capability:?}"),
            implied: implied_by(capability),
            extensions: Operand::Capability(capability).required_extensions(),
        },
        Feature::ScalarBlockLayout => Entry {
            feature,
            name: format!("{feature:?}"),
            implied: FeatureSet::from_iter([feature]),
            extensions: Vec::new(),
        },
    };
    FEATURES.iter().map(describe).collect()
});

fn implied_by(capability: Capability) -> FeatureSet {
    let mut set = FeatureSet::from_iter([capability]);
    for required in Operand::Capability(capability).required_capabilities() {
        set.insert_all(implied_by(required));
    }
    set
}
