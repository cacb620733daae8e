//! Checks that the stages of a pipeline fit together, and merges their layouts.
//!
//! Each stage has been compiled by itself, and this goes by their reflections.

mod blocks;
mod layout;
mod opengl;
mod varyings;

use bytes::Bytes;
use spvc_codegen::Api;
use spvc_device::{Bound, Subject};
use spvc_frontend::plain_text;
use spvc_spirv::reflection::{
    EntryPoint, Need, PushRange, Reflection, Stage, Varying, VulkanSetup,
};

pub use self::layout::LayoutBinding;
use crate::{
    Devices, Diagnostic, Error, ErrorKind, Severity, Target,
    language::{OneFile, SourceMap},
    locate,
};

/// An error lists no more.
const MOST_MISMATCHES: usize = 32;
/// The most entry points that a pipeline's modules may have together.
const MOST_ENTRY_POINTS: usize = 256;

/// One compiled source. Each of its entry points is a stage.
pub struct PipelineStage {
    pub file_name: String,
    /// The source file, in which mismatches are looked for.
    pub source: Bytes,
    pub reflection: Reflection,
    pub module: Bytes,
    /// Whether [`link`] has changed bindings in `module`, which then has to be validated again.
    pub is_rebound: bool,
}

pub struct Pipeline {
    pub layout: Layout,
    pub warnings: Vec<Diagnostic>,
}

/// What a host makes a pipeline from, besides its modules.
#[derive(Default)]
pub struct Layout {
    /// In order of set and binding.
    pub bindings: Vec<LayoutBinding>,
    /// One range that covers those of all stages, and the stages that have one.
    pub push_constants: Option<(PushRange, Vec<Stage>)>,
    pub vertex_inputs: Vec<Varying>,
    pub fragment_outputs: Vec<Varying>,
    pub vulkan: Option<VulkanSetup>,
}

/// An entry point, and the stage that has it.
#[derive(Clone, Copy)]
struct Entry<'a> {
    /// The position among the pipeline's stages.
    position: usize,
    of: &'a PipelineStage,
    point: &'a EntryPoint,
}

#[derive(Default)]
struct Mismatches(Vec<Diagnostic>);

/// On OpenGL it changes the bindings of a stage that has one which another needs.
pub fn link(
    stages: &mut [PipelineStage],
    target: &Target,
    devices: &Devices,
) -> Result<Pipeline, Error> {
    if target.api() == Api::OpenCl {
        return Err(ErrorKind::Malformed.because("OpenCL has no pipelines"));
    }
    let entries = in_order(stages)?;
    let mut mismatches = Mismatches::default();
    let mut needs: Vec<_> = stages
        .iter()
        .flat_map(|it| it.reflection.needs.clone())
        .collect();
    let may_drop_lanes = target.api() == Api::Vulkan
        && (target.environment().version().1 >= 3 || devices.have_feature("maintenance4"));
    for pair in entries.windows(2) {
        if varyings::check(
            pair[0],
            pair[1],
            target.api(),
            may_drop_lanes,
            &mut mismatches,
        ) {
            needs.push(Need::Feature("maintenance4".into()));
        }
    }
    let mut bindings = layout::bindings(&entries, target.api(), &mut mismatches);
    let push_constants = layout::push_constants(&entries, &mut mismatches);
    if !mismatches.0.is_empty() {
        return Err(Error::diagnosed(ErrorKind::InvalidSource, mismatches.0));
    }
    let warnings = check_limits(&bindings, devices)?;
    let located = |stage, side: fn(&EntryPoint) -> &[Varying]| {
        let entries = entries.iter().filter(|it| it.point.stage == stage);
        let all = entries.flat_map(|it| side(it.point));
        let mut located: Vec<_> = all.filter(|it| it.location.is_some()).cloned().collect();
        located.sort_by_key(|it| (it.location, it.index, it.component));
        located
    };
    let (vertex_inputs, fragment_outputs) = (
        located(Stage::Vertex, |it| &it.inputs),
        located(Stage::Fragment, |it| &it.outputs),
    );
    if target.api() == Api::OpenGl {
        opengl::assign(&mut bindings, stages)?;
    }
    let layout = Layout {
        bindings,
        push_constants,
        vertex_inputs,
        fragment_outputs,
        vulkan: devices.setup(&needs, target),
    };
    Ok(Pipeline { layout, warnings })
}

/// The entry points in the order in which they run. Fails unless they make a pipeline.
fn in_order(stages: &[PipelineStage]) -> Result<Vec<Entry<'_>>, Error> {
    use Stage::*;
    #[rustfmt::skip]
    const ORDER: [Stage; 7] = [
        Vertex, TessellationControl, TessellationEvaluation, Geometry, Task, Mesh, Fragment,
    ];
    let mut entries = Vec::new();
    for (position, of) in stages.iter().enumerate() {
        let points = of.reflection.entry_points.iter();
        entries.extend(points.map(|point| Entry {
            position,
            of,
            point,
        }));
    }
    if entries.len() > MOST_ENTRY_POINTS {
        let message =
            format!("the pipeline has too many entry points: the limit is {MOST_ENTRY_POINTS}");
        return Err(ErrorKind::OverLimit.because(message));
    }
    entries.sort_by_key(|entry| ORDER.iter().position(|it| *it == entry.point.stage));
    let kinds: Vec<_> = entries.iter().map(|it| it.point.stage).collect();
    let is_pipeline = match kinds.strip_suffix(&[Fragment]).unwrap_or(&kinds) {
        [Vertex, rest @ ..] => matches!(
            rest.strip_suffix(&[Geometry]).unwrap_or(rest),
            [] | [TessellationControl, TessellationEvaluation]
        ),
        [Task, Mesh] | [Mesh] => true,
        _ if kinds.contains(&Compute) => kinds.iter().all(|it| *it == Compute),
        _ => !kinds.iter().any(|it| ORDER.contains(it)),
    };
    if !is_pipeline {
        let names: Vec<_> = entries.iter().map(Entry::describe).collect();
        return Err(ErrorKind::InvalidSource.because(format!(
            "these stages do not make a pipeline: {}. One that draws has a vertex or a mesh stage, each \
             stage at most once, and both stages of tessellation or neither",
            names.join(", ")
        )));
    }
    Ok(entries)
}

/// Gives the warnings.
fn check_limits(bindings: &[LayoutBinding], devices: &Devices) -> Result<Vec<Diagnostic>, Error> {
    let bound = bindings.iter().filter(|it| !it.unused).map(|it| Bound {
        name: &it.name,
        kind: it.kind,
        descriptor: it.descriptor,
    });
    let verdict = devices.check_layout(&bound.collect::<Vec<_>>());
    if let Some(excess) = verdict.refusals.first() {
        return Err(ErrorKind::Unsupported.because(&excess.message));
    }
    let warnings = verdict.warnings.into_iter();
    Ok(
        (warnings.map(|it| Diagnostic::new(Severity::Warning, Default::default(), it.message)))
            .collect(),
    )
}

impl Entry<'_> {
    fn describe(&self) -> String {
        format!(
            "the {} stage in {}",
            self.point.stage.name(),
            self.of.file_name
        )
    }
}

impl Mismatches {
    /// Adds an error at the declaration of `name` in an entry point's source.
    fn add(&mut self, entry: Entry, name: &str, message: String) {
        self.add_about(entry, &Subject::Named(name.into()), message);
    }

    fn add_about(&mut self, entry: Entry, subject: &Subject, message: String) {
        if self.0.len() >= MOST_MISMATCHES || self.0.iter().any(|it| it.message == message) {
            return;
        }
        let (file, source) = (OneFile(entry.of.file_name.clone()), &entry.of.source);
        let text = (!spvc_spirv::is_binary(source)).then(|| plain_text(source));
        let found = text.and_then(|it| locate::declaration(&it, "", &entry.point.name, subject));
        let location = found.map_or_else(|| file.whole(), |it| file.locate(&it));
        self.0.push(Diagnostic::error(location, message));
    }
}

/// A name for a message, such as `` `uv` (vec<2, f32>) ``.
fn with_type(name: &str, type_name: &str) -> String {
    match name {
        "" => type_name.into(),
        _ => format!("`{}` ({type_name})", name.escape_debug()),
    }
}
