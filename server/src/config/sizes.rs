//! How the server divides its memory, where the flags do not say.

use std::{fs, path::Path};

use bytesize::{GIB, MIB};

use super::Config;

/// What the daemon takes besides its cache and its budget: its code, its threads and the allocator's slack.
const BASE_BYTES: u64 = 64 * MIB;
/// By default there are no more workers than can each have this much.
const LEAST_WORKER_BYTES: u64 = 256 * MIB;
pub(super) const LEAST_BUDGET_BYTES: u64 = 16 * MIB;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Sizes {
    pub(crate) budget: u64,
    pub(crate) cache: u64,
    pub(crate) workers: usize,
    /// For each worker.
    pub(crate) worker_memory: u64,
}

impl Sizes {
    /// Within `limit`, unless the flags or the least sizes do not fit.
    pub(crate) fn new(config: &Config, limit: Option<u64>, cores: usize) -> Self {
        let limit = limit.unwrap_or(u64::MAX);
        let budget = (config.connections.memory_budget).map_or_else(
            || (limit / 5).clamp(LEAST_BUDGET_BYTES, 320 * MIB),
            |it| it.0,
        );
        let cache = (config.cache.cache_memory_size).map_or(GIB.min(limit / 4), |it| it.0);
        let rest = [budget, cache, BASE_BYTES]
            .into_iter()
            .fold(limit, u64::saturating_sub);
        let worker_memory = config.workers.worker_memory.map(|it| it.0);
        let affordable = rest / worker_memory.unwrap_or(LEAST_WORKER_BYTES).max(1);
        let workers = (config.workers.workers).map_or_else(
            || affordable.clamp(1, cores as u64),
            |count| count.get().into(),
        );
        Self {
            budget,
            cache,
            workers: workers as usize,
            worker_memory: worker_memory
                .unwrap_or((rest / workers).clamp(LEAST_WORKER_BYTES / 2, 2 * GIB)),
        }
    }

    /// The most that the daemon and its workers take together.
    pub(crate) fn total(&self) -> u64 {
        let workers = self.worker_memory.saturating_mul(self.workers as u64);
        [self.budget, self.cache, workers]
            .into_iter()
            .fold(BASE_BYTES, u64::saturating_add)
    }
}

/// The tightest memory limit of this process's cgroup and of those above it.
pub(crate) fn cgroup_limit() -> Option<u64> {
    let membership = fs::read_to_string("/proc/self/cgroup").ok()?;
    limit_under(Path::new("/sys/fs/cgroup"), &membership)
}

/// A container often has its own group mounted as the root, which is then the only folder that exists.
fn limit_under(mount: &Path, membership: &str) -> Option<u64> {
    // Version 1 writes "no limit" as a huge number.
    const NO_LIMIT: u64 = 1 << 62;
    let limit_of_line = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (root, file) = match controllers {
            "" => (mount.to_owned(), "memory.max"),
            "memory" => (mount.join("memory"), "memory.limit_in_bytes"),
            _ => return None,
        };
        let read = |group: &Path| fs::read_to_string(root.join(group).join(file)).ok();
        let groups = Path::new(group.trim_start_matches('/')).ancestors();
        groups.filter_map(|it| read(it)?.trim().parse().ok()).min()
    };
    let tightest = membership.lines().filter_map(limit_of_line).min();
    tightest.filter(|&limit| limit < NO_LIMIT)
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    /// The budget, the cache, the number of workers, and the memory of each, in MiB.
    fn sizes(flags: &str, limit_mib: Option<u64>, cores: usize) -> [u64; 4] {
        let config =
            Config::parse_from(["spvc-server"].into_iter().chain(flags.split_whitespace()));
        let sizes = Sizes::new(&config, limit_mib.map(|it| it * MIB), cores);
        assert!(limit_mib.is_none_or(|limit| sizes.total() <= limit * MIB));
        [
            sizes.budget / MIB,
            sizes.cache / MIB,
            sizes.workers as u64,
            sizes.worker_memory / MIB,
        ]
    }

    #[test]
    fn the_defaults_fit_the_limit() {
        assert_eq!(sizes("", None, 64), [320, 1024, 64, 2048]);
        assert_eq!(sizes("", Some(4096), 2), [320, 1024, 2, 1344]);
        assert_eq!(sizes("", Some(4096), 64), [320, 1024, 10, 268]);
        assert_eq!(sizes("", Some(512), 8), [102, 128, 1, 217]);
    }

    #[test]
    fn the_rest_follows_from_the_flags() {
        let flags = "--cache-memory-size=128MiB --memory-budget=64MiB";
        assert_eq!(sizes(flags, Some(1024), 2), [64, 128, 2, 384]);
        let flags = "--worker-memory=1GiB";
        assert_eq!(sizes(flags, Some(4096), 8), [320, 1024, 2, 1024]);
        assert_eq!(sizes("--workers=4", Some(4096), 2), [320, 1024, 4, 672]);
    }

    #[test]
    fn the_tightest_group_counts_in_either_version() {
        let mount = tempfile::tempdir().unwrap();
        for (file, limit) in [
            ("pods/memory.max", "1000\n"),
            ("pods/one/memory.max", "max\n"),
            ("pods/two/memory.max", "600\n"),
            ("memory/memory.limit_in_bytes", "9223372036854771712\n"),
            ("memory/old/memory.limit_in_bytes", "700\n"),
        ] {
            let path = mount.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, limit).unwrap();
        }
        for (membership, limit) in [
            ("0::/pods/one\n", Some(1000)),
            ("0::/pods/two/deeper\n", Some(600)),
            ("0::/\n", None),
            ("5:cpu:/pods\n4:memory:/old\n0::/\n", Some(700)),
            ("4:memory:/not/mounted\n", None),
        ] {
            assert_eq!(limit_under(mount.path(), membership), limit, "{membership}");
        }
    }
}
