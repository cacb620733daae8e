//! The files that glslc would write, under the names that it would give them.

use std::{collections::HashSet, path::Path};

use bytes::Bytes;
use spvc_client::drop_in::{self, Run};

use crate::arguments::{Arguments, Input, Product, WordFormat};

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
}

/// Fails if an output would replace a source or another output.
pub(crate) fn reserve(arguments: &Arguments, run: &mut Run) -> Result<(), String> {
    // A file that is named twice gives the same results twice.
    let mut seen = HashSet::new();
    let inputs = arguments.inputs.iter().filter(|input| seen.insert(*input));
    let outputs = inputs
        .map(|it| Outputs::of(arguments, it))
        .flat_map(|it| it.rule.into_iter().chain(it.product));
    run.reserve(arguments.inputs.iter().map(|it| &it.path), outputs)
}

pub(crate) fn write_all(
    arguments: &Arguments,
    input: &Input,
    contents: Bytes,
    included: &[String],
    run: &Run,
) -> Result<(), String> {
    let (outputs, mut files) = (Outputs::of(arguments, input), Vec::new());
    if let Some(file) = &outputs.rule {
        let inputs = [&input.path]
            .into_iter()
            .filter(|path| *path != "-")
            .chain(included);
        files.push((
            &**file,
            drop_in::rule(&outputs.target, arguments.depfile_target.as_deref(), inputs)?,
        ));
    }
    files.extend(outputs.product.as_deref().map(|file| (file, contents)));
    run.write(&files)
}

pub(crate) fn format_words(module: Bytes, format: Option<WordFormat>) -> Bytes {
    let list = || drop_in::word_lines(&module, 4).join(",\n");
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
