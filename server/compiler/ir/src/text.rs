//! The text form: bytes to a syntax tree, and back.

mod declarations;
mod expressions;
mod lexer;
mod parser;
mod printer;
mod statements;

pub use lexer::is_name;
pub use parser::parse;
