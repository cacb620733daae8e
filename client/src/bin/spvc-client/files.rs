//! Reading sources and writing results, with `-` for the standard streams.

use std::{
    fs,
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use serde::Serialize;
use spvc_client::{Clash, drop_in::STAGE_EXTENSIONS, path_to_name, proto::CompileRequest};

use crate::exit::{Exit, Outcome};

/// What messages call a source that has no file.
pub(crate) const STANDARD_INPUT: &str = "<stdin>";

pub(crate) fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// A request that holds only the source, its name and its language. A `.json` file holds a KIR message.
pub(crate) fn read_source(path: &Path) -> io::Result<CompileRequest> {
    let (contents, file_name) = if is_standard_stream(path) {
        let mut contents = Vec::new();
        io::stdin().read_to_end(&mut contents)?;
        (contents, STANDARD_INPUT.into())
    } else {
        (fs::read(path)?, path_to_name(path))
    };
    let mut request = CompileRequest {
        file_name,
        language: language_of(path).into(),
        ..Default::default()
    };
    if extension(path) == "json" {
        request.kir = Some(serde_json::from_slice(without_byte_order_mark(&contents))?);
    } else {
        request.source = contents.into();
    }
    Ok(request)
}

/// What a source's outputs are called. `a.vert` and `a.frag` must not both be `a`.
pub(crate) fn stem(source: &Path) -> PathBuf {
    match is_stage(&extension(source)) {
        true => source.into(),
        false => source.with_extension(""),
    }
}

/// Empty for KIR, which is the default.
fn language_of(path: &Path) -> &'static str {
    match &*extension(path) {
        "glsl" => "glsl",
        "hlsl" => "hlsl",
        "slang" => "slang",
        "wgsl" => "wgsl",
        "cl" => "opencl",
        "spv" | "spvasm" => "spirv",
        other if is_stage(other) => "glsl",
        _ => "",
    }
}

/// In lower case.
pub(crate) fn extension(path: &Path) -> String {
    path.extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase()
}

fn is_stage(extension: &str) -> bool {
    STAGE_EXTENSIONS.contains(&extension)
}

pub(crate) fn without_byte_order_mark(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}

pub(crate) fn read(path: &Path) -> Outcome<CompileRequest> {
    read_source(path).map_err(|error| Exit::Refused.because(cannot("read", path, error)))
}

pub(crate) fn write(path: &Path, contents: &[u8]) -> Outcome {
    if is_standard_stream(path) {
        return print(contents);
    }
    written(path, spvc_client::write_whole(path, contents))
}

pub(crate) fn written<T>(path: &Path, result: io::Result<T>) -> Outcome<T> {
    result.map_err(|error| Exit::Refused.because(cannot("write", path, error)))
}

pub(crate) fn cannot(verb: &str, path: &Path, error: io::Error) -> String {
    format!("cannot {verb} {}: {error}", path_to_name(path))
}

/// A reader that stops early, such as `head`, is no failure.
pub(crate) fn print(contents: impl AsRef<[u8]>) -> Outcome {
    let mut output = io::stdout().lock();
    match output
        .write_all(contents.as_ref())
        .and_then(|()| output.flush())
    {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => written("the standard output".as_ref(), result),
    }
}

pub(crate) fn json(value: &impl Serialize) -> Vec<u8> {
    let mut json = serde_json::to_vec_pretty(value).expect("messages and reports map to JSON");
    json.push(b'\n');
    json
}

pub(crate) fn clashes(output: &Path, clash: Clash) -> String {
    format!("{} {clash}", path_to_name(output))
}

pub(crate) fn unless_clashing(output: &Path, checked: Result<(), Clash>) -> Outcome {
    checked.map_err(|clash| Exit::Usage.because(clashes(output, clash)))
}
