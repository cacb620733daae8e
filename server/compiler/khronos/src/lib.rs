//! The Khronos validator, optimizer and disassembler (SPIRV-Tools), and glslang, behind safe
//! functions.
//!
//! All of spvc's C++ is called from here. The validator, the optimizer and glslang can abort,
//! exhaust memory or run for minutes on odd input, so the server calls them only in its worker processes.

#![allow(unsafe_code)]

mod ffi;
pub mod glslang;
mod optimizer;
mod text;
mod validator;

use std::{ffi::CStr, str::FromStr};

use spirv_tools_sys::shared::TargetEnv;

pub use optimizer::{Goal, Recipe, tidy, transform};
pub use text::{assemble, disassemble};
pub use validator::{BlockLayout, validate};

/// Why a tool refused its input, in the tool's own words.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    message: String,
    place: Option<(u32, u32)>,
}

impl Error {
    /// The line and column in assembly text, from 1.
    pub fn place(&self) -> Option<(u32, u32)> {
        self.place
    }

    fn new(message: String) -> Self {
        let place = None;
        Self { message, place }
    }
}

/// An API and version whose rules a module must follow, parsed from a name such as `vulkan1.2`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Environment(TargetEnv);

impl FromStr for Environment {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name.parse() {
            // The library has no context for the first of these.
            Ok(TargetEnv::WebGPU_0_DEPRECATED) | Err(_) => Err(Error::new(format!(
                "the Khronos validator has no environment `{name}`"
            ))),
            Ok(environment) => Ok(Self(environment)),
        }
    }
}

/// The release and commit of the SPIRV-Tools that is linked in.
pub fn version() -> &'static str {
    // SAFETY: the library returns a static, NUL-terminated string.
    let version = unsafe { CStr::from_ptr(ffi::spvSoftwareVersionDetailsString()) };
    version.to_str().expect("the version is ASCII")
}

/// The major, minor and patch version that the linked glslang reports. The bundled library's is out
/// of date, so use this only to tell one library from another.
pub fn glslang_version() -> [i32; 3] {
    let mut version = glslang_sys::glslang_version_t {
        major: 0,
        minor: 0,
        patch: 0,
        flavor: std::ptr::null(),
    };
    // SAFETY: the call only fills in the struct.
    unsafe { glslang_sys::glslang_get_version(&raw mut version) };
    [version.major, version.minor, version.patch]
}

#[cfg(test)]
mod tests;
