//! Ownership of the library's objects, and the calls that `spirv-tools-sys` does not declare.

use std::{
    ffi::{CStr, c_char},
    ptr, slice,
};

use spirv_tools_sys::{
    diagnostics::{Diagnostic, diagnostic_destroy},
    shared::{Binary, SpirvResult, ToolContext, binary_destroy, context_create, context_destroy},
    val::ValidatorOptions,
};

use crate::{Environment, Error};

unsafe extern "C" {
    pub(crate) safe fn spvSoftwareVersionDetailsString() -> *const c_char;
    pub(crate) fn spvValidatorOptionsSetFriendlyNames(options: *mut ValidatorOptions, on: bool);
    pub(crate) fn spvValidatorOptionsSetWorkgroupScalarBlockLayout(
        options: *mut ValidatorOptions,
        on: bool,
    );
}

/// An object that the library made, destroyed on drop. Null until a call has filled it in.
pub(crate) struct Owned<T> {
    pub(crate) pointer: *mut T,
    destroy: unsafe extern "C" fn(*mut T),
}

impl<T> Owned<T> {
    /// # Safety
    ///
    /// `pointer`, and whatever replaces it, must be null or a live object that `destroy` frees.
    pub(crate) unsafe fn new(pointer: *mut T, destroy: unsafe extern "C" fn(*mut T)) -> Self {
        Self { pointer, destroy }
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        if !self.pointer.is_null() {
            // SAFETY: promised to `new`.
            unsafe { (self.destroy)(self.pointer) }
        }
    }
}

pub(crate) fn context(environment: Environment) -> Owned<ToolContext> {
    // SAFETY: the two calls are a pair.
    unsafe { Owned::new(context_create(environment.0), context_destroy) }
}

/// Makes a call that may leave a diagnostic in its argument, and turns failure into an error.
///
/// # Safety
///
/// `call` must store nothing in its argument but a diagnostic that the library made.
pub(crate) unsafe fn diagnosed(
    call: impl FnOnce(*mut *mut Diagnostic) -> SpirvResult,
) -> Result<(), Error> {
    // SAFETY: promised by the caller.
    let mut diagnostic = unsafe { Owned::new(ptr::null_mut(), diagnostic_destroy) };
    let result = call(&raw mut diagnostic.pointer);
    if result == SpirvResult::Success {
        return Ok(());
    }
    // SAFETY: the diagnostic outlives this borrow.
    let Some(made) = (unsafe { diagnostic.pointer.as_ref() }) else {
        return Err(Error::new(result.to_string()));
    };
    // SAFETY: a diagnostic owns a NUL-terminated message.
    let message = unsafe { CStr::from_ptr(made.error) }.to_string_lossy();
    let (line, column) = (made.position.line as u32, made.position.column as u32);
    Err(Error {
        message: message.trim_end().to_owned(),
        place: made.is_text_source.then_some((line + 1, column + 1)),
    })
}

/// Makes a call that leaves a module in its argument when it succeeds, and copies the module.
///
/// # Safety
///
/// `call` must store nothing in its argument but a binary that the library made.
pub(crate) unsafe fn produced(
    call: impl FnOnce(*mut *mut Binary) -> Result<(), Error>,
) -> Result<Vec<u32>, Error> {
    // SAFETY: promised by the caller.
    let mut binary = unsafe { Owned::new(ptr::null_mut(), binary_destroy) };
    call(&raw mut binary.pointer)?;
    // SAFETY: a binary owns `size` words, and outlives this borrow.
    let words = unsafe {
        (binary.pointer.as_ref()).map(|made| slice::from_raw_parts(made.code, made.size))
    };
    Ok(words.unwrap_or_default().to_vec())
}
