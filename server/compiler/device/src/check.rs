//! Checks that each device can load a module. This needs only the module's reflection, so it is done
//! for every job, whether its module was built or found.

use crate::limits::{self, Bound, Demand};
use crate::registry::{self, Way};
use crate::{Device, Devices};
use spvc_spirv::reflection::{Descriptor, EntryPoint, Need, Reflection};
use std::collections::BTreeMap;

/// A verdict lists no more, however many entry points a module has.
const MOST_EXCESSES: usize = 32;

#[derive(Debug, Default)]
pub struct Verdict {
    pub refusals: Vec<Excess>,
    /// What only a host that knows of it can load.
    pub warnings: Vec<Excess>,
}

/// Something that a module needs and a device lacks.
#[derive(Debug)]
pub struct Excess {
    pub message: String,
    /// The entry point's name, or empty.
    pub entry_point: String,
    pub subject: Subject,
}

/// What in the source is the cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    Module,
    EntryPoint,
    /// The size of its workgroup.
    Workgroup,
    /// Shared memory. The name of its largest variable may be empty.
    Shared(String),
    /// A parameter, an input or an output. The name may be empty.
    Named(String),
}

impl Devices {
    pub fn check(&self, reflection: &Reflection) -> Verdict {
        let mut verdict = Verdict::default();
        if self.is_empty() {
            return verdict;
        }
        // The target has these, so a device that lacks one has had it added by the job.
        let added = reflection.needs.iter().flat_map(|need| match need {
            Need::OfTarget(name) if !self.support(name) => registry::ways(name),
            _ => &[],
        });
        let added: Vec<_> = added.copied().collect();
        for need in reflection.needs.iter().filter(|it| !is_among(it, &added)) {
            let lack = self.0.iter().find_map(|device| lack(need, device));
            verdict.refusals.extend(lack.map(|message| Excess {
                message,
                entry_point: String::new(),
                subject: Subject::Module,
            }));
        }
        for entry in &reflection.entry_points {
            verdict
                .refusals
                .extend(binding_clash(entry).filter(|_| verdict.refusals.len() < MOST_EXCESSES));
            let owner = format!("`{}`", entry.name.escape_debug());
            for demand in limits::of_entry_point(entry) {
                self.judge(demand, &owner, &entry.name, &mut verdict);
            }
        }
        verdict
    }

    /// Checks the limits that hold for all the stages of a pipeline together.
    pub fn check_layout(&self, bindings: &[Bound]) -> Verdict {
        let mut verdict = Verdict::default();
        limits::of_layout(bindings).for_each(|it| self.judge(it, "the pipeline", "", &mut verdict));
        verdict
    }

    fn judge(&self, demand: Demand, owner: &str, entry_point: &str, verdict: &mut Verdict) {
        let Demand {
            limit,
            amount,
            unit,
            ..
        } = demand;
        let over = self.0.iter().filter(|it| it.limit(limit) < amount);
        let Some(device) = over.clone().min_by_key(|it| it.limit(limit)) else {
            return;
        };
        let when = match demand.is_default {
            true => " at the defaults of its specialization constants",
            false => "",
        };
        let (most, name) = (device.limit(limit), device.name());
        let mut message =
            format!("{owner} needs {amount} {unit}{when}, and {limit} is {most} on {name}");
        let has_room = |other: &&str| over.clone().all(|it| it.stated(other) >= Some(amount));
        let list = match limits::after_bind(limit).filter(has_room) {
            Some(other) => {
                message += &format!(
                    "; it loads only with update-after-bind sets, for which {other} holds"
                );
                &mut verdict.warnings
            }
            None => &mut verdict.refusals,
        };
        if list.len() < MOST_EXCESSES {
            list.push(Excess {
                message,
                entry_point: entry_point.into(),
                subject: demand.subject,
            });
        }
    }
}

/// Finds two resources that an entry point uses at one binding, and that no one descriptor can be.
pub fn binding_clash(entry: &EntryPoint) -> Option<Excess> {
    let mut first = BTreeMap::new();
    entry.parameters.iter().filter(|it| !it.unused).find_map(|own| {
        let Descriptor { set, binding, .. } = own.descriptor?;
        let other = *first.entry((set, binding)).or_insert(own);
        let (kind, other_kind) = (own.descriptor_kind(), other.descriptor_kind());
        kind.common_with(other_kind).is_none().then(|| Excess {
            message: format!(
                "the {} `{}` and the {} `{}` both have set {set}, binding {binding}, and no descriptor can be both; \
                 give each its own binding, or for HLSL's registers a binding base",
                other_kind.name(),
                other.name.escape_debug(),
                kind.name(),
                own.name.escape_debug()
            ),
            entry_point: entry.name.clone(),
            subject: Subject::Named(own.name.clone()),
        })
    })
}

fn is_among(need: &Need, ways: &[Way]) -> bool {
    ways.iter().any(|way| match (need, way) {
        (Need::Feature(name), Way::Feature(other)) => name == other,
        (Need::Feature(name), Way::Extension(other)) => {
            registry::vulkan_feature(name).is_some_and(|it| it.extensions.contains(other))
        }
        (Need::Property(name, _), Way::Property(other, _)) => name == other,
        _ => false,
    })
}

/// The message, if the device does not meet the need.
fn lack(need: &Need, device: &Device) -> Option<String> {
    let what = match need {
        Need::Feature(name) if !device.has_feature(name) => format!("the feature {name}"),
        // Only Vulkan 1.1 needs the one extension that a module can need by itself.
        Need::Extension(name) if device.minor() < 2 && !device.facts.extensions.contains(name) => {
            format!("the extension {name}")
        }
        Need::Property(name, flag) if !device.has_flag(name, flag) => match &**flag {
            "VK_TRUE" => format!("the property {name}"),
            _ => format!("{flag} in {name}"),
        },
        Need::SubgroupSize(size) if device.subgroup_sizes()?.1 < *size => {
            format!("a subgroupSize of {size} for its clusters")
        }
        _ => return None,
    };
    Some(format!(
        "the module needs {what}, which {} lacks",
        device.name()
    ))
}
