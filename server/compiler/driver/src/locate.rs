//! Finds in a shader's text the declaration of something that its reflection names.
//!
//! A module has no lines unless its job asks for them, and then none for declarations. A check on a hit
//! has no front end to ask either. So this goes by the words of the text, and may find nothing.

use spvc_device::Subject;

use crate::cached::Position;

/// The words that give a workgroup's size, in any of the languages.
#[rustfmt::skip]
const WORKGROUP: &[&str] = &[
    "local_size_x", "local_size_y", "local_size_z", "local_size_x_id", "local_size_y_id",
    "local_size_z_id", "numthreads", "workgroup_size", "reqd_work_group_size",
];
const SHARED: &[&str] = &["shared", "groupshared", "workgroup", "local", "__local"];
/// On a line with one of these, a name is likely being declared.
#[rustfmt::skip]
const DECLARING: &[&str] = &[
    "layout", "uniform", "buffer", "in", "out", "register", "cbuffer", "binding", "location", "var",
    "kernel", "__kernel", "global", "__global",
];

/// A word outside the comments, and where it is.
#[derive(Clone, Copy)]
struct Word<'a> {
    text: &'a str,
    /// What the last `#line` called the file, if any did.
    file: Option<&'a str>,
    line: u32,
    column: u32,
    /// The words of its line that tell what kind of line that is.
    is_shared: bool,
    is_declaring: bool,
}

/// `file` is what a position calls the text itself.
pub(crate) fn declaration(
    text: &str,
    file: &str,
    entry_point: &str,
    subject: &Subject,
) -> Option<Position> {
    // Front ends join the names of a struct or a function and of its parts.
    let last_part = |name: &str| name.rsplit('.').next().unwrap_or_default().to_owned();
    let named = |name: String| words(text).filter(move |it| it.text == name);
    let found = match subject {
        Subject::Module => None,
        Subject::EntryPoint => named(entry_point.into()).next(),
        Subject::Workgroup => {
            let sizes = || words(text).filter(|it| WORKGROUP.contains(&it.text));
            // Attributes come before their function, and a file may have several entry points.
            let before = words(text).take_while(|it| it.text != entry_point);
            let attribute = before.filter(|it| WORKGROUP[6..].contains(&it.text)).last();
            attribute.or_else(|| sizes().next())
        }
        Subject::Shared(name) => (named(last_part(name)).find(|it| it.is_shared))
            .or_else(|| words(text).find(|it| SHARED.contains(&it.text))),
        Subject::Named(name) => (named(last_part(name)).find(|it| it.is_declaring))
            .or_else(|| named(last_part(name)).next()),
    }?;
    Some(Position::Text {
        file: found.file.unwrap_or(file).into(),
        line: found.line,
        column: found.column,
    })
}

fn words(text: &str) -> impl Iterator<Item = Word<'_>> {
    let (mut file, mut number, mut is_in_comment) = (None, 0_u32, false);
    text.lines().flat_map(move |line| {
        number = number.wrapping_add(1);
        if let Some(rest) = line.strip_prefix("#line ") {
            let (next, name) = rest.split_once(' ').unwrap_or((rest, ""));
            number = next
                .trim()
                .parse()
                .map_or(number, |it: u32| it.wrapping_sub(1));
            file = Some(name.trim().trim_matches('"'))
                .filter(|it| !it.is_empty())
                .or(file);
            return Vec::new();
        }
        let found = words_of_line(line, &mut is_in_comment);
        let has = |any: &[&str]| found.iter().any(|it| any.contains(&it.0));
        let (is_shared, is_declaring) = (has(SHARED), has(DECLARING));
        let word = |(text, column)| Word {
            text,
            file,
            line: number,
            column,
            is_shared,
            is_declaring,
        };
        found.iter().copied().map(word).collect()
    })
}

/// Each with its column.
fn words_of_line<'a>(line: &'a str, is_in_comment: &mut bool) -> Vec<(&'a str, u32)> {
    let (mut found, mut rest, mut column) = (Vec::new(), line, 1);
    let is_letter = |it: char| it.is_alphanumeric() || it == '_';
    while let Some(first) = rest.chars().next() {
        let length = match (*is_in_comment, rest.get(..2)) {
            (false, Some("//")) => break,
            (false, Some("/*")) | (true, Some("*/")) => {
                *is_in_comment = !*is_in_comment;
                2
            }
            (false, _) if is_letter(first) => {
                let length = rest.find(|it| !is_letter(it)).unwrap_or(rest.len());
                found.push((&rest[..length], column));
                length
            }
            _ => first.len_utf8(),
        };
        column += rest[..length].chars().count() as u32;
        rest = &rest[length..];
    }
    found
}
