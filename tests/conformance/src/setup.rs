//! Which targets to try on which drivers.

use std::{fmt, str::FromStr};

use anyhow::Result;
use fastrand::Rng;
use spvc_codegen::{Api, Capability, Environment, Feature, Target};
use spvc_drivers::Driver;
use spvc_harness::describe;

/// The features that change how numbers and pointers are lowered.
const SWITCHES: [&str; 11] = [
    "Int8",
    "Int16",
    "Int64",
    "Float16",
    "StorageBuffer8BitAccess",
    "StorageBuffer16BitAccess",
    "ScalarBlockLayout",
    "Vector16",
    "GenericPointer",
    "Float64",
    "CooperativeMatrixKHR",
];

/// A target that a driver can run.
#[derive(Clone, Debug)]
pub struct Setup {
    pub driver: Driver,
    pub target: Target,
}

/// A choice among the features that a device has.
#[derive(Clone, Debug, PartialEq)]
pub enum Features {
    /// Only the features that the program needs, on the oldest environment that allows them.
    Bare,
    /// All features, on the newest environment.
    All,
    /// One random combination, on a random environment.
    Mixed,
    /// Every combination.
    Every,
    /// A feature list, as a target spells it.
    Exactly(String),
}

impl Setup {
    /// The targets for this choice of features. There are none if the device lacks one of `needs`.
    pub fn choose(
        driver: Driver,
        choice: &Features,
        needs: &[&str],
        random: &mut Rng,
    ) -> Result<Vec<Self>> {
        let device = describe(driver)?;
        let newest = Target::new(&device.environment, None, [])?.environment();
        let has = |name: &str| {
            device.features.iter().any(|feature| feature == name)
                || Feature::named(name).is_some_and(|feature| Target::bare(newest).has(feature))
        };
        let needed = |environment: &Environment| {
            Target::new(environment.name(), None, needs.iter().copied())
        };
        let environments: Vec<_> = (Environment::ALL.into_iter())
            .filter(|environment| {
                environment.api() == newest.api() && environment.name() <= newest.name()
            })
            .filter(|environment| needed(environment).is_ok())
            .collect();
        let (Some(&oldest), true) = (environments.first(), needs.iter().all(|name| has(name)))
        else {
            return Ok(Vec::new());
        };

        // Without Int64, OpenCL has 32-bit addresses, which no driver here runs.
        let is_fixed =
            |name: &&str| needs.contains(name) || (*name == "Int64" && newest.api() == Api::OpenCl);
        let switches: Vec<_> = SWITCHES
            .into_iter()
            .filter(|name| has(name) && !is_fixed(name))
            .collect();
        let without = |environment: Environment, mask: u32| {
            let has_subgroups = Target::bare(environment).allows(Capability::GroupNonUniform);
            let allowed = device
                .features
                .iter()
                .filter(|name| match Feature::named(name) {
                    Some(feature) => Target::bare(environment).allows(feature),
                    None => has_subgroups,
                });
            let removed = switches
                .iter()
                .zip(0..)
                .filter(|(_, bit)| mask >> bit & 1 == 1);
            let list: Vec<_> = allowed
                .cloned()
                .chain(removed.map(|(name, _)| format!("-{name}")))
                .collect();
            Target::new(environment.name(), None, list.iter().map(String::as_str))
        };
        let targets = match choice {
            Features::Bare => vec![needed(&oldest)],
            Features::All => vec![without(newest, 0)],
            Features::Mixed => vec![without(
                environments[random.usize(..environments.len())],
                random.u32(..),
            )],
            Features::Every => (0..1 << switches.len())
                .map(|mask| without(newest, mask))
                .collect(),
            Features::Exactly(list) => {
                let list = list
                    .split(',')
                    .filter(|name| name.starts_with('-') || has(name));
                vec![Target::new(
                    newest.name(),
                    None,
                    list.chain(needs.iter().copied()),
                )]
            }
        };
        targets
            .into_iter()
            .map(|target| {
                Ok(Self {
                    driver,
                    target: target?,
                })
            })
            .collect()
    }
}

/// Each environment of an API that allows `needs`, with the least and with all features.
pub fn every_target(api: Api, needs: &[&str]) -> Vec<Target> {
    let lists: &[&str] = match api {
        Api::OpenCl if !needs.contains(&"Int64") => &["", "all", "-Int8,-Int16,-Int64"],
        _ => &["", "all"],
    };
    let environments = Environment::ALL
        .into_iter()
        .filter(|environment| environment.api() == api);
    let with = |environment: Environment, list| {
        Target::new(
            environment.name(),
            None,
            needs.iter().copied().chain([list]),
        )
        .ok()
    };
    environments
        .flat_map(|environment| {
            lists
                .iter()
                .filter_map(move |list| with(environment, *list))
        })
        .collect()
}

impl fmt::Display for Setup {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_on =
            |name: &&str| Feature::named(name).is_some_and(|feature| self.target.has(feature));
        let switches: Vec<_> = SWITCHES.into_iter().filter(is_on).collect();
        write!(
            formatter,
            "{} {} [{}]",
            self.driver,
            self.target.environment(),
            switches.join(",")
        )
    }
}

impl FromStr for Features {
    type Err = std::convert::Infallible;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(match text {
            "bare" => Self::Bare,
            "all" => Self::All,
            "mixed" => Self::Mixed,
            "every" => Self::Every,
            list => Self::Exactly(list.to_owned()),
        })
    }
}
