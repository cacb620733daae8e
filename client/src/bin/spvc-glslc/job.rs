//! One input file: its request, and what becomes of the reply.

use std::io;

use bytes::Bytes;
use spvc_client::{
    Error,
    drop_in::{self, Run, in_one_line},
    proto::{CompileRequest, Diagnostic},
};

use crate::{
    arguments::{Arguments, Input, Product},
    messages::Messages,
    outputs,
};

pub(crate) struct Made {
    contents: Bytes,
    included: Vec<String>,
    warnings: Vec<Diagnostic>,
}

pub(crate) enum Unmade {
    Unreadable(io::Error),
    Failed(Error),
}

pub(crate) async fn run(
    Run {
        client, includes, ..
    }: &Run,
    arguments: &Arguments,
    input: &Input,
) -> Result<Made, Unmade> {
    let request = request(arguments, input).map_err(Unmade::Unreadable)?;
    if arguments.product >= Product::Preprocessed {
        let response = client
            .preprocess(request, includes)
            .await
            .map_err(Unmade::Failed)?;
        return Ok(Made {
            contents: response.text.into(),
            included: response.included,
            warnings: response.warnings,
        });
    }
    let response = client
        .compile_with(request, includes)
        .await
        .map_err(Unmade::Failed)?;
    Ok(Made {
        contents: match arguments.product {
            Product::Assembly => response.disassembly.into(),
            _ => outputs::format_words(response.module, arguments.word_format),
        },
        included: response.included,
        warnings: response.warnings,
    })
}

/// An error is one for the program to report in its own name.
pub(crate) fn finish(
    result: Result<Made, Unmade>,
    arguments: &Arguments,
    input: &Input,
    run: &Run,
    messages: &mut Messages,
) -> Result<(), String> {
    let path = in_one_line(&input.path);
    let made = match result {
        Ok(made) => made,
        Err(Unmade::Unreadable(error)) => {
            return Err(format!("cannot open input file: '{path}': {error}"));
        }
        Err(Unmade::Failed(Error::Refused(problem))) if problem.r#type.ends_with(":stage") => {
            return Err(format!(
                "'{path}': {}",
                match path.rsplit('.').next() {
                    _ if path == "-" =>
                        "-fshader-stage required when input is from standard input \"-\"",
                    Some("glsl") => ".glsl file encountered but no -fshader-stage specified ahead",
                    Some("hlsl") => ".hlsl file encountered but no -fshader-stage specified ahead",
                    _ => "file not recognized: File format not recognized",
                }
            ));
        }
        Err(Unmade::Failed(Error::Refused(problem)))
            if problem.diagnostics.iter().any(|it| !it.file.is_empty()) =>
        {
            messages.report(&problem.diagnostics);
            messages.has_failed = true;
            return Ok(());
        }
        Err(Unmade::Failed(error)) => return Err(drop_in::cause(&error)),
    };
    match messages.report(&made.warnings) {
        true => outputs::write_all(arguments, input, made.contents, &made.included, run),
        false => Ok(()),
    }
}

fn request(arguments: &Arguments, input: &Input) -> io::Result<CompileRequest> {
    let file_name = if input.path == "-" {
        "<stdin>"
    } else {
        &input.path
    };
    let language = match (file_name.rsplit('.').next(), &input.language) {
        (Some("spvasm"), _) => "spirv",
        (_, Some(language)) => language,
        (Some("hlsl"), None) => "hlsl",
        _ => "glsl",
    };
    Ok(CompileRequest {
        source: drop_in::read(&input.path)?,
        file_name: file_name.into(),
        language: language.into(),
        stage: input.stage.clone(),
        entry: if language == "hlsl" { &input.entry } else { "" }.into(),
        ..arguments.request.clone()
    })
}
