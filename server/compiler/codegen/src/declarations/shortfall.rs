//! The message for the features that a module needs and its target lacks.

use crate::target::{FeatureSet, excerpt};
use crate::{Feature, Target};
use std::fmt;

/// What a module needs and its target lacks.
#[derive(Debug, thiserror::Error)]
pub struct Shortfall(Vec<Lack>);

#[derive(Debug)]
struct Lack {
    /// The feature that would mend it, unless the environment forbids that.
    feature: Option<Feature>,
    description: String,
    /// An id at the use, unless the module only declares the feature.
    id: Option<u32>,
}

/// Gathers a [`Shortfall`] that leaves out features which others in it imply.
pub(super) struct Lacks<'t> {
    target: &'t Target,
    found: Vec<Lack>,
    /// The features that those in `found` imply.
    implied: FeatureSet,
}

impl<'t> Lacks<'t> {
    /// A message lists no more, however many a module declares.
    const MOST: usize = 32;

    pub(super) fn new(target: &'t Target) -> Self {
        Self {
            target,
            found: Vec::new(),
            implied: FeatureSet::default(),
        }
    }

    pub(super) fn check(&mut self, feature: Feature, purpose: &str) {
        if self.target.has(feature) || self.implied.contains(feature) {
            return;
        }
        self.implied.insert_all(self.target.brought_by(feature));
        let description = match purpose {
            "" => feature.to_string(),
            _ => format!("{feature} (for {purpose})"),
        };
        self.add(
            Some(feature).filter(|it| self.target.allows(*it)),
            description,
        );
    }

    /// For a feature that is used at this id.
    pub(super) fn check_use(&mut self, feature: Feature, purpose: &str, id: u32) {
        let earlier = self.found.len();
        self.check(feature, purpose);
        if let Some(lack) = self.found.get_mut(earlier) {
            lack.id = Some(id);
        }
    }

    /// For an extension or an instruction set, whose feature may have another name.
    pub(super) fn check_named(&mut self, feature: Feature, name: &str) {
        match feature.name() == name {
            true => self.check(feature, ""),
            false => self.check(feature, &format!("{:?}", excerpt(name))),
        }
    }

    pub(super) fn add(&mut self, feature: Option<Feature>, description: String) {
        if self.found.len() < Self::MOST {
            self.found.push(Lack {
                feature,
                description,
                id: None,
            });
        }
    }

    pub(super) fn fail_if_refused(self) -> Result<(), Shortfall> {
        match self.found.is_empty() {
            true => Ok(()),
            false => Err(Shortfall(self.found)),
        }
    }
}

impl Shortfall {
    /// An id at the first use of something that is lacking.
    pub(crate) fn first_use(&self) -> Option<u32> {
        self.0.iter().find_map(|lack| lack.id)
    }

    /// The features with which the target would take the module, unless its environment forbids one.
    pub fn remedy(&self) -> Option<Vec<Feature>> {
        self.0.iter().map(|lack| lack.feature).collect()
    }
}

impl fmt::Display for Shortfall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.0.iter().map(|lack| &*lack.description).collect();
        let (plural, names) = (if names.len() > 1 { "s" } else { "" }, names.join(", "));
        write!(
            f,
            "the module needs the feature{plural} {names}, which the target lacks"
        )
    }
}
