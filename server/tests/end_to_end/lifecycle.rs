//! Starting and stopping.

use std::{fs, net::TcpStream, process::Command, time::Duration};

use tokio::spawn;
use tonic::Code;

use crate::{
    grpc::{job, left_open},
    harness::*,
    workers::stalled,
};

#[tokio::test]
async fn the_line_that_it_prints_compiles_a_kernel() {
    let server = Server::start(&[]).await;
    let line = eventually("it greets", async || {
        let greeting = server.read("stdout");
        Some(
            greeting
                .lines()
                .find(|line| line.contains("curl"))?
                .to_owned(),
        )
    });
    let mut shell = Command::new("sh");
    shell.args(["-c", &line.await]).env("no_proxy", "*");
    assert!(
        shell
            .current_dir(&server.folder)
            .status()
            .unwrap()
            .success()
    );
    assert_valid(&fs::read(server.path("fill.spv")).unwrap(), "vulkan1.2");
}

#[tokio::test]
async fn an_empty_variable_is_an_unset_one() {
    let empty = ["SPVC_CACHE_DIR", "SPVC_SHARED_CACHE", "SPVC_QUEUE_SIZE"].map(|name| (name, ""));
    let server = Server::start_with(&[], &empty).await;
    assert_eq!(server.compile(&kernel(1)).await.cache(), "miss");
}

#[tokio::test]
async fn bad_settings_stop_it_with_the_reason() {
    let other = Server::start(&[]).await;
    let no_database = format!("--shared-cache=redis://:secret@{}/x", other.address());
    for (arguments, reason) in [
        (&["--listen", other.address()][..], "cannot listen on"),
        (&["--listen=7878"], "HOST:PORT"),
        (&["--listen=0.0.0.0:0"], "--allow-anonymous"),
        (&["--workers=0"], "--workers"),
        (&["--cache-memory-size=plenty"], "--cache-memory-size"),
        (&["--compile-timeout=0s"], "--compile-timeout"),
        (&["--tokens-file=absent"], "the tokens file absent"),
        (&["--tls-cert=absent"], "--tls-key"),
        (&["--tls-cert=stdout", "--tls-key=stdout"], "no certificate"),
        (&["--shared-cache=ftp://:secret@127.0.0.1"], "redis://HOST"),
        (&[&no_database], "database"),
        (&["--announce-file=absent/url"], "cannot write absent/url"),
    ] {
        let message = Server::refusal(arguments).await;
        assert!(
            message.contains(reason) && !message.contains("secret"),
            "{message}"
        );
    }
}

#[tokio::test]
async fn sigterm_finishes_what_was_asked_and_keeps_the_results() {
    let (mut server, worker) = stalled(&[]).await;
    let _idle_connection = server.connect();
    let over_rest = spawn(send(server.post("", kernel(1))));
    let batch = server
        .grpc()
        .await
        .compile_batch(left_open(vec![job(2, &kernel(2))]))
        .await;
    server
        .until("both wait", |it| it.queued == 1 && it.busy_workers == 1)
        .await;

    server.process.signal(Signal::TERM);
    eventually("it stops listening", async || {
        TcpStream::connect(server.address()).err()
    })
    .await;
    assert!(!server.path("url").exists());
    signal(worker, Signal::CONT);
    assert_eq!(over_rest.await.unwrap().status, 200);
    let mut results = batch.unwrap().into_inner();
    assert_eq!(results.message().await.unwrap().unwrap().id, "2");
    assert_eq!(
        results.message().await.unwrap_err().code(),
        Code::Unavailable
    );
    assert!(server.process.exit().await.success());
    until_dead(worker).await;

    let home = server.folder.path().to_str().unwrap();
    let next = Server::start_with(&[], &[("HOME", home)]).await;
    assert_eq!(next.compile(&kernel(2)).await.cache(), "hit; disk");
}

#[tokio::test]
async fn it_serves_unready_through_the_delay_and_a_second_signal_ends_it() {
    let mut server = Server::start(&["--drain-delay=1h"]).await;
    server.process.signal(Signal::TERM);
    eventually("it is unready", async || {
        (server.get("/readyz").await.status == 503).then_some(())
    })
    .await;
    assert_eq!(server.get("/healthz").await.status, 200);
    server.compile(&kernel(1)).await;
    server.stop().await;
}

#[tokio::test]
async fn a_hung_compile_holds_up_the_drain_only_until_its_timeout() {
    let (mut server, worker) = stalled(&["--drain-timeout=100ms", "--compile-timeout=1h"]).await;
    let _asker = spawn(server.post("", kernel(1)).send());
    server
        .until("the compile runs", |it| it.busy_workers == 1)
        .await;
    server.stop().await;
    until_dead(worker).await;
}

#[tokio::test]
async fn it_exits_when_idle_but_not_while_a_compile_runs() {
    let (mut server, worker) = stalled(&["--idle-exit=2s"]).await;
    let asker = spawn(send(server.post("", kernel(1))));
    tokio::time::sleep(Duration::from_secs(3)).await;
    assert!(server.path("url").exists());
    signal(worker, Signal::CONT);
    assert_eq!(asker.await.unwrap().status, 200);
    assert!(server.process.exit().await.success());
    assert!(!server.path("url").exists());
}
