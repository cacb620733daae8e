//! Mends what glslang gets wrong of HLSL, or refuses it.
//!
//! [`Reading`] changes the text before glslang compiles it, and the module after it is legalized.
//! [`mend_operations`] runs between those two. A source that needs none of it gets the words that `glslc` gives.

mod attributes;
mod blocks;
mod collisions;
mod declarations;
mod expressions;
mod operations;
mod resources;

use foldhash::HashSet;
use rspirv::spirv::BuiltIn;

pub use self::{collisions::Collisions, operations::mend_operations};
use crate::tokens::{Changes, Tokens};

/// The declarations that a changed text needs before it.
pub const HELPERS: &str = "static uint spvc_unused; static int spvc_one = 1;\n";

/// An error or a warning, with its file and line as glslang reports them. A line of 0 is unknown.
#[derive(Debug, Default)]
pub struct Remark {
    pub file: String,
    pub line: u32,
    pub text: String,
}

/// The changes that one source needs: to its text before glslang, and to its module afterwards.
#[derive(Default)]
pub struct Reading {
    /// The text to compile in place of the source, if glslang would get the source wrong.
    pub changed: Option<String>,
    text: String,
    facts: Facts,
}

#[derive(Default)]
struct Facts {
    /// The resources that have `vk::binding`. If they share a binding, that is on purpose.
    placed: HashSet<String>,
    /// The name of each buffer that has `vk::counter_binding`, and that binding.
    counters: Vec<(String, u32)>,
    /// The built-in inputs. Each has a placeholder location, from which the module gets its `BuiltIn`.
    built_ins: Vec<BuiltIn>,
    /// The `ByteAddressBuffer`s, if the source calls `GetDimensions` at all.
    byte_buffers: HashSet<String>,
    has_wrappers: bool,
    has_push_constants: bool,
}

/// The state while one text is searched for what glslang would get wrong.
struct Reader<'a> {
    tokens: &'a Tokens<'a>,
    changes: Changes,
    facts: Facts,
}

/// The index of the token at fault, and the message.
type Refusal = (usize, String);

/// Whether a text whose macros are not yet expanded may need a [`Reading`].
pub fn needs_reading(text: &[u8]) -> bool {
    let signs = [
        "vk",
        "(\"",
        ")\"",
        "##",
        "%",
        "fmod",
        "InterlockedCompareStore",
        "GetDimensions",
        "ConstantBuffer",
        "packoffset",
        "typedef",
    ];
    let text = String::from_utf8_lossy(text);
    let lower = text.to_ascii_lowercase();
    let names_offset = |rest: &str| rest.trim_start_matches([' ', '(']).starts_with('c');
    signs.iter().any(|sign| text.contains(sign))
        || text.split("register").skip(1).any(names_offset)
        || attributes::LOST_SEMANTICS
            .iter()
            .any(|(name, _)| lower.contains(name))
}

impl Reading {
    /// `text` comes from glslang's preprocessor.
    pub fn of(text: String) -> Result<Self, Remark> {
        let code = without_directives(&text);
        let mut reader = Reader {
            tokens: &Tokens::of(&code),
            changes: Changes::default(),
            facts: Facts::default(),
        };
        let read = reader
            .attributes()
            .and_then(|()| reader.refuse_strings_as_numbers())
            .and_then(|()| reader.blocks(text.contains("pack_matrix")));
        if let Err((at, message)) = read {
            return Err(remark(&text, reader.tokens.start(at), message));
        }
        reader.expressions();
        reader.find_byte_buffers();
        let needs_changes = !reader.changes.is_empty();
        reader.restore_infinities();
        Ok(Self {
            changed: needs_changes.then(|| reader.changes.apply(&text).text),
            facts: reader.facts,
            text,
        })
    }

    /// Places each message at the declaration of the global that it is paired with.
    fn at_declarations(&self, remarks: Vec<(&str, String)>) -> Vec<Remark> {
        let code = without_directives(&self.text);
        let tokens = Tokens::of(&code);
        let places = declarations::global_names(&tokens);
        let place = |(name, text)| match places.get(declarations::unqualified(name)) {
            Some(&at) => remark(&self.text, tokens.start(at), text),
            None => Remark {
                text,
                ..Remark::default()
            },
        };
        remarks.into_iter().map(place).collect()
    }
}

/// The text with blanks for its directives, so that every other byte keeps its place.
fn without_directives(text: &str) -> String {
    let mut code = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        match line.trim_start().starts_with('#') {
            true => code.extend(std::iter::repeat_n(' ', line.len())),
            false => code += line,
        }
    }
    code
}

fn remark(source: &str, byte: usize, text: String) -> Remark {
    let (mut file, mut line) = ("0", 1_u32);
    let before = source[..byte].split_inclusive('\n');
    for passed in before.filter(|it| it.ends_with('\n')) {
        line = line.saturating_add(1);
        if let Some(directive) = passed.trim().strip_prefix("#line ") {
            let (number, name) = directive.split_once(' ').unwrap_or((directive, file));
            (line, file) = (number.parse().unwrap_or(line), name.trim_matches('"'));
        }
    }
    let file = file.into();
    Remark { file, line, text }
}
