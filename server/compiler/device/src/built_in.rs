//! The devices that have a name: Khronos's roadmap profiles, and Android's.
//!
//! `android.json` has those of Android's requirements that bear on shaders and go beyond their version
//! of Vulkan.

use crate::Device;
use crate::profile::Profiles;
use std::sync::{Arc, LazyLock};

const FILES: [&str; 2] = [
    include_str!("built_in/roadmap.json"),
    include_str!("built_in/android.json"),
];

/// In order of name within each publisher.
pub fn built_in_devices() -> &'static [Arc<Device>] {
    static DEVICES: LazyLock<Vec<Arc<Device>>> = LazyLock::new(|| {
        let devices_in = |file: &str| {
            let profiles = Profiles::read(file.as_bytes()).expect("the file is a profile");
            let device = |name| Arc::new(profiles.device(name).expect("the file is whole"));
            profiles.names().map(device).collect::<Vec<_>>()
        };
        FILES.into_iter().flat_map(devices_in).collect()
    });
    &DEVICES
}

/// Takes any letter case.
pub(crate) fn named(name: &str) -> Option<&'static Arc<Device>> {
    let mut devices = built_in_devices().iter();
    devices.find(|it| it.name().eq_ignore_ascii_case(name))
}

impl Device {
    pub fn built_in(name: &str) -> Option<Arc<Self>> {
        named(name).cloned()
    }
}
