//! Reads what clang prints, one diagnostic to a line.

use super::{ClangOutput, files::number_at};
use crate::{
    BuildError, ErrorKind, Note, Severity, cached::Position, error::Cause, language::invalid_source,
};

const MAX_NOTES: usize = 100;

const MARKS: [(&str, Severity); 3] = [
    ("fatal error: ", Severity::Error),
    ("error: ", Severity::Error),
    ("warning: ", Severity::Warning),
];

/// What clang made and its warnings, or else why it failed.
pub(super) fn read(output: ClangOutput) -> Result<(Vec<u8>, Vec<Note>), BuildError> {
    let (mut notes, mut warnings) = (Vec::from_iter(output.messages.lines().filter_map(note)), 0);
    notes.retain(|it| {
        warnings += usize::from(!it.is_error());
        it.is_error() || warnings <= MAX_NOTES
    });
    if let Some(product) = output.product {
        return Ok((product, notes));
    }
    let Some(last) = notes.iter().rfind(|it| it.is_error()) else {
        return Err(ErrorKind::Unsupported
            .because("clang crashed on this source")
            .into());
    };
    if let Some(name) = last
        .message
        .strip_prefix('\'')
        .and_then(|it| it.strip_suffix("' file not found"))
    {
        return Err(BuildError(Cause::MissingInclude(
            vec![name.to_owned()],
            last.clone(),
        )));
    }
    Err(match last.message.starts_with("error in backend") {
        true => BuildError(Cause::Notes(ErrorKind::Unsupported, notes)),
        false => invalid_source(notes),
    })
}

/// Takes `PATH:LINE:COLUMN: error: MESSAGE`, or the same with no place.
fn note(line: &str) -> Option<Note> {
    let found = MARKS.iter().filter_map(|(mark, severity)| {
        let (place, message) = line
            .strip_prefix(mark)
            .map(|it| ("", it))
            .or(line.split_once(&format!(": {mark}")))?;
        Some((place, *severity, message))
    });
    let (place, severity, message) = found.min_by_key(|it| it.0.len())?;
    let position = match place.rsplitn(3, ':').collect::<Vec<_>>()[..] {
        [column, line, path] => Position::Text {
            file: number_at(path).map_or(path.to_owned(), |it| it.to_string()),
            line: line.parse().ok()?,
            column: column.parse().ok()?,
        },
        _ => Position::Text {
            file: String::new(),
            line: 0,
            column: 0,
        },
    };
    Some(Note {
        severity,
        position,
        message: message.to_owned(),
    })
}
