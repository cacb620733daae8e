//! The source files that each test starts with.

use std::fs;

use spvc_harness::{Sandbox, repository};

/// A kernel with errors at 2:11 and 3:11.
pub(crate) const BROKEN: &str =
    "kernel broken() workgroup(1) {\n  let a = first\n  let b = second\n}\n";

/// A sandbox that holds `saxpy.kir`, `splitmix.kir` and `broken.kir`.
pub(crate) fn sample_sandbox() -> Sandbox {
    let mut sandbox = Sandbox::new();
    for name in ["saxpy.kir", "splitmix.kir"] {
        let example = repository("docs/examples").join(name);
        sandbox.write(name, fs::read(example).unwrap());
    }
    sandbox.write("broken.kir", BROKEN);
    // This is for a local daemon, if the test starts one.
    sandbox.set("SPVC_WORKERS", "1");
    sandbox
}
