//! Loads that would take a server's memory, for the farm's tests and for the benchmark of its peaks.

mod clients;
mod kinds;

use std::{collections::BTreeMap, time::Duration};

use futures_util::future::BoxFuture;
use rustix::process::{Resource, getrlimit, setrlimit};
use tokio::{runtime::Runtime, sync::watch, task::JoinSet, time::timeout};

pub use self::kinds::*;
use crate::{Server, WAIT_LIMIT};

pub struct Load {
    pub name: &'static str,
    /// Whether its clients hold on until the server drops them.
    pub stalls: bool,
    /// The statuses that its requests may get. Those of gRPC count as their HTTP equivalents.
    pub statuses: &'static [u16],
    clients: fn(&Server, &Release) -> Vec<BoxFuture<'static, Ending>>,
}

/// How one client's request ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ending {
    Status(u16),
    /// The server closed the connection.
    Dropped,
    /// The client was still holding on when the load was ended.
    Held,
}

pub struct RunningLoad {
    clients: JoinSet<Ending>,
    endings: BTreeMap<Ending, usize>,
    release: watch::Sender<bool>,
    runtime: Runtime,
}

/// Tells the clients that hold on to let go.
#[derive(Clone)]
struct Release(watch::Receiver<bool>);

impl Load {
    pub fn start(&self, server: &Server) -> RunningLoad {
        let mut open_files = getrlimit(Resource::Nofile);
        open_files.current = open_files.maximum;
        setrlimit(Resource::Nofile, open_files).unwrap();
        let (runtime, (release, released)) = (Runtime::new().unwrap(), watch::channel(false));
        let mut clients = JoinSet::new();
        for client in (self.clients)(server, &Release(released)) {
            clients.spawn_on(client, runtime.handle());
        }
        RunningLoad {
            clients,
            endings: BTreeMap::new(),
            release,
            runtime,
        }
    }
}

impl RunningLoad {
    /// Waits up to `time` for the clients to end by themselves, and says whether all have.
    pub fn wait(&mut self, time: Duration) -> bool {
        let all = async {
            while let Some(ending) = self.clients.join_next().await {
                *self.endings.entry(ending.unwrap()).or_default() += 1;
            }
        };
        self.runtime
            .block_on(async { timeout(time, all).await.is_ok() })
    }

    /// Has the clients let go, and counts how their requests ended.
    pub fn end(mut self) -> BTreeMap<Ending, usize> {
        self.release.send_replace(true);
        assert!(
            self.wait(2 * WAIT_LIMIT),
            "clients hang: {:?}",
            self.endings
        );
        self.endings
    }
}

impl Release {
    async fn wait(mut self) {
        let _ = self.0.wait_for(|&released| released).await;
    }
}
