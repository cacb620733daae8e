//! Many modules in one file, with an index by name and defines. `spvc-client build` writes one.
//!
//! ```
//! use spvc_client::archive::{Archive, Entry};
//!
//! # let entry = |defines, module| Entry { name: "lit.frag", defines, module, ..Entry::default() };
//! # let bytes = spvc_client::archive::write(vec![entry("FOG=1\nQUALITY=1", b"low "), entry("FOG=1\nQUALITY=2", b"high")])?;
//! let archive = Archive::read(&bytes)?;
//! let module = archive.module("lit.frag", &["QUALITY=2"])?;
//! # assert_eq!(module, b"high");
//! # Ok::<(), std::io::Error>(())
//! ```

use std::{
    collections::HashMap,
    ffi::CStr,
    io::{self, ErrorKind},
};

const MAGIC: &[u8; 4] = b"SPVA";
const VERSION: u32 = 1;
const HEADER_BYTES: usize = 16;
/// Six strings, and the module's start and length.
const ENTRY_WORDS: usize = 8;

/// An archive whose index has been read. It borrows the file's bytes.
#[derive(Clone, Debug)]
pub struct Archive<'a> {
    entries: Vec<Entry<'a>>,
}

/// One job of a build.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Entry<'a> {
    /// The source's path from the manifest's folder, with `/` between its parts.
    pub name: &'a str,
    /// A line `NAME=VALUE` for each, in order of name. `false` is `0` here.
    pub defines: &'a str,
    /// The stage that the manifest states, if it does.
    pub stage: &'a str,
    /// The entry point that the manifest states, if it does.
    pub entry_point: &'a str,
    /// As `{target}` is in a manifest.
    pub target: &'a str,
    /// The name of the list of features.
    pub features: &'a str,
    /// SPIR-V. It starts at a multiple of 4 bytes from the archive's start.
    pub module: &'a [u8],
}

impl<'a> Archive<'a> {
    /// Checks the index, and reads no module.
    pub fn read(bytes: &'a [u8]) -> io::Result<Self> {
        let invalid = |cause: &str| io::Error::new(ErrorKind::InvalidData, cause);
        if !bytes.starts_with(MAGIC) {
            return Err(invalid("this is no spvc archive"));
        }
        let word =
            |at: usize| Some(u32::from_le_bytes(*bytes.get(at * 4..)?.first_chunk()?) as usize);
        if let Some(version) = word(1).filter(|it| *it != VERSION as usize) {
            return Err(invalid(&format!(
                "the archive is of version {version}, and this program reads version {VERSION}"
            )));
        }
        let entries = || {
            let (count, string_bytes) = (word(2)?, word(3)?);
            let strings = bytes
                .get(HEADER_BYTES..)?
                .get(count.checked_mul(ENTRY_WORDS * 4)?..)?
                .get(..string_bytes)?;
            let mut known = HashMap::new();
            let entry = |number: usize| {
                let field = |at: usize| word(HEADER_BYTES / 4 + number * ENTRY_WORDS + at);
                let read = |start: usize| {
                    CStr::from_bytes_until_nul(strings.get(start..)?)
                        .ok()?
                        .to_str()
                        .ok()
                };
                let mut text = |at| {
                    *known
                        .entry(field(at)?)
                        .or_insert_with_key(|start| read(*start))
                };
                Some(Entry {
                    name: text(0)?,
                    defines: text(1)?,
                    stage: text(2)?,
                    entry_point: text(3)?,
                    target: text(4)?,
                    features: text(5)?,
                    module: bytes
                        .get(field(6)?.checked_mul(4)?..)?
                        .get(..field(7)?.checked_mul(4)?)?,
                })
            };
            (0..count).map(entry).collect::<Option<Vec<_>>>()
        };
        let entries = entries().filter(|it| it.is_sorted_by_key(Entry::key));
        Ok(Self {
            entries: entries.ok_or_else(|| invalid("the archive is cut short or damaged"))?,
        })
    }

    /// In order of their fields.
    pub fn entries(&self) -> &[Entry<'a>] {
        &self.entries
    }

    /// The entries of one source that have all of these defines, each as `NAME=VALUE`.
    pub fn matching(&self, name: &str, defines: &[&str]) -> impl Iterator<Item = &Entry<'a>> {
        let start = self.entries.partition_point(|it| it.name < name);
        let named = self.entries[start..]
            .iter()
            .take_while(move |it| it.name == name);
        named.filter(|entry| {
            defines
                .iter()
                .all(|wanted| entry.defines.lines().any(|it| it == *wanted))
        })
    }

    /// The module of the entries that are [`matching`](Self::matching). It fails if there is none, or several.
    pub fn module(&self, name: &str, defines: &[&str]) -> io::Result<&'a [u8]> {
        let mut modules = self.matching(name, defines).map(|it| it.module);
        let (kind, count) = match modules.next() {
            Some(first) if modules.all(|it| std::ptr::eq(it, first)) => return Ok(first),
            Some(_) => (ErrorKind::InvalidInput, "several modules"),
            None => (ErrorKind::NotFound, "no module"),
        };
        Err(io::Error::new(
            kind,
            format!("the archive has {count} for {name:?} with the defines {defines:?}"),
        ))
    }
}

impl<'a> Entry<'a> {
    fn key(&self) -> [&'a str; 6] {
        [
            self.name,
            self.defines,
            self.stage,
            self.entry_point,
            self.target,
            self.features,
        ]
    }
}

/// An archive of these entries, in which equal modules are stored once. Their order makes no difference.
pub fn write(mut entries: Vec<Entry>) -> io::Result<Vec<u8>> {
    let invalid = |cause: String| io::Error::new(ErrorKind::InvalidInput, cause);
    entries.sort_by_key(Entry::key);
    entries.dedup();
    if let Some([twice, _]) = entries.array_windows().find(|[a, b]| a.key() == b.key()) {
        let defines = Vec::from_iter(twice.defines.lines());
        return Err(invalid(format!(
            "two modules of {:?} have the defines {defines:?}, and the same stage, entry point, target and features",
            twice.name
        )));
    }
    let (mut strings, mut string_starts) = (Vec::new(), HashMap::new());
    for text in entries.iter().flat_map(Entry::key) {
        if text.contains('\0') {
            return Err(invalid(format!("{text:?} holds a NUL character")));
        }
        string_starts
            .entry(text)
            .or_insert_with(|| append(&mut strings, &[text.as_bytes(), b"\0"].concat()));
    }
    strings.resize(strings.len().next_multiple_of(4), 0);
    let before_modules = HEADER_BYTES + entries.len() * ENTRY_WORDS * 4 + strings.len();
    let (mut modules, mut module_starts) = (Vec::new(), HashMap::new());
    let mut words = vec![VERSION as usize, entries.len(), strings.len()];
    for entry in &entries {
        if entry.module.len() % 4 != 0 {
            return Err(invalid(format!(
                "the module of {:?} is not made of words",
                entry.name
            )));
        }
        let start = *module_starts
            .entry(entry.module)
            .or_insert_with(|| append(&mut modules, entry.module));
        words.extend(entry.key().map(|it| string_starts[it]));
        words.extend([(before_modules + start) / 4, entry.module.len() / 4]);
    }
    let mut bytes = MAGIC.to_vec();
    for word in words {
        let word =
            u32::try_from(word).map_err(|_| invalid("an archive holds at most 16 GiB".into()))?;
        bytes.extend(word.to_le_bytes());
    }
    Ok([bytes, strings, modules].concat())
}

/// Gives the offset at which the bytes now are.
fn append(to: &mut Vec<u8>, bytes: &[u8]) -> usize {
    to.extend(bytes);
    to.len() - bytes.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Version 1, as docs/archives.md lays it out. Every later release must read it.
    const STORED: &[u8] = b"SPVA\x01\0\0\0\x02\0\0\0\x0c\0\0\0\
        \0\0\0\0\x02\0\0\0\x06\0\0\0\x06\0\0\0\x06\0\0\0\x06\0\0\0\x17\0\0\0\x01\0\0\0\
        \0\0\0\0\x07\0\0\0\x06\0\0\0\x06\0\0\0\x06\0\0\0\x06\0\0\0\x17\0\0\0\x01\0\0\0\
        a\0Q=0\0\0Q=1\0\0same";

    fn entry<'a>(defines: &'a str, module: &'a [u8]) -> Entry<'a> {
        Entry {
            name: "a",
            defines,
            module,
            ..Entry::default()
        }
    }

    #[test]
    fn version_1_stays_as_it_is() {
        let entries = [entry("Q=0", b"same"), entry("Q=1", b"same")];
        assert_eq!(Archive::read(STORED).unwrap().entries(), entries);
        assert_eq!(write(vec![entries[1], entries[0]]).unwrap(), STORED);
    }

    #[test]
    fn a_lookup_gives_one_module_or_says_why_not() {
        let bytes = write(vec![
            entry("P=1\nQ=1", b"one "),
            entry("P=1\nQ=10", b"ten "),
        ])
        .unwrap();
        let archive = Archive::read(&bytes).unwrap();
        assert_eq!(archive.module("a", &["Q=1"]).unwrap(), b"one ");
        assert_eq!(
            archive.module("a", &["P=1"]).unwrap_err().kind(),
            ErrorKind::InvalidInput
        );
        assert_eq!(
            archive.module("b", &[]).unwrap_err().kind(),
            ErrorKind::NotFound
        );
        assert!(write(vec![entry("", b"one "), entry("", b"two ")]).is_err());
    }

    #[test]
    fn damage_is_an_error() {
        assert!((0..STORED.len()).all(|length| Archive::read(&STORED[..length]).is_err()));
        for at in 0..HEADER_BYTES + 2 * ENTRY_WORDS * 4 {
            let mut damaged = STORED.to_vec();
            damaged[at] = 0xff;
            assert!(Archive::read(&damaged).is_err(), "byte {at}");
        }
    }
}
