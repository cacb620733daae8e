//! Dependency files, as Make, Ninja and CMake read them.
//!
//! Make gives a meaning to many characters, and can be made to run a command. Each name is written
//! so that Make reads it as that one file, or is refused. Ninja knows only the escapes of a space,
//! `#`, `:` and `$`. It takes any other for a missing file, and so builds too often, never too seldom.

use std::{
    io,
    path::{self, Path},
};

use crate::{name_to_path, path_to_name};

/// Make reads these as the start of an assignment when they come first after the colon.
const KEYWORDS: [&str; 6] = [
    "define", "undefine", "export", "unexport", "override", "private",
];

/// The rule that `target` depends on these files. The target is written as it is, so pass a file's
/// name through [`depfile_path`]. If a name may stand for a path that is not UTF-8, write the bytes
/// that [`name_to_path`] makes of the rule.
pub fn depfile_rule(
    target: &str,
    files: impl IntoIterator<Item: AsRef<str>>,
) -> io::Result<String> {
    let mut rule = format!("{target}:");
    for (position, file) in files.into_iter().enumerate() {
        // `target: a=b` would set a variable, but not with another file before it.
        if position == 0 && file.as_ref().contains('=') {
            rule += if cfg!(windows) { " ." } else { " /dev/null" };
        }
        rule = rule + " " + &prerequisite(file.as_ref())?;
    }
    Ok(rule + "\n")
}

/// A path, escaped to be the target of a rule. Some have no such form, such as one with a `;`.
pub fn depfile_path(path: &str) -> io::Result<String> {
    if path.contains('\t') || path.ends_with('&') {
        return Err(refusal(path, "Make cannot read it as a target"));
    }
    let escaped = escape(path, " #:")?;
    if !path.contains(['=', '%']) {
        return Ok(escaped);
    }
    // Make would read an assignment or a pattern, unless a function gives the name. The spaces
    // leave it whole for CMake and Ninja, which know no functions.
    if path.contains('#') || path.contains("\\%") || !has_paired_parentheses(path) {
        return Err(refusal(path, "Make would misread its `=` or `%`"));
    }
    Ok(format!("$(subst %,\\%, {escaped} )"))
}

fn has_paired_parentheses(text: &str) -> bool {
    let depth = text.chars().try_fold(0_usize, |depth, it| match it {
        '(' => Some(depth + 1),
        ')' => depth.checked_sub(1),
        _ => Some(depth),
    });
    depth == Some(0)
}

fn prerequisite(name: &str) -> io::Result<String> {
    let starts_like_operator = name.starts_with(['=', '+', '?', '!', ':']) && name.contains('=');
    let spelling = if name.trim_start_matches("./").starts_with('~') {
        // Make would look in a home folder, even after `./`.
        path_to_name(path::absolute(name_to_path(name))?)
    } else if starts_like_operator || KEYWORDS.contains(&name) {
        format!("./{name}")
    } else {
        name.into()
    };
    escape(&spelling, " \t#:|")
}

/// `special` has what takes a backslash on this side of the colon.
fn escape(name: &str, special: &str) -> io::Result<String> {
    let is_pattern = name.contains(['*', '?', '[']) && matches_other_files(name);
    if name.contains(|it: char| it.is_ascii_control() && it != '\t') {
        return Err(refusal(name, "it has a control character"));
    } else if name.contains(';') {
        return Err(refusal(name, "Make would run what follows the `;`"));
    } else if name.ends_with([' ', '\t', '\\', ':', ')']) {
        return Err(refusal(name, "its last character cannot be escaped"));
    } else if name.contains("\\=") || (is_pattern && name.contains('\\')) {
        return Err(refusal(name, "Make would drop its backslash"));
    }
    // Make and Ninja both know a drive's letter.
    let has_drive = cfg!(windows) && name.get(1..2) == Some(":");
    let (drive, name) = name.split_at(if has_drive { 2 } else { 0 });
    let (mut escaped, mut backslashes) = (drive.to_owned(), 0);
    for character in name.chars() {
        match character {
            '$' => escaped.push('$'),
            '*' | '?' | '[' if is_pattern => escaped.push('\\'),
            // Backslashes count double only before a character that they could escape.
            _ if special.contains(character) => escaped += &"\\".repeat(backslashes + 1),
            _ => {}
        }
        backslashes = if character == '\\' {
            backslashes + 1
        } else {
            0
        };
        escaped.push(character);
    }
    Ok(escaped)
}

/// Make takes a wildcard that matches no other file as it is, and Ninja needs it so.
fn matches_other_files(name: &str) -> bool {
    let pattern = name.replace('\\', "").replace("[^", "[!");
    let is_other = |path: &Path| path != Path::new(name.trim_start_matches("./"));
    glob::glob(&pattern).is_ok_and(|found| found.flatten().any(|path| is_other(&path)))
}

fn refusal(name: &str, reason: &str) -> io::Error {
    io::Error::other(format!("a dependency file cannot name {name:?}: {reason}"))
}

#[test]
fn special_characters_are_escaped() {
    let rule = depfile_rule("$(OUT)", ["a b#1.glsl", "$x:é", r"c\ d\e", "f|%"]).unwrap();
    assert_eq!(rule, "$(OUT): a\\ b\\#1.glsl $$x\\:é c\\\\\\ d\\e f\\|%\n");
    assert_eq!(depfile_path("f|%").unwrap(), "$(subst %,\\%, f|% )");
    assert!(depfile_path("a\nb: c").is_err());
}
