//! WGSL and preprocessed HLSL as tokens, for the changes that must be made before a front end reads them.

use std::ops::Range;

/// Words, numbers and strings, and every other character by itself. Any text has tokens.
pub(crate) struct Tokens<'a> {
    pub(crate) text: &'a str,
    spans: Vec<Range<usize>>,
    /// For a bracket of any shape, the one that matches it. For another token, itself.
    partners: Vec<usize>,
}

impl<'a> Tokens<'a> {
    pub(crate) fn of(text: &'a str) -> Self {
        let (mut spans, mut partners, mut open) = (Vec::new(), Vec::new(), Vec::new());
        let mut at = 0;
        while let Some(first) = text[at..].chars().next() {
            let rest = &text[at..];
            let (length, is_token) = match first {
                '/' if rest.starts_with("//") => {
                    (rest.find(ends_line).unwrap_or(rest.len()), false)
                }
                '/' if rest.starts_with("/*") => (comment_length(rest), false),
                '"' => (string_length(rest), true),
                _ if is_blank(first) => (first.len_utf8(), false),
                _ if matches!(rest.as_bytes(), [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..]) => {
                    let end = rest.find(|it| !is_in_word(it) && it != '.');
                    (end.unwrap_or(rest.len()), true)
                }
                _ if is_in_word(first) => {
                    (rest.find(|it| !is_in_word(it)).unwrap_or(rest.len()), true)
                }
                _ => (1, true),
            };
            if is_token {
                let index = spans.len();
                spans.push(at..at + length);
                partners.push(index);
                if matches!(first, '(' | '[' | '{') {
                    open.push(index);
                } else if matches!(first, ')' | ']' | '}')
                    && let Some(opening) = open.pop()
                {
                    partners.swap(opening, index);
                }
            }
            at += length;
        }
        Self {
            text,
            spans,
            partners,
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.spans.len()
    }

    /// Empty past the end.
    pub(crate) fn get(&self, index: usize) -> &'a str {
        self.slice(index..index.saturating_add(1))
    }

    /// Empty for the first token.
    pub(crate) fn before(&self, index: usize) -> &'a str {
        index.checked_sub(1).map_or("", |it| self.get(it))
    }

    /// The bytes of some tokens, and of what is between them.
    pub(crate) fn span(&self, tokens: Range<usize>) -> Range<usize> {
        let start = self.start(tokens.start);
        match tokens.is_empty() {
            true => start..start,
            false => start..self.end(tokens.end - 1),
        }
    }

    pub(crate) fn slice(&self, tokens: Range<usize>) -> &'a str {
        &self.text[self.span(tokens)]
    }

    pub(crate) fn start(&self, index: usize) -> usize {
        self.spans.get(index).map_or(self.text.len(), |it| it.start)
    }

    pub(crate) fn end(&self, index: usize) -> usize {
        self.spans.get(index).map_or(self.text.len(), |it| it.end)
    }

    /// The bracket that closes the one at this index. Any other token is its own end.
    pub(crate) fn closing(&self, index: usize) -> usize {
        self.partners.get(index).map_or(index, |it| index.max(*it))
    }

    pub(crate) fn opening(&self, index: usize) -> usize {
        self.partners.get(index).map_or(index, |it| index.min(*it))
    }

    pub(crate) fn is_word(&self, index: usize) -> bool {
        (self.get(index)).starts_with(|it: char| is_in_word(it) && !it.is_ascii_digit())
    }

    pub(crate) fn has(&self, index: usize, words: &[&str]) -> bool {
        (index..).zip(words).all(|(at, word)| self.get(at) == *word)
    }

    /// The indices of a word, wherever it is.
    pub(crate) fn each(&self, word: &str) -> impl Iterator<Item = usize> {
        (0..self.len()).filter(move |&at| self.get(at) == word)
    }

    /// The indices from this one to the end of the brackets that it is in, but for what is inside others.
    pub(crate) fn level(&self, start: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(start), |&at| Some(self.closing(at) + 1))
            .take_while(|&at| !matches!(self.get(at), "" | ")" | "]" | "}"))
    }

    /// The token after the `<...>` at this index, or the index if it has none.
    pub(crate) fn after_template(&self, index: usize) -> usize {
        /// Keeps a long run of comparisons from taking quadratic time.
        const LONGEST: usize = 100;
        let mut depth = 0;
        for at in self.level(index).take(LONGEST) {
            match self.get(at) {
                "<" => depth += 1,
                _ if depth == 0 => break,
                ">" if depth == 1 => return at + 1,
                ">" => depth -= 1,
                _ => {}
            }
        }
        index
    }
}

/// Changes to a text. Those at one place are made in the order in which they were added.
#[derive(Default)]
pub(crate) struct Changes(Vec<(Range<usize>, String)>);

/// A changed text, and the way back to the original.
pub(crate) struct Changed {
    pub(crate) text: String,
    /// Where each piece of new text is, and where the text after it was.
    pieces: Vec<(Range<usize>, usize)>,
}

impl Changes {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn insert(&mut self, at: usize, text: impl Into<String>) {
        self.replace(at..at, text);
    }

    pub(crate) fn replace(&mut self, bytes: Range<usize>, text: impl Into<String>) {
        self.0.push((bytes, text.into()));
    }

    /// Every line keeps its number. A change inside another is left out.
    pub(crate) fn apply(mut self, original: &str) -> Changed {
        self.0.sort_by_key(|(bytes, _)| (bytes.start, bytes.end));
        let (mut text, mut pieces, mut done) = (String::new(), Vec::new(), 0);
        for (bytes, new) in self.0 {
            if let Some(kept) = original.get(done..bytes.start) {
                text += kept;
                let start = text.len();
                text += &new.replace('\n', " ");
                text.extend(original[bytes.clone()].matches('\n'));
                pieces.push((start..text.len(), bytes.end));
                done = bytes.end;
            }
        }
        text += &original[done..];
        Changed { text, pieces }
    }
}

impl Changed {
    /// Where a byte was. One in new text counts as the first after it.
    pub(crate) fn original(&self, at: usize) -> usize {
        let count = self.pieces.partition_point(|(piece, _)| piece.start <= at);
        match self.pieces[..count].last() {
            Some((piece, after)) => after + at.saturating_sub(piece.end),
            None => at,
        }
    }
}

fn is_in_word(character: char) -> bool {
    character.is_ascii_alphanumeric()
        || character == '_'
        || !character.is_ascii() && !is_blank(character)
}

fn is_blank(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{200e}' | '\u{200f}')
}

fn ends_line(character: char) -> bool {
    matches!(character, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// WGSL's comments nest, and preprocessed HLSL has none.
fn comment_length(text: &str) -> usize {
    let (mut depth, mut at) = (0, 0);
    while let Some(pair) = text.as_bytes().get(at..at + 2) {
        match pair {
            b"*/" if depth == 1 => return at + 2,
            b"*/" => (depth, at) = (depth - 1, at + 2),
            b"/*" => (depth, at) = (depth + 1, at + 2),
            _ => at += 1,
        }
    }
    text.len()
}

fn string_length(text: &str) -> usize {
    let end = text[1..].find(['"', '\n']);
    end.map_or(text.len(), |end| end + 2)
}
