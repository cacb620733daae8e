//! What a module that clang has just made does not say of its source.

/// The prelude renames `fma`, so an `fma` instruction in such a module is a product and a sum that the
/// source allowed to be fused, and did not ask to be.
#[derive(Clone, Copy, Debug, Default)]
pub struct SourceOptions<'a> {
    /// Whether functions of floats may be the device's own, as with `-cl-fast-relaxed-math`. clang says so
    /// only of divisions.
    pub is_fast: bool,
    /// Whether quotients and roots must be correctly rounded.
    pub is_correctly_rounded: bool,
    /// The names of the files that calls to `spvc.line(file, line)` count through.
    pub files: &'a [String],
    /// Whether the module is for a shader API. An OpenCL driver needs none of this.
    pub is_retargeted: bool,
}
