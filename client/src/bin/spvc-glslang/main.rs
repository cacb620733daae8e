//! `spvc-glslang`: takes the command line of `glslang`, and has the spvc service do the work.

mod arguments;
mod messages;

use std::{collections::BTreeSet, process::ExitCode};

use bytes::Bytes;
use spvc_client::{
    Error,
    drop_in::{self, Run, in_one_line},
    proto::{CompileRequest, CompileResponse},
};

use crate::arguments::{Arguments, Question};

/// glslang's exit statuses.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Done = 0,
    /// Also for a file that cannot be read or written, and for a service that fails.
    Usage = 1,
    Compile = 2,
    Link = 3,
}

/// What glslang calls standard input.
const STANDARD_INPUT: &str = "stdin";

fn main() -> ExitCode {
    let status = run().unwrap_or_else(|cause| {
        drop_in::complain(&format!("spvc-glslang: Error: {}\n", in_one_line(&cause)));
        Status::Usage
    });
    ExitCode::from(status as u8)
}

fn run() -> Result<Status, String> {
    let arguments =
        Arguments::parse(drop_in::arguments()?).map_err(|it| it + " (use -h for usage)")?;
    let inputs = if arguments.reads_standard_input {
        vec!["-".into()]
    } else {
        arguments.files.clone()
    };
    if let Some(question) = arguments
        .question
        .or(inputs.is_empty().then_some(Question::Help))
    {
        drop_in::write("-", messages::answer(question).as_bytes())?;
        match question {
            Question::Help => return Ok(Status::Usage),
            _ if inputs.is_empty() => return Ok(Status::Done),
            _ => {}
        }
    }
    let common = arguments.request()?;
    let requests = inputs
        .iter()
        .map(|it| request(it, &arguments, &common))
        .collect::<Result<Vec<_>, _>>()?;
    let output = |it: &CompileRequest| {
        arguments
            .output
            .clone()
            .unwrap_or(format!("{}.spv", it.stage))
    };
    let outputs = Vec::from_iter(requests.iter().map(output));
    let sources = Vec::from_iter(requests.iter().map(|it| it.file_name.clone()));

    let mut run = Run::new(&arguments.include_folders)?;
    run.reserve(&inputs, outputs.iter().chain(&arguments.depfile))?;
    let (mut responses, mut failures) = (Vec::new(), Vec::new());
    for (result, source) in run.compile_all(requests).into_iter().zip(&sources) {
        match result {
            Ok(response) => {
                messages::report(&arguments, source, &response.warnings);
                responses.push(response);
            }
            Err(Error::Refused(problem))
                if problem.diagnostics.iter().any(|it| !it.file.is_empty()) =>
            {
                messages::report(&arguments, source, &problem.diagnostics);
                let mut errors = problem
                    .diagnostics
                    .iter()
                    .filter(|it| it.severity == "error");
                failures.push(if errors.all(messages::is_of_linker) {
                    Status::Link
                } else {
                    Status::Compile
                });
            }
            Err(error) => return Err(drop_in::cause(&error)),
        }
    }
    if let Some(status) = failures.into_iter().min() {
        drop_in::write("-", b"SPIR-V is not generated for failed compile or link\n")?;
        return Ok(status);
    }

    let mut files = Vec::new();
    if let Some(depfile) = &arguments.depfile {
        let sources = if arguments.reads_standard_input {
            &[]
        } else {
            &sources[..]
        };
        files.push((&**depfile, rules(&outputs, sources, &responses)?));
    }
    files.extend(
        outputs
            .iter()
            .zip(responses)
            .map(|(file, it)| (&**file, formatted(it.module, &arguments))),
    );
    run.write(&files).map(|()| Status::Done)
}

fn request(
    input: &str,
    arguments: &Arguments,
    common: &CompileRequest,
) -> Result<CompileRequest, String> {
    let mut extensions = input.rsplit('.');
    let mut request = CompileRequest {
        file_name: if input == "-" { STANDARD_INPUT } else { input }.into(),
        language: if arguments.is_hlsl { "hlsl" } else { "glsl" }.into(),
        ..common.clone()
    };
    // With `-S`, the extension does not even tell the language.
    if request.stage.is_empty() {
        let mut last = extensions.next();
        if let Some(language @ ("glsl" | "hlsl")) = last {
            request.language = if arguments.is_hlsl { "hlsl" } else { language }.into();
            last = extensions.next();
        }
        request.stage = arguments::stage(last.unwrap_or_default().into())
            .map_err(|cause| format!("{input}: {cause}"))?;
    }
    request.source = drop_in::read(input)
        .map_err(|error| format!("unable to open input file '{input}': {error}"))?;
    Ok(request)
}

/// Each output depends on all the sources, and then on their includes in order of name.
fn rules(
    outputs: &[String],
    sources: &[String],
    responses: &[CompileResponse],
) -> Result<Bytes, String> {
    let included = BTreeSet::from_iter(responses.iter().flat_map(|it| &it.included));
    let rule = |output: &String| {
        drop_in::rule(output, None, sources.iter().chain(included.iter().copied()))
    };
    Ok(outputs
        .iter()
        .map(rule)
        .collect::<Result<Vec<_>, _>>()?
        .concat()
        .into())
}

fn formatted(module: Bytes, arguments: &Arguments) -> Bytes {
    if !arguments.is_hexadecimal {
        return module;
    }
    let (banner, words) = (
        messages::banner(),
        drop_in::word_lines(&module, 8).join(",\n\t"),
    );
    match &arguments.array_name {
        Some(name) => {
            format!("{banner}\t #pragma once\nconst uint32_t {name}[] = {{\n\t{words}\n}};\n")
        }
        None => format!("{banner}\t{words}\n"),
    }
    .into()
}
