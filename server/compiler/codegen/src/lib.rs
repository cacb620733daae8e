//! SPIR-V from the kernel IR.
