//! The kernel IR.

/// What kind of entry point a function is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    Kernel,
    Vertex,
    Fragment,
}
