//! Devices to compile for.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use crate::{name_to_path, path_to_name, proto::Device};

/// The device that a file describes: the output of `vulkaninfo --json`, a Vulkan profile, or
/// gpuinfo.org's profile of a device. `FILE#PROFILE` chooses among several profiles in one file.
///
/// If there is no such file, a name with no dot and no slash is that of a built-in device, such as
/// `VP_KHR_roadmap_2022`.
pub fn read_device(file_or_name: impl AsRef<Path>) -> io::Result<Device> {
    let (path, profile) = split_fragment(file_or_name.as_ref());
    let name = path_to_name(&path);
    let description = match fs::read(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound && !name.contains(['.', '/']) => {
            return Ok(Device {
                name,
                ..Device::default()
            });
        }
        result => result?,
    };
    Ok(Device {
        name,
        blake3: blake3::hash(&description).to_string(),
        description: description.into(),
        profile,
    })
}

/// Takes `FILE#FRAGMENT` apart. The fragment is empty if there is none, or a file has the whole name.
pub fn split_fragment(path: &Path) -> (PathBuf, String) {
    match path_to_name(path)
        .rsplit_once('#')
        .filter(|_| !path.exists())
    {
        Some((file, fragment)) if !fragment.contains('/') => (name_to_path(file), fragment.into()),
        _ => (path.into(), String::new()),
    }
}
