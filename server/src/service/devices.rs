//! Finds a request's devices. Those that have been read are kept, so that a client can send a hash in
//! place of a description.

use std::sync::Arc;

use moka::sync::Cache;
use spvc_driver::{Device, Devices};
use spvc_proto::v1::{self, MissingInclude};

use crate::failure::{Failure, Kind};

/// Room for all the devices of a request, twice. Each takes some 20 KiB.
const MOST_KEPT: u64 = 2 * crate::wire::MAX_DEVICES as u64;

/// By the hash of a description, and the profile in it.
pub(super) struct KnownDevices(Cache<(String, String), Arc<Device>>);

impl KnownDevices {
    pub(super) fn new() -> Self {
        let policy = moka::policy::EvictionPolicy::lru();
        Self(
            Cache::builder()
                .max_capacity(MOST_KEPT)
                .eviction_policy(policy)
                .build(),
        )
    }

    /// They must have their hashes. This takes as long as their descriptions are.
    pub(super) fn find(&self, devices: &[v1::Device]) -> Result<Devices, Failure> {
        let (mut found, mut missing) = (Vec::new(), Vec::new());
        for device in devices {
            match self.find_one(device)? {
                Some(device) => found.push(device),
                None => missing.push(MissingInclude {
                    name: device.name.clone(),
                    directive: None,
                    blake3: device.blake3.clone(),
                }),
            }
        }
        if let Some(first) = missing.first() {
            let detail = format!(
                "the server needs the description of the device {:?}",
                first.name
            );
            return Err(Failure {
                missing_includes: missing,
                ..Kind::MissingIncludes.because(detail)
            });
        }
        Ok(Devices(found))
    }

    /// `None` if only the hash of an unknown description has come.
    fn find_one(&self, device: &v1::Device) -> Result<Option<Arc<Device>>, Failure> {
        let v1::Device {
            name,
            description,
            blake3: hash,
            profile,
        } = device;
        if hash.is_empty() {
            return Device::built_in(name)
                .map(Some)
                .ok_or_else(|| unknown(name));
        }
        let key = (hash.clone(), profile.clone());
        let known = self.0.get(&key);
        if known.is_some() || (description.is_empty() && **hash != *blake3::hash(b"").to_hex()) {
            return Ok(known);
        }
        let read = Device::read(description, Some(&**profile).filter(|it| !it.is_empty()));
        let read = read.map_err(|error| {
            Kind::UnknownTarget.because(format!("the device {name:?}: {error}"))
        })?;
        let read = Arc::new(read);
        self.0.insert(key, read.clone());
        Ok(Some(read))
    }
}

/// What it takes to read the descriptions that a request has, as the bytes of a source that take as long.
pub(super) fn time_to_read(devices: &[v1::Device]) -> usize {
    devices.iter().map(|it| it.description.len() + 512).sum()
}

fn unknown(name: &str) -> Failure {
    let names: Vec<_> = spvc_device::built_in_devices()
        .iter()
        .map(|it| it.name())
        .collect();
    Kind::UnknownTarget.because(format!(
        "no device is called {name:?}; the built-in ones are {}",
        names.join(", ")
    ))
}
