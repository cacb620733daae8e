//! Waits for processes without blocking the test's other tasks.

use std::process::ExitStatus;

use spvc_harness::is_alive;

use super::{Pid, Process, eventually};

pub(crate) trait ProcessExt {
    /// Waits until the process exits.
    async fn exit(&mut self) -> ExitStatus;

    /// Waits until there are exactly `N` living children.
    async fn children<const N: usize>(&self) -> [Pid; N];
}

impl ProcessExt for Process {
    async fn exit(&mut self) -> ExitStatus {
        eventually("the process exits", async || self.exit_status()).await
    }

    async fn children<const N: usize>(&self) -> [Pid; N] {
        let exactly = async || self.living_workers().try_into().ok();
        eventually("the workers are there", exactly).await
    }
}

pub(crate) async fn until_dead(process: Pid) {
    let is_dead = async || (!is_alive(process)).then_some(());
    eventually("the process is dead", is_dead).await;
}
