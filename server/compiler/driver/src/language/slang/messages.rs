//! Reads Slang's diagnostics, of which each has a line for its title, and one for each of its places and notes.

use super::{SlangFiles, SlangOutput, files};
use crate::{
    BuildError, ErrorKind, Note, Severity, cached::Position, error::Cause, language::invalid_source,
};

const MAX_NOTES: usize = 100;

const MODULE_NOT_FOUND: &str = "E00001";
const INCLUDE_NOT_FOUND: &str = "E15300";

struct Message<'a> {
    code: &'a str,
    note: Note,
    is_only_title: bool,
}

/// What Slang made and its warnings, or else why it failed.
pub(super) fn read(
    output: SlangOutput,
    files: &SlangFiles,
) -> Result<(Vec<u8>, Vec<Note>), BuildError> {
    let mut messages = Vec::new();
    output
        .messages
        .lines()
        .for_each(|line| _ = add(line, files, &mut messages));
    let first_error = messages.iter().position(|it| it.note.is_error());
    if let Some(missing) = first_error.and_then(|at| missing_file(&messages[at])) {
        return Err(missing);
    }
    let kept = messages
        .into_iter()
        .enumerate()
        .filter(|(at, _)| *at < MAX_NOTES || Some(*at) == first_error);
    let notes = kept.map(|(_, it)| Note {
        message: format!("{} [{}]", it.note.message, it.code),
        ..it.note
    });
    match (output.product, first_error) {
        (_, Some(_)) => Err(invalid_source(notes.collect())),
        (Some(product), None) => Ok((product, notes.collect())),
        (None, None) => Err(ErrorKind::Unsupported
            .because(format!(
                "Slang failed on this source: {}",
                output.messages.trim()
            ))
            .into()),
    }
}

/// The fields are the code, the kind, the file, a line and a column for each end, and the text.
fn add<'a>(line: &'a str, files: &SlangFiles, messages: &mut Vec<Message<'a>>) -> Option<()> {
    let [code, kind, path, line, column, _, _, text] = line.splitn(8, '\t').collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let severity = match kind {
        "span" | "note" | "note-span" => {
            let last = messages.last_mut().filter(|_| !text.is_empty())?;
            match kind == "span" && std::mem::take(&mut last.is_only_title) {
                true => last.note.message = text.into(),
                false if kind == "note" => last.note.message += &format!("\n{text}"),
                false => {}
            }
            return None;
        }
        "warning" => Severity::Warning,
        _ => Severity::Error,
    };
    let position = Position::Text {
        file: files.number(path).map_or(path.into(), |it| it.to_string()),
        line: line.parse().ok()?,
        column: column.parse().ok()?,
    };
    let note = Note {
        severity,
        position,
        message: text.into(),
    };
    messages.push(Message {
        code,
        note,
        is_only_title: true,
    });
    Some(())
}

fn missing_file(Message { code, note, .. }: &Message) -> Option<BuildError> {
    let name = note.message.split_once('\'')?.1.rsplit_once('\'')?.0;
    let names = match *code {
        MODULE_NOT_FOUND => files::candidates(name),
        INCLUDE_NOT_FOUND => vec![name.into()],
        _ => return None,
    };
    // An import that a define has named comes from no file, and counts as the source's.
    let mut note = match &note.position {
        Position::Text { file, .. } if file.parse::<usize>().is_ok() => note.clone(),
        _ => Note::error(0, 0, note.message.clone()),
    };
    note.message += &format!(" [{code}]");
    Some(BuildError(Cause::MissingInclude(names, note)))
}
