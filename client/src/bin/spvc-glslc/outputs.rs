//! The files that glslc would write, under the names that it would give them.

use std::{
    collections::HashSet,
    io::{self, Write},
    path::Path,
};

use bytes::Bytes;
use spvc_client::{Clash, OutputGuard, depfile_path, depfile_rule, name_to_path};

use crate::{
    arguments::{Arguments, Input, Product, WordFormat},
    messages::in_one_line,
};

/// Where one input's results go.
struct Outputs {
    /// The module or the text.
    product: Option<String>,
    rule: Option<String>,
    /// The file that the rule is for.
    target: String,
}

impl Outputs {
    fn of(arguments: &Arguments, input: &Input) -> Self {
        let (output, depfile) = (arguments.output.clone(), arguments.depfile.clone());
        let own_name = own_name(&input.path, arguments.product);
        let default = match arguments.product {
            Product::Rule => {
                return Self {
                    product: None,
                    rule: Some(depfile.or(output).unwrap_or("-".into())),
                    target: own_name,
                };
            }
            Product::Linked => "a.spv".into(),
            Product::Preprocessed => "-".into(),
            Product::Module | Product::Assembly => own_name.clone(),
        };
        let target = output.clone().unwrap_or(own_name);
        let rule = depfile.unwrap_or_else(|| format!("{target}.d"));
        Self {
            product: Some(output.unwrap_or(default)),
            rule: arguments.writes_depfile.then_some(rule),
            target,
        }
    }

    fn check(&self, mut check: impl FnMut(&Path) -> Result<(), Clash>) -> Result<(), String> {
        for name in self.rule.iter().chain(&self.product) {
            match check(&name_to_path(name)) {
                // glslc prints the text of several files one after another.
                Ok(()) | Err(Clash::Stream) => {}
                Err(clash) => return Err(format!("'{}' {clash}", in_one_line(name))),
            }
        }
        Ok(())
    }
}

/// Fails if an output would replace a source or another output.
pub(crate) fn reserve(arguments: &Arguments, guard: &mut OutputGuard) -> Result<(), String> {
    for input in &arguments.inputs {
        guard.add_input(name_to_path(&input.path));
    }
    // A file that is named twice gives the same results twice.
    let mut seen = HashSet::new();
    let mut inputs = arguments.inputs.iter().filter(|input| seen.insert(*input));
    inputs.try_for_each(|input| Outputs::of(arguments, input).check(|path| guard.add_output(path)))
}

pub(crate) fn write_all(
    arguments: &Arguments,
    input: &Input,
    contents: &[u8],
    included: &[String],
    guard: &OutputGuard,
) -> Result<(), String> {
    let outputs = Outputs::of(arguments, input);
    outputs.check(|path| guard.check_includes(path))?;
    if let Some(file) = &outputs.rule {
        let rule = name_to_path(&rule(arguments, input, &outputs.target, included)?);
        write(file, rule.as_os_str().as_encoded_bytes())?;
    }
    outputs
        .product
        .map_or(Ok(()), |file| write(&file, contents))
}

pub(crate) fn write(path: &str, contents: &[u8]) -> Result<(), String> {
    let written = if path == "-" {
        let mut output = io::stdout().lock();
        output.write_all(contents).and_then(|()| output.flush())
    } else {
        spvc_client::write_whole(name_to_path(path), contents)
    };
    written.map_err(|error| format!("cannot open output file: '{}': {error}", in_one_line(path)))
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
