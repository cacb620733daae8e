//! SPIR-V assembly, to and from words.

use std::{ptr, slice};

use spirv_tools_sys::{
    assembler::{self, BinaryOptions, DisassembleOptions},
    shared::TargetEnv,
};

use crate::{
    Environment, Error,
    ffi::{self, Owned},
};

/// A module of any SPIR-V version as `spirv-dis` prints it.
pub fn disassemble(words: &[u32]) -> Result<String, Error> {
    let context = ffi::context(Environment(TargetEnv::Universal_1_6));
    let options = DisassembleOptions::Indent as u32 | DisassembleOptions::FriendlyNames as u32;
    // SAFETY: the context and the words outlive the call. On success it leaves a text of `length`
    // bytes, which is copied before it is destroyed.
    unsafe {
        let mut text = Owned::new(ptr::null_mut(), assembler::text_destroy);
        ffi::diagnosed(|diagnostic| {
            assembler::disassemble(
                context.pointer,
                words.as_ptr(),
                words.len(),
                options,
                &raw mut text.pointer,
                diagnostic,
            )
        })?;
        let bytes = slice::from_raw_parts((*text.pointer).data.cast(), (*text.pointer).length);
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }
}

/// The words of a module in assembly, with the environment's SPIR-V version. It is not validated.
pub fn assemble(text: &str, environment: Environment) -> Result<Vec<u32>, Error> {
    let context = ffi::context(environment);
    // SAFETY: the context and the text outlive the call, which reads no further than the length.
    unsafe {
        ffi::produced(|binary| {
            ffi::diagnosed(|diagnostic| {
                assembler::assemble(
                    context.pointer,
                    text.as_ptr().cast(),
                    text.len(),
                    BinaryOptions::None as u32,
                    binary,
                    diagnostic,
                )
            })
        })
    }
}
