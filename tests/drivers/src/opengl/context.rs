//! Finds an EGL device and makes a context on it current.

use std::{
    ffi::{CStr, c_char, c_void},
    marker::PhantomData,
    mem, ptr,
};

use anyhow::{Context as _, Result, ensure};
use khronos_egl as egl;

use crate::{Description, names_of_present};

const PLATFORM_DEVICE: egl::Enum = 0x313F;

type Egl = egl::DynamicInstance<egl::EGL1_5>;
type QueryDevices = unsafe extern "system" fn(i32, *mut *mut c_void, *mut i32) -> egl::Boolean;
type QueryDeviceString = unsafe extern "system" fn(*mut c_void, i32) -> *const c_char;
type SpecializeShader = unsafe extern "system" fn(u32, *const c_char, u32, *const u32, *const u32);

pub(super) struct Context {
    pub(super) description: Description,
    pub(super) specialize_shader: SpecializeShader,
    stays_on_its_thread: PhantomData<*const ()>,
}

impl Context {
    pub(super) fn new(software: bool) -> Result<Self> {
        // SAFETY: the library is the system's EGL, and it is never unloaded. Each function is given the
        // type that its extension states.
        unsafe {
            let egl: &Egl = Box::leak(Box::new(Egl::load_required()?));
            let display = egl.get_platform_display(
                PLATFORM_DEVICE,
                find_device(egl, software)?,
                &[egl::ATTRIB_NONE],
            )?;
            egl.initialize(display)?;
            egl.bind_api(egl::OPENGL_API)?;
            let wanted = [
                egl::SURFACE_TYPE,
                egl::PBUFFER_BIT,
                egl::RENDERABLE_TYPE,
                egl::OPENGL_BIT,
                egl::NONE,
            ];
            let config = egl
                .choose_first_config(display, &wanted)?
                .context("no OpenGL configuration")?;
            let version = [
                egl::CONTEXT_MAJOR_VERSION,
                4,
                egl::CONTEXT_MINOR_VERSION,
                5,
                egl::NONE,
            ];
            let context = egl.create_context(display, config, None, &version)?;
            egl.make_current(display, None, None, Some(context))?;
            gl::load_with(|name| {
                egl.get_proc_address(name)
                    .map_or(ptr::null(), |function| function as _)
            });
            Ok(Self {
                description: describe()?,
                specialize_shader: function(egl, "glSpecializeShaderARB")?,
                stays_on_its_thread: PhantomData,
            })
        }
    }
}

/// `F` must be the named function's type.
unsafe fn function<F>(egl: &Egl, name: &str) -> Result<F> {
    let function = egl
        .get_proc_address(name)
        .with_context(|| format!("no {name}"))?;
    // SAFETY: both are function pointers.
    Ok(unsafe { mem::transmute_copy(&function) })
}

fn find_device(egl: &Egl, software: bool) -> Result<*mut c_void> {
    let (mut devices, mut count) = ([ptr::null_mut(); 16], 0);
    // SAFETY: the types are those of EGL_EXT_device_base, and a device always has a list of extensions.
    unsafe {
        let query_devices: QueryDevices = function(egl, "eglQueryDevicesEXT")?;
        let query_string: QueryDeviceString = function(egl, "eglQueryDeviceStringEXT")?;
        query_devices(devices.len() as i32, devices.as_mut_ptr(), &mut count);
        let is_software = |device| {
            text(query_string(device, egl::EXTENSIONS).cast()).contains("EGL_MESA_device_software")
        };
        let mut devices = devices.into_iter().take(count as usize);
        devices
            .find(|&device| is_software(device) == software)
            .context("no such EGL device")
    }
}

unsafe fn describe() -> Result<Description> {
    let mut count = 0;
    // SAFETY: a context is current, so these names all have strings.
    let (name, extensions) = unsafe {
        gl::GetIntegerv(gl::NUM_EXTENSIONS, &mut count);
        let extensions: Vec<_> = (0..count as u32)
            .map(|index| text(gl::GetStringi(gl::EXTENSIONS, index)))
            .collect();
        (
            format!(
                "{}, {}",
                text(gl::GetString(gl::RENDERER)),
                text(gl::GetString(gl::VERSION))
            ),
            extensions,
        )
    };
    let has = |name| extensions.iter().any(|extension| extension == name);
    ensure!(has("GL_ARB_gl_spirv"), "{name} does not take SPIR-V");
    let features = names_of_present([
        ("Int64", has("GL_ARB_gpu_shader_int64")),
        ("Int64Atomics", has("GL_NV_shader_atomic_int64")),
        ("SubgroupBallotKHR", has("GL_ARB_shader_ballot")),
        ("SubgroupVoteKHR", has("GL_ARB_shader_group_vote")),
        ("Float64", true),
        ("ImageCubeArray", true),
        ("SampledCubeArray", true),
        ("StorageImageWriteWithoutFormat", true),
        ("SampledImageArrayDynamicIndexing", true),
        ("StorageImageArrayDynamicIndexing", true),
        ("StorageBufferArrayDynamicIndexing", true),
        ("UniformBufferArrayDynamicIndexing", true),
    ]);
    Ok(Description {
        name,
        environment: "opengl4.5".to_owned(),
        features,
    })
}

unsafe fn text(string: *const u8) -> String {
    // SAFETY: the caller passes a C string.
    unsafe { CStr::from_ptr(string.cast()) }
        .to_string_lossy()
        .into_owned()
}
