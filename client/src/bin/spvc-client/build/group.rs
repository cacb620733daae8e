//! One table of a manifest, and the jobs that it expands to.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
};

use serde::Deserialize;
use spvc_client::{
    Includes, name_to_path, path_to_name,
    proto::{CompileRequest, Device},
};

use super::{
    manifest::Job,
    permutations::{self, Permutation, Value},
    sources::matching,
};
use crate::{
    files,
    options::{self, ShaderFlags},
    stage::StageSource,
};

/// A `[[compile]]` table, or a `[[pipeline]]`, which has `stages` in place of `sources`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Group {
    sources: Vec<String>,
    pub(super) stages: Vec<String>,
    layout: Option<String>,
    targets: Option<Vec<String>>,
    device: Option<DeviceNames>,
    #[serde(default = "default_features")]
    features: BTreeMap<String, Vec<String>>,
    permutations: BTreeMap<String, Vec<Value>>,
    output: Option<String>,
    symbol: Option<String>,
    reflect: Option<String>,
    spirv_version: String,
    entry: String,
    optimize: String,
    debug_info: bool,
    path_prefix_map: Vec<String>,
    language: Option<String>,
    stage: String,
    defines: BTreeMap<String, Value>,
    include_dirs: Vec<PathBuf>,
    workgroup_size: Vec<u32>,
    cl_std: Option<String>,
    cl_options: Vec<String>,
    slang_options: Vec<String>,
    debug_level: String,
    shader: ShaderFlags,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a file or a name, or a list of them")]
enum DeviceNames {
    One(String),
    Several(Vec<String>),
}

/// What the jobs of one table differ in.
#[derive(Clone, Copy)]
struct Choice<'a> {
    source: &'a StageSource,
    /// Empty for that of the devices.
    target: &'a str,
    feature_set: &'a str,
    permutation: &'a Permutation<'a>,
}

/// What they have in common.
struct Common<'a> {
    folder: &'a Path,
    /// A job then has a file of its own only if its table names one.
    has_archive: bool,
    includes: Includes,
    devices: Vec<Device>,
}

fn default_features() -> BTreeMap<String, Vec<String>> {
    [("bare".into(), Vec::new())].into()
}

impl Group {
    /// The stages of each pipeline come in a row.
    pub(super) fn expand(
        &self,
        (is_pipeline, has_archive): (bool, bool),
        folder: &Path,
        includes: &Includes,
    ) -> Result<Vec<Job>, String> {
        let common = Common {
            folder,
            has_archive,
            includes: includes.with_folders(self.include_dirs.iter().map(|it| folder.join(it))),
            devices: self.devices(folder)?,
        };
        let default = [if common.devices.is_empty() {
            "vulkan1.2"
        } else {
            ""
        }
        .to_owned()];
        let (targets, sources) = (
            self.targets.as_deref().unwrap_or(&default),
            self.sources(is_pipeline, folder)?,
        );
        if sources.is_empty() || targets.is_empty() || self.features.is_empty() {
            return Err("it needs at least one source, one target and one feature set".into());
        }
        let others = sources.len() * targets.len() * self.features.len();
        let permutations = permutations::expand(&self.permutations, others)?;
        let mut jobs = Vec::new();
        for together in sources.chunks(if is_pipeline { sources.len() } else { 1 }) {
            for target in targets {
                for feature_set in self.features.keys() {
                    for permutation in &permutations {
                        for (position, source) in together.iter().enumerate() {
                            let choice = Choice {
                                source,
                                target,
                                feature_set,
                                permutation,
                            };
                            let layout = self.layout.as_deref().filter(|_| position == 0);
                            jobs.push(self.job(&common, choice, layout)?);
                        }
                    }
                }
            }
        }
        Ok(jobs)
    }

    fn sources(&self, is_pipeline: bool, folder: &Path) -> Result<Vec<StageSource>, String> {
        if is_pipeline && !self.sources.is_empty() {
            return Err("a pipeline has `stages`, and no `sources`".into());
        } else if is_pipeline {
            return Ok(self
                .stages
                .iter()
                .map(|it| StageSource::parse(&folder.join(it)))
                .collect());
        } else if !self.stages.is_empty() || self.layout.is_some() {
            return Err("only a [[pipeline]] has `stages` and a `layout`".into());
        }
        let mut sources = BTreeSet::new();
        for pattern in &self.sources {
            sources.extend(matching(pattern, folder)?);
        }
        Ok(sources.into_iter().map(StageSource::whole).collect())
    }

    fn devices(&self, folder: &Path) -> Result<Vec<Device>, String> {
        let names = match &self.device {
            Some(DeviceNames::One(name)) => std::slice::from_ref(name),
            Some(DeviceNames::Several(names)) => names,
            None => &[],
        };
        let read = |name: &String| match (folder.join(name), name.contains(['.', '/'])) {
            (path, false) if !path.exists() => Ok(Device {
                name: name.clone(),
                ..Device::default()
            }),
            (path, _) => options::device(path),
        };
        names.iter().map(read).collect()
    }

    fn job(&self, common: &Common, choice: Choice, layout: Option<&str>) -> Result<Job, String> {
        let Choice {
            source,
            feature_set,
            permutation,
            ..
        } = choice;
        let (folder, target) = (
            common.folder,
            &*match choice.target {
                "" => label(&common.devices),
                target => target.into(),
            },
        );
        let relative = without_dot(&source.path);
        let relative = relative
            .strip_prefix(without_dot(folder))
            .unwrap_or(relative);
        let stem = source.stem(relative);
        let shown: Vec<_> = permutation
            .iter()
            .map(|(name, value)| (*name, value.to_string()))
            .collect();
        let joined = |between| {
            shown
                .iter()
                .map(move |(name, value)| format!("{name}{between}{value}"))
        };
        let all = joined('-').collect::<Vec<_>>().join(".");
        let mut values = vec![
            ("name", stem.file_name().unwrap_or_default()),
            ("path", stem.as_os_str()),
            ("target", target.as_ref()),
            ("features", feature_set.as_ref()),
            ("permutation", all.as_ref()),
        ];
        values.extend(shown.iter().map(|(name, value)| (*name, value.as_ref())));
        // In a manifest, `-` is a file like any other.
        let place = |template: &str| {
            fill(template, &values).map(|path| match folder.join(path) {
                path if files::is_standard_stream(&path) => Path::new(".").join(path),
                path => path,
            })
        };
        let symbol = self
            .symbol
            .as_deref()
            .map(|it| fill(it, &values))
            .transpose()?;

        let fixed = self
            .defines
            .iter()
            .map(|(name, value)| (name.as_str(), value));
        let defines: BTreeMap<_, _> = fixed.chain(permutation.iter().copied()).collect();
        let usual_output = match permutation.is_empty() {
            true => "out/{target}/{features}/{name}.spv",
            false => "out/{target}/{features}/{name}.{permutation}.spv",
        };
        let output = self
            .output
            .as_deref()
            .or((!common.has_archive).then_some(usual_output));
        Ok(Job {
            name: path_to_name(relative),
            indexed_defines: Vec::from_iter(
                defines
                    .iter()
                    .map(|(name, value)| format!("{name}={value}")),
            )
            .join("\n"),
            source: source.path.clone(),
            target: target.into(),
            feature_set: feature_set.into(),
            permutation: joined('=').collect(),
            includes: common.includes.clone(),
            layout: layout.map(place).transpose()?,
            output: output.map(place).transpose()?,
            symbol: symbol.map(|symbol| symbol.to_string_lossy().into()),
            reflection: self.reflect.as_deref().map(place).transpose()?,
            language: self.language.clone(),
            options: source.apply_to(CompileRequest {
                target: choice.target.into(),
                devices: common.devices.clone(),
                features: self.features[feature_set].clone(),
                spirv_version: self.spirv_version.clone(),
                entry: self.entry.clone(),
                optimize: self.optimize.clone(),
                debug_info: self.debug_info,
                path_prefix_map: self.path_prefix_map.clone(),
                stage: self.stage.clone(),
                defines: defines
                    .iter()
                    .filter_map(|(name, value)| value.define(name))
                    .collect(),
                workgroup_size: self.workgroup_size.clone(),
                cl_std: self.cl_std.clone().unwrap_or_default(),
                cl_options: self.cl_options.clone(),
                slang_options: self.slang_options.clone(),
                debug_level: self.debug_level.clone(),
                shader: self.shader.to_message(),
                ..Default::default()
            }),
        })
    }
}

fn without_dot(path: &Path) -> &Path {
    path.strip_prefix(".").unwrap_or(path)
}

/// What stands for `{target}` where only devices give it: the first one's name, or the stem of its file.
fn label(devices: &[Device]) -> String {
    let label = |it: &Device| match &*it.profile {
        "" => path_to_name(name_to_path(&it.name).file_stem().unwrap_or_default()),
        profile => profile.into(),
    };
    devices.first().map(label).unwrap_or_default()
}

/// Replaces each `{placeholder}`. Braces in the values stay as they are.
fn fill(template: &str, values: &[(&str, &OsStr)]) -> Result<OsString, String> {
    let mut pieces = template.split('{');
    let mut path = OsString::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let known = piece.split_once('}').and_then(|(name, rest)| {
            let (_, value) = values.iter().find(|value| value.0 == name)?;
            Some([*value, rest.as_ref()])
        });
        let allowed = "{name}, {path}, {target}, {features}, {permutation} and permuted names";
        path.extend(known.ok_or_else(|| format!("{template:?} may hold only {allowed}"))?);
    }
    Ok(path)
}
