//! The devices that one module must serve.

use crate::Device;
use crate::device::common_shapes;
use serde::{Deserialize, Serialize};
use spvc_codegen::{Api, Environment, Target, TargetError, TensorCores, are_subgroup_sizes};
use std::sync::Arc;

/// With none, a target is only its environment and its features, and has no limits.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Devices(pub Vec<Arc<Device>>);

impl Devices {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// What all the devices have, changed by `features` as in [`Target::new`]. The environment is the
    /// newest that they all have, unless one is named. There must be a device.
    pub fn target<'a>(
        &self,
        environment: Option<&str>,
        spirv_version: Option<&str>,
        features: impl IntoIterator<Item = &'a str>,
    ) -> Result<Target, TargetError> {
        let oldest = self.0.iter().min_by_key(|it| it.minor());
        let oldest = oldest.expect("there is a device");
        let newest = oldest.environment();
        let name = environment.unwrap_or(newest.name());
        if let Some(named) = Environment::named(name)
            && (named.api() != Api::Vulkan || named.version() > newest.version())
        {
            return Err(TargetError::NotOfDevice(
                named,
                oldest.name().into(),
                newest,
            ));
        }
        let has = |feature: spvc_codegen::Feature| self.support(feature.name());
        let mut target =
            Target::of_device(name, spirv_version, has, self.tensor_cores(), features)?;
        let limit = self.least("maxPushConstantsSize").unwrap_or(0);
        target.room.push_bytes = u32::try_from(limit).unwrap_or(u32::MAX);
        Ok(target)
    }

    fn tensor_cores(&self) -> TensorCores {
        let sizes = self.0.iter().map(|it| {
            it.subgroup_sizes()
                .map(<[u32; 2]>::from)
                .filter(are_subgroup_sizes)
        });
        let subgroup_sizes = sizes
            .reduce(|a, b| Some([a?[0].min(b?[0]), a?[1].max(b?[1])]))
            .flatten();
        let mut all = self.0.iter().map(|it| &it.facts.shapes);
        let first = all
            .next()
            .filter(|_| subgroup_sizes.is_some())
            .and_then(Clone::clone);
        TensorCores {
            shapes: all.fold(first, common_shapes),
            subgroup_sizes,
        }
    }

    /// The lowest value that a limit has.
    pub fn least(&self, limit: &str) -> Option<u64> {
        self.0.iter().map(|it| it.limit(limit)).min()
    }

    /// Whether there are devices, and each has this feature of Vulkan's.
    pub fn have_feature(&self, name: &str) -> bool {
        !self.is_empty() && self.0.iter().all(|it| it.has_feature(name))
    }

    /// Whether each has a target's feature, in any way.
    pub(crate) fn support(&self, name: &str) -> bool {
        self.0.iter().all(|it| it.supports(name))
    }
}
