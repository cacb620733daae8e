//! The calls into glslang's C interface.

use std::{
    ffi::{CStr, CString, c_char, c_void},
    ptr, slice,
    sync::Once,
};

use glslang_sys::*;

use super::{BindingBase, Client, Language, Message, Output, ResourceKind, Shader, log};
use crate::ffi::Owned;

unsafe extern "C" {
    /// `TShader::setDebugInfo`, which the C interface lacks. Without it, no block is a scope of its own.
    #[link_name = "_ZN7glslang7TShader12setDebugInfoEb"]
    fn keep_scopes(shader: *mut c_void, on: bool);
}

/// The module has not been validated, and one from HLSL has yet to be legalized.
pub fn compile(shader: &Shader) -> Output<Vec<u32>> {
    with_shader(shader, |handle, input, strings, log| {
        let stage = shader.stage.raw;
        // SAFETY: the shader, the input and the strings outlive the program, and the words are
        // copied before the program is destroyed.
        unsafe {
            // The parser reads this text, and expands its macros too.
            glslang_shader_set_preprocessed_code(handle, input.code);
            let parsed = glslang_shader_parse(handle, input) != 0;
            append(log, glslang_shader_get_info_log(handle));
            if !parsed {
                return None;
            }
            let owned = Owned::new(glslang_program_create(), glslang_program_delete);
            let program = owned.pointer;
            glslang_program_add_shader(program, handle);
            let linked =
                glslang_program_link(program, 0) != 0 && glslang_program_map_io(program) != 0;
            append(log, glslang_program_get_info_log(program));
            if !linked {
                return None;
            }
            // All false or null.
            let mut options: glslang_spv_options_t = std::mem::zeroed();
            options.disable_optimizer = true;
            if shader.debug_file.is_some() {
                options.generate_debug_info = true;
                options.emit_nonsemantic_shader_debug_info = shader.describes_variables;
                glslang_program_set_source_file(program, stage, strings.debug_file.as_ptr());
            }
            glslang_program_SPIRV_generate_with_options(program, stage, &raw mut options);
            append(log, glslang_program_SPIRV_get_messages(program));
            let size = glslang_program_SPIRV_get_size(program);
            let words = glslang_program_SPIRV_get_ptr(program);
            (size > 0).then(|| slice::from_raw_parts(words, size).to_vec())
        }
    })
}

/// The text with its macros expanded.
pub fn preprocess(shader: &Shader) -> Output<String> {
    with_shader(shader, |handle, input, _, log| {
        let mut text = String::new();
        // SAFETY: the shader and its input are alive, and both texts are copied at once.
        unsafe {
            let done = glslang_shader_preprocess(handle, input) != 0;
            append(log, glslang_shader_get_info_log(handle));
            append(&mut text, glslang_shader_get_preprocessed_code(handle));
            done.then_some(text)
        }
    })
}

struct Strings {
    text: CString,
    preamble: CString,
    entry: CString,
    source_entry: CString,
    debug_file: CString,
}

impl Strings {
    fn of(shader: &Shader) -> Option<Self> {
        Some(Self {
            text: CString::new(shader.text).ok()?,
            preamble: CString::new(shader.preamble).ok()?,
            entry: CString::new(shader.entry).ok()?,
            source_entry: CString::new(shader.source_entry.unwrap_or_default()).ok()?,
            debug_file: CString::new(shader.debug_file.unwrap_or_default()).ok()?,
        })
    }
}

fn with_shader<T>(
    shader: &Shader,
    work: impl FnOnce(*mut glslang_shader_t, &glslang_input_t, &Strings, &mut String) -> Option<T>,
) -> Output<T> {
    static STARTED: Once = Once::new();
    let mut log = String::new();
    let product = Strings::of(shader).and_then(|strings| {
        let input = input(shader, &strings);
        // SAFETY: the shader keeps pointers into `input` and `strings`, and is destroyed first.
        unsafe {
            STARTED.call_once(|| _ = glslang_initialize_process());
            let handle = Owned::new(glslang_shader_create(&input), glslang_shader_delete);
            configure(handle.pointer, shader, &strings);
            work(handle.pointer, &input, &strings, &mut log)
        }
    });
    let mut messages = log::parse(&log);
    // Some errors are logged by calls that report success.
    let has_error = messages.iter().any(|message| message.is_error);
    if product.is_none() && !has_error {
        messages.push(Message {
            is_error: true,
            text: "glslang cannot read the source".into(),
            ..Message::default()
        });
    }
    let product = product.filter(|_| !has_error);
    Output { product, messages }
}

fn input(shader: &Shader, strings: &Strings) -> glslang_input_t {
    use glslang_messages_t as Rules;
    use glslang_target_client_version_t as Api;
    use glslang_target_language_version_t::*;

    let mut messages = Rules::SPV_RULES | Rules::CASCADING_ERRORS | Rules::DISPLAY_ERROR_COLUMN;
    for (wanted, rule) in [
        (shader.client != Client::OpenGl, Rules::VULKAN_RULES),
        (shader.language == Language::Hlsl, Rules::READ_HLSL),
        (shader.hlsl_offsets, Rules::HLSL_OFFSETS),
        (shader.hlsl_16bit_types, Rules::HLSL_ENABLE_16BIT_TYPES),
    ] {
        if wanted {
            messages |= rule;
        }
    }
    let vulkan = [
        Api::Vulkan1_0,
        Api::Vulkan1_1,
        Api::Vulkan1_2,
        Api::Vulkan1_3,
        Api::Vulkan1_4,
    ];
    let spirv = [
        SPIRV1_0, SPIRV1_1, SPIRV1_2, SPIRV1_3, SPIRV1_4, SPIRV1_5, SPIRV1_6,
    ];
    let (client, client_version) = match shader.client {
        Client::Vulkan { minor } => (glslang_client_t::Vulkan, vulkan[usize::from(minor)]),
        Client::OpenGl => (glslang_client_t::OpenGL, Api::OpenGL450),
    };
    glslang_input_t {
        language: match shader.language {
            Language::Glsl => glslang_source_t::GLSL,
            Language::Hlsl => glslang_source_t::HLSL,
        },
        stage: shader.stage.raw,
        client,
        client_version,
        target_language: glslang_target_language_t::SPIRV,
        target_language_version: spirv[usize::from(shader.spirv_minor)],
        code: strings.text.as_ptr(),
        // Also the value of the macros `VULKAN` and `GL_SPIRV`.
        default_version: 100,
        default_profile: glslang_profile_t::None,
        force_default_version_and_profile: 0,
        forward_compatible: 0,
        messages,
        resource: shader.limits.values(),
        // Without a callback, glslang would look on this machine's disk.
        callbacks: glsl_include_callbacks_t {
            include_system: Some(no_file),
            include_local: Some(no_file),
            free_include_result: None,
        },
        callbacks_ctx: ptr::null_mut(),
    }
}

/// # Safety
///
/// `handle` must be a live shader that `strings` outlives.
unsafe fn configure(handle: *mut glslang_shader_t, shader: &Shader, strings: &Strings) {
    use glslang_resource_type_t as Raw;
    // SAFETY: promised by the caller.
    unsafe {
        glslang_shader_set_preamble(handle, strings.preamble.as_ptr());
        glslang_shader_set_entry_point(handle, strings.entry.as_ptr());
        if shader.source_entry.is_some() {
            glslang_shader_set_source_entry_point(handle, strings.source_entry.as_ptr());
        }
        if shader.describes_variables {
            // The handle is a struct that starts with the address of its `TShader`.
            keep_scopes(*handle.cast(), true);
        }
        if shader.auto_bind_uniforms {
            glslang_shader_set_options(handle, glslang_shader_options_t::AUTO_MAP_BINDINGS.0);
        }
        if shader.auto_map_locations {
            glslang_shader_set_options(handle, glslang_shader_options_t::AUTO_MAP_LOCATIONS.0);
        }
        glslang_shader_set_invert_y(handle, shader.invert_y);
        for &BindingBase { kind, set, base } in shader.binding_bases {
            let kind = match kind {
                ResourceKind::Sampler => Raw::Sampler,
                ResourceKind::Texture => Raw::Texture,
                ResourceKind::Image => Raw::Image,
                ResourceKind::UniformBuffer => Raw::UBO,
                ResourceKind::StorageBuffer => Raw::SSBO,
                ResourceKind::UnorderedAccessView => Raw::UAV,
                ResourceKind::CombinedSampler => Raw::CombinedSampler,
                ResourceKind::AccelerationStructure => Raw::Acceleration,
            };
            match set {
                Some(set) => glslang_shader_shift_binding_for_set(handle, kind, base, set),
                None => glslang_shader_shift_binding(handle, kind, base),
            }
        }
    }
}

extern "C" fn no_file(
    _context: *mut c_void,
    _name: *const c_char,
    _includer: *const c_char,
    _depth: usize,
) -> *mut glsl_include_result_t {
    ptr::null_mut()
}

/// # Safety
///
/// `text` must be null or NUL-terminated.
unsafe fn append(to: &mut String, text: *const c_char) {
    if !text.is_null() {
        // SAFETY: promised by the caller.
        to.push_str(&unsafe { CStr::from_ptr(text) }.to_string_lossy());
    }
}
