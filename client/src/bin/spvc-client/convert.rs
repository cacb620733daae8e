//! `convert`: KIR text to its message form, and back.

use std::path::PathBuf;

use clap::Args;
use spvc_client::{Client, proto::ConvertKirRequest};

use crate::{compile::explained, exit::Outcome, files};

#[derive(Args)]
pub(crate) struct ConvertArguments {
    /// KIR text, or in a .json file the KIR message; - is standard input
    #[arg(value_name = "FILE")]
    source: PathBuf,
    /// Keep the text's lines and columns in the message
    #[arg(long)]
    locations: bool,
}

pub(crate) async fn convert(client: &Client, arguments: ConvertArguments) -> Outcome {
    let input = files::read(&arguments.source)?;
    let request = ConvertKirRequest {
        source: input.source.clone(),
        kir: input.kir.clone(),
        file_name: input.file_name.clone(),
        locations: arguments.locations,
    };
    let converted = explained(client.convert(request).await, &input)?;
    match converted.kir {
        Some(message) => files::print(files::json(&message)),
        None => files::print(converted.source),
    }
}
