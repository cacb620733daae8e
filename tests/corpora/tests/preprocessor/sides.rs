//! Compiles a source with glslang twice: unchanged, and after our preprocessor has reduced it.

use std::{
    collections::{BTreeSet, HashMap},
    fmt,
};

use spvc_frontend::{
    SourceLocation,
    preprocess::{self, File, Header, Include, Predefined, Surroundings, Version},
};
use spvc_khronos::glslang::{self, Language, Shader, Stage};

const EXTENSION: &str = "#extension GL_GOOGLE_include_directive : enable\n";
/// The generator puts this on a line of its own, outside every conditional and comment.
pub(crate) const INCLUDE: &str = "#include \"h\"\n";

#[derive(Clone)]
pub(crate) struct Case {
    pub(crate) is_hlsl: bool,
    /// Each `NAME=VALUE`, in order of name.
    pub(crate) defines: Vec<String>,
    pub(crate) source: Vec<u8>,
    pub(crate) header: Vec<u8>,
    pub(crate) keep_places: bool,
}

pub(crate) struct Agreement {
    pub(crate) compiles: bool,
    pub(crate) is_verbatim: bool,
}

/// Everything that a client could observe. A part is `None` if glslang refused the source.
#[derive(Debug, Default, PartialEq)]
struct Observation {
    tokens: Option<Vec<String>>,
    module: Option<Vec<u32>>,
    warnings: BTreeSet<String>,
}

#[derive(Default)]
pub(crate) struct Oracle {
    predefined: HashMap<(bool, Option<Version>, String), Predefined>,
}

struct CaseSurroundings<'a>(&'a mut Oracle, &'a Case, File);

impl Oracle {
    pub(crate) fn compare(&mut self, case: &Case) -> Result<Agreement, String> {
        let define = |it: &String| format!("#define {}\n", it.replacen('=', " ", 1));
        let preamble = case.defines.iter().map(define).collect::<String>() + EXTENSION;
        let whole = with_header(case);
        let all = preamble.clone() + &String::from_utf8_lossy(&whole);
        // `__FILE__` is spelled as a name, which glslang is not given here.
        let has_tokens = !all.contains("__FI");
        let expected = see(case.is_hlsl, &preamble, &whole, has_tokens);

        let file = |name: &str, text: &[u8]| File {
            name: name.into(),
            text: text.to_vec().into(),
        };
        let options = preprocess::Options {
            is_hlsl: case.is_hlsl,
            defines: &case.defines,
            keep_places: case.keep_places,
            ..preprocess::Options::default()
        };
        let mut surroundings = CaseSurroundings(self, case, file("h", &case.header));
        let program =
            preprocess::preprocess(file("main", &case.source), options, &mut surroundings);
        let (seen, given) = match &program {
            Ok(program) => {
                let extension = if case.is_hlsl { EXTENSION } else { "" };
                let preamble = program.preamble.clone() + extension;
                let text = String::from_utf8_lossy(&program.text);
                let seen = see(case.is_hlsl, &preamble, &program.text, has_tokens);
                (seen, format!("{preamble}{text}"))
            }
            Err(error) => (Observation::default(), error.message.clone()),
        };
        if seen != expected {
            return Err(format!(
                "glslang: {expected}\nours: {seen}\nfrom: {given:?}"
            ));
        }
        Ok(Agreement {
            compiles: seen.module.is_some(),
            is_verbatim: program.is_ok_and(|it| it.is_verbatim),
        })
    }
}

/// glslang is given no files, so the header goes in between `#line`s, as glslang would put it.
fn with_header(case: &Case) -> Vec<u8> {
    let mut whole = Vec::new();
    for (line, number) in case.source.split_inclusive(|&it| it == b'\n').zip(1..) {
        if line == INCLUDE.as_bytes() {
            let own = i32::from(case.source.starts_with(b"#version 150"));
            whole.extend(format!("#line {} \"h\"\n", 1 - own).bytes());
            whole.extend(&case.header);
            whole.extend(format!("#\n#line {} \"main\"\n", number + 1 - own).bytes());
        } else {
            whole.extend(line);
        }
    }
    whole
}

fn shader<'a>(is_hlsl: bool, preamble: &'a str, text: &'a [u8]) -> Shader<'a> {
    let language = if is_hlsl {
        Language::Hlsl
    } else {
        Language::Glsl
    };
    Shader {
        preamble,
        ..Shader::new(language, Stage::VERTEX, text)
    }
}

fn see(is_hlsl: bool, preamble: &str, text: &[u8], has_tokens: bool) -> Observation {
    // A real compile ends the text in the same way, so it accepts a last directive that has no newline.
    let ended = [text, b"\n int;"].concat();
    let output = glslang::preprocess(&shader(is_hlsl, preamble, &ended));
    let Some(expanded) = output.product else {
        return Observation::default();
    };
    // glslang's HLSL parser crashes on some syntax errors, so there the module is taken as empty.
    let (module, messages) = match is_hlsl {
        true => (Some(Vec::new()), output.messages),
        false => {
            let compiled = glslang::compile(&shader(is_hlsl, preamble, text));
            (compiled.product, compiled.messages)
        }
    };
    let warnings = messages.into_iter().map(|message| message.text);
    Observation {
        tokens: has_tokens.then(|| tokens(&expanded)),
        warnings: warnings.filter(|_| module.is_some()).collect(),
        module,
    }
}

/// Splits text into tokens, and drops the directives that only give source locations. A string is one
/// token.
fn tokens(expanded: &str) -> Vec<String> {
    let is_header = |line: &str| line.starts_with("#version") || line == EXTENSION.trim();
    let mut tokens = Vec::<String>::new();
    for line in expanded.lines().filter(|line| !is_header(line)) {
        let line = line.split_once("#line").map_or(line, |(before, _)| before);
        let (mut in_word, mut in_string) = (false, false);
        for letter in line.chars() {
            let is_word = letter.is_alphanumeric() || letter == '_';
            match tokens.last_mut() {
                Some(last) if in_string || (in_word && is_word) => last.push(letter),
                _ if letter == ' ' => {}
                _ => tokens.push(letter.into()),
            }
            (in_word, in_string) = (is_word, in_string ^ (letter == '"'));
        }
    }
    tokens
}

impl Surroundings for CaseSurroundings<'_> {
    fn include(&mut self, include: Include) -> Option<Header> {
        (include.name == "h").then(|| Header {
            file: self.2.clone(),
            identity: "h".into(),
            has_only_good_tokens: preprocess::has_only_good_tokens(&self.1.header, self.1.is_hlsl),
        })
    }

    fn predefined(&mut self, name: &str, version: Option<Version>) -> Predefined {
        let is_hlsl = self.1.is_hlsl;
        let ask = || {
            let version = version.map_or(String::new(), |it| format!("#version {it}\n"));
            let text = format!("{version}; {name}\n");
            let answer = glslang::preprocess(&shader(is_hlsl, "", text.as_bytes())).product;
            let value = answer.and_then(|it| it.rsplit(';').next()?.trim().parse().ok());
            value.map_or(Predefined::Absent, Predefined::Value)
        };
        let key = (is_hlsl, version, name.into());
        *self.0.predefined.entry(key).or_insert_with(ask)
    }

    fn stage_pragma(&mut self, _: &str, _: SourceLocation) {}
}

impl fmt::Display for Case {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let language = if self.is_hlsl { "HLSL" } else { "GLSL" };
        let (source, header) = (self.source.escape_ascii(), self.header.escape_ascii());
        write!(
            formatter,
            "{language} {:?}\nsource: {source}\nheader: {header}",
            self.defines
        )
    }
}

impl fmt::Display for Observation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let tokens = self.tokens.as_ref().map(|it| it.join(" "));
        let words = self.module.as_ref().map(Vec::len);
        write!(
            formatter,
            "{tokens:?}, {words:?} words, {:?}",
            self.warnings
        )
    }
}
