//! Peers that are slow, idle or many.

use std::{
    io::{ErrorKind, Read, Write},
    net::TcpStream,
    thread,
    time::Duration,
};

use crate::{harness::*, workers::stalled};

const PROBE: &[u8] = b"GET /healthz HTTP/1.1\r\nhost: localhost\r\n\r\n";

fn assert_closed_by_server(mut stream: TcpStream) {
    if let Err(error) = stream.read_to_end(&mut Vec::new()) {
        assert_eq!(error.kind(), ErrorKind::ConnectionReset);
    }
}

#[tokio::test]
async fn connections_that_get_nowhere_are_closed() {
    let server = Server::start(&["--idle-timeout=500ms"]).await;
    let open = |start: &[u8]| {
        let mut stream = server.connect();
        stream.write_all(start).unwrap();
        stream
    };
    let silent = [&b""[..], PROBE, b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"].map(open);
    let dripping = [
        &b"GET /healthz HTTP/1.1\r\nx-slow: "[..],
        b"POST /v1/compile HTTP/1.1\r\nhost: localhost\r\ncontent-length: 100000\r\n\r\n",
    ];
    for mut stream in dripping.map(open) {
        let mut drips = (0..WAIT_LIMIT.as_millis() / 50).map(|_| {
            thread::sleep(Duration::from_millis(50));
            stream.write_all(b"a")
        });
        assert!(drips.any(|drip| drip.is_err()));
    }
    silent.into_iter().for_each(assert_closed_by_server);
}

#[tokio::test]
async fn waiting_for_a_compile_is_not_idleness() {
    let (server, worker) = stalled(&["--idle-timeout=1s"]).await;
    let fresh = http_client().build().unwrap();
    let asker = fresh
        .post(format!("{}/v1/compile", server.url))
        .body(kernel(1));
    let asker = tokio::spawn(send(asker));
    tokio::time::sleep(Duration::from_secs(3)).await;
    signal(worker, Signal::CONT);
    assert_eq!(asker.await.unwrap().status, 200);
}

#[tokio::test]
async fn connections_beyond_the_most_wait_for_a_place() {
    let server = Server::start(&["--max-connections=1"]).await;
    let [mut first, mut second] = [(); 2].map(|()| server.connect());
    for stream in [&mut first, &mut second] {
        stream.write_all(PROBE).unwrap();
    }
    let mut status = [0; 12];
    first.read_exact(&mut status).unwrap();
    second
        .set_read_timeout(Some(Duration::from_millis(200)))
        .unwrap();
    assert_eq!(
        second.read(&mut status).unwrap_err().kind(),
        ErrorKind::WouldBlock
    );
    drop(first);
    second.set_read_timeout(Some(WAIT_LIMIT)).unwrap();
    second.read_exact(&mut status).unwrap();
    assert_eq!(&status, b"HTTP/1.1 200");
}
