//! A thousand machines ask for one key at once.

use std::time::Instant;

use anyhow::{Result, ensure};
use futures_util::future::join_all;
use spvc_client::Client;
use spvc_harness::{Server, client_of, kernels};

const HERD: usize = 1000;

pub(crate) fn run() -> Result<()> {
    let runtime = super::runtime()?;
    let server = Server::for_benchmark(&[]);
    let clients = [(); HERD].map(|()| Client::new(client_of([&server])).unwrap());
    for connected in runtime.block_on(join_all(clients.iter().map(Client::targets))) {
        connected?;
    }

    let request = kernels::request(kernels::slow(0));
    let start = Instant::now();
    let calls = clients.iter().map(|client| client.compile(request.clone()));
    let results = runtime.block_on(join_all(calls));
    let elapsed = start.elapsed();

    let replies: Vec<_> = results.into_iter().flatten().collect();
    let alike = replies
        .iter()
        .filter(|reply| reply.module == replies[0].module)
        .count();
    let waited = replies
        .iter()
        .filter(|reply| reply.cache == "hit; in-flight")
        .count();
    let compiles = server.stats().compiles;
    println!("Herd: {HERD} simultaneous requests for one key, each on its own connection");
    println!("  compiles: {compiles}, joined it in flight: {waited}");
    println!("  equal modules: {alike}, in {elapsed:.2?}");
    ensure!(
        compiles == 1 && alike == HERD,
        "the herd did not share one compile"
    );
    Ok(())
}
