//! Which replica gets a request, and which comes next if that one fails.
//!
//! The order is by rendezvous hashing: every client ranks the replicas alike for one request, and when a
//! replica comes or goes, only its own share of the requests moves.

use std::sync::Arc;

use bytes::Bytes;
use prost::Message;

use crate::{proto::CompileRequest, replica::Replica};

pub(crate) enum Route {
    /// Among URLs only the source counts, since its name and the spelling of its options differ between
    /// askers who should share a cache. Among the addresses of one URL the defines count too, so that the
    /// permutations of one shader use them all.
    Hashed {
        source: Bytes,
        defines: Vec<String>,
    },
    InOrder,
    /// With no other replica and no fallback.
    Only(Arc<Replica>),
}

impl Route {
    pub(crate) fn of(request: &CompileRequest) -> Self {
        let tree = request.kir.as_ref().map(|kir| kir.encode_to_vec().into());
        Self::Hashed {
            source: tree.unwrap_or_else(|| request.source.clone()),
            defines: request.defines.clone(),
        }
    }

    pub(crate) fn of_source(source: Bytes) -> Self {
        let defines = Vec::new();
        Self::Hashed { source, defines }
    }

    /// Puts the replica to try first at the front. Those that have failed lately go last.
    pub(crate) fn rank(&self, replicas: &mut [Arc<Replica>]) {
        let (Self::Hashed { source, defines }, 2..) = (self, replicas.len()) else {
            return replicas.sort_by_cached_key(|replica| replica.is_shunned());
        };
        let mut defines: Vec<_> = defines.iter().map(String::as_str).collect();
        defines.sort_unstable();
        let score =
            |key: &[u8; 32], name: &str| *blake3::keyed_hash(key, name.as_bytes()).as_bytes();
        let source = *blake3::hash(source).as_bytes();
        let permutation = score(&source, &defines.join("\n"));
        replicas.sort_by_cached_key(|it| {
            let scores = (score(&source, it.url()), score(&permutation, &it.name));
            (it.is_shunned(), scores)
        });
    }
}

#[cfg(test)]
mod tests {
    use std::{collections::BTreeSet, time::Duration};

    use super::*;
    use crate::{Config, endpoint::Endpoint};

    /// Each name is a URL, and may go on after a space.
    fn replicas(names: &[&str]) -> Vec<Arc<Replica>> {
        let replica = |name: &&str| {
            let config = Config {
                servers: name.split(' ').take(1).map(String::from).collect(),
                ..Config::default()
            };
            let endpoint = Endpoint::all(&config).unwrap().remove(0).into();
            Replica::remote((*name).into(), endpoint, Vec::new(), Duration::ZERO)
        };
        names.iter().map(replica).collect()
    }

    fn first(replicas: &mut [Arc<Replica>], source: u32, defines: &[&str]) -> String {
        let route = Route::Hashed {
            source: source.to_le_bytes().to_vec().into(),
            defines: defines.iter().map(|&it| it.into()).collect(),
        };
        route.rank(replicas);
        replicas[0].name.clone()
    }

    #[test]
    fn sources_spread_evenly_and_only_a_lost_servers_share_moves() {
        for [a, b, c] in [["a", "b", "c"], ["a 1", "a 2", "a 3"]] {
            let (mut three, mut two) = (replicas(&[a, b, c]), replicas(&[b, a]));
            let mut moved = 0;
            for source in 0..3000 {
                match first(&mut three, source, &[]) {
                    name if name == c => moved += 1,
                    name => assert_eq!(name, first(&mut two, source, &[])),
                }
            }
            assert!((900..1100).contains(&moved), "{moved}");
        }
    }

    #[test]
    fn permutations_spread_over_the_addresses_of_one_url() {
        let mut all = replicas(&["a 1", "a 2", "b 1", "b 2"]);
        let mut chosen = BTreeSet::new();
        for define in (0..50).map(|value| format!("N={value}")) {
            let name = first(&mut all, 7, &[&define, "X"]);
            assert_eq!(name, first(&mut all, 7, &["X", &define]));
            chosen.insert(name);
        }
        let chosen = Vec::from_iter(chosen);
        assert!(
            chosen == ["a 1", "a 2"] || chosen == ["b 1", "b 2"],
            "{chosen:?}"
        );
    }

    #[tokio::test(start_paused = true)]
    async fn an_unreachable_server_goes_last_for_a_while() {
        let mut all = replicas(&["a", "b", "c"]);
        let usual = first(&mut all, 7, &[]);
        all[0].shun();
        first(&mut all, 7, &[]);
        assert_eq!(all[2].name, usual);
        tokio::time::sleep(Duration::from_secs(6)).await;
        assert_eq!(first(&mut all, 7, &[]), usual);
    }
}
