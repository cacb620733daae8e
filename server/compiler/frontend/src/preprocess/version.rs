//! A version of GLSL, with its profile.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{
    Error, Line, Reader,
    tokens::{Kind, tokens},
};

const PROFILES: [&str; 3] = ["core", "compatibility", "es"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Version {
    pub number: u16,
    /// `core`, `compatibility` or `es`.
    pub profile: Option<&'static str>,
}

impl Version {
    /// Reads `450`, `450 core` or `310es`.
    pub fn parse(text: &str) -> Option<Self> {
        const NUMBERS: [u16; 17] = [
            100, 110, 120, 130, 140, 150, 300, 310, 320, 330, 400, 410, 420, 430, 440, 450, 460,
        ];
        let (number, profile) = text.split_at_checked(3)?;
        let number = number.parse().ok().filter(|it| NUMBERS.contains(it))?;
        let profile = match profile.trim() {
            "" => None,
            name => Some(PROFILES.into_iter().find(|it| *it == name)?),
        };
        Some(Self { number, profile })
    }

    pub(super) fn is_es(self) -> bool {
        self.number == 100 || self.profile == Some("es")
    }

    /// Reads what follows `#version`, whether or not there is such a version.
    fn stated_by(rest: &[u8]) -> Option<Self> {
        let mut tokens = tokens(rest, false);
        let (Kind::Int(_), digits) = tokens.next()? else {
            return None;
        };
        let profile = match tokens.next() {
            None => None,
            Some((_, name)) => Some(PROFILES.into_iter().find(|it| it.as_bytes() == name)?),
        };
        let number = str::from_utf8(digits).ok()?.parse().ok()?;
        tokens.next().is_none().then_some(Self { number, profile })
    }

    /// glslang looks for the version before it preprocesses, with a reader that knows only words
    /// of up to 13 bytes. Says whether that reader is sure to find this one in the line.
    fn is_plain_in(self, raw: &[u8]) -> bool {
        let mut words =
            (raw.split(|byte| matches!(byte, b' ' | b'\t'))).filter(|it| !it.is_empty());
        let wanted = format!("#version {self}");
        wanted
            .split(' ')
            .all(|it| words.next() == Some(it.as_bytes()))
            && (self.profile.is_some() || words.next().is_none_or(|next| next.len() <= 13))
    }
}

impl Reader<'_> {
    /// Acts on a `#version` that is the source's first line of code. Says whether it did.
    pub(super) fn version(&mut self, rest: &[u8]) -> Result<bool, Error> {
        let Some(stated) = Version::stated_by(rest).filter(|_| !self.options.is_hlsl) else {
            return Ok(false);
        };
        let line = self.current;
        let raw = line.raw.of(self.program.text_of(line.file));
        self.version_line = Some(line);
        match self.version {
            None => {
                self.version = Version::parse(&stated.to_string());
                let is_plain = self.version.is_some()
                    && stated.is_plain_in(raw)
                    && (line.raw.0 == 0 || !stated.is_es())
                    && !(self.scanned.is_continued || self.scanned.comment_has_backslash)
                    && !self.had_continuation;
                if !is_plain {
                    self.leave_version_to_glslang();
                    return Ok(true);
                }
            }
            Some(used)
                if used.is_es()
                    && (line.raw.0 > 0 || !raw.trim_ascii_start().starts_with(b"#")) =>
            {
                let cause =
                    "statement must appear first in es-profile shader; before comments or newlines";
                return Err(self.error("#version", cause));
            }
            Some(used) if used != stated => {
                let pair =
                    |it: Version| format!("({}, {})", it.number, it.profile.unwrap_or("none"));
                let (used, stated) = (pair(used), pair(stated));
                let message = format!(
                    "(version, profile) forced to be {used}, while in source code it is {stated}"
                );
                self.program.warning = Some((message, self.program.place_in(&Line::default(), 0)));
            }
            Some(_) => {}
        }
        self.replace_line("#")?;
        Ok(true)
    }

    pub(super) fn leave_version_to_glslang(&mut self) {
        self.program.has_odd_version = true;
        self.leave_to_glslang();
    }

    /// Whether a backslash may join two lines, and does so in a `//` comment.
    pub(super) fn has_continuations(&self) -> bool {
        self.version.is_none_or(|it| match it.is_es() {
            true => it.number >= 300,
            false => it.number >= 420 || self.has_420pack,
        })
    }

    /// Whether `#line N` numbers its own line, and not the next.
    pub(super) fn line_counts_itself(&self) -> bool {
        self.version
            .is_some_and(|it| it.number < 330 && !it.is_es())
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}", self.number)?;
        self.profile
            .map_or(Ok(()), |profile| write!(formatter, " {profile}"))
    }
}

impl Serialize for Version {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Version {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&String::deserialize(deserializer)?)
            .ok_or_else(|| de::Error::custom("not a version of GLSL"))
    }
}
