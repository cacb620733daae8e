//! A job's files as an `ISlangFileSystemExt`, through which alone Slang reads.

#![allow(unsafe_code)]

use std::{
    borrow::Cow,
    ffi::{CStr, c_char, c_void},
    ptr,
};

use spvc_driver::SlangFiles;

use super::library::{CreateBlob, Object, Status};

const OK: Status = 0;
const NOT_IMPLEMENTED: Status = 0x8000_4001_u32 as i32;
const NO_INTERFACE: Status = 0x8000_4002_u32 as i32;
const NOT_FOUND: Status = 0x8200_0005_u32 as i32;

/// `SLANG_PATH_TYPE_FILE`.
const FILE: u32 = 1;

/// The first words of the ids of `ISlangUnknown`, `ISlangFileSystem` and `ISlangFileSystemExt`.
const INTERFACES: [u32; 3] = [0, 0x003a_09fc, 0x5fb6_32d2];

/// It lives on the stack of the call that compiles, so references to it are not counted.
#[repr(C)]
pub(super) struct FileSystem<'a> {
    methods: &'static Methods,
    files: &'a SlangFiles<'a>,
    create_blob: CreateBlob,
}

/// An argument that is a C string, as `slang.h` promises.
#[repr(transparent)]
struct Text(*const c_char);

/// In the order of `slang.h`.
#[repr(C)]
struct Methods {
    query_interface: extern "C" fn(&FileSystem, &u32, &mut *const c_void) -> Status,
    add_reference: extern "C" fn(&FileSystem) -> u32,
    release: extern "C" fn(&FileSystem) -> u32,
    cast: extern "C" fn(&FileSystem, &u32) -> *const c_void,
    load: extern "C" fn(&FileSystem, Text, &mut Object) -> Status,
    identity: extern "C" fn(&FileSystem, Text, &mut Object) -> Status,
    combine: extern "C" fn(&FileSystem, u32, Text, Text, &mut Object) -> Status,
    path_type: extern "C" fn(&FileSystem, Text, &mut u32) -> Status,
    path_of_kind: extern "C" fn(&FileSystem, u32, Text, &mut Object) -> Status,
    clear_cache: extern "C" fn(&FileSystem),
    enumerate: extern "C" fn(&FileSystem, Text, Object, Object) -> Status,
    system_path_kind: extern "C" fn(&FileSystem) -> u8,
}

static METHODS: Methods = Methods {
    query_interface,
    add_reference: count,
    release: count,
    cast,
    load,
    identity,
    combine,
    path_type,
    path_of_kind,
    clear_cache,
    enumerate,
    system_path_kind,
};

impl<'a> FileSystem<'a> {
    pub(super) fn new(files: &'a SlangFiles, create_blob: CreateBlob) -> Self {
        Self {
            methods: &METHODS,
            files,
            create_blob,
        }
    }

    fn answer(&self, found: Option<impl AsRef<[u8]>>, blob: &mut Object) -> Status {
        let Some(found) = found else { return NOT_FOUND };
        // Slang makes no blob of nothing.
        let bytes = Some(found.as_ref())
            .filter(|it| !it.is_empty())
            .unwrap_or(b"\n");
        // SAFETY: the call copies the bytes.
        *blob = unsafe { (self.create_blob)(bytes.as_ptr(), bytes.len()) };
        OK
    }
}

impl Text {
    fn read(&self) -> Cow<'_, str> {
        // SAFETY: only Slang makes one.
        unsafe { CStr::from_ptr(self.0) }.to_string_lossy()
    }
}

extern "C" fn query_interface(this: &FileSystem, id: &u32, object: &mut *const c_void) -> Status {
    *object = cast(this, id);
    if object.is_null() { NO_INTERFACE } else { OK }
}

extern "C" fn count(_: &FileSystem) -> u32 {
    1
}

extern "C" fn cast(this: &FileSystem, id: &u32) -> *const c_void {
    if INTERFACES.contains(id) {
        ptr::from_ref(this).cast()
    } else {
        ptr::null()
    }
}

extern "C" fn load(this: &FileSystem, path: Text, blob: &mut Object) -> Status {
    this.answer(this.files.read(&path.read()), blob)
}

extern "C" fn identity(this: &FileSystem, path: Text, blob: &mut Object) -> Status {
    this.answer(this.files.identity(&path.read()), blob)
}

extern "C" fn combine(
    this: &FileSystem,
    from_type: u32,
    from: Text,
    name: Text,
    blob: &mut Object,
) -> Status {
    let includer = (from_type == FILE).then(|| from.read());
    this.answer(this.files.find(includer.as_deref(), &name.read()), blob)
}

extern "C" fn path_type(this: &FileSystem, path: Text, found: &mut u32) -> Status {
    *found = FILE;
    this.files.identity(&path.read()).map_or(NOT_FOUND, |_| OK)
}

extern "C" fn path_of_kind(this: &FileSystem, _: u32, path: Text, blob: &mut Object) -> Status {
    this.answer(Some(path.read().as_bytes()), blob)
}

extern "C" fn clear_cache(_: &FileSystem) {}

extern "C" fn enumerate(_: &FileSystem, _: Text, _: Object, _: Object) -> Status {
    NOT_IMPLEMENTED
}

/// No path is one of this machine's.
extern "C" fn system_path_kind(_: &FileSystem) -> u8 {
    0
}
