//! Errors and warnings as a compiler prints them: the place, the cause, the line and a caret.

use std::{
    fmt::Display,
    fs,
    io::{self, Write},
};

use clap::builder::styling::{AnsiColor, Style};
use spvc_client::{
    Error, name_to_path,
    proto::{CompileRequest, Diagnostic},
};
use unicode_width::UnicodeWidthStr;

use crate::files::without_byte_order_mark;

/// Of a longer line, such as a generator writes, only this many characters are shown.
const WIDEST_EXCERPT: usize = 160;

pub(crate) fn print_error(place: &str, cause: impl Display) {
    print(&error_at(place, cause), &CompileRequest::default());
}

pub(crate) fn error_at(place: &str, cause: impl Display) -> Diagnostic {
    Diagnostic {
        severity: "error".into(),
        message: cause.to_string(),
        file: place.into(),
        ..Default::default()
    }
}

/// The server's diagnostics, or else one that says why `request` failed.
pub(crate) fn of_error(error: &Error, request: &CompileRequest) -> Vec<Diagnostic> {
    match error.problem() {
        Some(problem) if problem.diagnostics.iter().any(|it| !it.file.is_empty()) => {
            problem.diagnostics.clone()
        }
        _ => vec![error_at(&request.file_name, error)],
    }
}

pub(crate) fn print(diagnostic: &Diagnostic, request: &CompileRequest) {
    let text = render(diagnostic, request);
    // One write, so that the messages of parallel compiles do not mix.
    let mut adapted =
        anstream::AutoStream::new(Vec::new(), anstream::AutoStream::choice(&io::stderr()));
    // With nowhere to print to, the exit status still tells.
    let _ = adapted.write_all(text.as_bytes());
    let _ = io::stderr().write_all(&adapted.into_inner());
}

/// `text` with the characters that would command a terminal escaped.
pub(crate) fn printable(text: &str) -> String {
    let mut printable = String::new();
    for character in text.chars() {
        match character {
            '\t' => printable.push_str("    "),
            _ if character.is_control() => printable.extend(character.escape_default()),
            _ => printable.push(character),
        }
    }
    printable
}

fn render(diagnostic: &Diagnostic, request: &CompileRequest) -> String {
    let bold = Style::new().bold();
    let colour = match diagnostic.severity.as_str() {
        "error" => AnsiColor::Red,
        "warning" => AnsiColor::Magenta,
        _ => AnsiColor::Cyan,
    };
    let colour = colour.on_default().bold();
    let mut text = match printable(&diagnostic.place()) {
        place if place.is_empty() => place,
        place => format!("{bold}{place}:{bold:#} "),
    };
    let severity = printable(&diagnostic.severity);
    let message: Vec<_> = diagnostic.message.lines().map(printable).collect();
    text += &format!("{colour}{severity}:{colour:#} {}\n", message.join("\n  "));

    let source = match name_to_path(&diagnostic.file) {
        _ if diagnostic.file == request.file_name => request.source.clone(),
        // An include's name is its path.
        path if diagnostic.line > 0 && path.is_file() => fs::read(path).unwrap_or_default().into(),
        _ => Default::default(),
    };
    if let Some((before, after)) = excerpt(&source, diagnostic) {
        let number = format!("{:5}", diagnostic.line);
        text += &format!("{number} | {before}{after}\n");
        if diagnostic.column > 0 {
            let (gutter, indent) = (" ".repeat(number.len()), " ".repeat(before.width()));
            text += &format!("{gutter} | {indent}{colour}^{colour:#}\n");
        }
    }
    text
}

/// The diagnostic's line, cut in two at its column.
fn excerpt(source: &[u8], diagnostic: &Diagnostic) -> Option<(String, String)> {
    let index = diagnostic.line.checked_sub(1)? as usize;
    let source = String::from_utf8_lossy(without_byte_order_mark(source));
    // A line ends with LF, with CRLF, or with CR alone.
    let mut lines = source.lines().flat_map(|line| line.split('\r'));
    let line: Vec<char> = lines.nth(index)?.chars().collect();

    let column = (diagnostic.column.saturating_sub(1) as usize).min(line.len());
    let end = (column + WIDEST_EXCERPT / 2)
        .max(WIDEST_EXCERPT)
        .min(line.len());
    let start = end.saturating_sub(WIDEST_EXCERPT);
    let part = |characters: &[char]| printable(&String::from_iter(characters));
    let ellipsis = |cut| if cut { "..." } else { "" };
    Some((
        ellipsis(start > 0).to_owned() + &part(&line[start..column]),
        part(&line[column..end]) + ellipsis(end < line.len()),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plain(source: &str, line: u32, column: u32) -> String {
        let diagnostic = Diagnostic {
            line,
            column,
            ..error_at("a.kir", "no such name")
        };
        let request = CompileRequest {
            source: source.to_owned().into(),
            file_name: "a.kir".into(),
            ..Default::default()
        };
        anstream::adapter::strip_str(&render(&diagnostic, &request)).to_string()
    }

    #[test]
    fn the_caret_is_under_its_character_however_the_file_is_saved() {
        let expected = "a.kir:1:5: error: no such name\n    1 |     é漢 x\n      |         ^\n";
        for source in [
            "\té漢 x",
            "\té漢 x\nmore",
            "\té漢 x\rmore",
            "\u{feff}\té漢 x\r\nmore\r\n",
        ] {
            assert_eq!(plain(source, 1, 5), expected);
        }
    }

    #[test]
    fn a_long_line_is_cut_around_the_caret() {
        let text = plain(&format!("{0}x{0}", " ".repeat(100_000)), 1, 100_001);
        let lines: Vec<_> = text.lines().collect();
        assert!(text.len() < 400);
        assert_eq!(lines[1].find('x'), lines[2].find('^'));
    }

    #[test]
    fn a_source_cannot_command_the_terminal() {
        assert!(plain("x // \x1b[2J", 1, 1).contains(r"x // \u{1b}[2J"));
    }

    #[test]
    fn a_place_past_the_end_has_no_excerpt() {
        assert_eq!(plain("x", 9, 9), "a.kir:9:9: error: no such name\n");
    }
}
