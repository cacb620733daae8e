//! Workers that are busy, hung, killed or too large. A stopped process stands for a long compile.

use futures_util::future::join_all;
use spvc_proto::v1::CompileRequest;
use tokio::spawn;

use crate::harness::*;

/// Keeps the validator busy for seconds, and takes more than 12 MiB.
fn slow_kernel() -> String {
    branching_kernel(4000)
}

/// A server whose one worker is stopped.
pub(crate) async fn stalled(arguments: &[&str]) -> (Server, Pid) {
    let server = Server::start(arguments).await;
    server.compile(&kernel(0)).await;
    let [worker] = server.process.children().await;
    signal(worker, Signal::STOP);
    (server, worker)
}

#[tokio::test]
async fn a_thousand_requests_for_one_key_compile_once_though_the_first_hangs_up() {
    let (server, worker) = stalled(&["--queue-size=0"]).await;
    let first = spawn(send(server.post("", kernel(1))));
    server
        .until("the compile runs", |it| it.busy_workers == 1)
        .await;
    first.abort();
    let client = server.grpc().await;
    let herd = (0..1000).map(|number| {
        let mut client = client.clone();
        spawn(async move {
            client
                .compile(request(&format!("// {number}\n{}", kernel(1))))
                .await
        })
    });
    let herd: Vec<_> = herd.collect();
    server.until("all wait", |it| it.requests == 1002).await;
    signal(worker, Signal::CONT);
    let replies = join_all(herd).await;
    let expected = server.compile(&kernel(1)).await.body;
    for reply in replies {
        assert_eq!(reply.unwrap().unwrap().get_ref().module, expected);
    }
    assert_eq!(server.stats().await.compiles, 2);
    // The last few may have been counted as requests but not yet have joined.
    assert!(server.tier("in-flight").await.hits > 900);
}

#[tokio::test]
async fn a_shared_refusal_has_each_askers_own_lines() {
    let (server, worker) = stalled(&[]).await;
    let source = "kernel k(x: buffer<u64>) workgroup(1) { x[0] = atomic_add(&x[1], 1) }";
    let ask = |blank_lines: usize| {
        spawn(send(server.post_json(&CompileRequest {
            file_name: format!("{blank_lines}.kir"),
            ..request(&format!("{}{source}", "\n".repeat(blank_lines)))
        })))
    };
    let askers = [ask(0), ask(5)];
    let parses = r#"spvc_stage_seconds_count{stage="check"}"#;
    eventually("both wait", async || {
        (server.metric(parses).await == 3.0).then_some(())
    })
    .await;
    signal(worker, Signal::CONT);
    for (asker, place) in askers.into_iter().zip([("0.kir", 1), ("5.kir", 6)]) {
        let error = &asker.await.unwrap().problem(422, "unsupported").diagnostics[0];
        assert_eq!((&*error.file, error.line), place);
        assert!(error.message.contains("Int64Atomics"), "{error:?}");
    }
    assert_eq!(server.stats().await.compiles, 2);
}

#[tokio::test]
async fn a_full_queue_sheds_misses_and_still_serves_hits() {
    let (server, worker) = stalled(&["--queue-size=2"]).await;
    let admitted = [1, 2, 3].map(|number| spawn(send(server.post("", kernel(number)))));
    server
        .until("the queue is full", |it| {
            it.queued == 2 && it.busy_workers == 1
        })
        .await;

    let shed = send(server.post("", kernel(4))).await;
    shed.problem(503, "overloaded");
    assert_eq!(shed.header("retry-after"), "1");
    let status = server
        .grpc()
        .await
        .compile(request(&kernel(4)))
        .await
        .unwrap_err();
    assert_eq!(status.code(), tonic::Code::Unavailable);
    for comment in [0, 10, 100_000] {
        let source = format!("{}{}", kernel(0), "//".repeat(comment));
        assert_eq!(server.compile(&source).await.cache(), "hit; memory");
    }

    signal(worker, Signal::CONT);
    for reply in join_all(admitted).await {
        assert_eq!(reply.unwrap().status, 200);
    }
    assert_eq!(server.compile(&kernel(4)).await.cache(), "miss");
    assert_eq!(server.stats().await.shed, 2);
}

#[tokio::test]
async fn what_a_worker_read_ahead_for_a_hit_is_not_built_for_the_next_miss() {
    let expected = Server::start(&[]).await.compile(&kernel(1)).await.body;
    // Up to sizes of which the pipe to a stopped worker takes only a part.
    for padding in [1, 30_000].into_iter().chain((65_490..65_530).step_by(4)) {
        let (server, worker) = stalled(&[]).await;
        let padded = format!("{:padding$}\n", kernel(0));
        assert_eq!(server.compile(&padded).await.cache(), "hit; memory");
        signal(worker, Signal::CONT);
        assert_eq!(server.compile(&kernel(1)).await.body, expected);
        assert_eq!(server.stats().await.worker_restarts, 0);
    }
}

#[tokio::test]
async fn a_job_whose_worker_dies_is_tried_again() {
    let (server, worker) = stalled(&[]).await;
    let asker = spawn(send(server.post("", kernel(1))));
    server
        .until("the compile runs", |it| it.busy_workers == 1)
        .await;
    signal(worker, Signal::KILL);
    assert_valid(&asker.await.unwrap().body, "vulkan1.2");
    assert_eq!(server.stats().await.worker_restarts, 1);
}

#[tokio::test]
async fn a_hung_worker_is_killed_at_the_deadline_and_its_job_tried_again() {
    let (server, worker) = stalled(&["--compile-timeout=3s"]).await;
    assert_eq!(server.compile(&kernel(1)).await.cache(), "miss");
    until_dead(worker).await;
    assert_eq!(
        server
            .metric(r#"spvc_worker_restarts_total{cause="deadline"}"#)
            .await,
        1.0
    );
}

#[tokio::test]
async fn a_job_that_crashes_twice_fails_alone() {
    let (server, first) = stalled(&[]).await;
    let doomed = spawn(send(server.post("", slow_kernel())));
    server
        .until("the compile runs", |it| it.busy_workers == 1)
        .await;
    let bystander = spawn(send(server.post("", kernel(1))));
    server.until("another waits", |it| it.queued == 1).await;
    signal(first, Signal::KILL);
    until_dead(first).await;
    let [second] = server.process.children().await;
    signal(second, Signal::ABORT);

    let problem = doomed.await.unwrap().problem(422, "crash");
    assert!(problem.detail.contains("SIGABRT"), "{problem:?}");
    assert_eq!(bystander.await.unwrap().status, 200);
    assert_eq!(server.stats().await.worker_restarts, 2);
}

#[tokio::test]
async fn a_compile_past_a_limit_is_stopped_and_its_failure_is_not_stored() {
    for (limit, kind) in [
        ("--compile-timeout=50ms", "deadline"),
        ("--worker-memory=12MiB", "memory"),
    ] {
        let server = Server::start(&[limit]).await;
        for tries in [2, 4] {
            send(server.post("", slow_kernel()))
                .await
                .problem(422, kind);
            let stats = server.stats().await;
            assert_eq!((stats.worker_restarts, stats.busy_workers), (tries, 0));
        }
        let [_only_the_replacement] = server.process.children().await;
    }
}

#[tokio::test]
async fn workers_killed_while_idle_are_replaced() {
    let server = Server::start(&["--workers=2"]).await;
    for worker in server.process.children::<2>().await {
        signal(worker, Signal::KILL);
    }
    server
        .until("both are replaced", |it| it.worker_restarts == 2)
        .await;
    server.process.children::<2>().await;
    server.compile(&kernel(1)).await;
}

#[tokio::test]
async fn even_a_busy_worker_dies_with_the_daemon() {
    let server = Server::start(&[]).await;
    server.compile(&kernel(0)).await;
    let [worker] = server.process.children().await;
    let _asker = spawn(server.post("", slow_kernel()).send());
    server
        .until("the compile runs", |it| it.busy_workers == 1)
        .await;
    signal(worker, Signal::STOP);
    server.process.signal(Signal::KILL);
    until_dead(worker).await;
}
