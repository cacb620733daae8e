//! The cache key, and the fingerprint of the compiler that is part of it.

use std::{fmt, ops::Deref, str::FromStr, sync::LazyLock};

use crate::failure::{Failure, Kind};

/// Names one module: the hash of everything that decides its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Key(pub(crate) [u8; 32]);

/// One input of a key: its name and its value, in canonical form.
pub(crate) type KeyPart = (&'static str, String);

/// Changes with the compiler's source, its libraries' locked versions and the C++ that is linked.
pub(crate) fn fingerprint() -> &'static str {
    static FINGERPRINT: LazyLock<String> = LazyLock::new(|| {
        let key = Key::of(&[
            ("code", env!("SPVC_CODE_HASH").into()),
            ("spirv-tools", spvc_khronos::version().into()),
            ("glslang", format!("{:?}", spvc_khronos::glslang_version())),
        ]);
        key.to_string()[..32].into()
    });
    &FINGERPRINT
}

impl Key {
    pub(crate) fn of(parts: &[KeyPart]) -> Self {
        let mut hasher = blake3::Hasher::new();
        for text in parts.iter().flat_map(|(name, value)| [*name, value]) {
            hasher.update(&(text.len() as u64).to_le_bytes());
            hasher.update(text.as_bytes());
        }
        Self(hasher.finalize().into())
    }

    /// As it is displayed, with no allocation.
    pub(crate) fn hex(self) -> impl Deref<Target = str> {
        blake3::Hash::from(self.0).to_hex()
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        blake3::Hash::from(self.0).fmt(formatter)
    }
}

impl FromStr for Key {
    type Err = Failure;

    fn from_str(text: &str) -> Result<Self, Failure> {
        match blake3::Hash::from_hex(text) {
            Ok(hash) => Ok(Self(hash.into())),
            Err(_) => Err(Kind::Malformed.because("a key is 64 hexadecimal digits")),
        }
    }
}
