//! OpenCL C, through clang.

mod files;
mod lines;
mod messages;
mod options;

pub use options::OpenClOptions;

use std::sync::LazyLock;

use spvc_codegen::{Api, Capability};
use spvc_frontend::plain_file;
use spvc_spirv::translated::{self, SourceOptions};

use super::{
    Budget, Form, Language, LanguageTraits, ReduceError, Reduced, Tool, Translation,
    headers::{Headers, scan_includes},
};
use crate::{BuildError, Error, Job, Note, Source, TranslationUnit};

/// Comes before each source.
static PRELUDE: LazyLock<String> = LazyLock::new(|| {
    let mut text = include_str!("opencl/prelude.h").to_owned();
    for ty in [
        "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong",
    ] {
        for lanes in ["", "2", "3", "4", "8", "16"] {
            for mode in ["", "_rte", "_rtz", "_rtp", "_rtn"] {
                for name in ["", "_sat"].map(|it| format!("convert_{ty}{lanes}{it}{mode}")) {
                    text += &format!(
                        "#define {name}(...) SPVC_CONVERT({name}, spvc_{name}, __VA_ARGS__)\n"
                    );
                }
            }
        }
    }
    text
});
/// Each is an open file while clang runs, and so is the line that includes it.
const MAX_HEADERS: usize = 400;

const PRELUDE_PATH: &str = "/spvc/prelude.h";
const IR_PATH: &str = "/spvc/source.ll";

/// How the driver, which does no I/O, reaches clang.
pub trait Clang: Send + Sync {
    /// What tells this clang from any other, or else why there is none.
    fn identity(&self) -> Result<&str, &str>;

    /// Runs `clang -cc1`, which must see no files but these and its own header of OpenCL C's types.
    fn run(&self, arguments: &[String], files: &[VirtualFile]) -> Result<ClangOutput, Error>;
}

/// The same bytes may be at several paths.
pub struct VirtualFile<'a> {
    pub paths: Vec<String>,
    pub content: std::borrow::Cow<'a, [u8]>,
}

pub struct ClangOutput {
    /// What it wrote to standard output, if it succeeded.
    pub product: Option<Vec<u8>>,
    pub messages: String,
}

pub(super) struct OpenCl(pub(super) &'static dyn Clang);

impl Language for OpenCl {
    fn name(&self) -> &'static str {
        "opencl"
    }

    fn traits(&self) -> LanguageTraits {
        LanguageTraits {
            has_opencl_options: true,
            ..LanguageTraits::FRONT_END
        }
    }

    fn tool(&self) -> Option<Tool> {
        let version = self.0.identity().ok()?.into();
        Some(Tool {
            name: "clang",
            version,
        })
    }

    fn why_missing(&self) -> Option<&str> {
        self.0.identity().err()
    }

    fn reduce(&self, job: &Job, _: &mut Budget) -> Result<Reduced, ReduceError> {
        job.check_defines()?;
        let (files, names) = Headers::of(job, scan_includes, MAX_HEADERS)?;
        let unit = TranslationUnit {
            defines: job.defines.clone(),
            debug_files: if job.options.debug_info {
                names.for_debug_info(job)
            } else {
                Vec::new()
            },
            headers: files,
            source: Source::File(plain_file(job.source.bytes())),
            ..TranslationUnit::of_one_file(job)
        };
        Ok(Reduced {
            unit,
            form: Form::Text(Box::new(names)),
        })
    }

    fn translate(&self, unit: &TranslationUnit) -> Result<Translation, BuildError> {
        let names = Vec::from_iter(unit.debug_files.iter().map(|it| it.name.clone()));
        let (words, warnings) = self.compile(unit, &names)?;
        Ok(Translation::with_warnings(words, warnings))
    }

    fn translate_with_lines(&self, unit: &TranslationUnit) -> Option<Vec<u32>> {
        let numbers = Vec::from_iter((0..=unit.headers.count()).map(|it| it.to_string()));
        Some(self.compile(unit, &numbers).ok()?.0)
    }

    fn keeps_all_entry_points(&self) -> bool {
        true
    }
}

impl OpenCl {
    /// If the files have names, the module has lines.
    fn compile(
        &self,
        unit: &TranslationUnit,
        names: &[String],
    ) -> Result<(Vec<u32>, Vec<Note>), BuildError> {
        let (Source::File(source) | Source::Tree(source)) = &unit.source;
        let (mut files, paths) = unit.headers.lay_out(source);
        files.push(VirtualFile {
            paths: vec![PRELUDE_PATH.into()],
            content: PRELUDE.as_bytes().into(),
        });
        let arguments = [back_end_arguments(unit), front_end_arguments(unit), paths].concat();
        let run = |output: &str| {
            let all: Vec<_> = arguments.iter().cloned().chain(strings(output)).collect();
            messages::read(self.0.run(&all, &files)?)
        };
        let (product, warnings) = run(match names {
            [] => "-emit-obj",
            _ => "-emit-llvm -debug-info-kind=line-tables-only",
        })?;
        let mut words = spvc_spirv::from_bytes(&product);
        if !names.is_empty() {
            words = self.translate_ir(
                unit,
                &lines::with_line_calls(&String::from_utf8_lossy(&product)),
            )?;
        } else if translated::may_have_lost_local_arrays(&words) {
            words = self.translate_ir(unit, &String::from_utf8_lossy(&run("-emit-llvm")?.0))?;
        }
        let options = SourceOptions {
            is_fast: unit.options.opencl.is_fast(),
            is_correctly_rounded: unit.options.opencl.is_correctly_rounded(),
            files: names,
            is_retargeted: unit.options.target.api() != Api::OpenCl,
        };
        // What cannot even be read is left for the validator to describe.
        Ok((
            translated::mend(&words, Some(options)).unwrap_or(words),
            warnings,
        ))
    }

    /// Runs only the back end, on LLVM's text form. Each `local` variable gets an initializer, so that it
    /// keeps its type.
    fn translate_ir(&self, unit: &TranslationUnit, text: &str) -> Result<Vec<u32>, BuildError> {
        let initialized = text
            .lines()
            .map(|line| match line.contains(" addrspace(3) global ") {
                true => line.replacen(" undef", " zeroinitializer", 1) + "\n",
                false => format!("{line}\n"),
            });
        let arguments = [
            back_end_arguments(unit),
            strings("-emit-obj -disable-llvm-passes -w -x ir").collect(),
            vec![IR_PATH.into()],
        ];
        let file = VirtualFile {
            paths: vec![IR_PATH.into()],
            content: initialized.collect::<String>().into_bytes().into(),
        };
        let (product, _) = messages::read(self.0.run(&arguments.concat(), &[file])?)?;
        Ok(spvc_spirv::from_bytes(&product))
    }
}

fn strings(text: &str) -> impl Iterator<Item = String> {
    text.split_whitespace().map(String::from)
}

/// For a shader API clang does not optimize. The IR's own passes and the driver do that, and clang's back end
/// has fewer faults with plain code.
fn back_end_arguments(unit: &TranslationUnit) -> Vec<String> {
    let target = &unit.options.target;
    let (bits, minor, level) = match target.api() {
        Api::OpenCl => (
            if target.has(Capability::Int64) {
                64
            } else {
                32
            },
            target.spirv_version().minor,
            2,
        ),
        _ => (64, 4, 0),
    };
    let extensions = "-mllvm -spirv-ext=+SPV_KHR_integer_dot_product";
    strings(&format!("-triple spirv{bits}v1.{minor} -O{level} {extensions} -disable-free -disable-llvm-verifier -o -")).collect()
}

fn front_end_arguments(unit: &TranslationUnit) -> Vec<String> {
    // OpenCL's drivers all emit a function that is only `inline`, and let these two mistakes pass.
    const LENIENCE: &str =
        "-fgnu89-inline -Wno-error=incompatible-pointer-types -Wno-error=int-conversion";
    const MESSAGES: &str = "-fno-caret-diagnostics -fno-diagnostics-fixit-info -ferror-limit 20 -disable-pragma-debug-crash";
    let common = format!(
        "-x cl -finclude-default-header -fdeclare-opencl-builtins -include {PRELUDE_PATH} -fgnuc-version=4.2.1 \
         -ffp-contract=on -source-date-epoch 0 {LENIENCE} {MESSAGES}"
    );
    let defines = unit.defines.iter().map(|it| format!("-D{it}"));
    strings(&common)
        .chain(unit.options.opencl.arguments())
        .chain(defines)
        .collect()
}
