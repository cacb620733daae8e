//! Hits a second, for a kernel of 1 KB. The load comes from the same cores that serve it.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use spvc_harness::{Server, kernels::request, output_of, timing::self_timed_in_turns};
use tempfile::NamedTempFile;

use super::{TimedClient, nginx::Nginx};
use crate::{chart, kernels};

const ROUNDS: usize = 7;
const BATCH: u32 = 50_000;

pub(crate) fn beside_nginx() -> Result<()> {
    let source = format!("{:1024}", kernels::matmul().kir);
    let file = NamedTempFile::new()?;
    fs::write(&file, &source)?;
    let request = request(source);
    let server = Server::for_benchmark(&[]);
    let client = TimedClient::of(&server)?;
    let module = client.compile(request.clone(), "miss")?.0.module;
    let nginx = Nginx::serving(&module)?;

    let post = |url, threads| time_per_post(url, threads, file.path(), module.len());
    let mut batch = || {
        let requests = vec![request.clone(); BATCH as usize];
        Ok(client.compile_batch(requests, "hit; memory")? / BATCH)
    };
    let [rest, rest_two, nginx, nginx_two, batch] = self_timed_in_turns(
        ROUNDS,
        1,
        [
            &mut || post(&server.url, 1),
            &mut || post(&server.url, 2),
            &mut || post(&nginx.url, 1),
            &mut || post(&nginx.url, 2),
            &mut batch,
        ],
    )?;
    ensure!(server.stats().compiles == 1, "some requests were not hits");

    println!("{:<28}{:>18}{:>18}  ratio", "Hits", "spvc", "beside");
    for (name, ours, theirs) in [
        ("REST, beside nginx", &rest, &nginx),
        ("the same, 2 wrk threads", &rest_two, &nginx_two),
        ("one batch, beside REST", &batch, &rest),
    ] {
        let ratio = theirs.over(ours);
        println!(
            "  {name:<26}{}{}  {ratio:.2}",
            ours.per_second(),
            theirs.per_second()
        );
    }
    chart::add(
        "Hits over REST, beside nginx serving a file",
        nginx.over(&rest),
    );
    chart::add(
        "Hits in one batch, beside the same nginx",
        nginx.over(&batch),
    );
    Ok(())
}

/// One second of wrk on 32 connections.
fn time_per_post(url: &str, threads: u32, source: &Path, module_bytes: usize) -> Result<Duration> {
    let mut wrk = Command::new("wrk");
    wrk.args([
        &format!("--threads={threads}"),
        "--connections=32",
        "--duration=1s",
        "--script",
    ]);
    wrk.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/post.lua"));
    wrk.arg(format!("{url}/v1/compile?target=vulkan1.2"));
    let report = output_of(wrk.arg("--").arg(source))?;
    let totals = report.lines().last().unwrap_or_default().split(' ');
    let totals: Vec<u64> = totals.map_while(|total| total.parse().ok()).collect();
    match totals[..] {
        [replies, microseconds, bytes, 0]
            if bytes.checked_div(replies) > Some(module_bytes as u64) =>
        {
            Ok(Duration::from_nanos(microseconds * 1000 / replies))
        }
        _ => bail!("{url} did not answer every request with the module:\n{report}"),
    }
}
