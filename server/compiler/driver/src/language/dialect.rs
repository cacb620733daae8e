//! Which flavour of SPIR-V a front end is asked for.

use spvc_codegen::{Api, Target};
use spvc_khronos::glslang::Client;

/// The API and the version of SPIR-V that a front end writes for.
#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub(super) client: Client,
    pub(super) spirv_minor: u8,
}

impl Dialect {
    /// For a shader that has to be retargeted anyway.
    pub(super) const FOR_RETARGETING: Self = Self {
        client: Client::Vulkan { minor: 1 },
        spirv_minor: 3,
    };

    /// No shading language has OpenCL's flavour of SPIR-V.
    pub(super) fn of(target: &Target) -> Self {
        let last_digit = target.environment().name().bytes().last();
        let minor = last_digit.map_or(0, |digit| digit - b'0');
        let (client, spirv_minor) = match target.api() {
            Api::Vulkan => (Client::Vulkan { minor }, target.spirv_version().minor),
            Api::OpenGl => (Client::OpenGl, 0),
            Api::OpenCl => return Self::FOR_RETARGETING,
        };
        Self {
            client,
            spirv_minor,
        }
    }
}
