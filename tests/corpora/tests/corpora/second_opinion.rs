//! When a fixture is dropped, runs the newest `spirv-val` on every module in its server's disk cache.

use std::{
    fs,
    path::{Path, PathBuf},
    thread,
};

use spvc_codegen::Capability;
use spvc_drivers::newest_validator;
use spvc_harness::words;
use spvc_khronos::{BlockLayout, validate};

use crate::fixture::{Fixture, request};

/// The size of the header of an entry of the disk cache.
const ENTRY_HEADER_BYTES: usize = 40;
/// After it come the module's length and its words.
const MODULE_TAG: &[u8] = b"refl";

/// An entry does not name its target, so it is checked for the first of these in which it is valid.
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

impl Drop for Fixture {
    fn drop(&mut self) {
        if thread::panicking() {
            return;
        }
        newest_validator::turn_on();
        for module in self.stored_modules() {
            let takes =
                |name: &&str| validate(&module, name.parse().unwrap(), BlockLayout::Scalar).is_ok();
            let environment = ENVIRONMENTS.into_iter().find(takes);
            let environment = environment.expect("the server stores only valid modules");
            newest_validator::check(&module, environment, true).unwrap();
        }
    }
}

impl Fixture {
    /// Stops the server, so that it writes its last entries, and reads the modules in its disk cache.
    fn stored_modules(&mut self) -> Vec<Vec<u32>> {
        self.server.terminate();
        let module = |file| {
            let entry = fs::read(file).unwrap();
            let rest = entry.get(ENTRY_HEADER_BYTES..)?.strip_prefix(MODULE_TAG)?;
            let (length, rest) = rest.split_first_chunk()?;
            Some(words(&rest[..u32::from_le_bytes(*length) as usize]))
        };
        let files = files_in(&self.server.cache_folder());
        files.into_iter().filter_map(module).collect()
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

#[test]
fn the_newest_validator_sees_each_module_and_can_refuse_one() {
    let mut fixture = Fixture::new();
    let source = r#"kernel k(u: buffer<u32>) workgroup(1) { u[0] = spirv<u32>("OpUDot", u[0], u[1], u32(0)) }"#;
    let mut job = request("kir", source);
    job.target = "vulkan1.3".into();
    let mut module = words(&fixture.compile(job).module);
    assert_eq!(fixture.stored_modules(), std::slice::from_ref(&module));
    fixture.server.restart();

    // The validator that spvc links accepts the module without this capability.
    let declaration = [2 << 16 | 17, Capability::DotProductInput4x8BitPacked as u32];
    let at = module.windows(2).position(|it| it == declaration).unwrap();
    module.drain(at..at + 2);
    newest_validator::turn_on();
    let error = newest_validator::check(&module, "vulkan1.3", false).unwrap_err();
    assert!(
        error.to_string().contains("DotProductInput4x8BitPacked"),
        "{error}"
    );
}
