//! `-O` and `-Os` keep the values that a shader computes.
