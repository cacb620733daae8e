//! glslang's log, as a list of messages.

/// An error or a warning, in glslang's own words.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Message {
    pub is_error: bool,
    /// The name or number that the last `#line` gave, or `0`. Empty if the message has no place.
    pub file: String,
    pub line: u32,
    /// In bytes, from 1.
    pub column: u32,
    pub text: String,
}

/// The prefixes of the parser and the linker, then those of the SPIR-V writer.
const PREFIXES: [(&str, bool); 8] = [
    ("ERROR: ", true),
    ("INTERNAL ERROR: ", true),
    ("UNIMPLEMENTED: ", true),
    ("WARNING: ", false),
    ("error: ", true),
    ("Missing functionality: ", true),
    ("TBD functionality: ", false),
    ("warning: ", false),
];

pub(super) fn parse(log: &str) -> Vec<Message> {
    let mut messages = Vec::<Message>::new();
    for line in log.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let opening = |&(prefix, is_error)| Some((line.strip_prefix(prefix)?, is_error));
        match (PREFIXES.iter().find_map(opening), messages.last_mut()) {
            (Some((rest, _)), _) if is_summary(rest) => {}
            (Some((rest, is_error)), _) => messages.push(Message {
                is_error,
                ..placed(rest).unwrap_or_else(|| unplaced(rest))
            }),
            // A line that continues a message, such as a list of extensions of which one is needed.
            (None, Some(last)) => last.text += &format!("\n{line}"),
            (None, None) => messages.push(unplaced(line)),
        }
    }
    messages
}

fn is_summary(text: &str) -> bool {
    text.ends_with("No code generated.") || text.ends_with("'' : compilation terminated")
}

/// Reads `FILE:LINE:COLUMN: TEXT`, where the column may be missing.
fn placed(text: &str) -> Option<Message> {
    let (place, text) = text.split_once(": ")?;
    let mut parts = place.split(':');
    let number = |part: &str| Some(part.parse::<i32>().ok()?.max(0) as u32);
    Some(Message {
        file: parts.next()?.into(),
        line: number(parts.next()?)?,
        column: parts.next().map_or(Some(0), number)?,
        ..unplaced(text)
    })
}

fn unplaced(text: &str) -> Message {
    Message {
        text: text.into(),
        ..Message::default()
    }
}
