//! One entry of a profile's `capabilities`.
//!
//! A feature or a property can stand in several structs: its extension's, under any of its names, and
//! its version's. So each is known by its member's name.

use super::shapes::{self, Listed};
use super::{ProfileError, refuse};
use crate::device::{Facts, OPERATIONS, QUADS_EVERYWHERE, STAGES, SUBGROUP_SIZES, weaker};
use crate::{limits, registry};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

pub(super) const API_VERSION: &str = "apiVersion";

type Structs = BTreeMap<String, Map<String, Value>>;

/// Its formats and queues, which are most of a file, are skipped.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Block {
    extensions: BTreeMap<String, IgnoredAny>,
    features: Structs,
    properties: Structs,
    #[serde(rename = "cooperativeMatrixProperties")]
    shapes: Option<Vec<Listed>>,
}

/// The properties that bear on shaders.
static PROPERTIES: LazyLock<BTreeSet<&str>> = LazyLock::new(|| {
    let own = [API_VERSION, STAGES, QUADS_EVERYWHERE].into_iter();
    let own = own
        .chain(SUBGROUP_SIZES)
        .chain(registry::enabling_properties());
    own.chain(limits::names())
        .chain(limits::names_after_bind())
        .collect()
});

impl Block {
    pub(super) fn facts(&self) -> Result<Facts, ProfileError> {
        let extensions = self.extensions.keys();
        let extensions = extensions.filter(|it| registry::dependencies(it).is_some());
        let driver = || {
            self.properties
                .values()
                .find_map(|it| it.get("driverID")?.as_str())
        };
        Ok(Facts {
            shapes: match &self.shapes {
                Some(listed) => Some(listed.iter().filter_map(Listed::shape).collect()),
                None => driver().and_then(shapes::of_driver),
            },
            extensions: extensions.cloned().collect(),
            features: self.features()?,
            properties: self.properties()?,
        })
    }

    fn features(&self) -> Result<BTreeMap<String, bool>, ProfileError> {
        let mut stated = BTreeMap::new();
        for (structure, member, value) in members(&self.features, "features") {
            let mut renamed = registry::RENAMED.iter();
            let renamed = renamed.find(|it| (it.0, it.1) == (structure, member));
            let name = renamed.map_or(member, |it| it.2);
            if registry::vulkan_feature(name).is_some() {
                let has = number(name, value)? != 0;
                let (known, first) = *stated.entry(name).or_insert((has, structure));
                if known != has {
                    return refuse(format!(
                        "it is ambiguous, since {first} and {structure} disagree about {name}"
                    ));
                }
            }
        }
        Ok(stated
            .into_iter()
            .map(|(name, (has, _))| (name.into(), has))
            .collect())
    }

    /// Where two structs disagree, the weaker counts: many of gpuinfo.org's exports have every float control
    /// as true in the extension's struct, and the truth in the version's.
    fn properties(&self) -> Result<BTreeMap<String, u64>, ProfileError> {
        let mut stated = BTreeMap::<String, u64>::new();
        let mut insert = |name: &str, value| {
            let number = number(name, value)?;
            let known = stated.entry(name.into()).or_insert(number);
            *known = weaker(name, *known, number);
            Ok(())
        };
        // NVIDIA's own mesh shaders and ray tracing have limits of the same names as the common ones.
        let all = members(&self.properties, "limits");
        for (structure, member, value) in all.filter(|it| !it.0.ends_with("NV")) {
            let name = match (structure, member) {
                ("VkPhysicalDeviceSubgroupProperties", "supportedOperations") => OPERATIONS,
                ("VkPhysicalDeviceSubgroupProperties", "supportedStages") => STAGES,
                (_, "quadOperationsInAllStages") => QUADS_EVERYWHERE,
                _ => member,
            };
            if PROPERTIES.contains(name) {
                insert(name, value)?;
            } else if PROPERTIES.contains(&*format!("{name}[0]")) {
                let Some(axes @ [_, _, _]) = value.as_array().map(Vec::as_slice) else {
                    return refuse(format!("its {name} is not a list of three numbers"));
                };
                for (axis, value) in axes.iter().enumerate() {
                    insert(&format!("{name}[{axis}]"), value)?;
                }
            }
        }
        Ok(stated)
    }
}

/// Each struct's name with each of its members. The members of `inner` count as the struct's own, as do
/// those of the struct that a `...2` wraps.
fn members<'a>(
    structs: &'a Structs,
    inner: &'static str,
) -> impl Iterator<Item = (&'a str, &'a str, &'a Value)> {
    structs.iter().flat_map(move |(structure, members)| {
        let object = |of: &'a Map<String, Value>, name| of.get(name)?.as_object();
        let members = object(members, "properties").unwrap_or(members);
        let all = members
            .iter()
            .chain(object(members, inner).into_iter().flatten());
        all.map(move |(member, value)| (&**structure, &**member, value))
    })
}

/// The value of a feature or a property.
fn number(name: &str, value: &Value) -> Result<u64, ProfileError> {
    let number = match value {
        Value::Bool(is_true) => Some(u64::from(*is_true)),
        Value::Number(number) => number.as_u64(),
        Value::String(digits) => digits.parse().ok(),
        // Tools list `VK_SHADER_STAGE_ALL` if any of its bits is set, so only single bits count.
        Value::Array(names) if [OPERATIONS, STAGES].contains(&name) => {
            names.iter().try_fold(0, |all, name| {
                Some(all | registry::flag(name.as_str()?).unwrap_or(0))
            })
        }
        _ => None,
    };
    number.map_or_else(|| refuse(format!("its {name} cannot be {value}")), Ok)
}
