//! The real `spvc-server` program, started on loopback and used as its clients use it.
//!
//! The shared cache's tests need the stores that `tests/setup/stores.sh` installs.

mod access;
mod bad_input;
mod connections;
mod disk;
mod earlier_release;
mod fingerprint;
mod grpc;
mod harness;
mod key;
mod lifecycle;
mod rest;
mod shared;
mod trips;
mod workers;
