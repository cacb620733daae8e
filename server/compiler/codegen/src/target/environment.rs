//! The APIs, their versions, and the SPIR-V that each takes.

use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Api {
    Vulkan,
    OpenGl,
    OpenCl,
}

/// SPIR-V 1.N.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SpirvVersion {
    pub minor: u8,
}

/// One version of an API.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Environment {
    name: &'static str,
    api: Api,
    version: (u8, u8),
    spirv: SpirvVersion,
}

impl Environment {
    pub const ALL: [Self; 10] = [
        Self::new("vulkan1.0", Api::Vulkan, (1, 0), 0),
        Self::new("vulkan1.1", Api::Vulkan, (1, 1), 3),
        Self::new("vulkan1.2", Api::Vulkan, (1, 2), 5),
        Self::new("vulkan1.3", Api::Vulkan, (1, 3), 6),
        Self::new("vulkan1.4", Api::Vulkan, (1, 4), 6),
        Self::new("opengl4.5", Api::OpenGl, (4, 5), 0),
        Self::new("opencl1.2", Api::OpenCl, (1, 2), 0),
        Self::new("opencl2.0", Api::OpenCl, (2, 0), 0),
        Self::new("opencl2.1", Api::OpenCl, (2, 1), 0),
        Self::new("opencl2.2", Api::OpenCl, (2, 2), 2),
    ];

    /// The names that stand for an API's usual version.
    pub const ALIASES: [(&str, &str); 3] = [
        ("vulkan", "vulkan1.2"),
        ("opengl", "opengl4.5"),
        ("opencl", "opencl1.2"),
    ];

    pub fn named(name: &str) -> Option<Self> {
        let alias = Self::ALIASES
            .iter()
            .find(|(alias, _)| alias.eq_ignore_ascii_case(name));
        let name = alias.map_or(name, |(_, full)| full);
        Self::ALL
            .into_iter()
            .find(|environment| environment.name.eq_ignore_ascii_case(name))
    }

    pub fn name(self) -> &'static str {
        self.name
    }

    pub fn api(self) -> Api {
        self.api
    }

    /// The newest SPIR-V that every device of this version takes, and so the default.
    pub fn spirv_version(self) -> SpirvVersion {
        self.spirv
    }

    /// The major and the minor number.
    pub fn version(self) -> (u8, u8) {
        self.version
    }

    /// Vulkan 1.1 takes one version more than its default, through `VK_KHR_spirv_1_4`.
    pub(super) fn newest_spirv_version(self) -> SpirvVersion {
        match (self.api, self.version) {
            (Api::Vulkan, (1, 1)) => SpirvVersion { minor: 4 },
            _ => self.spirv,
        }
    }

    const fn new(name: &'static str, api: Api, version: (u8, u8), minor: u8) -> Self {
        let spirv = SpirvVersion { minor };
        Self {
            name,
            api,
            version,
            spirv,
        }
    }
}

impl SpirvVersion {
    /// Reads `1.3`, or `spv1.3` as glslc spells it.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let number = text.strip_prefix("spv").unwrap_or(text);
        let minor = number.strip_prefix("1.")?.parse().ok()?;
        (minor <= 6).then_some(Self { minor })
    }
}

impl Serialize for Environment {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.name.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Environment {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let found = Self::named(&String::deserialize(deserializer)?);
        found.ok_or_else(|| serde::de::Error::custom("an unknown environment"))
    }
}

impl fmt::Display for Api {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Vulkan => "Vulkan",
            Self::OpenGl => "OpenGL",
            Self::OpenCl => "OpenCL",
        })
    }
}

impl fmt::Display for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl fmt::Display for SpirvVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}", self.minor)
    }
}
