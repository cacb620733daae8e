//! What one device has.

use crate::limits;
use crate::registry::{self, Way};
use serde::{Deserialize, Serialize};
use spvc_codegen::{Environment, MatrixShape};
use std::collections::{BTreeMap, BTreeSet};

pub(crate) const OPERATIONS: &str = "subgroupSupportedOperations";
pub(crate) const STAGES: &str = "subgroupSupportedStages";
pub(crate) const QUADS_EVERYWHERE: &str = "subgroupQuadOperationsInAllStages";
pub(crate) const SUBGROUP_SIZES: [&str; 3] = ["subgroupSize", "minSubgroupSize", "maxSubgroupSize"];

/// A real device, or all the devices that meet a profile.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Device {
    name: String,
    /// It has Vulkan 1.N.
    minor: u8,
    pub(crate) facts: Facts,
}

/// What a description says that bears on shaders.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Facts {
    pub(crate) extensions: BTreeSet<String>,
    /// It also holds those that are said to be lacking.
    pub(crate) features: BTreeMap<String, bool>,
    /// Limits, sets of flags, and 0 or 1.
    pub(crate) properties: BTreeMap<String, u64>,
    /// Of its cooperative matrices, if they are known.
    pub(crate) shapes: Option<BTreeSet<MatrixShape>>,
}

impl Device {
    /// Adds what the facts leave out and their version and extensions require.
    pub(crate) fn new(name: String, minor: u8, facts: Facts) -> Self {
        let minor = minor.min(4);
        let mut device = Self { name, minor, facts };
        for (by, feature) in registry::REQUIRED {
            if device.has(*by) {
                let features = &mut device.facts.features;
                features.entry((*feature).into()).or_insert(true);
            }
        }
        let flag = |name| registry::flag(name).expect("the registry has it");
        let subgroups = [
            (OPERATIONS, flag("VK_SUBGROUP_FEATURE_BASIC_BIT")),
            (STAGES, flag("VK_SHADER_STAGE_COMPUTE_BIT")),
        ];
        for (name, least) in subgroups {
            let stated = device.facts.properties.entry(name.into()).or_default();
            // A driver of Vulkan 1.0 may report subgroups, but takes no SPIR-V that has them.
            *stated = if minor == 0 { 0 } else { *stated | least };
        }
        device
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn environment(&self) -> Environment {
        Environment::ALL[usize::from(self.minor)]
    }

    /// The limits that modules are checked against.
    pub fn limits(&self) -> impl Iterator<Item = (&'static str, u64)> {
        limits::names().map(|name| (name, self.limit(name)))
    }

    /// The smallest and the largest size of a subgroup, if the description has any.
    pub fn subgroup_sizes(&self) -> Option<(u32, u32)> {
        let [usual, least, most] = SUBGROUP_SIZES.map(|it| self.stated(it).filter(|it| *it > 0));
        Some((least.or(usual)? as u32, most.or(usual)? as u32))
    }

    pub(crate) fn minor(&self) -> u8 {
        self.minor
    }

    pub(crate) fn limit(&self, name: &str) -> u64 {
        (self.stated(name)).unwrap_or_else(|| limits::required(name, self.minor))
    }

    pub(crate) fn stated(&self, property: &str) -> Option<u64> {
        self.facts.properties.get(property).copied()
    }

    pub(crate) fn has(&self, way: Way) -> bool {
        match way {
            Way::Version(minor) => minor <= self.minor,
            Way::Extension(name) => self.facts.extensions.contains(name),
            Way::Feature(name) => self.has_feature(name),
            Way::Property(name, flag) => self.has_flag(name, flag),
        }
    }

    pub(crate) fn has_feature(&self, name: &str) -> bool {
        self.facts.features.get(name) == Some(&true)
    }

    pub(crate) fn has_flag(&self, property: &str, flag: &str) -> bool {
        self.stated(property).unwrap_or(0) & registry::flag(flag).unwrap_or(0) != 0
    }

    /// Whether it has a target's feature, in any way.
    pub(crate) fn supports(&self, name: &str) -> bool {
        registry::ways(name).iter().any(|it| self.has(*it))
    }
}

impl Facts {
    /// What a device has that meets both.
    pub(crate) fn add(&mut self, other: &Self) {
        self.extensions.extend(other.extensions.iter().cloned());
        if let Some(shapes) = &other.shapes {
            self.shapes.get_or_insert_default().extend(shapes);
        }
        for (name, has) in &other.features {
            *self.features.entry(name.clone()).or_default() |= has;
        }
        for (name, &value) in &other.properties {
            let known = self.properties.entry(name.clone()).or_insert(value);
            *known = match &**name {
                OPERATIONS | STAGES => *known | value,
                _ => value.max(*known),
            };
        }
    }

    /// What a device is sure to have that meets either.
    pub(crate) fn keep_common(&mut self, other: &Self) {
        self.extensions.retain(|it| other.extensions.contains(it));
        self.shapes = common_shapes(self.shapes.take(), &other.shapes);
        (self.features).retain(|name, has| other.features.get(name) == Some(has));
        self.properties.retain(|name, value| {
            let other = other.properties.get(name);
            other
                .inspect(|it| *value = weaker(name, *value, **it))
                .is_some()
        });
    }
}

/// What a property is at least, if it has one of two values.
pub(crate) fn weaker(property: &str, one: u64, other: u64) -> u64 {
    match property {
        OPERATIONS | STAGES => one & other,
        _ => one.min(other),
    }
}

pub(crate) fn common_shapes(
    one: Option<BTreeSet<MatrixShape>>,
    other: &Option<BTreeSet<MatrixShape>>,
) -> Option<BTreeSet<MatrixShape>> {
    Some(&one? & other.as_ref()?)
}
