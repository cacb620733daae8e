//! `import`: a shader or an OpenCL module as KIR text.

use std::path::PathBuf;

use clap::Args;
use spvc_client::Client;

use crate::{compile::explained, exit::Outcome, files, options::Options};

#[derive(Args)]
pub(crate) struct ImportArguments {
    /// GLSL, HLSL, WGSL, OpenCL C or SPIR-V; - is standard input
    #[arg(value_name = "FILE")]
    source: PathBuf,
    #[command(flatten)]
    options: Options,
}

pub(crate) async fn import(
    client: &Client,
    ImportArguments { source, options }: ImportArguments,
) -> Outcome {
    let request = options.apply_to(files::read(&source)?);
    let imported = client.import(request.clone(), &options.includes()).await;
    files::print(explained(imported, &request)?.source)
}
