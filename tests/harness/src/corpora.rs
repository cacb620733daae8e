//! Other projects' shaders. Each package is fetched once, into `target/corpora`.

pub mod fetch;
pub mod gpui;
pub mod llama;
pub mod vello;
