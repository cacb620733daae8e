//! A build manifest, and the jobs that it expands to.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::{OsStr, OsString},
    fs,
    path::{Path, PathBuf},
};

use serde::Deserialize;
use spvc_client::{
    Includes, path_to_name,
    proto::{CompileRequest, Diagnostic},
};

use super::{
    permutations::{self, Permutation, Value},
    sources::matching,
};
use crate::{
    diagnostics,
    exit::{Exit, Outcome},
    files,
    options::ShaderFlags,
};

pub(super) struct Manifest {
    pub(super) compiler: Option<String>,
    pub(super) jobs: Vec<Job>,
}

/// One source, for one target with one feature set, in one permutation.
pub(super) struct Job {
    pub(super) source: PathBuf,
    pub(super) target: String,
    pub(super) feature_set: String,
    /// `NAME=VALUE`, for each name that is permuted.
    pub(super) permutation: Vec<String>,
    pub(super) includes: Includes,
    pub(super) output: PathBuf,
    pub(super) symbol: Option<String>,
    pub(super) reflection: Option<PathBuf>,
    language: Option<String>,
    options: CompileRequest,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    compiler: Option<String>,
    compile: Vec<Group>,
}

/// A `[[compile]]` table.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Group {
    sources: Vec<String>,
    #[serde(default = "default_targets")]
    targets: Vec<String>,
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
    shader: ShaderFlags,
}

/// What the jobs of one `[[compile]]` table differ in.
struct Choice<'a> {
    source: &'a Path,
    target: &'a str,
    feature_set: &'a str,
    permutation: &'a Permutation<'a>,
}

fn default_targets() -> Vec<String> {
    vec!["vulkan1.2".into()]
}

fn default_features() -> BTreeMap<String, Vec<String>> {
    [("bare".into(), Vec::new())].into()
}

impl Manifest {
    pub(super) fn read(path: &Path, includes: &Includes) -> Outcome<Self> {
        let unreadable = |error| Exit::Usage.because(files::cannot("read", path, error));
        let text = fs::read_to_string(path).map_err(unreadable)?;
        let document = parse(text.trim_start_matches('\u{feff}'), path)?;

        let folder = path.parent().unwrap_or(path);
        let mut jobs = Vec::new();
        for (number, group) in (1..).zip(&document.compile) {
            let place = format!("{}, [[compile]] number {number}", path.display());
            let invalid = |cause| Exit::Usage.because(format!("{place}: {cause}"));
            jobs.extend(group.expand(folder, includes).map_err(invalid)?);
        }
        let compiler = document.compiler;
        Ok(Self { compiler, jobs })
    }
}

impl Job {
    pub(super) fn outputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.reflection.iter().chain([&self.output])
    }

    pub(super) fn request(&self, source: CompileRequest) -> CompileRequest {
        CompileRequest {
            source: source.source,
            kir: source.kir,
            file_name: source.file_name,
            language: self.language.clone().unwrap_or(source.language),
            ..self.options.clone()
        }
    }
}

fn parse(text: &str, path: &Path) -> Outcome<Document> {
    toml::from_str(text).map_err(|error| {
        let before = &text[..text.floor_char_boundary(error.span().unwrap_or_default().start)];
        let manifest = CompileRequest {
            source: text.to_owned().into(),
            file_name: path_to_name(path),
            ..Default::default()
        };
        let diagnostic = Diagnostic {
            line: before.split('\n').count() as u32,
            column: before
                .chars()
                .rev()
                .take_while(|&each| each != '\n')
                .count() as u32
                + 1,
            ..diagnostics::error_at(&manifest.file_name, error.message())
        };
        diagnostics::print(&diagnostic, &manifest);
        Exit::Usage
    })
}

impl Group {
    fn expand(&self, folder: &Path, includes: &Includes) -> Result<Vec<Job>, String> {
        if self.sources.is_empty() || self.targets.is_empty() || self.features.is_empty() {
            return Err("it needs at least one source, one target and one feature set".into());
        }
        let mut sources = BTreeSet::new();
        for pattern in &self.sources {
            sources.extend(matching(pattern, folder)?);
        }
        let others = sources.len() * self.targets.len() * self.features.len();
        let permutations = permutations::expand(&self.permutations, others)?;
        let includes = includes.with_folders(self.include_dirs.iter().map(|it| folder.join(it)));
        let mut jobs = Vec::new();
        for source in &sources {
            for target in &self.targets {
                for feature_set in self.features.keys() {
                    for permutation in &permutations {
                        let choice = Choice {
                            source,
                            target,
                            feature_set,
                            permutation,
                        };
                        jobs.push(self.job(folder, choice, includes.clone())?);
                    }
                }
            }
        }
        Ok(jobs)
    }

    fn job(&self, folder: &Path, choice: Choice, includes: Includes) -> Result<Job, String> {
        let Choice {
            source,
            target,
            feature_set,
            permutation,
        } = choice;
        let stem = files::stem(source.strip_prefix(folder).unwrap_or(source));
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
        Ok(Job {
            source: source.into(),
            target: target.into(),
            feature_set: feature_set.into(),
            permutation: joined('=').collect(),
            includes,
            output: place(
                self.output
                    .as_deref()
                    .unwrap_or(match permutation.is_empty() {
                        true => "out/{target}/{features}/{name}.spv",
                        false => "out/{target}/{features}/{name}.{permutation}.spv",
                    }),
            )?,
            symbol: symbol.map(|symbol| symbol.to_string_lossy().into()),
            reflection: self.reflect.as_deref().map(place).transpose()?,
            language: self.language.clone(),
            options: CompileRequest {
                target: target.into(),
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
                shader: self.shader.to_message(),
                ..Default::default()
            },
        })
    }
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
