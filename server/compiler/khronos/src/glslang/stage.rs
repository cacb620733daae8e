//! The stages of a pipeline, and their names.

use glslang_sys::glslang_stage_t as Raw;

/// The place of a shader in its pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stage {
    name: &'static str,
    extension: &'static str,
    pub(super) raw: Raw,
}

impl Stage {
    pub const VERTEX: Self = Self::ALL[0];
    pub const ALL: [Self; 14] = [
        Self::new("vertex", "vert", Raw::Vertex),
        Self::new("fragment", "frag", Raw::Fragment),
        Self::new("compute", "comp", Raw::Compute),
        Self::new("tesscontrol", "tesc", Raw::TesselationControl),
        Self::new("tesseval", "tese", Raw::TesselationEvaluation),
        Self::new("geometry", "geom", Raw::Geometry),
        Self::new("task", "task", Raw::Task),
        Self::new("mesh", "mesh", Raw::Mesh),
        Self::new("raygen", "rgen", Raw::RayGeneration),
        Self::new("intersection", "rint", Raw::Intersect),
        Self::new("anyhit", "rahit", Raw::AnyHit),
        Self::new("closesthit", "rchit", Raw::ClosestHit),
        Self::new("miss", "rmiss", Raw::Miss),
        Self::new("callable", "rcall", Raw::Callable),
    ];

    /// By its name, by the extension of its files, or as glslc's pragma abbreviates it.
    pub fn named(name: &str) -> Option<Self> {
        let name = match name {
            "intersect" => "intersection",
            "closest" => "closesthit",
            name => name,
        };
        let by_name = Self::ALL.into_iter().find(|stage| stage.name == name);
        by_name.or_else(|| Self::of_extension(name))
    }

    pub fn of_extension(extension: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|it| it.extension == extension)
    }

    pub fn name(self) -> &'static str {
        self.name
    }

    const fn new(name: &'static str, extension: &'static str, raw: Raw) -> Self {
        Self {
            name,
            extension,
            raw,
        }
    }
}
