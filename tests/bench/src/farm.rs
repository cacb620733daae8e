//! How the service holds up under a build farm's load and faults. A wrong or missing result is an
//! error; times are reported, never judged.

pub(crate) mod herd;
pub(crate) mod latency;
pub(crate) mod loads;
pub(crate) mod soak;
mod workload;

use rustix::process::{Resource, getrlimit, setrlimit};
use tokio::runtime::Runtime;

/// Makes a runtime, and raises the limit on open files so that a thousand clients can each have their
/// own connections.
fn runtime() -> anyhow::Result<Runtime> {
    let mut open_files = getrlimit(Resource::Nofile);
    open_files.current = open_files.maximum;
    setrlimit(Resource::Nofile, open_files)?;
    Ok(Runtime::new()?)
}
