//! Outputs and depfiles go where `glslc` and `cc` put them, and harm no other file.
