//! What Vulkan's registry says about shaders. `generate.py` makes the tables.
//!
//! | Table | Each row |
//! |---|---|
//! | `WAYS` | A capability or an extension of SPIR-V, and the ways to have it |
//! | `FEATURES` | A feature, in order of name |
//! | `RENAMED` | A struct, a member, and the feature's name here, since another struct has that member too |
//! | `REQUIRED` | A version or an extension, and a feature that comes with it |
//! | `EXTENSIONS` | An extension, in order of name, and each that it depends on up to some minor version |
//! | `FLAGS` | The name of a bit, in order, and its value |

use foldhash::HashMap;
use rspirv::spirv::Capability;
use spvc_codegen::Feature;
use std::sync::LazyLock;

include!("registry/tables.rs");

/// One way in which a device can have something of SPIR-V.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Way {
    /// Vulkan 1.N.
    Version(u8),
    Extension(&'static str),
    Feature(&'static str),
    /// A property, and the flag that it has or `VK_TRUE`.
    Property(&'static str, &'static str),
}

pub(crate) struct VulkanFeature {
    pub(crate) name: &'static str,
    /// Its name in its struct.
    pub(crate) member: &'static str,
    /// The minor version from which it needs no extension.
    pub(crate) core_since: u8,
    /// The struct that holds it, and the one that does so from Vulkan 1.2 on if it is in the core.
    pub(crate) structs: (&'static str, &'static str),
    /// Those that offer it, the best first.
    pub(crate) extensions: &'static [&'static str],
}

const fn feature(
    name: &'static str,
    member: &'static str,
    core_since: u8,
    structs: (&'static str, &'static str),
    extensions: &'static [&'static str],
) -> VulkanFeature {
    VulkanFeature {
        name,
        member,
        core_since,
        structs,
        extensions,
    }
}

/// The ways to have a target's feature, by its own name for that. None if Vulkan has no such thing.
pub(crate) fn ways(name: &str) -> &'static [Way] {
    static BY_NAME: LazyLock<HashMap<&str, &[Way]>> = LazyLock::new(|| {
        // The registry has some capabilities under another name than the grammar's first.
        let own_name = |name: &'static str| {
            let capability = name.parse::<Capability>();
            capability.map_or(name, |it| Feature::from(it).name())
        };
        WAYS.iter().map(|it| (own_name(it.0), it.1)).collect()
    });
    BY_NAME.get(name).copied().unwrap_or_default()
}

pub(crate) fn vulkan_feature(name: &str) -> Option<&'static VulkanFeature> {
    let found = FEATURES.binary_search_by_key(&name, |it| it.name);
    Some(&FEATURES[found.ok()?])
}

/// `None` for an extension that has no bearing on shaders.
pub(crate) fn dependencies(extension: &str) -> Option<&'static [(&'static str, u8)]> {
    let found = EXTENSIONS.binary_search_by_key(&extension, |it| it.0);
    Some(EXTENSIONS[found.ok()?].1)
}

/// The bit of this name. `VK_TRUE` counts as one.
pub(crate) fn flag(name: &str) -> Option<u64> {
    let found = FLAGS.binary_search_by_key(&name, |it| it.0).ok();
    (found.map(|it| FLAGS[it].1)).or((name == "VK_TRUE").then_some(1))
}

/// The properties that enable something of SPIR-V. One may come several times.
pub(crate) fn enabling_properties() -> impl Iterator<Item = &'static str> {
    let ways = WAYS.iter().flat_map(|it| it.1);
    ways.filter_map(|way| match way {
        Way::Property(name, _) => Some(*name),
        _ => None,
    })
}
