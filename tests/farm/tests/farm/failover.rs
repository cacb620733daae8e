//! A client with several servers, of which some are dead, frozen or behind a relay.

use std::{
    io,
    net::{Shutdown, TcpListener, TcpStream},
    thread,
};

use spvc_client::{Error, blocking::Client};
use spvc_harness::{Server, client_of, kernels};

use crate::samples::sample_sandbox;

#[test]
fn a_source_goes_to_one_replica_whoever_asks_and_however() {
    let servers = [(); 3].map(|()| Server::start(&[]));
    let requests: Vec<_> = (0..60)
        .map(|seed| kernels::request(kernels::hash(seed, 1)))
        .collect();
    let one = Client::new(client_of(&servers)).unwrap();
    for (_, result) in one.compile_batch(requests.clone()) {
        assert_eq!(result.unwrap().cache, "miss");
    }
    let other = Client::new(client_of(servers.iter().rev())).unwrap();
    for mut request in requests {
        request.file_name = "another/checkout.kir".into();
        assert_eq!(other.compile(request).unwrap().cache, "hit; memory");
    }
    assert!(servers.iter().all(|server| server.stats().compiles > 0));
}

#[test]
fn a_batch_loses_nothing_when_a_replica_dies_under_it() {
    let mut servers = [(); 2].map(|()| Server::start(&[]));
    let requests: Vec<_> = (0..300)
        .map(|seed| kernels::request(kernels::hash(seed, 2)))
        .collect();
    let client = Client::new(client_of(&servers)).unwrap();
    let mut modules = vec![None; requests.len()];
    for (position, result) in client.compile_batch(requests.clone()) {
        servers[0].kill();
        assert!(modules[position].replace(result.unwrap().module).is_none());
    }
    for (request, module) in requests.into_iter().zip(modules) {
        assert_eq!(module, Some(client.compile(request).unwrap().module));
    }
}

#[test]
fn a_frozen_replica_is_left_for_the_next() {
    let servers = [(); 2].map(|()| Server::start(&[]));
    let mut user = sample_sandbox().using(&servers);
    let module = user.module("saxpy.kir");
    let usual = servers
        .iter()
        .find(|server| server.stats().requests == 1)
        .unwrap();
    usual.freeze();
    assert_eq!(user.module("saxpy.kir"), module);

    user.set("SPVC_SERVER", &usual.url);
    user.spvc_client("compile saxpy.kir --timeout 300ms")
        .exits(3, &usual.url);
}

#[test]
fn one_client_outlives_a_restart_of_its_server() {
    let mut server = Server::start(&[]);
    let client = Client::new(client_of([&server])).unwrap();
    let request = kernels::request(kernels::hash(0, 1));
    let first = client.compile(request.clone()).unwrap();
    server.terminate();
    server.restart();
    let second = client.compile(request).unwrap();
    assert_eq!((second.module, &*second.cache), (first.module, "hit; disk"));
}

#[test]
fn the_fallback_covers_an_outage_and_not_a_refusal() {
    let mut server = Server::start(&[]);
    let mut user = sample_sandbox().using([&server]);
    user.set("SPVC_FALLBACK", "local");
    let module = user.module("saxpy.kir");
    user.spvc_client("compile broken.kir")
        .exits(1, "broken.kir:2:11");
    assert!(!user.path("home").exists(), "a daemon was started");

    server.kill();
    user.spvc_client("compile saxpy.kir --fallback none --retries 1")
        .exits(3, &server.url);
    user.spvc_client("compile saxpy.kir splitmix.kir").ok();
    assert_eq!(user.read("saxpy.spv"), module);
}

#[test]
fn a_large_message_travels_compressed() {
    let server = Server::start(&[]);
    let relay = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut config = client_of([]);
    config.servers.push(relay.local_addr().unwrap().to_string());
    let upstream = TcpStream::connect(server.address()).unwrap();
    let sent = thread::spawn(move || {
        let (client, _) = relay.accept().unwrap();
        thread::scope(|scope| {
            scope.spawn(|| io::copy(&mut &upstream, &mut &client));
            let mut sent = 0;
            let mut buffer = [0; 1 << 16];
            while let Ok(count @ 1..) = io::Read::read(&mut &client, &mut buffer) {
                io::Write::write_all(&mut &upstream, &buffer[..count]).unwrap();
                sent += count;
            }
            upstream.shutdown(Shutdown::Both).unwrap();
            sent
        })
    });

    let source = kernels::hash(0, 1) + &"// Well above gRPC's usual limit.\n".repeat(300_000);
    let size = source.len();
    Client::new(config)
        .unwrap()
        .compile(kernels::request(source))
        .unwrap();
    assert!(size > 8 << 20 && sent.join().unwrap() < size / 10);
}

#[test]
fn a_job_over_the_size_limit_fails_alone() {
    let server = Server::start(&[]);
    let client = Client::new(client_of([&server])).unwrap();
    let sources = [
        kernels::hash(0, 1),
        " ".repeat(65 << 20),
        kernels::hash(1, 1),
    ];
    let mut results: Vec<_> = client
        .compile_batch(sources.map(kernels::request))
        .collect();
    results.sort_by_key(|(position, _)| *position);
    let [(_, Ok(_)), (_, Err(Error::Refused(problem))), (_, Ok(_))] = &results[..] else {
        panic!("{results:?}");
    };
    assert_eq!(problem.status, 413);
}
