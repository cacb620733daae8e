//! `explain`: why two requests do or do not share a cache entry.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use clap::{Args, Parser};
use spvc_client::{Client, proto::ExplainKeyResponse};

use crate::{compile::explained, diagnostics::printable, exit::Outcome, files, options::Options};

#[derive(Args)]
#[command(after_help = "Examples:
  spvc-client explain old.kir new.kir
  spvc-client explain a.kir --features Int64 -- --features all
  spvc-client explain a.kir    (lists the parts of one key)")]
pub(crate) struct ExplainArguments {
    /// The first request's source
    a: PathBuf,
    /// The second request's source [default: A]
    b: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
    /// Options for the second request, in place of the first one's
    #[arg(last = true, value_name = "OPTIONS_OF_B")]
    options_of_b: Vec<OsString>,
}

#[derive(Parser)]
#[command(name = "spvc-client explain A B --", no_binary_name = true)]
struct OptionsOfB {
    #[command(flatten)]
    options: Options,
}

pub(crate) async fn explain(client: &Client, arguments: ExplainArguments) -> Outcome {
    let words = Some(&arguments.options_of_b).filter(|words| !words.is_empty());
    let options_of_b = words.map(|words| OptionsOfB::parse_from(words).options);
    let a = key(client, &arguments.a, &arguments.options).await?;
    if arguments.b.is_none() && options_of_b.is_none() {
        let parts = a.parts.iter().map(|part| (&*part.name, &*part.value));
        let line = |(name, value)| format!("{name}: {}\n", printable(value));
        let lines = [("key", &*a.key)].into_iter().chain(parts).map(line);
        return files::print(lines.collect::<String>());
    }
    let source = arguments.b.as_ref().unwrap_or(&arguments.a);
    let b = key(client, source, &options_of_b.unwrap_or(arguments.options)).await?;
    files::print(comparison(&a, &b))
}

async fn key(client: &Client, source: &Path, options: &Options) -> Outcome<ExplainKeyResponse> {
    let request = options.apply_to(files::read(source)?);
    explained(
        client.explain(request.clone(), &options.includes()).await,
        &request,
    )
}

fn comparison(a: &ExplainKeyResponse, b: &ExplainKeyResponse) -> String {
    if a.key == b.key {
        return format!("The same key: {}\n", a.key);
    }
    let value = |key: &ExplainKeyResponse, name: &str| {
        let part = key.parts.iter().find(|part| part.name == name);
        let part = part.filter(|part| !part.value.is_empty());
        part.map_or("(none)".into(), |part| printable(&part.value))
    };
    let mut differing = Vec::new();
    let mut details = String::new();
    for name in a.parts.iter().chain(&b.parts).map(|part| &*part.name) {
        let (in_a, in_b) = (value(a, name), value(b, name));
        if in_a != in_b && !differing.contains(&name) {
            differing.push(name);
            details += &format!("{name}\n  A: {in_a}\n  B: {in_b}\n");
        }
    }
    let (differing, a, b) = (differing.join(", "), &a.key, &b.key);
    format!("The keys differ in: {differing}\n{details}key\n  A: {a}\n  B: {b}\n")
}
