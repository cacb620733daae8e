//! As a default member, this gives `cargo run` the same libraries as the tests have, so the tests do not
//! build the server again. `cargo install` and `deploy/release` name their packages, and so leave it out.
