//! Replicas around a real Redis and a real S3 server.

use std::{net::Ipv4Addr, time::Duration};

use redis::cmd;

use crate::harness::*;

const UP: &str = r#"spvc_cache_up{tier="shared"}"#;
/// A loaded test machine must not pass for a slow store.
const PATIENT: &str = "--shared-cache-wait=5s";

async fn replica(url: &str, arguments: &[&str]) -> Server {
    let mut variables = vec![("SPVC_SHARED_CACHE", url)];
    variables.extend(S3_KEYS);
    Server::start_with(arguments, &variables).await
}

async fn until_up_is(server: &Server, up: f64) {
    eventually("the store's state shows", async || {
        (server.metric(UP).await == up).then_some(())
    })
    .await;
}

/// What every store must do. `arguments` say how to reach it.
async fn check_store(url: &str, arguments: &[&str]) {
    let start = async |more: &[&str]| replica(url, &[arguments, &[PATIENT], more].concat()).await;
    let mut writer = start(&[]).await;
    let first = writer.compile(&kernel(1)).await;
    let second = writer.compile(&kernel(2)).await;
    assert_eq!(
        (first.cache(), writer.tier("shared").await.errors),
        ("miss", 0)
    );
    writer.stop().await;
    let log = writer.read("stderr");
    assert!(!log.contains("WARN"), "{log}");

    let mut reader = start(&["--shared-cache-read-only"]).await;
    let hit = reader.compile(&kernel(1)).await;
    assert_eq!((hit.cache(), &hit.body), ("hit; shared", &first.body));
    assert_eq!(reader.compile(&kernel(1)).await.cache(), "hit; memory");
    assert_eq!(reader.purge(first.key()).await.status, 204);
    assert_eq!(reader.compile(&kernel(1)).await.cache(), "hit; shared");
    reader.compile(&kernel(3)).await;
    reader.stop().await;

    let other = start(&["--cache-memory-size=0"]).await;
    assert_eq!(other.compile(&kernel(3)).await.cache(), "miss");
    assert_eq!(other.compile(&kernel(1)).await.cache(), "hit; shared");
    let on_disk = async || (other.compile(&kernel(1)).await.cache() == "hit; disk").then_some(());
    eventually("the hit is copied to disk", on_disk).await;
    let path = format!("/v1/modules/{}", second.key());
    assert_eq!(other.get(&path).await.body, second.body);
    assert_eq!(other.purge(second.key()).await.status, 204);
    other.get(&path).await.problem(404, "not-found");

    let forgetful = start(&[
        "--shared-cache-ttl=1s",
        "--cache-memory-size=0",
        "--cache-disk-size=0",
    ])
    .await;
    forgetful.compile(&kernel(4)).await;
    tokio::time::sleep(Duration::from_secs(1)).await;
    let expired = async || (forgetful.compile(&kernel(4)).await.cache() == "miss").then_some(());
    eventually("the entry expires", expired).await;
    assert_eq!(forgetful.tier("shared").await.errors, 0);
}

/// A store that hangs costs no request, shows in the metrics, and is used again when it is back.
async fn check_outage(url: &str, arguments: &[&str], store: &Process) {
    let uncached = ["--cache-memory-size=0", "--cache-disk-size=0"];
    let server = replica(url, &[arguments, &uncached].concat()).await;
    let is_shared =
        async || (server.compile(&kernel(10)).await.cache() == "hit; shared").then_some(());
    eventually("the store is in use", is_shared).await;

    store.signal(Signal::STOP);
    let lookups = r#"spvc_stage_seconds_count{stage="shared"}"#;
    let before = server.metric(lookups).await;
    for number in 10..30 {
        assert_eq!(server.compile(&kernel(number)).await.cache(), "miss");
    }
    assert!(
        server.metric(lookups).await <= before + 1.0,
        "one lookup waits, at most"
    );
    assert_eq!(server.metric(UP).await, 0.0);
    assert!(server.tier("shared").await.errors > 0);

    store.signal(Signal::CONT);
    eventually("the store is in use again", is_shared).await;
}

#[tokio::test]
async fn redis_serves_replicas() {
    let redis = Redis::start();
    check_store(&redis.url(), &[]).await;
    check_outage(&redis.url(), &[], &redis.process).await;
}

#[tokio::test]
async fn s3_serves_replicas() {
    let s3 = S3::start().await;
    let (url, arguments) = ("s3://cache/some/prefix", ["--s3-endpoint", &s3.endpoint]);
    check_store(url, &arguments).await;
    check_outage(url, &arguments, &s3.process).await;

    let variables = [
        S3_KEYS[0],
        ("AWS_SECRET_ACCESS_KEY", "wrong"),
        ("AWS_ENDPOINT_URL", &s3.endpoint),
    ];
    let unwelcome = Server::start_with(&["--shared-cache", url], &variables).await;
    assert_eq!(unwelcome.compile(&kernel(1)).await.cache(), "miss");
    until_up_is(&unwelcome, 0.0).await;
}

#[tokio::test]
async fn a_poisoned_entry_is_a_miss() {
    let redis = Redis::start();
    let server = replica(
        &redis.url(),
        &[PATIENT, "--cache-memory-size=0", "--cache-disk-size=0"],
    )
    .await;
    let fresh = [
        server.compile(&kernel(1)).await,
        server.compile(&kernel(2)).await,
    ];
    let names = redis.until_it_holds(2).await;
    let values: Vec<Vec<u8>> = redis.query(cmd("MGET").arg(&names));
    redis.query::<()>(
        cmd("MSET")
            .arg(&names[0])
            .arg(&values[1])
            .arg(&names[1])
            .arg(&values[0]),
    );
    for (number, fresh) in (1..).zip(fresh) {
        let again = server.compile(&kernel(number)).await;
        assert_eq!((again.cache(), &again.body), ("miss", &fresh.body));
    }
    assert_eq!(server.tier("shared").await.errors, 2);
}

#[tokio::test]
async fn redis_may_be_down_at_the_start_and_restart_later() {
    let port = free_port();
    let server = replica(&format!("redis://127.0.0.1:{port}"), &[PATIENT]).await;
    let compiled = server.compile(&kernel(0)).await;
    until_up_is(&server, 0.0).await;
    let problem = server
        .purge(compiled.key())
        .await
        .problem(503, "unavailable");
    assert!(problem.detail.contains("shared"), "{problem:?}");
    server
        .get(&format!("/v1/modules/{}", compiled.key()))
        .await
        .problem(404, "not-found");
    assert_eq!(server.get("/readyz").await.status, 200);
    for number in 1..3 {
        let redis = Redis::start_at((Ipv4Addr::LOCALHOST, port).into(), "--port", &[]);
        until_up_is(&server, 1.0).await;
        server.compile(&kernel(number)).await;
        redis.until_it_holds(1).await;
    }
}

#[tokio::test]
async fn redis_over_tls_with_a_password_that_is_never_logged() {
    let (certificate, port) = (Certificate::new(), free_port());
    let files = [
        "--tls-cert-file",
        &certificate.chain,
        "--tls-key-file",
        &certificate.key,
    ];
    let settings = [
        "--port",
        "0",
        "--tls-auth-clients",
        "no",
        "--requirepass",
        "secret",
    ];
    let address = (Ipv4Addr::LOCALHOST, port).into();
    let _redis = Redis::start_at(address, "--tls-port", &[&files[..], &settings].concat());
    let stranger = Certificate::new();
    for (password, trusted, cache) in [
        ("secret", &certificate, "miss"),
        ("secret", &certificate, "hit; shared"),
        ("secret-but-wrong", &certificate, "miss"),
        ("secret", &stranger, "miss"),
    ] {
        let url = format!("--shared-cache=rediss://:{password}@127.0.0.1:{port}");
        let mut server =
            Server::start_with(&[&url, PATIENT], &[("SSL_CERT_FILE", &trusted.chain)]).await;
        assert_eq!(server.compile(&kernel(1)).await.cache(), cache);
        server.stop().await;
        assert!(!server.read("stderr").contains("secret"));
    }
}
