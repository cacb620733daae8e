//! What a module's built-in variables need.

use super::Reader;
use crate::declarations::types::Shape;
use crate::{Api, Feature};
use rspirv::dr::Operand;
use rspirv::spirv::ExecutionModel::{
    self, Geometry, TessellationControl, TessellationEvaluation, Vertex,
};
use rspirv::spirv::{BuiltIn, Capability};

impl Reader<'_> {
    pub(super) fn built_in(&mut self, subject: (u32, Option<u32>), number: u32) {
        match BuiltIn::from_u32(number) {
            // GLSL's block of built-ins always lists these.
            Some(it @ (BuiltIn::PointSize | BuiltIn::ClipDistance | BuiltIn::CullDistance)) => {
                self.built_ins.insert(subject, it);
            }
            Some(it) => self.need(&self.choices_for(it), &format!("the built-in {it:?}")),
            None => {}
        }
    }

    /// The features that enable a built-in in this module's stages. The grammar lists those for all stages.
    fn choices_for(&self, built_in: BuiltIn) -> Vec<Feature> {
        let operand = Operand::BuiltIn(built_in);
        let capabilities = operand.required_capabilities();
        let own = match self.api {
            Api::OpenCl => Capability::Kernel,
            _ => Capability::Shader,
        };
        if capabilities.is_empty() {
            let extensions = operand.required_extensions().into_iter();
            return extensions.map(Feature::of_extension).collect();
        } else if capabilities.contains(&own) {
            return Vec::new();
        }
        let serves = |capability: &Capability| match capability {
            Capability::Kernel | Capability::Shader => false,
            Capability::MeshShadingNV | Capability::MeshShadingEXT => !self.has_only(&[
                Vertex,
                TessellationControl,
                TessellationEvaluation,
                Geometry,
            ]),
            Capability::RayTracingNV | Capability::RayTracingKHR
                if built_in == BuiltIn::PrimitiveId =>
            {
                !self.has_only(&[ExecutionModel::Fragment])
            }
            Capability::Geometry | Capability::MultiViewport
                if matches!(built_in, BuiltIn::Layer | BuiltIn::ViewportIndex) =>
            {
                !self.has_only(&[Vertex, TessellationEvaluation])
            }
            _ => true,
        };
        capabilities
            .into_iter()
            .filter(serves)
            .map(Feature::from)
            .collect()
    }

    /// Follows `base` by these indices to the pointer `id`. With no `id`, all that `base` holds is used.
    pub(super) fn stage_access(&mut self, id: Option<u32>, base: u32, indices: &[u32]) {
        let Some(mut ty) = self.stage_pointers.get(&base).copied() else {
            return;
        };
        self.built_in_use((base, None));
        let mut indices = indices.iter();
        // A block of built-ins is inside at most one array.
        if let Shape::Array { element, .. } = self.types.get(ty).shape
            && (indices.next().is_some() || id.is_none())
        {
            ty = element;
        }
        let Shape::Struct { members } = self.types.get(ty).shape else {
            return self
                .stage_pointers
                .extend(id.filter(|_| indices.len() == 0).map(|id| (id, ty)));
        };
        match (indices.next(), id) {
            (Some(member), _) => self.built_in_use((ty, self.constants.get(member).copied())),
            (None, Some(id)) => _ = self.stage_pointers.insert(id, ty),
            // No block has as many built-ins as this.
            (None, None) => {
                (0..members.len().min(256) as u32).for_each(|it| self.built_in_use((ty, Some(it))))
            }
        }
    }

    fn built_in_use(&mut self, subject: (u32, Option<u32>)) {
        let Some(built_in) = self.built_ins.remove(&subject) else {
            return;
        };
        let capability = match built_in {
            BuiltIn::ClipDistance => Capability::ClipDistance,
            BuiltIn::CullDistance => Capability::CullDistance,
            _ if self.has_only(&[Geometry]) => Capability::GeometryPointSize,
            _ if self.has_only(&[TessellationControl, TessellationEvaluation]) => {
                Capability::TessellationPointSize
            }
            _ => return,
        };
        self.need(&[capability], &format!("the built-in {built_in:?}"));
    }

    /// In a module that has other stages too, a built-in may belong to one of those.
    fn has_only(&self, stages: &[ExecutionModel]) -> bool {
        self.stages.iter().all(|stage| stages.contains(stage))
    }
}
