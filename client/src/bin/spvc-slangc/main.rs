//! `spvc-slangc`: takes the command line of `slangc`, and has the spvc service do the work.

mod arguments;

use std::{fs, path, process::ExitCode};

use spvc_client::{
    Error,
    drop_in::{self, Run, complain, in_one_line},
    name_to_path, path_to_name,
    proto::Diagnostic,
};

use crate::arguments::Arguments;

/// slangc's exit statuses: for its command line, and for all else.
const USAGE: u8 = 1;
const FAILED: u8 = 255;

fn main() -> ExitCode {
    let status = run().unwrap_or_else(|(status, cause)| {
        complain(&format!("error: {}\n", in_one_line(&cause)));
        status
    });
    ExitCode::from(status)
}

fn run() -> Result<u8, (u8, String)> {
    let (usage, failed) = (|cause| (USAGE, cause), |cause| (FAILED, cause));
    let arguments = drop_in::arguments()
        .and_then(Arguments::parse)
        .map_err(usage)?;
    if arguments.asks_for_help {
        return drop_in::write("-", include_bytes!("help.txt"))
            .map(|()| 0)
            .map_err(failed);
    }
    let mut run = Run::new(&arguments.include_folders).map_err(usage)?;
    if arguments.asks_for_version {
        complain(&(version(&run).map_err(failed)? + "\n"));
        if arguments.files.is_empty() {
            return Ok(0);
        }
    }
    let (input, output) = (arguments.source().map_err(usage)?, arguments.output());
    let (mut request, depfile) = (
        arguments.request().map_err(usage)?,
        arguments.depfile.as_deref(),
    );
    run.reserve([input], [output].into_iter().chain(depfile))
        .map_err(usage)?;
    request.source = drop_in::read(input)
        .map_err(|error| failed(format!("cannot open file '{input}': {error}")))?;
    request.file_name = if input == "-" { "<stdin>" } else { input }.into();

    let is_assembly = request.disassemble;
    let response = match run.compile_all(vec![request]).remove(0) {
        Ok(response) => response,
        Err(Error::Refused(problem))
            if problem.diagnostics.iter().any(|it| !it.file.is_empty()) =>
        {
            report(&problem.diagnostics);
            return Ok(FAILED);
        }
        Err(Error::Refused(problem)) if problem.r#type.ends_with(":malformed") => {
            return Err(usage(problem.detail));
        }
        Err(error) => return Err(failed(drop_in::cause(&error))),
    };
    report(&response.warnings);
    let mut files = Vec::new();
    if let Some(depfile) = depfile {
        let inputs = [input]
            .into_iter()
            .filter(|it| *it != "-")
            .chain(response.included.iter().map(String::as_str));
        files.push((
            depfile,
            drop_in::rule(output, None, inputs.map(real_name)).map_err(failed)?,
        ));
    }
    files.push((
        output,
        if is_assembly {
            response.disassembly.into()
        } else {
            response.module
        },
    ));
    run.write(&files).map(|()| 0).map_err(failed)
}

/// That of the server's Slang.
fn version(run: &Run) -> Result<String, String> {
    let targets = run
        .all([run.client.targets()].into_iter())
        .remove(0)
        .map_err(|it| drop_in::cause(&it))?;
    let identity = targets
        .versions
        .get("slang")
        .ok_or("the server has no Slang: see its option --slang")?;
    Ok(identity.split(',').next().unwrap_or_default().into())
}

/// slangc's rules have absolute paths. On Windows the canonical form is one that no build reads.
fn real_name(name: &str) -> String {
    let path = name_to_path(name);
    let real = if cfg!(windows) {
        path::absolute(&path)
    } else {
        fs::canonicalize(&path)
    };
    path_to_name(real.unwrap_or(path))
}

fn report(diagnostics: &[Diagnostic]) {
    let text = |it: &Diagnostic| {
        let coded = it
            .message
            .strip_suffix(']')
            .and_then(|it| it.rsplit_once(" [E"));
        let (message, code) = coded.map_or((&*it.message, String::new()), |(text, code)| {
            (text, format!("[E{code}]"))
        });
        let place = if it.line > 0 {
            format!(":{}:{}", it.line, it.column)
        } else {
            String::new()
        };
        format!(
            "{}{code}: {message}\n --> {}{place}\n",
            it.severity,
            in_one_line(&it.file)
        )
    };
    complain(&diagnostics.iter().map(text).collect::<String>());
}
