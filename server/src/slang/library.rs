//! The calls into Slang's library.

#![allow(unsafe_code)]

use std::{
    ffi::{CStr, CString, c_char, c_int, c_void},
    path::Path,
    ptr, slice,
};

use spvc_driver::{SlangFiles, SlangOutput};

use super::file_system::FileSystem;

/// One of Slang's objects.
pub(super) type Object = *mut c_void;
/// Negative for a failure.
pub(super) type Status = i32;
/// Copies bytes into a new blob.
pub(super) type CreateBlob = unsafe extern "C" fn(*const u8, usize) -> Object;

pub(super) struct Library {
    /// Holds the core module. All that a job adds is in its request, which has a session of its own.
    global_session: Object,
    create_blob: CreateBlob,
    create_request: unsafe extern "C" fn(Object) -> Object,
    destroy_request: unsafe extern "C" fn(Object),
    set_file_system: unsafe extern "C" fn(Object, *const FileSystem),
    read_arguments: unsafe extern "C" fn(Object, *const *const c_char, c_int) -> Status,
    compile: unsafe extern "C" fn(Object) -> Status,
    diagnostics: unsafe extern "C" fn(Object) -> *const c_char,
    target_code: unsafe extern "C" fn(Object, c_int, *mut Object) -> Status,
}

/// `SlangGlobalSessionDesc`.
#[repr(C)]
struct SessionSettings {
    size: u32,
    api_version: u32,
    oldest_language_version: u32,
    has_glsl_module: bool,
    reserved: [u32; 16],
}

/// The methods of `ISlangBlob`.
#[repr(C)]
struct BlobMethods {
    query_and_add_reference: [usize; 2],
    release: unsafe extern "C" fn(Object) -> u32,
    bytes: unsafe extern "C" fn(Object) -> *const u8,
    length: unsafe extern "C" fn(Object) -> usize,
}

impl Library {
    /// The library stays loaded until the process ends.
    pub(super) fn load(path: &Path) -> Result<Self, Box<dyn std::error::Error>> {
        // As `slangc` has them.
        let settings = SessionSettings {
            size: size_of::<SessionSettings>() as u32,
            api_version: 0,
            oldest_language_version: 2025,
            has_glsl_module: true,
            reserved: [0; 16],
        };
        // SAFETY: the operator has chosen this library, and each function has the type that `slang.h` gives it.
        unsafe {
            let library = Box::leak(Box::new(libloading::Library::new(path)?));
            let create_session: unsafe extern "C" fn(
                *const SessionSettings,
                *mut Object,
            ) -> Status = *library.get(b"slang_createGlobalSession2")?;
            let mut global_session = ptr::null_mut();
            if create_session(&settings, &mut global_session) < 0 {
                return Err("it cannot create its global session".into());
            }
            Ok(Self {
                global_session,
                create_blob: *library.get(b"slang_createBlob")?,
                create_request: *library.get(b"spCreateCompileRequest")?,
                destroy_request: *library.get(b"spDestroyCompileRequest")?,
                set_file_system: *library.get(b"spSetFileSystem")?,
                read_arguments: *library.get(b"spProcessCommandLineArguments")?,
                compile: *library.get(b"spCompile")?,
                diagnostics: *library.get(b"spGetDiagnosticOutput")?,
                target_code: *library.get(b"spGetTargetCodeBlob")?,
            })
        }
    }

    /// No argument may hold a NUL.
    pub(super) fn compile(&self, arguments: &[String], files: &SlangFiles) -> SlangOutput {
        let arguments = Vec::from_iter(
            arguments
                .iter()
                .map(|it| CString::new(&**it).unwrap_or_default()),
        );
        let pointers = Vec::from_iter(arguments.iter().map(|it| it.as_ptr()));
        let file_system = FileSystem::new(files, self.create_blob);
        // SAFETY: the arguments and the file system outlive the request, and its results are copied before it goes.
        unsafe {
            let request = (self.create_request)(self.global_session);
            (self.set_file_system)(request, &file_system);
            let mut code = ptr::null_mut();
            let is_compiled =
                (self.read_arguments)(request, pointers.as_ptr(), pointers.len() as c_int) >= 0
                    && (self.compile)(request) >= 0
                    && (self.target_code)(request, 0, &mut code) >= 0;
            let output = SlangOutput {
                product: is_compiled.then(|| take_bytes(code)),
                messages: CStr::from_ptr((self.diagnostics)(request))
                    .to_string_lossy()
                    .into(),
            };
            (self.destroy_request)(request);
            output
        }
    }
}

/// # Safety
///
/// The caller must own a reference to the blob, which this gives up.
unsafe fn take_bytes(blob: Object) -> Vec<u8> {
    // SAFETY: an object starts with the address of its methods, and a blob has as many bytes as it says.
    unsafe {
        let methods = *blob.cast::<&BlobMethods>();
        let bytes = slice::from_raw_parts((methods.bytes)(blob), (methods.length)(blob)).to_vec();
        (methods.release)(blob);
        bytes
    }
}
