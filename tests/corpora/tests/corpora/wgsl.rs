//! WGSL that naga alone gets wrong.
