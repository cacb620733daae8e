//! From starting the program to the first reply.

use std::fs::{self, File};
use std::path::PathBuf;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::Result;
use spvc_client::proto::CompileRequest;
use spvc_harness::timing::{self_timed_in_turns, timed};
use spvc_harness::{Server, wait_until};

use super::{TimedClient, megabytes, unseen};
use crate::kernels::SAXPY;

const MILLION: u32 = 1_000_000;

pub(crate) fn when_empty() -> Result<()> {
    let mut server = Server::for_benchmark(&[]);
    let mut start = || first_reply(&mut server, unseen(SAXPY), "miss");
    let [times] = self_timed_in_turns(31, 1, [&mut start])?;
    println!("{:<28}{times}", "Start to first reply, a miss");
    // Long enough for whatever the workers do to warm up.
    sleep(Duration::from_secs(3));
    print_resident(&server);
    Ok(())
}

pub(crate) fn with_a_million_entries() -> Result<()> {
    let (mut empty, mut full) = (Server::for_benchmark(&[]), Server::start(&[]));
    let request = unseen(SAXPY);
    for server in [&mut empty, &mut full] {
        TimedClient::of(server)?.compile(request.clone(), "miss")?;
        server.terminate();
    }
    fill(&full)?;
    let hit = |server: &mut Server| {
        let time = first_reply(server, request.clone(), "hit; disk");
        server.kill();
        time
    };
    let [one, million] =
        self_timed_in_turns(15, 1, [&mut || hit(&mut empty), &mut || hit(&mut full)])?;
    println!("{:<28}{:>18}{:>18}  ratio", "Entries on disk", 1, MILLION);
    println!(
        "  {:<26}{one}{million}  {:.1}",
        "start to first hit",
        million.over(&one)
    );

    full.restart();
    let (client, mut slowest) = (TimedClient::of(&full)?, Duration::ZERO);
    for _ in 0..20 {
        let path = entry_path(&full, &client.compile(unseen(SAXPY), "miss")?.0.key);
        let start = Instant::now();
        wait_until("a result is on disk", || path.exists().then_some(()));
        slowest = slowest.max(start.elapsed());
    }
    println!("  the slowest of the first 20 new results was on disk in {slowest:.0?}");
    print_resident(&full);
    Ok(())
}

fn first_reply(server: &mut Server, request: CompileRequest, origin: &str) -> Result<Duration> {
    server.kill();
    timed(|| {
        server.restart();
        TimedClient::of(server)?.compile(request, origin)
    })
}

/// Fills the disk cache with files that have an entry's name and length. They have no content, since
/// nothing reads them.
fn fill(server: &Server) -> Result<()> {
    for shard in 0..=u8::MAX {
        let key = |_| format!("{shard:02x}{:030x}{:032x}", 0, fastrand::u128(..));
        fs::create_dir_all(entry_path(server, &key(0)).with_file_name(""))?;
        for key in (0..MILLION.div_ceil(256)).map(key) {
            File::create(entry_path(server, &key))?.set_len(2000)?;
        }
    }
    // Without its ledger, the server has to count the entries again.
    Ok(fs::remove_file(server.cache_folder().join("v1/ledger"))?)
}

fn entry_path(server: &Server, key: &str) -> PathBuf {
    server.cache_folder().join("v1").join(&key[..2]).join(key)
}

fn print_resident(server: &Server) {
    let (daemon, workers) = server.resident_bytes();
    let [daemon, workers] = [daemon, workers].map(megabytes);
    println!("  resident then: the daemon {daemon:.0} MB, its workers {workers:.0} MB");
}
