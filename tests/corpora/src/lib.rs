//! Other people's shaders. They are fetched by package name into `target/corpora`, once.

pub mod fetch;
pub mod gpui;
pub mod llama;
pub mod vello;
