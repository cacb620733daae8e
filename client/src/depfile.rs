//! Dependency files, as Make, Ninja and CMake read them.

use std::io;

/// The rule that `target` depends on these files. The target is written as it is, so pass a file's
/// name through [`depfile_path`].
pub fn depfile_rule(
    target: &str,
    files: impl IntoIterator<Item: AsRef<str>>,
) -> io::Result<String> {
    let mut rule = format!("{target}:");
    for file in files {
        rule = rule + " " + &depfile_path(file.as_ref())?;
    }
    Ok(rule + "\n")
}

/// A path, escaped for a rule. One with a line break has no such form.
pub fn depfile_path(path: &str) -> io::Result<String> {
    if path.contains(['\n', '\r']) {
        return Err(io::Error::other(format!(
            "a dependency file cannot name {path:?}"
        )));
    }
    let (mut escaped, mut backslashes) = (String::new(), 0);
    for character in path.chars() {
        match character {
            // Backslashes count double only before a character that they could escape.
            ' ' | '\t' | '#' | ':' => escaped += &"\\".repeat(backslashes + 1),
            '$' => escaped.push('$'),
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

#[test]
fn special_characters_are_escaped() {
    let rule = depfile_rule("$(OUT)", ["a b#1.glsl", "$x:é", r"c\ d\e"]).unwrap();
    assert_eq!(rule, "$(OUT): a\\ b\\#1.glsl $$x\\:é c\\\\\\ d\\e\n");
    assert!(depfile_path("a\nb: c").is_err());
}
