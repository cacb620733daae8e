//! What a server answers under loads that would take its memory.

use std::{sync::Mutex, thread, time::Duration};

use spvc_client::blocking::Client;
use spvc_harness::{Run, Server, client_of, kernels, loads::*, wait_until};

use crate::samples::sample_sandbox;

/// Two loads at once could use up this process's open files.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

/// A hit over each protocol and a small miss are answered at the first try for as long as the load lasts.
/// Its own requests get only its statuses, those that stall are dropped, and the budget comes back whole.
fn check(load: &Load) {
    let _turn = ONE_AT_A_TIME.lock();
    let (server, user) = (Server::start(&["--idle-timeout=4s"]), sample_sandbox());
    let mut config = client_of([&server]);
    config.retries = 0;
    let compile = |seed| {
        let request = kernels::request(kernels::hash(seed, 3));
        let client = Client::new(config.clone()).unwrap();
        client.compile(request).unwrap().cache
    };
    let post = || {
        let mut curl = user.command("curl");
        curl.args([
            "-fsS",
            "-o/dev/null",
            "-w%header{spvc-cache}",
            "--data-binary",
            "@saxpy.kir",
        ]);
        Run::of(curl.arg(format!("{}/v1/compile", server.url)))
            .ok()
            .stdout
    };
    assert_eq!([compile(0), post()], ["miss", "miss"]);

    let (mut running, mut seeds) = (load.start(&server), 1..);
    wait_until("the load is over", || {
        let has_ended = running.wait(Duration::from_millis(200));
        assert_eq!([compile(0), post()], ["hit; memory", "hit; memory"]);
        assert_eq!(compile(seeds.next().unwrap()), "miss");
        let has_dropped =
            || server.metric("spvc_connections_dropped_total{cause=\"stalled\"}") > 0.0;
        (has_ended || load.stalls && has_dropped()).then_some(())
    });
    let endings = running.end();
    for ending in endings.keys() {
        let is_allowed = match ending {
            Ending::Status(status) => load.statuses.contains(status),
            Ending::Dropped | Ending::Held => load.stalls || load.statuses.is_empty(),
        };
        assert!(is_allowed, "{endings:?}");
    }
    assert!(
        endings.keys().any(|it| *it != Ending::Status(503)),
        "{endings:?}"
    );
    assert!(
        !load.stalls || endings.contains_key(&Ending::Dropped),
        "{endings:?}"
    );
    for share in ["uploads", "jobs", "replies", "scratch"] {
        let used = || server.metric(&format!("spvc_memory_used_bytes{{share=\"{share}\"}}"));
        wait_until(&format!("the memory for {share} is free"), || {
            (used() == 0.0).then_some(())
        });
    }
}

macro_rules! tests {
    ($($name:ident: $load:ident,)*) => {$(
        #[test]
        fn $name() {
            check(&$load);
        }
    )*};
}

tests! {
    stalled_uploads: STALLED_UPLOADS,
    stalled_grpc_uploads: STALLED_GRPC_UPLOADS,
    stalled_gzip_uploads: STALLED_GZIP_UPLOADS,
    whole_gzip_uploads: WHOLE_GZIP_UPLOADS,
    unread_module: UNREAD_MODULE,
    unread_json: UNREAD_JSON,
    unread_grpc_replies: UNREAD_GRPC_REPLIES,
    unread_batches: UNREAD_BATCHES,
    huge_disassembly: HUGE_DISASSEMBLY,
    large_disassemblies: LARGE_DISASSEMBLIES,
    large_batches: LARGE_BATCHES,
    many_includes: MANY_INCLUDES,
    idle_connections: IDLE_CONNECTIONS,
    idle_http2_connections: IDLE_HTTP2_CONNECTIONS,
}

#[test]
fn the_client_waits_its_turn_at_a_server_whose_budget_is_full() {
    let server = Server::start(&["--memory-budget=16MiB"]);
    let mut config = client_of([&server]);
    config.retries = 1;
    let running = STALLED_UPLOADS.start(&server);
    wait_until("uploads are refused", || {
        (server.stats().shed > 0).then_some(())
    });
    let noise: String = std::iter::repeat_with(fastrand::alphanumeric)
        .take(4 << 20)
        .collect();
    let request = kernels::request(format!("{}// {noise}", kernels::hash(0, 1)));
    assert_eq!(
        Client::new(config).unwrap().compile(request).unwrap().cache,
        "miss"
    );
    assert!(running.end().contains_key(&Ending::Status(503)));
}

#[test]
fn a_thousand_slow_compiles_do_not_hold_up_another_clients_small_one() {
    let server = Server::start(&[]);
    let slow = (0..1000).map(|seed| kernels::request(kernels::slow(seed)));
    let (busy, other) = (client_of([&server]), client_of([&server]));
    let (busy, other) = (Client::new(busy).unwrap(), Client::new(other).unwrap());
    let mut results = busy.compile_batch(slow);
    thread::scope(|scope| {
        let small = scope.spawn(|| {
            wait_until("a queue has formed", || {
                (server.stats().queued > 40).then_some(())
            });
            let finished = || server.metric("spvc_stage_seconds_count{stage=\"validate\"}");
            let before = finished();
            other
                .compile(kernels::request(kernels::hash(0, 1)))
                .unwrap();
            finished() - before
        });
        while !small.is_finished() {
            results.next().unwrap().1.unwrap();
        }
        let finished_meanwhile = small.join().unwrap();
        assert!(finished_meanwhile < 20.0, "{finished_meanwhile}");
    });
}
