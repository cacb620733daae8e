//! Bytes to tokens. Everything outside comments and strings is ASCII, so comments may hold any bytes.

use crate::Location;

/// Whether this is a name that a module may declare.
pub fn is_name(text: &str) -> bool {
    let token = Lexer::new(text.as_bytes()).next_token();
    token.kind == Kind::Name && token.text == text
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    /// For a string, what is between the quotes; for a malformed token, what is wrong.
    pub text: &'a str,
    pub location: Location,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Name,
    /// A reserved word or a punctuation mark, told apart by its text.
    Symbol,
    /// Anything that starts like a number, `2d` included. The checker reads it.
    Number,
    String,
    /// A character that has no place in KIR.
    Stray,
    Malformed,
    TooLong,
    End,
}

#[derive(Clone)]
pub(super) struct Lexer<'a> {
    source: &'a [u8],
    /// The same if it is all UTF-8, so that tokens need no check of their own. Otherwise empty.
    text: &'a str,
    position: usize,
    line: u32,
    /// Where the line starts, moved on by the extra bytes of its characters so far.
    line_start: usize,
}

impl<'a> Lexer<'a> {
    pub(super) fn new(source: &'a [u8]) -> Self {
        let source = source.strip_prefix("\u{feff}".as_bytes()).unwrap_or(source);
        Self {
            source,
            text: str::from_utf8(source).unwrap_or_default(),
            position: 0,
            line: 1,
            line_start: 0,
        }
    }

    pub(super) fn next_token(&mut self) -> Token<'a> {
        self.skip_blanks();
        let location = Location {
            line: self.line,
            column: (self.position - self.line_start + 1) as u32,
        };
        let (kind, text) = self.scan();
        let too_long = text.len() > crate::limits::MAX_TOKEN_BYTES;
        Token {
            kind: if too_long { Kind::TooLong } else { kind },
            text,
            location,
        }
    }

    fn skip_blanks(&mut self) {
        loop {
            self.skip_while(|byte| byte == b' ');
            match self.byte(0) {
                b'0'.. => return,
                b'\t' | b'\x0c' => self.position += 1,
                b'\r' if self.byte(1) == b'\n' => self.position += 1,
                b'\n' | b'\r' => {
                    self.position += 1;
                    self.line += 1;
                    self.line_start = self.position;
                }
                b'/' if self.byte(1) == b'/' => self.skip_while(|it| it != b'\n' && it != b'\r'),
                _ => return,
            }
        }
    }

    fn scan(&mut self) -> (Kind, &'a str) {
        let start = self.position;
        let Some(&first) = self.source.get(start) else {
            return (Kind::End, "");
        };
        self.position += 1;
        let symbol = match first {
            b'(' => "(",
            b')' => ")",
            b',' => ",",
            b'[' => "[",
            b']' => "]",
            b'{' => "{",
            b'}' => "}",
            b'<' => "<",
            b'>' => ">",
            b':' => ":",
            b';' => ";",
            b'=' => "=",
            b'.' => ".",
            b'*' => "*",
            b'&' => "&",
            b'@' => "@",
            b'-' if self.byte(0) == b'>' => {
                self.position += 1;
                "->"
            }
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => return self.word(start),
            b'0'..=b'9' => return self.number(start),
            b'-' if self.byte(0).is_ascii_digit() => return self.number(start),
            b'-' if self.source[self.position..].starts_with(b"inf") => return self.number(start),
            b'"' => return self.string(start),
            _ => return self.stray(start),
        };
        (Kind::Symbol, symbol)
    }

    fn word(&mut self, start: usize) -> (Kind, &'a str) {
        self.skip_while(is_word_byte);
        let text = self.ascii_since(start);
        let kind = match text {
            "type" | "const" | "fn" | "kernel" | "let" | "var" | "shared" | "if" | "else"
            | "loop" | "block" | "switch" | "case" | "default" | "break" | "continue"
            | "return" | "struct" | "true" | "false" => Kind::Symbol,
            _ => Kind::Name,
        };
        (kind, text)
    }

    fn number(&mut self, start: usize) -> (Kind, &'a str) {
        loop {
            self.skip_while(|byte| is_word_byte(byte) || byte == b'.');
            let after_exponent = matches!(self.source[self.position - 1] | 0x20, b'e' | b'p');
            if !(after_exponent && matches!(self.byte(0), b'+' | b'-')) {
                return (Kind::Number, self.ascii_since(start));
            }
            self.position += 1;
        }
    }

    #[cold]
    fn string(&mut self, start: usize) -> (Kind, &'a str) {
        self.skip_while(|byte| byte != b'"' && !byte.is_ascii_control());
        if self.byte(0) != b'"' {
            return (Kind::Malformed, "this string has no closing `\"`");
        }
        self.position += 1;
        match str::from_utf8(&self.source[start + 1..self.position - 1]) {
            Ok(text) => (Kind::String, self.counted(text)),
            Err(_) => (Kind::Malformed, "this string is not UTF-8"),
        }
    }

    #[cold]
    fn stray(&mut self, start: usize) -> (Kind, &'a str) {
        self.skip_while(|byte| byte & 0xc0 == 0x80);
        match str::from_utf8(&self.source[start..self.position]) {
            Ok(text) if text != "\0" => (Kind::Stray, self.counted(text)),
            _ => {
                // The rest would be one error for each byte.
                self.position = self.source.len();
                (Kind::Malformed, "this is not KIR text in UTF-8")
            }
        }
    }

    /// Keeps later columns on this line in characters.
    fn counted(&mut self, text: &'a str) -> &'a str {
        self.line_start += text.len() - text.chars().count();
        text
    }

    fn ascii_since(&self, start: usize) -> &'a str {
        let checked = || str::from_utf8(&self.source[start..self.position]).unwrap_or_default();
        self.text.get(start..self.position).unwrap_or_else(checked)
    }

    fn byte(&self, ahead: usize) -> u8 {
        self.source.get(self.position + ahead).copied().unwrap_or(0)
    }

    fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) {
        let mut position = self.position;
        while self.source.get(position).is_some_and(|byte| wanted(*byte)) {
            position += 1;
        }
        self.position = position;
    }
}

fn is_word_byte(byte: u8) -> bool {
    const TABLE: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0);
        while byte < 128_u8 {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}
