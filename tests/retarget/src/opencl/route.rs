//! The ways by which OpenCL C reaches the server.

use std::{
    fmt, fs,
    path::{Path, PathBuf},
    process::Command,
    str::FromStr,
};

use anyhow::{Context, Result};
use spvc_client::proto::CompileRequest;

use crate::{clang, request};

/// What a host gives `clBuildProgram`.
#[derive(Clone)]
pub struct Source {
    /// Its includes are beside this path, which need not exist.
    pub path: PathBuf,
    pub text: String,
    /// Each is `-DNAME=VALUE` or one of OpenCL's other options.
    pub options: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Route {
    Source,
    /// A module that clang 22 made, at this level of optimization.
    Clang22(char),
    /// A module that clang 15 and the LLVM translator made.
    Clang15(char),
}

impl Source {
    pub fn read(path: &Path, options: &str) -> Result<Self> {
        let bytes = fs::read(path).with_context(|| path.display().to_string())?;
        Ok(Self {
            path: path.into(),
            text: String::from_utf8_lossy(&bytes).into_owned(),
            options: options
                .replace("-D ", "-D")
                .split_whitespace()
                .map(String::from)
                .collect(),
        })
    }

    /// The options, with the folder of the includes.
    pub fn all_options(&self) -> Vec<String> {
        let folder = self.path.parent().filter(|it| it.is_dir());
        self.options
            .iter()
            .cloned()
            .chain(folder.map(|it| format!("-I{}", it.display())))
            .collect()
    }

    /// Runs clang 22, whose output is the result. The inner error is its first.
    pub(super) fn through_clang(&self, arguments: &[&str]) -> Result<Result<Vec<u8>, String>> {
        let file = self.in_file()?;
        let mut command = Command::new("clang-22");
        command.args(
            "-x cl --target=spirv64 -w -fgnu89-inline -fno-discard-value-names -o -".split(' '),
        );
        command.args([
            "-Wno-incompatible-pointer-types",
            "-Wno-int-conversion",
            "-Datomic_cmpxchg=atom_cmpxchg",
        ]);
        clang::run(
            command
                .args(arguments)
                .args(self.all_options())
                .arg(file.path()),
        )
    }

    fn in_file(&self) -> Result<tempfile::NamedTempFile> {
        let file = tempfile::NamedTempFile::new()?;
        fs::write(&file, &self.text)?;
        Ok(file)
    }
}

impl Route {
    pub const ALL: [Self; 5] = [
        Self::Source,
        Self::Clang22('0'),
        Self::Clang22('2'),
        Self::Clang15('0'),
        Self::Clang15('2'),
    ];

    /// A request for [`request`]'s form of target. The inner error is a compiler's, before the server.
    pub fn request(self, source: &Source, target: &str) -> Result<Result<CompileRequest, String>> {
        let module = match self {
            Self::Source => {
                let (defines, cl_options) = source
                    .options
                    .iter()
                    .cloned()
                    .partition::<Vec<_>, _>(|it| it.starts_with("-D"));
                return Ok(Ok(CompileRequest {
                    file_name: source.path.display().to_string(),
                    defines: defines.iter().map(|it| it[2..].into()).collect(),
                    cl_options,
                    stage: String::new(),
                    ..request("opencl", source.text.clone(), target)
                }));
            }
            Self::Clang22(level) => source.through_clang(&["-c", &format!("-O{level}")])?,
            Self::Clang15(level) => {
                let options = [
                    vec![
                        format!("-O{level}"),
                        "-fgnu89-inline".into(),
                        "-Xclang".into(),
                        "-no-opaque-pointers".into(),
                    ],
                    source.all_options(),
                ]
                .concat();
                clang::compile(
                    source.in_file()?.path(),
                    &Vec::from_iter(options.iter().map(String::as_str)),
                )?
            }
        };
        Ok(module.map(|it| request("spirv", it, target)))
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Source => write!(f, "source"),
            Self::Clang22(level) => write!(f, "clang22-O{level}"),
            Self::Clang15(level) => write!(f, "clang15-O{level}"),
        }
    }
}

impl FromStr for Route {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let built = "0123sz"
            .chars()
            .flat_map(|it| [Self::Clang22(it), Self::Clang15(it)]);
        let found = built
            .chain([Self::Source])
            .find(|it| it.to_string() == text);
        found.ok_or("expected source, or the like of clang22-O2 or clang15-O0")
    }
}
