//! From a module's needs to what its host must enable.

use crate::Devices;
use crate::registry::{self, INSTANCE_EXTENSIONS, Way};
use spvc_codegen::{Api, Target};
use spvc_spirv::reflection::{Need, VulkanSetup};

impl Devices {
    /// `None` for another API. Where Vulkan has several ways to meet a need, it takes one that all
    /// the devices have.
    pub fn setup(&self, needs: &[Need], target: &Target) -> Option<VulkanSetup> {
        if target.api() != Api::Vulkan {
            return None;
        }
        let mut setup = Setup {
            devices: self,
            made: VulkanSetup {
                minor: target.environment().version().1,
                ..VulkanSetup::default()
            },
        };
        // The needs with the fewest ways come first, since they may meet the others too.
        let mut needs: Vec<_> = needs.iter().collect();
        needs.sort_by_key(|need| match need {
            Need::OfTarget(name) if name.starts_with("SPV_") => 0,
            Need::OfTarget(_) => 2,
            _ => 1,
        });
        for need in needs {
            match need {
                Need::OfTarget(name) => setup.add_any(registry::ways(name)),
                Need::Feature(name) => setup.add_feature(name),
                Need::Extension(name) => setup.add_extension(name),
                Need::Property(name, value) => setup.add_property(name, value),
                Need::SubgroupSize(size) => setup.add_property("subgroupSize>", &size.to_string()),
            }
        }
        let mut made = setup.made;
        made.features.sort_unstable();
        made.extensions.sort_unstable();
        made.instance_extensions.sort_unstable();
        made.properties.sort_unstable();
        Some(made)
    }
}

struct Setup<'a> {
    devices: &'a Devices,
    made: VulkanSetup,
}

impl Setup<'_> {
    fn add_any(&mut self, ways: &[Way]) {
        if ways.iter().any(|it| self.has(*it)) {
            return;
        }
        let is_open = |way: &&Way| match way {
            Way::Version(_) => false,
            Way::Feature(name) => registry::vulkan_feature(name)
                .is_some_and(|it| it.core_since <= self.made.minor || !it.extensions.is_empty()),
            _ => true,
        };
        let open = ways.iter().filter(is_open);
        match open.min_by_key(|it| !self.do_all_have(**it)) {
            Some(Way::Extension(name)) => self.add_extension(name),
            Some(Way::Feature(name)) => self.add_feature(name),
            Some(Way::Property(name, value)) => self.add_property(name, value),
            Some(Way::Version(_)) | None => {}
        }
    }

    fn has(&self, way: Way) -> bool {
        let made = &self.made;
        match way {
            Way::Version(minor) => minor <= made.minor,
            Way::Extension(name) => made.extensions.iter().any(|it| it == name),
            Way::Feature(name) => registry::vulkan_feature(name)
                .is_some_and(|feature| made.features.iter().any(|it| it.0 == feature.member)),
            Way::Property(name, value) => made.properties.contains(&format!("{name}={value}")),
        }
    }

    fn do_all_have(&self, way: Way) -> bool {
        self.devices.0.iter().all(|it| it.has(way))
    }

    fn add_feature(&mut self, name: &str) {
        let Some(feature) = registry::vulkan_feature(name) else {
            return;
        };
        let is_core = feature.core_since <= self.made.minor;
        let (own, of_version) = feature.structs;
        let structure = if is_core && self.made.minor >= 2 {
            of_version
        } else {
            own
        };
        add_once(
            &mut self.made.features,
            (feature.member.into(), structure.into()),
        );
        if !is_core {
            let ways: Vec<_> = feature
                .extensions
                .iter()
                .map(|it| Way::Extension(it))
                .collect();
            self.add_any(&ways);
        }
        // Vulkan 1.0 has no other way to enable a feature that is not its own.
        if self.made.minor == 0 && !is_core {
            self.add_extension("VK_KHR_get_physical_device_properties2");
        }
    }

    fn add_extension(&mut self, name: &str) {
        let minor = self.made.minor;
        let dependencies = registry::dependencies(name).unwrap_or_default().iter();
        let needed = dependencies.filter(|it| minor <= it.1).map(|it| it.0);
        for name in needed.chain([name]) {
            match INSTANCE_EXTENSIONS.contains(&name) {
                true => add_once(&mut self.made.instance_extensions, name.into()),
                false => add_once(&mut self.made.extensions, name.into()),
            }
        }
    }

    fn add_property(&mut self, name: &str, value: &str) {
        add_once(&mut self.made.properties, format!("{name}={value}"));
    }
}

fn add_once<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}
