//! Bearer tokens, and what each may do.

use std::{fmt, fs, path::Path};

use anyhow::{Context, Result, bail, ensure};

/// Each scope includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Scope {
    Read,
    Compile,
    Admin,
}

/// Only hashes are kept, and no message here quotes the file, so a token cannot reach a log.
pub(super) struct Tokens(Vec<(blake3::Hash, Scope)>);

impl Tokens {
    pub(super) fn read(path: &Path) -> Result<Self> {
        let read = || Self::parse(&fs::read_to_string(path)?);
        read().with_context(|| format!("the tokens file {}", path.display()))
    }

    /// Gives the token's scope and its position in the file.
    ///
    /// Takes the same time whichever token matches and however much of one does: every entry is
    /// compared, and `Hash` compares in constant time.
    pub(super) fn find(&self, token: &[u8]) -> Option<(Scope, usize)> {
        let offered = blake3::hash(token);
        let matches = self
            .0
            .iter()
            .zip(0..)
            .filter(|((known, _), _)| *known == offered);
        matches
            .map(|(&(_, scope), position)| (scope, position))
            .max()
    }

    fn parse(text: &str) -> Result<Self> {
        let mut tokens = Vec::new();
        for (line, number) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
            let mut words = (line.split_whitespace()).take_while(|word| !word.starts_with('#'));
            let Some(token) = words.next() else { continue };
            ensure!(
                token.bytes().all(|byte| byte.is_ascii_graphic()),
                "line {number}: a token is made of visible ASCII characters"
            );
            let mut widest = None;
            for name in words.flat_map(|word| word.split_terminator(',')) {
                widest = widest.max(Some(match name {
                    "read" => Scope::Read,
                    "compile" => Scope::Compile,
                    "admin" => Scope::Admin,
                    _ => bail!("line {number}: write a token, then read, compile or admin"),
                }));
            }
            let scope = widest.unwrap_or(Scope::Compile);
            tokens.push((blake3::hash(token.as_bytes()), scope));
        }
        ensure!(!tokens.is_empty(), "it holds no token");
        Ok(Self(tokens))
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Read => "read",
            Self::Compile => "compile",
            Self::Admin => "admin",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_read_as_people_save_it() {
        let text = "\u{feff}one read # José's\r\n\r\n# four admin\r\n  two\r\nthree\tread, admin";
        let tokens = Tokens::parse(text).unwrap();
        let scopes =
            ["one", "two", "three", "four", "on", ""].map(|it| Some(tokens.find(it.as_bytes())?.0));
        let known = [Scope::Read, Scope::Compile, Scope::Admin].map(Some);
        assert_eq!(scopes[..], [known, [None; 3]].concat());
    }

    #[test]
    fn a_mistake_is_placed_without_being_quoted() {
        for (text, message) in [
            (
                "a\nadmin secret",
                "line 2: write a token, then read, compile or admin",
            ),
            (
                "sécret",
                "line 1: a token is made of visible ASCII characters",
            ),
            ("# nothing\n", "it holds no token"),
        ] {
            assert_eq!(Tokens::parse(text).err().unwrap().to_string(), message);
        }
    }
}
