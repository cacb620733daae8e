//! What a module may not exceed. Each is far above what kernels need, and keeps the compiler, the
//! validator or the SPIR-V format within its own bounds.

/// The stack that parsing, checking, printing and compiling need at these limits.
pub const STACK_BYTES: usize = 32 << 20;

/// Blocks inside blocks. The validator's time is about cubic in this.
pub const MAX_BLOCK_DEPTH: usize = 256;

/// Calls, indices and fields inside one another.
pub const MAX_EXPRESSION_DEPTH: usize = 1024;

/// Types inside types, through aliases too.
pub const MAX_TYPE_DEPTH: usize = 128;

/// Expressions, constants and aliases that each wait for the next one's definition.
pub const MAX_DEFINITION_DEPTH: usize = 4096;

/// `if`s, loops, blocks and cases in one function. The validator's time is quadratic in this.
pub const MAX_BRANCHES: usize = 10_000;

/// Values in the cases of one `switch`.
pub const MAX_CASE_VALUES: usize = 16_000;

/// Instructions in a module, before and after lowering.
pub const MAX_INSTRUCTIONS: usize = 1_000_000;

/// Names, literals, calls and other expressions in a module.
pub const MAX_EXPRESSIONS: usize = 1_000_000;

/// Operands of one call, and so the elements of one `make`: what one SPIR-V instruction holds.
pub const MAX_OPERANDS: usize = 65_000;

/// Parameters of one function: what SPIR-V allows.
pub const MAX_PARAMETERS: usize = 255;

pub const MAX_FIELDS: usize = 16_000;

/// The size of any type.
pub const MAX_TYPE_BYTES: u64 = 1 << 31;

/// The size of a value, variable, constant, uniform or shared array.
pub const MAX_VALUE_BYTES: u64 = 1 << 20;

/// The characters of one name, number or string.
pub const MAX_TOKEN_BYTES: usize = 2048;

pub const MAX_INTEGER_BITS: u16 = 1024;

pub const MAX_LANES: u16 = 256;

/// The most rows, and the most columns, of a cooperative matrix.
pub const MAX_MATRIX_EXTENT: u16 = 1024;

/// One run stops after this many errors.
pub const MAX_DIAGNOSTICS: usize = 50;
