//! Merges the bindings and the push constants of all stages, and checks that they agree.

use std::collections::BTreeMap;

use spvc_codegen::Api;
use spvc_device::binding_clash;
use spvc_spirv::reflection::{
    BindingKind, Descriptor, Image, Origin, Parameter, ParameterKind, PushRange, Stage,
};

use super::{Entry, Mismatches, blocks::Contents, with_type};

/// One binding of a pipeline.
pub struct LayoutBinding {
    /// In the first stage that uses it.
    pub name: String,
    pub kind: ParameterKind,
    pub descriptor: Descriptor,
    /// Those that use it, or if none does, those that declare it.
    pub stages: Vec<Stage>,
    pub unused: bool,
    /// The most bytes that a stage declares for a block.
    pub size: u32,
    /// On OpenGL, what it was in the source.
    pub origin: Option<Origin>,
    /// The position of each stage that has it, and its binding there.
    pub(super) uses: Vec<(usize, u32)>,
}

/// A resource as one entry point has it.
struct Declared<'a> {
    entry: Entry<'a>,
    name: &'a str,
    type_name: &'a str,
    kind: ParameterKind,
    descriptor: Descriptor,
    size: u32,
    unused: bool,
    image: Option<&'a Image>,
    contents: Contents,
}

/// What makes two stages' resources one. On OpenGL that has its kind, and the values of a KIR stage are
/// its own.
type Identity = (Origin, Option<BindingKind>, Option<usize>);

pub(super) fn bindings(
    entries: &[Entry],
    api: Api,
    mismatches: &mut Mismatches,
) -> Vec<LayoutBinding> {
    let mut all = BTreeMap::<Identity, Vec<Declared>>::new();
    for (index, &entry) in entries.iter().enumerate() {
        let identity = |declared: &Declared, origin: Option<Origin>, owner| {
            let Descriptor { set, binding, .. } = declared.descriptor;
            let kind = declared.kind.binding_kind().filter(|_| api == Api::OpenGl);
            (
                origin.unwrap_or(Origin::Descriptor { set, binding }),
                kind,
                owner,
            )
        };
        if let Some(clash) = binding_clash(entry.point).filter(|_| api == Api::Vulkan) {
            mismatches.add_about(entry, &clash.subject, clash.message);
        }
        for parameter in &entry.point.parameters {
            if let Some(declared) = Declared::of(entry, parameter) {
                all.entry(identity(&declared, parameter.origin, None))
                    .or_default()
                    .push(declared);
            }
        }
        if let Some(declared) = Declared::of_values(entry) {
            let is_own = api == Api::OpenGl;
            let identity = identity(
                &declared,
                is_own.then_some(Origin::PushConstants),
                is_own.then_some(index),
            );
            all.entry(identity).or_default().push(declared);
        }
    }
    let mut bindings = Vec::new();
    for ((origin, ..), declared) in &all {
        check(declared, *origin, mismatches);
        // OpenGL links blocks at one binding only if they are the same, so each other has its own.
        let mut groups = Vec::<Vec<&Declared>>::new();
        for one in declared {
            let belongs = |group: &&mut Vec<&Declared>| {
                let is_own = |it: &&Declared| it.entry.position == one.entry.position;
                api == Api::Vulkan
                    || group.iter().any(is_own)
                    || group[0].contents.is_same(&one.contents)
            };
            match groups.iter_mut().find(belongs) {
                Some(group) => group.push(one),
                None => groups.push(vec![one]),
            }
        }
        let origin = Some(*origin).filter(|_| api == Api::OpenGl);
        bindings.extend(groups.iter().map(|it| merged(it, origin)));
    }
    bindings
}

pub(super) fn push_constants(
    entries: &[Entry],
    mismatches: &mut Mismatches,
) -> Option<(PushRange, Vec<Stage>)> {
    let pushing = entries
        .iter()
        .filter_map(|it| Some((*it, it.point.push_range?, values(*it))));
    let pushing: Vec<_> = pushing.collect();
    for (index, (entry, _, contents)) in pushing.iter().enumerate() {
        for (earlier, _, other) in &pushing[..index] {
            report_contents(
                ("the push constants", *entry, contents),
                (*earlier, other),
                mismatches,
            );
        }
    }
    let offset = pushing.iter().map(|it| it.1.offset).min()?;
    let size = pushing.iter().map(|it| it.1.offset + it.1.size).max()? - offset;
    let mut stages: Vec<_> = pushing.iter().map(|it| it.0.point.stage).collect();
    stages.dedup();
    Some((PushRange { offset, size }, stages))
}

/// A stage may have several variables at one binding. It agrees with another if any two of them do, of those
/// that they use.
fn check(declared: &[Declared], origin: Origin, mismatches: &mut Mismatches) {
    /// Keeps the comparisons few, whatever a module declares.
    const MOST_ALIASES: usize = 16;
    let place = match origin {
        Origin::Descriptor { set, binding } => format!("set {set}, binding {binding}"),
        Origin::PushConstants => "the push constants".into(),
    };
    let by_entry = declared.chunk_by(|a, b| std::ptr::eq(a.entry.point, b.entry.point));
    let by_entry = by_entry.map(|all| {
        let is_any_used = all.iter().any(|it| !it.unused);
        Vec::from_iter(
            all.iter()
                .filter(|it| it.unused != is_any_used)
                .take(MOST_ALIASES),
        )
    });
    let by_entry: Vec<_> = by_entry.collect();
    for (index, own) in by_entry.iter().enumerate() {
        let agrees =
            |others: &[&Declared]| own.iter().any(|a| others.iter().any(|b| a.agrees_with(b)));
        let Some(others) = by_entry[..index].iter().find(|it| !agrees(it)) else {
            continue;
        };
        let (own, other) = (own[0], others[0]);
        if own.is_of_kind(other) {
            report_contents(
                (&place, own.entry, &own.contents),
                (other.entry, &other.contents),
                mismatches,
            );
        } else {
            let describe = |it: &Declared| {
                format!(
                    "the {} {}",
                    it.kind.name(),
                    with_type(it.name, it.type_name)
                )
            };
            let message = disagree(
                &place,
                (own.entry, describe(own)),
                (other.entry, describe(other)),
            );
            mismatches.add(own.entry, own.name, message);
        }
    }
}

fn report_contents(
    (place, entry, contents): (&str, Entry, &Contents),
    (earlier, other): (Entry, &Contents),
    mismatches: &mut Mismatches,
) {
    if let Some((own, other)) = contents.disagreement(other) {
        let message = disagree(place, (entry, own.describe()), (earlier, other.describe()));
        mismatches.add(entry, &own.name, message);
    }
}

fn disagree(place: &str, own: (Entry, String), other: (Entry, String)) -> String {
    let (stage, earlier) = (own.0.point.stage.name(), other.0.describe());
    format!(
        "the stages disagree about {place}: the {stage} stage has {}, but {earlier} has {}",
        own.1, other.1
    )
}

fn merged(group: &[&Declared], origin: Option<Origin>) -> LayoutBinding {
    // A resource that nothing uses may be of another kind than the rest.
    let (first, all) = (
        group.iter().min_by_key(|it| it.unused).expect("it has one"),
        group.iter(),
    );
    let counts = all.clone().map(|it| it.descriptor.count);
    let counting = all.clone().filter(|it| it.unused == first.unused);
    let mut stages: Vec<_> = counting.clone().map(|it| it.entry.point.stage).collect();
    stages.dedup();
    LayoutBinding {
        name: first.name.into(),
        kind: (counting.map(|it| it.kind)).fold(first.kind, |a, b| a.common_with(b).unwrap_or(a)),
        descriptor: Descriptor {
            // 0 stands for a length that the host chooses, which is the longest.
            count: counts.max_by_key(|it| it.wrapping_sub(1)).unwrap_or(1),
            ..first.descriptor
        },
        stages,
        unused: first.unused,
        size: all.clone().map(|it| it.size).max().unwrap_or(0),
        origin,
        uses: all
            .map(|it| (it.entry.position, it.descriptor.binding))
            .collect(),
    }
}

fn values(entry: Entry) -> Contents {
    let parameters = entry.point.parameters.iter();
    let values = parameters.filter(|it| it.kind == ParameterKind::Value && it.offset.is_some());
    Contents::of_values(values, &entry.of.reflection)
}

impl<'a> Declared<'a> {
    fn of(entry: Entry<'a>, parameter: &'a Parameter) -> Option<Self> {
        let kind = parameter.descriptor_kind();
        Some(Self {
            entry,
            name: &parameter.name,
            type_name: &parameter.type_name,
            kind,
            descriptor: parameter.descriptor?,
            size: parameter.size,
            unused: parameter.unused,
            image: parameter.image.as_ref(),
            contents: match kind.binding_kind().is_some_and(BindingKind::is_block) {
                true => Contents::of_block(parameter, &entry.of.reflection),
                false => Contents::default(),
            },
        })
    }

    /// The uniform block that holds a KIR stage's by-value arguments, if one does.
    fn of_values(entry: Entry<'a>) -> Option<Self> {
        let block = entry.point.values?;
        Some(Self {
            entry,
            name: "",
            type_name: "of its by-value arguments",
            kind: ParameterKind::Uniform,
            descriptor: Descriptor {
                set: 0,
                binding: block.binding?,
                count: 1,
            },
            size: block.size,
            unused: false,
            image: None,
            contents: values(entry),
        })
    }

    fn is_of_kind(&self, other: &Self) -> bool {
        let view = |it: &'_ Image| {
            (
                it.dimension.clone(),
                it.channel.clone(),
                it.arrayed,
                it.multisampled,
            )
        };
        let mut images = self.image.zip(other.image).into_iter();
        self.kind.common_with(other.kind).is_some() && images.all(|(a, b)| view(a) == view(b))
    }

    fn agrees_with(&self, other: &Self) -> bool {
        self.is_of_kind(other) && self.contents.disagreement(&other.contents).is_none()
    }
}
