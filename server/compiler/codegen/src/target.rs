//! What a module is compiled for: an environment, a SPIR-V version and a set of features.

mod availability;
mod bearing;
mod environment;
mod feature;
mod guarantees;
mod tensor_cores;

pub use bearing::{features_for_module, features_for_program};
pub use environment::{Api, Environment, SpirvVersion};
pub use feature::Feature;
pub use tensor_cores::{MatrixElement, MatrixShape, TensorCores, are_subgroup_sizes};

pub(crate) use feature::FeatureSet;
use rspirv::spirv::Capability;
use serde::{Deserialize, Serialize};
use std::fmt;

/// Two targets are equal, and print alike, however their features were spelled or ordered.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Target {
    environment: Environment,
    spirv_version: SpirvVersion,
    features: FeatureSet,
    pub room: Room,
    pub tensor_cores: TensorCores,
}

/// What the compiler may use for that which it adds to a module itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Room {
    /// More by-value arguments than this are a uniform block, and not push constants.
    pub push_bytes: u32,
    /// An OpenCL kernel's `local` arguments share this, unless the host gives them sizes.
    pub local_argument_bytes: u32,
}

impl Room {
    /// What every Vulkan device has.
    pub const USUAL: Self = Self {
        push_bytes: 128,
        local_argument_bytes: 16 << 10,
    };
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
    #[error(
        "unknown feature {0:?}; features are the names of SPIR-V's capabilities and extensions, \
         such as Int64 and SPV_KHR_non_semantic_info"
    )]
    UnknownFeature(String),
    #[error(
        "the feature {0:?} is like neither MatrixShape:16x16x16:f16:f32, with sides of at most 128, nor \
         SubgroupSize:32 or SubgroupSize:32-64, with powers of two of at most 128"
    )]
    MalformedFeature(String),
    #[error(
        "a MatrixShape needs the size of the device's subgroups: add a feature like SubgroupSize:32"
    )]
    ShapeWithoutSubgroupSize,
    #[error("{0} with SPIR-V {1} does not allow the feature {2}")]
    ForbiddenFeature(Environment, SpirvVersion, Feature),
    #[error("the feature {1} cannot be removed: every module for {0} needs it")]
    EssentialFeature(Environment, Feature),
    #[error("the target {0} does not go with the device {1}, which has {2}")]
    NotOfDevice(Environment, String, Environment),
}

impl Target {
    /// Each of `features` is a name, `all`, `-name`, or several of those with commas between.
    /// Removals apply after all additions, so order does not matter.
    pub fn new<'a>(
        environment: &str,
        spirv_version: Option<&str>,
        features: impl IntoIterator<Item = &'a str>,
    ) -> Result<Self, TargetError> {
        Self::bare_named(environment, spirv_version)?.changed_by(features)
    }

    /// Like [`Self::new`], but starts from the features that a device `has`, and not from the bare ones.
    pub fn of_device<'a>(
        environment: &str,
        spirv_version: Option<&str>,
        has: impl Fn(Feature) -> bool,
        tensor_cores: TensorCores,
        features: impl IntoIterator<Item = &'a str>,
    ) -> Result<Self, TargetError> {
        let mut target = Self::bare_named(environment, spirv_version)?;
        let own: FeatureSet = target.all().iter().filter(|it| has(*it)).collect();
        target.features = own;
        let is_usable = |feature: &Feature| {
            let extension = match *feature {
                Feature::Capability(capability) => target.extension_for(capability),
                _ => None,
            };
            own.contains_all(feature.implied())
                && extension.is_none_or(|it| own.contains(Feature::Extension(it)))
        };
        target.features = own.iter().filter(is_usable).collect();
        target.tensor_cores = tensor_cores;
        target.changed_by(features)
    }

    /// Keeps only the features of the bare device, these, and what naming these would bring.
    pub fn keep_features(&mut self, features: impl IntoIterator<Item = Feature>) {
        let mut kept = Self::bare_with(self.environment, self.spirv_version);
        for feature in features.into_iter().filter(|it| self.has(*it)) {
            kept.features.insert_all(self.brought_by(feature));
        }
        kept.add_conditional();
        self.features.retain_all(kept.features);
    }

    fn bare_named(environment: &str, spirv_version: Option<&str>) -> Result<Self, TargetError> {
        let environment = Environment::named(environment)
            .ok_or_else(|| TargetError::UnknownEnvironment(excerpt(environment)))?;
        let version = match spirv_version {
            Some(text) => SpirvVersion::parse(text)
                .ok_or_else(|| TargetError::UnknownVersion(excerpt(text)))?,
            None => environment.spirv_version(),
        };
        if version > environment.newest_spirv_version() {
            return Err(TargetError::VersionTooNew(environment, version));
        }
        Ok(Self::bare_with(environment, version))
    }

    fn changed_by<'a>(
        mut self,
        features: impl IntoIterator<Item = &'a str>,
    ) -> Result<Self, TargetError> {
        let named =
            |name| Feature::named(name).ok_or_else(|| TargetError::UnknownFeature(excerpt(name)));
        let (mut everything, mut removed) = (false, FeatureSet::default());
        let names = features.into_iter().flat_map(|list| list.split(','));
        for name in names.map(str::trim).filter(|name| !name.is_empty()) {
            match name.strip_prefix('-') {
                Some(name) => removed.insert_all(FeatureSet::from_iter([named(name)?])),
                None if name.eq_ignore_ascii_case("all") => everything = true,
                None if name.contains(':') => {
                    let brought = self.tensor_cores.add(name)?;
                    brought.into_iter().try_for_each(|it| self.add(it))?;
                }
                None => self.add(named(name)?)?,
            }
        }
        if everything {
            self.features.insert_all(self.all());
        }
        self.add_conditional();
        removed.iter().try_for_each(|it| self.remove(it))?;
        if self.tensor_cores.shapes.is_some() && !self.has(Capability::CooperativeMatrixKHR) {
            self.tensor_cores.shapes = None;
        }
        match self.tensor_cores {
            TensorCores {
                shapes: Some(_),
                subgroup_sizes: None,
            } => Err(TargetError::ShapeWithoutSubgroupSize),
            _ => Ok(self),
        }
    }

    fn add_conditional(&mut self) {
        for feature in self.offer().conditional.iter() {
            if (feature.implied().iter()).all(|it| it == feature || self.has(it)) {
                self.features.insert_all(feature.implied());
            }
        }
    }

    /// The device that has only what its API guarantees.
    pub fn bare(environment: Environment) -> Self {
        Self::bare_with(environment, environment.spirv_version())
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

    /// The features that `all` stands for on this target.
    pub fn allowed_features(&self) -> impl Iterator<Item = Feature> {
        self.all().iter()
    }

    fn all(&self) -> FeatureSet {
        let mut all = self.offer().allowed;
        all.remove(Feature::FusedMultiplyAdd);
        all
    }

    pub fn allows(&self, feature: impl Into<Feature>) -> bool {
        self.offer().allowed.contains(feature)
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
        let offering = self.offering(capability);
        let had = (offering.iter()).find(|name| self.has(Feature::Extension(name)));
        had.or(offering.first()).copied()
    }

    /// What naming a feature adds: itself, those that it implies, and their extensions.
    pub(crate) fn brought_by(&self, feature: Feature) -> FeatureSet {
        let mut brought = feature.implied();
        for implied in feature.implied().iter() {
            // Every device of this version has these, so naming one does not imply its extension.
            if !self.offer().bare.contains(implied) {
                let companions = availability::companions(implied, self.api());
                brought.insert_all(companions.filter(|it| self.allows(*it)).collect());
            }
        }
        brought
    }

    fn bare_with(environment: Environment, spirv_version: SpirvVersion) -> Self {
        Self {
            environment,
            spirv_version,
            features: availability::offer(environment, spirv_version).bare,
            room: Room::USUAL,
            tensor_cores: TensorCores::default(),
        }
    }

    fn offer(&self) -> &'static availability::Offer {
        availability::offer(self.environment, self.spirv_version)
    }

    fn offering(&self, capability: Capability) -> &'static [&'static str] {
        availability::extensions(capability, self.api(), self.spirv_version)
    }

    fn add(&mut self, feature: Feature) -> Result<(), TargetError> {
        if !self.allows(feature) {
            let (environment, version) = (self.environment, self.spirv_version);
            return Err(TargetError::ForbiddenFeature(environment, version, feature));
        }
        self.features.insert_all(self.brought_by(feature));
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
        // A capability goes with the last extension that offers it.
        if let Feature::Extension(name) = feature {
            for other in self.features() {
                if let Feature::Capability(capability) = other
                    && self.extension_for(capability).is_some_and(|best| {
                        self.offering(capability).contains(&name)
                            && !self.has(Feature::Extension(best))
                    })
                {
                    self.features.remove(other);
                }
            }
        }
        Ok(())
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} spv{}", self.environment, self.spirv_version)?;
        self.features()
            .try_for_each(|feature| write!(f, " {feature}"))?;
        (self.tensor_cores.names()).try_for_each(|name| write!(f, " {name}"))
    }
}

/// Shortens an unknown name for use in a message.
pub(crate) fn excerpt(name: &str) -> String {
    name.chars().take(64).collect()
}

#[cfg(test)]
mod tests;
