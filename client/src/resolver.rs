//! The replicas behind one URL: one for each address of its host, followed as they come and go.

use std::{
    net::SocketAddr,
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::time::{Instant, timeout};

use crate::{endpoint::Endpoint, replica::Replica};

/// Addresses of this age are looked up again, while calls go on using them.
const REFRESH_AGE: Duration = Duration::from_secs(1);
/// Addresses of this age are looked up again before they are used.
const STALE_AGE: Duration = Duration::from_secs(30);

pub(crate) struct Resolver {
    endpoint: Arc<Endpoint>,
    liveness_timeout: Duration,
    known: Mutex<Known>,
    /// Held while a lookup is under way.
    lookup: Arc<tokio::sync::Mutex<()>>,
}

struct Known {
    replicas: Vec<Arc<Replica>>,
    /// When the last lookup ended, whether or not it found anything.
    looked_up: Option<Instant>,
}

impl Resolver {
    pub(crate) fn new(endpoint: Endpoint, liveness_timeout: Duration) -> Arc<Self> {
        let (url, endpoint) = (endpoint.url.clone(), Arc::new(endpoint));
        let unresolved = Replica::remote(url, endpoint.clone(), Vec::new(), liveness_timeout);
        Arc::new(Self {
            endpoint,
            liveness_timeout,
            known: Mutex::new(Known {
                replicas: vec![unresolved],
                looked_up: None,
            }),
            lookup: Arc::default(),
        })
    }

    pub(crate) fn replicas(&self) -> Vec<Arc<Replica>> {
        self.known.lock().unwrap().replicas.clone()
    }

    /// Starts a lookup if one is due. Says whether the caller should wait for it.
    pub(crate) fn keep_fresh(self: &Arc<Self>) -> bool {
        if !self.endpoint.is_name() {
            return false;
        }
        let age = self.looked_up().map_or(Duration::MAX, |it| it.elapsed());
        if age >= REFRESH_AGE {
            self.start_lookup();
        }
        age >= STALE_AGE
    }

    pub(crate) async fn look_up_after(self: &Arc<Self>, time: Instant) {
        if self.endpoint.is_name() && self.looked_up() < Some(time) {
            self.start_lookup();
            self.wait_for_lookup().await;
        }
    }

    pub(crate) async fn wait_for_lookup(&self) {
        drop(self.lookup.lock().await);
    }

    fn looked_up(&self) -> Option<Instant> {
        self.known.lock().unwrap().looked_up
    }

    fn start_lookup(self: &Arc<Self>) {
        let Ok(under_way) = self.lookup.clone().try_lock_owned() else {
            return;
        };
        let this = self.clone();
        tokio::spawn(async move {
            let found = timeout(this.liveness_timeout, this.endpoint.look_up()).await;
            this.update(found.into_iter().flatten().flatten().collect());
            drop(under_way);
        });
    }

    /// A replica that is still there keeps its connection. If the lookup has failed, they all stay.
    fn update(&self, addresses: Vec<SocketAddr>) {
        let (mut known, url) = (self.known.lock().unwrap(), &self.endpoint.url);
        known.looked_up = Some(Instant::now());
        let hosts = hosts(addresses);
        let is_alone = hosts.len() == 1;
        let replica = |addresses: Vec<SocketAddr>| {
            let name = match is_alone {
                true => url.clone(),
                false => format!("{url} ({})", addresses[0].ip()),
            };
            let is_same = |it: &&Arc<Replica>| it.name == name && it.addresses() == addresses;
            let kept = known.replicas.iter().find(is_same).cloned();
            kept.unwrap_or_else(|| {
                Replica::remote(
                    name,
                    self.endpoint.clone(),
                    addresses,
                    self.liveness_timeout,
                )
            })
        };
        if !hosts.is_empty() {
            known.replicas = hosts.into_iter().map(replica).collect();
        }
    }
}

/// The addresses to try for each host behind a name.
///
/// A host may have an address in both families, and DNS does not say which belong together. So the IPv4
/// addresses count the hosts if there are any, and each has an IPv6 one for a client that cannot reach it.
fn hosts(mut addresses: Vec<SocketAddr>) -> Vec<Vec<SocketAddr>> {
    let in_resolver_order = addresses.clone();
    addresses.sort();
    addresses.dedup();
    let (v4, v6): (Vec<_>, Vec<_>) = addresses.into_iter().partition(SocketAddr::is_ipv4);
    let (own, spare) = if v4.is_empty() { (v6, v4) } else { (v4, v6) };
    if own.len() == 1 && spare.len() <= 1 {
        return vec![in_resolver_order];
    }
    let mut spare = spare.into_iter().cycle();
    let host = |own| [own].into_iter().chain(spare.next()).collect();
    own.into_iter().map(host).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Config;

    fn resolver() -> Arc<Resolver> {
        let config = Config {
            servers: vec!["spvc:1".into()],
            ..Config::default()
        };
        Resolver::new(Endpoint::all(&config).unwrap().remove(0), STALE_AGE)
    }

    fn names_after(resolver: &Resolver, addresses: &str) -> Vec<String> {
        let address = |text: &str| SocketAddr::new(text.parse().unwrap(), 1);
        resolver.update(addresses.split_whitespace().map(address).collect());
        let replicas = resolver.replicas();
        replicas.iter().map(|it| it.name.clone()).collect()
    }

    #[test]
    fn a_host_with_both_families_is_one_replica() {
        let resolver = resolver();
        assert_eq!(names_after(&resolver, "::1 127.0.0.1"), ["http://spvc:1"]);
        assert_eq!(resolver.replicas()[0].addresses().len(), 2);
        assert_eq!(
            names_after(&resolver, "fd00::2 10.0.0.2 fd00::1 10.0.0.1 10.0.0.2"),
            ["http://spvc:1 (10.0.0.1)", "http://spvc:1 (10.0.0.2)"]
        );
        assert_eq!(
            names_after(&resolver, "fd00::2 fd00::1"),
            ["http://spvc:1 (fd00::1)", "http://spvc:1 (fd00::2)"]
        );
    }

    #[test]
    fn replicas_outlast_a_change_of_their_neighbours_and_a_failed_lookup() {
        let resolver = resolver();
        names_after(&resolver, "10.0.0.1 10.0.0.2");
        let second = resolver.replicas().remove(1);
        let names = names_after(&resolver, "10.0.0.3 10.0.0.2");
        assert!(Arc::ptr_eq(&second, &resolver.replicas()[0]));
        assert_eq!(names_after(&resolver, ""), names);
    }
}
