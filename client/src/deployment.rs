//! All the replicas that a client may call.

use std::sync::Arc;

use futures_util::future::join_all;
use tokio::time::Instant;

use crate::{
    Config, Result, endpoint::Endpoint, replica::Replica, resolver::Resolver, route::Route,
};

pub(crate) struct Deployment {
    servers: Vec<Arc<Resolver>>,
    /// The local daemon, if no server is named.
    daemon: Option<Arc<Replica>>,
    /// The local daemon, if it is to stand in for servers that cannot be reached.
    pub(crate) fallback: Option<Arc<Replica>>,
}

impl Deployment {
    pub(crate) fn new(config: &Config) -> Result<Self> {
        let resolver = |endpoint| Resolver::new(endpoint, config.liveness_timeout());
        let servers: Vec<_> = Endpoint::all(config)?.into_iter().map(resolver).collect();
        let falls_back = cfg!(unix) && config.fall_back_to_local && !servers.is_empty();
        Ok(Self {
            daemon: servers.is_empty().then(|| Replica::local(config)),
            fallback: falls_back.then(|| Replica::local(config)),
            servers,
        })
    }

    /// There is always at least one.
    pub(crate) async fn replicas(&self) -> Vec<Arc<Replica>> {
        // Every lookup is started before any is waited for.
        let awaited: Vec<_> = self.servers.iter().filter(|it| it.keep_fresh()).collect();
        for server in awaited {
            Box::pin(server.wait_for_lookup()).await;
        }
        self.known_replicas()
    }

    /// As [`Self::replicas`], but waits for no lookup.
    pub(crate) fn known_replicas(&self) -> Vec<Arc<Replica>> {
        let remote = self.servers.iter().flat_map(|server| server.replicas());
        remote.chain(self.daemon.clone()).collect()
    }

    /// Starts the lookups that are due.
    pub(crate) fn keep_fresh(&self) {
        self.servers
            .iter()
            .for_each(|server| _ = server.keep_fresh());
    }

    /// The replicas of a route, in the order to try them.
    pub(crate) async fn along(&self, route: &Route) -> Vec<Arc<Replica>> {
        if let Route::Only(replica) = route {
            return vec![replica.clone()];
        }
        let mut replicas = self.replicas().await;
        route.rank(&mut replicas);
        replicas
    }

    /// Looks up every name that has not been looked up since `time`.
    pub(crate) async fn look_up_after(&self, time: Instant) {
        join_all(self.servers.iter().map(|server| server.look_up_after(time))).await;
    }
}
