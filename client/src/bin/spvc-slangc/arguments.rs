//! slangc's command line. What concerns files is read here, and the service checks the rest.

use spvc_client::{
    drop_in::{STAGE_EXTENSIONS, file_name},
    name_to_path,
    proto::CompileRequest,
};

#[derive(Default)]
pub(crate) struct Arguments {
    pub(crate) asks_for_help: bool,
    pub(crate) asks_for_version: bool,
    pub(crate) files: Vec<String>,
    pub(crate) include_folders: Vec<String>,
    pub(crate) depfile: Option<String>,
    output: Option<String>,
    target: Option<String>,
    request: CompileRequest,
}

impl Arguments {
    pub(crate) fn parse(words: Vec<String>) -> Result<Self, String> {
        let (mut parsed, mut words) = (Self::default(), words.into_iter());
        parsed.request.optimize = "performance".into();
        while let Some(word) = words.next() {
            let mut value = || {
                words
                    .next()
                    .ok_or_else(|| format!("expected an argument for command-line option '{word}'"))
            };
            let request = &mut parsed.request;
            match &*word {
                "-h" | "-help" | "--help" => parsed.asks_for_help = true,
                "-v" | "-version" => parsed.asks_for_version = true,
                "-target" if parsed.target.is_some() => {
                    return Err("only one -target is supported".into());
                }
                "-o" if parsed.output.is_some() => {
                    return Err("multiple output paths have been specified".into());
                }
                "-target" => parsed.target = Some(value()?),
                "-o" => parsed.output = Some(file_name(&value()?)),
                "-depfile" => parsed.depfile = Some(file_name(&value()?)),
                "-O0" | "-Onone" => request.optimize.clear(),
                "-O" | "-O1" | "-O2" | "-O3" | "-Odefault" | "-Ohigh" | "-Omaximal" => {
                    request.optimize = "performance".into()
                }
                "-g0" | "-gnone" => request.debug_level.clear(),
                "-g1" | "-gminimal" => request.debug_level = "lines".into(),
                "-g" | "-g2" | "-g3" | "-gstandard" | "-gmaximal" => {
                    request.debug_level = "source".into()
                }
                // The service parts options at white space, which a type's name may have.
                "-specialize" => request
                    .slang_options
                    .push(format!("{word} {}", value()?.replace(' ', ""))),
                "--" => parsed.files.extend(words.by_ref().map(|it| file_name(&it))),
                _ if word.starts_with("-D") || word.starts_with("-I") => {
                    let attached = Some(word[2..].to_owned()).filter(|it| !it.is_empty());
                    match attached.map_or_else(value, Ok)? {
                        folder if word.starts_with("-I") => parsed.include_folders.push(folder),
                        define if define.contains('=') => request.defines.push(define),
                        // For slangc, a macro without a value is empty.
                        name => request.defines.push(name + "="),
                    }
                }
                _ if word == "-" || is_source(&word, &request.slang_options) => {
                    parsed.files.push(file_name(&word))
                }
                _ => request.slang_options.push(word),
            }
        }
        Ok(parsed)
    }

    pub(crate) fn source(&self) -> Result<&str, String> {
        match &self.files[..] {
            [only] => Ok(only),
            [] => Err("no input file".into()),
            several => Err(format!(
                "one input file is supported, but there are {}",
                several.join(", ")
            )),
        }
    }

    pub(crate) fn output(&self) -> &str {
        self.output.as_deref().unwrap_or("-")
    }

    /// It has no source yet.
    pub(crate) fn request(&self) -> Result<CompileRequest, String> {
        let extension = self.output().rsplit_once('.').map(|it| it.1);
        let disassemble = match self.target.as_deref().or(extension) {
            Some("spirv" | "spv") => false,
            Some("spirv-asm" | "spirv-assembly" | "spv-asm") => true,
            _ => return Err("only SPIR-V can be made, so give -target spirv".into()),
        };
        Ok(CompileRequest {
            language: "slang".into(),
            // The profile decides what the module has, and the newest Vulkan takes all of that.
            target: "vulkan1.4".into(),
            features: vec!["all".into()],
            disassemble,
            ..self.request.clone()
        })
    }
}

/// Any other word is an option of Slang's, or the value of one. slangc too needs an extension that it knows,
/// unless `-lang` came first.
fn is_source(word: &str, passed: &[String]) -> bool {
    let has_language = passed.iter().any(|it| it == "-lang");
    let extension = word.rsplit_once('.').map_or("", |it| it.1);
    !word.starts_with('-')
        && (["slang", "hlsl", "fx", "glsl"]
            .iter()
            .chain(&STAGE_EXTENSIONS)
            .any(|it| *it == extension)
            || (has_language && name_to_path(word).is_file()))
}
