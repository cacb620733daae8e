//! The protobuf form of KIR, to and from the syntax tree.
//!
//! A message that is read here is one that the text could also express, so both forms meet the
//! same checker, and any message can be printed. Both directions need a stack of
//! [`spvc_ir::limits::STACK_BYTES`].

mod places;
mod read;
mod write;

pub use places::Paths;
pub use read::to_syntax;
pub use write::from_syntax;

#[cfg(test)]
mod tests;
