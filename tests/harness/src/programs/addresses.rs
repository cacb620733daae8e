//! Loopback addresses and ports that no other test will take, even while their server is down.

use std::{
    net::{Ipv4Addr, SocketAddr, TcpListener},
    sync::atomic::{AtomicU16, Ordering::Relaxed},
};

/// A random address in 127.0.0.0/8. A server that has one to itself can restart on the same port.
pub fn unused_loopback_address() -> Ipv4Addr {
    let inner = || fastrand::u8(1..255);
    Ipv4Addr::new(127, inner(), fastrand::u8(..), inner())
}

/// A free port on an [`unused_loopback_address`], for a program that cannot choose its own.
pub fn free_address() -> SocketAddr {
    let listener = TcpListener::bind((unused_loopback_address(), 0)).unwrap();
    listener.local_addr().unwrap()
}

/// A free port on 127.0.0.1. It is below the range from which the system assigns ports.
pub fn free_port() -> u16 {
    static TAKEN: AtomicU16 = AtomicU16::new(0);
    let first = 20_000 + (std::process::id() % 100) as u16 * 100;
    let mut ports = std::iter::repeat_with(|| first + TAKEN.fetch_add(1, Relaxed));
    let is_free = |port: &u16| TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).is_ok();
    ports.find(is_free).unwrap()
}
