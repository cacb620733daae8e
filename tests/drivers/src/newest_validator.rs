//! A second opinion on modules, from a newer `spirv-val` than the one that spvc links.

use std::{
    collections::BTreeSet,
    hash::{DefaultHasher, Hash, Hasher},
    io::Write,
    process::{Command, Stdio},
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
};

use anyhow::{Context, Result, ensure};

const PROGRAM: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../target/tools/shaderc/bin/spirv-val"
);

static IS_ON: AtomicBool = AtomicBool::new(false);
static PASSED: Mutex<BTreeSet<u64>> = Mutex::new(BTreeSet::new());

/// Enables [`check`]. The test suites call this. The command-line programs do not, so that they run on
/// a machine without the tool.
pub fn turn_on() {
    IS_ON.store(true, Ordering::Relaxed);
}

/// Does nothing before [`turn_on`]. `environment` is as the validator spells it.
pub fn check(words: &[u32], environment: &str, has_scalar_layout: bool) -> Result<()> {
    if !IS_ON.load(Ordering::Relaxed) {
        return Ok(());
    }
    // Most features do not change a given module, so the same one is often checked again. Those that
    // passed are remembered.
    let mut hasher = DefaultHasher::new();
    (words, environment).hash(&mut hasher);
    let passed = || PASSED.lock().unwrap_or_else(PoisonError::into_inner);
    if passed().contains(&hasher.finish()) {
        return Ok(());
    }
    let layout: &[_] = match (has_scalar_layout, environment) {
        (true, _) => &["--scalar-block-layout", "--workgroup-scalar-block-layout"],
        (_, "vulkan1.2" | "vulkan1.3" | "vulkan1.4") => &["--uniform-buffer-standard-layout"],
        _ => &[],
    };
    let mut child = Command::new(PROGRAM)
        .args(["--target-env", environment])
        .args(layout)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .context("cannot run spirv-val, which tests/setup/corpora.sh installs")?;
    let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    let sent = child.stdin.take().context("no pipe")?.write_all(&bytes);
    let output = child.wait_with_output()?;
    ensure!(
        output.status.success(),
        "the newest spirv-val refuses the module for {environment}: {}",
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
    );
    sent?;
    passed().insert(hasher.finish());
    Ok(())
}
