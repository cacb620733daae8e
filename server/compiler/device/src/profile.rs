//! Reads the Vulkan Profiles schema, which `vulkaninfo --json` and gpuinfo.org write too.

mod block;
mod shapes;

use crate::built_in;
use crate::device::{Device, Facts};
use block::Block;
use serde::Deserialize;
use serde::de::IgnoredAny;
use std::collections::{BTreeMap, BTreeSet};

/// Some ten times the largest real description.
pub const MAX_DESCRIPTION_BYTES: usize = 8 << 20;
/// The most blocks of capabilities and parents that a profile may name, with those of its parents.
const MOST_PARTS: usize = 1024;

/// Why a text is not one device. It reads on from the text's name and a colon.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ProfileError(String);

#[derive(Deserialize)]
#[serde(expecting = "an object with `profiles` and `capabilities`")]
pub(crate) struct Profiles {
    #[serde(default)]
    capabilities: BTreeMap<String, Block>,
    #[serde(default)]
    profiles: BTreeMap<String, Profile>,
    #[serde(rename = "VkPhysicalDeviceProperties")]
    older_format: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Profile {
    #[serde(rename = "api-version")]
    api_version: String,
    #[serde(default)]
    capabilities: Vec<Capabilities>,
    /// Those that it inherits from.
    #[serde(default)]
    profiles: Vec<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a name in `capabilities`, or a list of them")]
enum Capabilities {
    One(String),
    AnyOf(Vec<String>),
}

impl Device {
    /// `profile` chooses among several in the text.
    pub fn read(text: &[u8], profile: Option<&str>) -> Result<Self, ProfileError> {
        let profiles = Profiles::read(text)?;
        let listed = || {
            let names: Vec<_> = profiles.names().take(32).collect();
            format!("{names:?}")
        };
        match (profile, &profiles.names().collect::<Vec<_>>()[..]) {
            (_, []) if profiles.older_format.is_some() => refuse(
                "it is from a vulkaninfo older than 1.3.204, which leaves out most features; use a newer one",
            ),
            (_, []) => refuse(
                "it has no `profiles`, so it is not the output of `vulkaninfo --json`, a Vulkan profile or gpuinfo.org's profile of a device",
            ),
            (Some(name), names) if !names.contains(&name) => {
                refuse(format!("it has no profile {name:?}, only {}", listed()))
            }
            (Some(name), _) | (None, &[name]) => profiles.device(name),
            (None, _) => refuse(format!(
                "it is ambiguous, since it has several profiles: {}; choose one, as in FILE#PROFILE",
                listed()
            )),
        }
    }
}

impl Profiles {
    pub(crate) fn read(text: &[u8]) -> Result<Self, ProfileError> {
        // This follows a byte-order mark, and PowerShell's `>` writes UTF-16.
        let (text, ..) = encoding_rs::UTF_8.decode(text);
        serde_json::from_str(&text)
            .or_else(|error| refuse(format!("it is not a Vulkan profile in JSON: {error}")))
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.profiles.keys().map(String::as_str)
    }

    pub(crate) fn device(&self, name: &str) -> Result<Device, ProfileError> {
        let (mut facts, mut minor, mut parts) = (Facts::default(), 0, 0);
        let (mut pending, mut seen) = (vec![name], BTreeSet::from([name]));
        let mut blocks = BTreeMap::new();
        while let Some(name) = pending.pop() {
            let Some(profile) = self.profiles.get(name) else {
                let Some(parent) = built_in::named(name) else {
                    return refuse(format!(
                        "it inherits from {name:?}, which is neither in it nor built in"
                    ));
                };
                facts.add(&parent.facts);
                minor = minor.max(parent.minor());
                continue;
            };
            minor = minor.max(profile.minor()?);
            pending
                .extend((profile.profiles.iter().map(String::as_str)).filter(|it| seen.insert(it)));
            parts += profile.profiles.len();
            for choices in profile.capabilities.iter().map(Capabilities::names) {
                parts += choices.len();
                if parts > MOST_PARTS {
                    return refuse(format!("it has too many parts: the limit is {MOST_PARTS}"));
                }
                let mut common = None::<Facts>;
                for choice in choices {
                    if !blocks.contains_key(choice) {
                        blocks.insert(choice, self.facts(choice)?);
                    }
                    let own = &blocks[choice];
                    common.get_or_insert_with(|| own.clone()).keep_common(own);
                }
                facts.add(&common.unwrap_or_default());
            }
        }
        // A tool can be newer than the driver that it describes.
        let reported = facts.properties.remove(block::API_VERSION);
        let reported = reported
            .filter(|it| it >> 22 == 1)
            .map(|it| (it >> 12 & 0xff) as u8);
        let name = name.chars().take(200).collect();
        Ok(Device::new(
            name,
            minor.min(reported.unwrap_or(minor)),
            facts,
        ))
    }

    fn facts(&self, name: &str) -> Result<Facts, ProfileError> {
        match self.capabilities.get(name) {
            Some(block) => block.facts(),
            None => refuse(format!("its `capabilities` have no {name:?}")),
        }
    }
}

impl Profile {
    fn minor(&self) -> Result<u8, ProfileError> {
        let version = &self.api_version;
        let minor = || version.strip_prefix("1.")?.split('.').next()?.parse().ok();
        minor().map_or_else(
            || refuse(format!("{version:?} is not a version of Vulkan")),
            Ok,
        )
    }
}

impl Capabilities {
    fn names(&self) -> &[String] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::AnyOf(names) => names,
        }
    }
}

fn refuse<T>(reason: impl Into<String>) -> Result<T, ProfileError> {
    Err(ProfileError(reason.into()))
}
