//! Shows the newest `spirv-val` every module that a desk's server has made, by whatever route.

use std::{
    fs,
    path::{Path, PathBuf},
    thread,
};

use spvc_drivers::newest_validator;
use spvc_khronos::{BlockLayout, validate};

use crate::desk::{Desk, words};

/// What stands before the module in an entry of the disk cache.
const ENTRY_HEADER_BYTES: usize = 40;
const MAGIC_NUMBER: u32 = 0x0723_0203;

/// An entry does not name its target, so the first of these that takes the module stands for it.
const ENVIRONMENTS: [&str; 10] = [
    "vulkan1.0",
    "vulkan1.1",
    "vulkan1.1spv1.4",
    "vulkan1.2",
    "vulkan1.3",
    "vulkan1.4",
    "opengl4.5",
    "opencl1.2",
    "opencl2.0",
    "opencl2.2",
];

impl Drop for Desk {
    fn drop(&mut self) {
        if thread::panicking() {
            return;
        }
        // The server writes its last entries as it stops.
        self.server.terminate();
        newest_validator::turn_on();
        for file in files_in(&self.server.cache_folder()) {
            let stored = fs::read(file).unwrap();
            let module = words(stored.get(ENTRY_HEADER_BYTES..).unwrap_or_default());
            if module.first() == Some(&MAGIC_NUMBER) {
                let takes = |name: &&str| {
                    validate(&module, name.parse().unwrap(), BlockLayout::Scalar).is_ok()
                };
                let environment = ENVIRONMENTS.into_iter().find(takes);
                let environment = environment.expect("the server stores only valid modules");
                newest_validator::check(&module, environment, true).unwrap();
            }
        }
    }
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|it| it.path());
    paths
        .flat_map(|path| {
            if path.is_dir() {
                files_in(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}
