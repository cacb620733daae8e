//! `compile` and `disassemble`.

use std::path::{Path, PathBuf};

use clap::Args;
use futures_util::{StreamExt, stream};
use spvc_client::{
    Client, Config, Error, OutputGuard, Result, depfile_path, depfile_rule, name_to_path,
    path_to_name,
    proto::{CompileRequest, CompileResponse},
};

use crate::{
    diagnostics,
    embed::Format,
    exit::{Exit, Outcome, worse},
    files::{self, is_standard_stream},
    options::{Options, device_files},
    stage::StageSource,
};

#[derive(Args)]
pub(crate) struct CompileArguments {
    /// KIR, GLSL, HLSL, Slang, WGSL, OpenCL C or SPIR-V, or in a .json file the KIR message; - is standard input
    #[arg(value_name = "FILE", required = true)]
    pub(crate) sources: Vec<PathBuf>,
    /// The module's file, or a directory for several; - is standard output [default: NAME.spv]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Also write the reflection as JSON: to this file, or directory for several
    #[arg(long, value_name = "FILE")]
    reflect: Option<PathBuf>,
    /// Also write a Make rule that lists the includes: to this file, or directory for several
    #[arg(long, value_name = "FILE")]
    depfile: Option<PathBuf>,
    /// How to write the module [default: c if OUT ends in .h, rust if in .rs, else spv]
    #[arg(long)]
    format: Option<Format>,
    /// The array's name in C or Rust [default: from OUT's name]
    #[arg(long, value_name = "NAME")]
    symbol: Option<String>,
    /// Leave a file untouched if its contents would not change, for Ninja's restat
    #[arg(long)]
    keep_unchanged: bool,
    #[command(flatten)]
    pub(crate) options: Options,
}

#[derive(Args)]
pub(crate) struct DisassembleArguments {
    /// The source; - is standard input
    #[arg(value_name = "FILE")]
    source: PathBuf,
    #[command(flatten)]
    options: Options,
}

pub(crate) async fn compile(config: Config, arguments: CompileArguments) -> Outcome {
    let includes = arguments.options.includes();
    let mut guard = OutputGuard::new(&config, &includes);
    let client = Client::new(config)?;
    let (mut jobs, mut outcome) = (Vec::new(), Ok(()));
    let sources: Vec<_> = arguments.sources.iter().map(StageSource::whole).collect();
    for (source, outputs) in sources.iter().zip(arguments.outputs(&sources, &mut guard)?) {
        match files::read(&source.path) {
            Ok(request) => jobs.push((arguments.options.apply_to(request), outputs)),
            Err(exit) => outcome = Err(exit),
        }
    }
    let mut results = match &jobs[..] {
        [(request, _)] => {
            let result = client.compile_with(request.clone(), &includes).await;
            stream::iter([(0, result)]).left_stream()
        }
        _ => client
            .compile_batch_with(jobs.iter().map(|job| (job.0.clone(), includes.clone())))
            .right_stream(),
    };
    let mut compiled = Vec::new();
    while let Some((position, result)) = results.next().await {
        let hopeless = result.as_ref().is_err_and(dooms_the_rest);
        match reported(result, &jobs[position].0) {
            Ok(response) => compiled.push((&jobs[position], response)),
            Err(exit) => outcome = worse(outcome, Err(exit)),
        }
        if hopeless {
            break;
        }
    }
    // Only now is every include known, since a macro can name one.
    for ((request, outputs), response) in compiled {
        let inputs = [std::slice::from_ref(&request.file_name), &response.included].concat();
        outcome = worse(
            outcome,
            arguments.write_all(outputs, &inputs, response, &guard),
        );
    }
    outcome
}

pub(crate) async fn disassemble(client: &Client, arguments: DisassembleArguments) -> Outcome {
    let mut request = arguments.options.apply_to(files::read(&arguments.source)?);
    request.disassemble = true;
    let result = client
        .compile_with(request.clone(), &arguments.options.includes())
        .await;
    files::print(reported(result, &request)?.disassembly)
}

/// Whether the other jobs of a batch could only wait their turn to fail in the same way.
pub(crate) fn dooms_the_rest(error: &Error) -> bool {
    let status = error.problem().map(|problem| problem.status);
    matches!(status, None | Some(401 | 403 | 412))
}

/// Prints why a call about `request` failed, if it did.
pub(crate) fn explained<T>(result: Result<T>, request: &CompileRequest) -> Outcome<T> {
    result.map_err(|error| {
        for diagnostic in diagnostics::of_error(&error, request) {
            diagnostics::print(&diagnostic, request);
        }
        Exit::for_error(&error)
    })
}

pub(crate) fn reported(
    result: Result<CompileResponse>,
    request: &CompileRequest,
) -> Outcome<CompileResponse> {
    let response = explained(result, request)?;
    for warning in &response.warnings {
        diagnostics::print(warning, request);
    }
    Ok(response)
}

pub(crate) struct Outputs {
    module: PathBuf,
    reflection: Option<PathBuf>,
    depfile: Option<PathBuf>,
}

impl CompileArguments {
    /// Where each source's results go.
    pub(crate) fn outputs(
        &self,
        sources: &[StageSource],
        guard: &mut OutputGuard,
    ) -> Outcome<Vec<Outputs>> {
        sources.iter().for_each(|it| guard.add_input(&it.path));
        device_files(self.options.devices()).for_each(|it| guard.add_input(name_to_path(it)));
        let mut outputs = Vec::new();
        for source in sources {
            let mut place = |option: &Path, extension| {
                let path = self.output_path(source, option, extension)?;
                files::unless_clashing(&path, guard.add_output(&path))?;
                Outcome::Ok(path)
            };
            let extension = self.format.unwrap_or(Format::Spv).extension();
            outputs.push(Outputs {
                module: place(self.output.as_deref().unwrap_or("./".as_ref()), extension)?,
                depfile: self
                    .depfile
                    .as_deref()
                    .map(|path| place(path, "d"))
                    .transpose()?,
                reflection: self
                    .reflect
                    .as_deref()
                    .map(|path| place(path, "json"))
                    .transpose()?,
            });
        }
        Ok(outputs)
    }

    fn output_path(&self, stage: &StageSource, option: &Path, extension: &str) -> Outcome<PathBuf> {
        let source = &stage.path;
        let is_folder = path_to_name(option).ends_with('/') || option.is_dir();
        if !is_folder && self.sources.len() > 1 {
            let option = option.display();
            let advice = format!("several sources need a directory to write to, such as {option}/");
            return Err(Exit::Usage.because(advice));
        }
        if !is_folder {
            return Ok(option.into());
        }
        if is_standard_stream(source) {
            return Err(Exit::Usage.because("standard input has no name: give one with -o"));
        }
        let name = source.file_name().unwrap_or("module".as_ref());
        let stem = option.join(stage.stem(name.as_ref()));
        // Or a module would be written over itself.
        let is_same_name = self.output.is_none() && source.extension() == Some(extension.as_ref());
        let stem = if is_same_name {
            stem.with_added_extension("out")
        } else {
            stem
        };
        Ok(stem.with_added_extension(extension))
    }

    /// The module goes last, so that a build finds it fresh only if the others are. `inputs` are the
    /// names of the sources and the includes that it depends on.
    pub(crate) fn write_all(
        &self,
        outputs: &Outputs,
        inputs: &[String],
        response: CompileResponse,
        guard: &OutputGuard,
    ) -> Outcome {
        let Outputs {
            module,
            reflection,
            depfile,
        } = outputs;
        for path in [module].into_iter().chain(reflection).chain(depfile) {
            files::unless_clashing(path, guard.check_includes(path))?;
        }
        if let Some(path) = depfile {
            let inputs = inputs.iter().filter(|name| *name != files::STANDARD_INPUT);
            let inputs = inputs.chain(device_files(self.options.devices()));
            let rule = depfile_path(&path_to_name(module))
                .and_then(|target| depfile_rule(&target, inputs));
            let rule = name_to_path(&files::written(path, rule)?);
            self.write(path, rule.as_os_str().as_encoded_bytes())?;
        }
        if let Some(path) = reflection {
            self.write(path, &files::json(&response.reflection.unwrap_or_default()))?;
        }
        let format = self.format.unwrap_or(Format::of(module));
        self.write(
            module,
            &format.render(&response.module, module, self.symbol.as_deref()),
        )
    }

    pub(crate) fn write(&self, path: &Path, contents: &[u8]) -> Outcome {
        if self.keep_unchanged && !is_standard_stream(path) {
            return files::written(path, spvc_client::write_if_changed(path, contents)).map(drop);
        }
        files::write(path, contents)
    }
}
