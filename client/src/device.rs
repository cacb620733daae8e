//! Devices to compile for.

use std::{
    fs::{self, File},
    io::{self, BufReader},
    path::{Path, PathBuf},
};

use crate::{name_to_path, path_to_name, proto::Device};

/// Enough for BLAKE3 to work on 16 chunks at once.
const PIECE_BYTES: usize = 16 << 10;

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

/// Like [`read_device`], but keeps only the hash of a large file, which [`Client`](crate::Client) reads again if the
/// server lacks it. Holding the file would take a tenth of a short process's time.
pub fn hash_device(file_or_name: impl AsRef<Path>) -> io::Result<Device> {
    let (path, profile) = split_fragment(file_or_name.as_ref());
    if !fs::metadata(&path).is_ok_and(|it| it.is_file() && it.len() > PIECE_BYTES as u64) {
        return read_device(file_or_name);
    }
    let (mut hasher, mut file) = (
        blake3::Hasher::new(),
        BufReader::with_capacity(PIECE_BYTES, File::open(&path)?),
    );
    io::copy(&mut file, &mut hasher)?;
    Ok(Device {
        name: path_to_name(&path),
        blake3: hasher.finalize().to_string(),
        profile,
        ..Device::default()
    })
}

/// Gives its description to a device that [`hash_device`] made, unless the file has changed since.
pub(crate) fn read_again(device: &mut Device) {
    let path = name_to_path(&device.name);
    if device.description.is_empty()
        && !device.blake3.is_empty()
        && path.is_file()
        && let Ok(description) = fs::read(path)
        && blake3::hash(&description).to_hex()[..] == device.blake3
    {
        device.description = description.into();
    }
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
