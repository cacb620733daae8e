//! The files that glslc would write, under the names that it would give them.

use std::{
    io::{self, Write},
    path::Path,
};

use bytes::Bytes;
use spvc_client::{depfile_path, depfile_rule};

use crate::arguments::{Arguments, Input, Product, WordFormat};

pub(crate) fn write_all(
    arguments: &Arguments,
    input: &Input,
    contents: &[u8],
    included: &[String],
) -> Result<(), String> {
    let Arguments {
        product,
        output,
        depfile,
        ..
    } = arguments;
    let own_name = own_name(&input.path, *product);
    if *product == Product::Rule {
        let file = depfile.as_deref().or(output.as_deref()).unwrap_or("-");
        return write(
            file,
            rule(arguments, input, &own_name, included)?.as_bytes(),
        );
    }
    if arguments.writes_depfile {
        let target = output.as_ref().unwrap_or(&own_name);
        let file = depfile.clone().unwrap_or_else(|| format!("{target}.d"));
        write(&file, rule(arguments, input, target, included)?.as_bytes())?;
    }
    let default = match product {
        Product::Linked => "a.spv",
        Product::Preprocessed => "-",
        _ => &own_name,
    };
    write(output.as_deref().unwrap_or(default), contents)
}

pub(crate) fn write(path: &str, contents: &[u8]) -> Result<(), String> {
    let written = if path == "-" {
        let mut output = io::stdout().lock();
        output.write_all(contents).and_then(|()| output.flush())
    } else {
        spvc_client::write_whole(path, contents)
    };
    written.map_err(|error| format!("cannot open output file: '{path}': {error}"))
}

pub(crate) fn format_words(module: Bytes, format: Option<WordFormat>) -> Bytes {
    let list = || {
        let word = |bytes: &[u8; 4]| format!("{:#010x}", u32::from_le_bytes(*bytes));
        let line = |words: &[[u8; 4]]| words.iter().map(word).collect::<Vec<_>>().join(",");
        module
            .as_chunks()
            .0
            .chunks(4)
            .map(line)
            .collect::<Vec<_>>()
            .join(",\n")
    };
    match format {
        Some(WordFormat::C) => format!("{{{}}}\n", list()).into(),
        Some(WordFormat::Numbers) => format!("{}\n", list()).into(),
        Some(WordFormat::Binary) | None => module,
    }
}

/// `a.frag` gives `a.frag.spv`, in the current folder. Other extensions are replaced, even those of
/// the newer stages.
fn own_name(input: &str, product: Product) -> String {
    let name = Path::new(input.rsplit('/').next().unwrap_or(input));
    let extension = if product == Product::Assembly {
        "spvasm"
    } else {
        "spv"
    };
    let path = match "vert frag comp tesc tese geom"
        .split(' ')
        .any(|it| name.extension() == Some(it.as_ref()))
    {
        true => name.with_added_extension(extension),
        false => name.with_extension(extension),
    };
    path.display().to_string()
}

fn rule(
    arguments: &Arguments,
    input: &Input,
    target: &str,
    included: &[String],
) -> Result<String, String> {
    let target = arguments
        .depfile_target
        .clone()
        .map_or_else(|| depfile_path(target), Ok);
    let files = [&input.path]
        .into_iter()
        .filter(|path| *path != "-")
        .chain(included);
    target
        .and_then(|target| depfile_rule(&target, files))
        .map_err(|error| error.to_string())
}
