//! What a module is compiled for: an environment, a SPIR-V version and a set of features.

mod availability;
mod environment;
mod feature;

pub use environment::{Api, Environment, SpirvVersion};
pub use feature::Feature;

use feature::FeatureSet;
use rspirv::spirv::Capability;
use std::fmt;

/// Two targets are equal, and print alike, however their features were spelled or ordered.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    environment: Environment,
    spirv_version: SpirvVersion,
    features: FeatureSet,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TargetError {
    #[error(
        "unknown target {0:?}; the targets are vulkan1.0 to vulkan1.4, opengl4.5, opencl1.2 and \
         opencl2.0 to opencl2.2"
    )]
    UnknownEnvironment(String),
    #[error("unknown SPIR-V version {0:?}; the versions are 1.0 to 1.6")]
    UnknownVersion(String),
    #[error("{0} takes SPIR-V up to {newest}, not {1}", newest = .0.newest_spirv_version())]
    VersionTooNew(Environment, SpirvVersion),
    #[error("unknown feature {0:?}; features are SPIR-V capability names, such as Int64")]
    UnknownFeature(String),
    #[error("{0} with SPIR-V {1} does not allow the feature {2}")]
    ForbiddenFeature(Environment, SpirvVersion, Feature),
    #[error("the feature {1} cannot be removed: every module for {0} needs it")]
    EssentialFeature(Environment, Feature),
}

impl Target {
    /// Each of `features` is a name, `all`, `-name`, or several of those with commas between.
    /// Removals apply after all additions, so order does not matter.
    pub fn new<'a>(
        environment: &str,
        spirv_version: Option<&str>,
        features: impl IntoIterator<Item = &'a str>,
    ) -> Result<Self, TargetError> {
        let environment = Environment::named(environment)
            .ok_or_else(|| TargetError::UnknownEnvironment(excerpt(environment)))?;
        let mut target = Self::bare(environment);
        if let Some(text) = spirv_version {
            let version = SpirvVersion::parse(text)
                .ok_or_else(|| TargetError::UnknownVersion(excerpt(text)))?;
            if version > environment.newest_spirv_version() {
                return Err(TargetError::VersionTooNew(environment, version));
            }
            target.spirv_version = version;
        }

        let named =
            |name| Feature::named(name).ok_or_else(|| TargetError::UnknownFeature(excerpt(name)));
        let (mut everything, mut removed) = (false, FeatureSet::default());
        let names = features.into_iter().flat_map(|list| list.split(','));
        for name in names.map(str::trim).filter(|name| !name.is_empty()) {
            match name.strip_prefix('-') {
                Some(name) => removed.insert_all(FeatureSet::from_iter([named(name)?])),
                None if name.eq_ignore_ascii_case("all") => everything = true,
                None => target.add(named(name)?)?,
            }
        }
        if everything {
            target.features = target.allowed_features().collect();
        }
        removed.iter().try_for_each(|it| target.remove(it))?;
        Ok(target)
    }

    /// The device that has only what its API guarantees.
    pub fn bare(environment: Environment) -> Self {
        let features = availability::bare_device(environment.api());
        Self {
            environment,
            spirv_version: environment.spirv_version(),
            features: features.iter().copied().collect(),
        }
    }

    pub fn environment(&self) -> Environment {
        self.environment
    }

    pub fn api(&self) -> Api {
        self.environment.api()
    }

    pub fn spirv_version(&self) -> SpirvVersion {
        self.spirv_version
    }

    pub fn has(&self, feature: impl Into<Feature>) -> bool {
        self.features.contains(feature)
    }

    pub fn features(&self) -> impl Iterator<Item = Feature> + use<> {
        self.features.iter()
    }

    /// What `all` means here.
    pub fn allowed_features(&self) -> impl Iterator<Item = Feature> {
        Feature::all().filter(|feature| self.allows(*feature))
    }

    pub fn allows(&self, feature: impl Into<Feature>) -> bool {
        availability::allows(self.environment, self.spirv_version, feature.into())
    }

    /// The Khronos validator's name for the environment that this target's modules must pass.
    pub fn validator_environment(&self) -> &'static str {
        match self.environment.name() {
            "vulkan1.1" if self.spirv_version.minor == 4 => "vulkan1.1spv1.4",
            name if self.has(Capability::Int64) => name,
            "opencl1.2" => "opencl1.2embedded",
            "opencl2.0" => "opencl2.0embedded",
            "opencl2.1" => "opencl2.1embedded",
            "opencl2.2" => "opencl2.2embedded",
            name => name,
        }
    }

    /// The extension that a module must declare beside this capability, if any.
    pub fn extension_for(&self, capability: Capability) -> Option<&'static str> {
        availability::extension(capability, self.spirv_version)
    }

    fn add(&mut self, feature: Feature) -> Result<(), TargetError> {
        if !self.allows(feature) {
            let (environment, version) = (self.environment, self.spirv_version);
            return Err(TargetError::ForbiddenFeature(environment, version, feature));
        }
        self.features.insert_all(feature.implied());
        Ok(())
    }

    fn remove(&mut self, feature: Feature) -> Result<(), TargetError> {
        use Capability::{Addresses, Kernel, Matrix, Shader};
        let essential = matches!(
            feature,
            Feature::Capability(Shader | Matrix | Kernel | Addresses)
        );
        if essential && self.has(feature) {
            return Err(TargetError::EssentialFeature(self.environment, feature));
        }
        self.features.remove(feature);
        Ok(())
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} spv{}", self.environment, self.spirv_version)?;
        self.features()
            .try_for_each(|feature| write!(f, " {feature}"))
    }
}

/// As much of a wrong name as a message needs.
fn excerpt(name: &str) -> String {
    name.chars().take(64).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use Capability::*;

    fn target(environment: &str, features: &str) -> Result<Target, TargetError> {
        Target::new(environment, None, [features])
    }

    #[test]
    fn spelling_and_order_do_not_matter() {
        assert_eq!(
            target("vulkan", "Int64,StorageBuffer8BitAccess"),
            target("vulkan1.2", "storage_buffer_8bit_access, INT64,"),
        );
        assert_eq!(target("opencl", "all,-Int8"), target("opencl", "-int8,ALL"));
    }

    #[test]
    fn all_is_what_the_environment_allows() {
        let has = |environment, feature| target(environment, "all").unwrap().has(feature);
        assert!(has("vulkan1.0", Int64) && has("vulkan1.0", StorageBuffer8BitAccess));
        assert!(has("vulkan1.1", GroupNonUniform) && !has("vulkan1.0", GroupNonUniform));
        assert!(has("opencl2.0", GenericPointer) && !has("opencl1.2", GenericPointer));
        assert!(has("opencl", Vector16) && !has("vulkan", Vector16));
        assert!(!has("opencl", Shader) && !has("opengl", PhysicalStorageBufferAddresses));
    }

    #[test]
    fn a_feature_comes_and_goes_with_what_it_needs() {
        assert!(target("vulkan", "Int64Atomics").unwrap().has(Int64));
        assert!(!target("vulkan", "all,-Int64").unwrap().has(Int64Atomics));
    }

    #[test]
    fn opencl_without_int64_is_the_embedded_profile() {
        let embedded = target("opencl2.0", "-Int64").unwrap();
        assert_eq!(embedded.validator_environment(), "opencl2.0embedded");
    }

    #[test]
    fn mistakes_are_named() {
        let message = |result: Result<Target, TargetError>| result.unwrap_err().to_string();
        assert!(message(target("metal", "")).starts_with("unknown target \"metal\""));
        assert!(message(target("vulkan", "Int65")).starts_with("unknown feature \"Int65\""));
        assert_eq!(
            message(target("vulkan", "vector16")),
            "vulkan1.2 with SPIR-V 1.5 does not allow the feature Vector16"
        );
        assert!(message(target("vulkan", "-Shader")).contains("cannot be removed"));
        assert_eq!(
            message(Target::new("opengl", Some("1.3"), [])),
            "opengl4.5 takes SPIR-V up to 1.0, not 1.3"
        );
    }
}
