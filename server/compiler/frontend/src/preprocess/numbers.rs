//! Numbers as glslang reads them. One ends where its suffix does, so `2PI` is `2` and `PI`.

use super::tokens::Kind;

struct Cursor<'a> {
    text: &'a [u8],
    at: usize,
}

/// The kind and the length of the number that a text starts with.
pub(super) fn read(text: &[u8], is_hlsl: bool) -> (Kind, usize) {
    let (radix, at) = match text {
        [b'0', b'x' | b'X', ..] => (16, 2),
        [b'0', b'b' | b'B', ..] if is_hlsl => (2, 2),
        _ => (10, 0),
    };
    let mut cursor = Cursor { text, at };
    let digits = cursor.digits(radix);
    let kind = match (radix, text.get(cursor.at).map(u8::to_ascii_lowercase)) {
        (10, Some(b'.' | b'e' | b'f' | b'h')) => cursor.float(is_hlsl),
        (10, _) if text[0] == b'0' => cursor.integer(digits, 8, is_hlsl),
        _ => cursor.integer(digits, radix, is_hlsl),
    };
    (kind, cursor.at)
}

impl<'a> Cursor<'a> {
    fn digits(&mut self, radix: u32) -> &'a [u8] {
        let rest = &self.text[self.at..];
        let is_digit = |byte: &&u8| char::from(**byte).is_digit(radix);
        let length = rest.iter().take_while(is_digit).count();
        self.at += length;
        &rest[..length]
    }

    /// Steps over this text if it comes next, in either case.
    fn take(&mut self, wanted: &str) -> bool {
        let next = self.text.get(self.at..self.at + wanted.len());
        let is_next = next.is_some_and(|next| next.eq_ignore_ascii_case(wanted.as_bytes()));
        self.at += if is_next { wanted.len() } else { 0 };
        is_next
    }

    fn integer(&mut self, digits: &[u8], radix: u32, is_hlsl: bool) -> Kind {
        let is_unsigned = self.take("u");
        let is_long = self.take("l");
        let is_short = !is_hlsl && (is_unsigned || !is_long) && self.take("s");
        let most = match (is_long && !is_hlsl, is_short) {
            (true, _) => u64::MAX,
            (_, true) => u16::MAX.into(),
            _ => u32::MAX.into(),
        };
        let value = digits.iter().try_fold(0_u64, |value, &digit| {
            let digit = char::from(digit).to_digit(radix)?;
            value.checked_mul(radix.into())?.checked_add(digit.into())
        });
        match value.filter(|&value| value <= most && !digits.is_empty()) {
            None => Kind::Bad,
            Some(_) if is_short || (is_long && !is_hlsl) => Kind::Suffixed,
            Some(_) if is_unsigned => Kind::Number,
            Some(value) => Kind::Int(value as i32),
        }
    }

    /// Reads on from the end of the whole part.
    fn float(&mut self, is_hlsl: bool) -> Kind {
        let whole = &self.text[..self.at];
        let has_point = self.take(".");
        if has_point && self.text[self.at..].starts_with(b"#") {
            // HLSL's infinity, which GLSL takes too inside a conditional.
            let is_infinity = whole == b"1" && self.text[self.at..].starts_with(b"#INF");
            self.at += if is_infinity { 4 } else { 0 };
            return if is_infinity {
                Kind::Suffixed
            } else {
                Kind::Bad
            };
        }
        self.digits(10);
        let has_exponent = self.take("e");
        if has_exponent {
            let _ = self.take("+") || self.take("-");
            if self.digits(10).is_empty() {
                return Kind::Bad;
            }
        }
        let rest = &self.text[self.at..];
        let is_checked = match rest.first().map(u8::to_ascii_lowercase) {
            Some(b'f') => {
                let formats = ["fe2m1", "fe3m2", "fe2m3", "fue8m0", "fmxint8"];
                let format = formats.iter().find(|it| rest.starts_with(it.as_bytes()));
                self.at += format.map_or(1, |format| format.len());
                false
            }
            Some(b'l' | b'h') if is_hlsl => {
                self.at += 1;
                false
            }
            Some(b'l' | b'h') => {
                let _ = self.take("lf") || self.take("hf");
                true
            }
            _ => false,
        };
        match is_checked || !(has_point || has_exponent) {
            true => Kind::Suffixed,
            false => Kind::Number,
        }
    }
}
