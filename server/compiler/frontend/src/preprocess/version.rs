//! A version of GLSL, with its profile.

use std::fmt;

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
            name => Some(
                ["core", "compatibility", "es"]
                    .into_iter()
                    .find(|it| *it == name)?,
            ),
        };
        Some(Self { number, profile })
    }

    /// Whether a backslash carries a `//` comment on to the next line.
    pub(super) fn continues_comments(self) -> bool {
        self.number >= 420 || self.profile == Some("es")
    }

    /// Whether `#line N` numbers its own line, and not the next.
    pub(super) fn line_counts_itself(self) -> bool {
        self.number < 330 && self.profile != Some("es")
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}", self.number)?;
        self.profile
            .map_or(Ok(()), |profile| write!(formatter, " {profile}"))
    }
}
