//! `pipeline`: stages that are checked against each other.

use std::path::PathBuf;

use clap::Args;
use spvc_client::{Client, Config, OutputGuard};

use crate::{
    compile::{CompileArguments, explained, reported},
    diagnostics,
    exit::Outcome,
    files,
    stage::StageSource,
};

#[derive(Args)]
#[command(after_help = "A stage is FILE, FILE#STAGE or FILE#STAGE=ENTRY:
  spvc-client pipeline lit.vert lit.frag -o out/ --layout out/lit.json
  spvc-client pipeline lit.hlsl#vertex=VSMain lit.hlsl#fragment=PSMain")]
pub(crate) struct PipelineArguments {
    #[command(flatten)]
    compile: CompileArguments,
    /// Write the merged layout as JSON; - is standard output
    #[arg(long, value_name = "FILE")]
    layout: Option<PathBuf>,
}

pub(crate) async fn pipeline(
    config: Config,
    PipelineArguments { compile, layout }: PipelineArguments,
) -> Outcome {
    let includes = compile.options.includes();
    let mut guard = OutputGuard::new(&config, &includes);
    let sources: Vec<_> = compile
        .sources
        .iter()
        .map(|it| StageSource::parse(it))
        .collect();
    let outputs = compile.outputs(&sources, &mut guard)?;
    if let Some(path) = &layout {
        files::unless_clashing(path, guard.add_output(path))?;
    }
    let read = |it: &StageSource| Ok(it.apply_to(compile.options.apply_to(files::read(&it.path)?)));
    let requests = sources.iter().map(read).collect::<Outcome<Vec<_>>>()?;

    let result = Client::new(config)?
        .compile_pipeline(requests.clone(), &includes)
        .await;
    let failed = result.as_ref().err().and_then(|it| it.problem()?.stage);
    let response = explained(
        result,
        requests
            .get(failed.unwrap_or(0) as usize)
            .unwrap_or(&requests[0]),
    )?;
    for warning in &response.warnings {
        diagnostics::print(warning, &requests[0]);
    }
    if let Some(path) = &layout {
        files::unless_clashing(path, guard.check_includes(path))?;
        compile.write(path, &files::json(&response.layout.unwrap_or_default()))?;
    }
    // A stage's bindings can depend on any of the others.
    let names = requests.iter().map(|it| it.file_name.clone());
    let included = response.stages.iter().flat_map(|it| it.included.clone());
    let mut inputs: Vec<_> = names.chain(included).collect();
    inputs.sort_unstable();
    inputs.dedup();
    for ((request, stage), outputs) in requests.iter().zip(response.stages).zip(&outputs) {
        compile.write_all(outputs, &inputs, reported(Ok(stage), request)?, &guard)?;
    }
    Ok(())
}
