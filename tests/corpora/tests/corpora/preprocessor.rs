//! Our preprocessor agrees with glslang's.
