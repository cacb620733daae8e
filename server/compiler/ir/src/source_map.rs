//! What the source of a module called things, and where it had them.

use crate::limits::MAX_TOKEN_BYTES;
use crate::{Location, Site, Spelling, Spellings, hash};
use std::ops::Range;

/// The names and source locations of a module, by [`Site`]. None of it changes the compiled code.
#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    pub(crate) spellings: Spellings,
    sites: Vec<SiteEntry>,
    files: Vec<SourceFile>,
    /// A range of `names`, and the field names of the declared type.
    declarations: Vec<(Range<usize>, Spelling)>,
    names: String,
    specialization_names: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct SourceFile {
    pub name: String,
    pub text: Option<String>,
    /// The number that SPIR-V's `OpSource` has for the language.
    pub language: u32,
    /// The version of the language.
    pub version: u32,
}

/// Indexes [`SourceMap::files`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId(u32);

impl FileId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Both indices are [`NONE`] if the site has no such thing.
#[derive(Clone, Copy, Debug)]
struct SiteEntry {
    location: Location,
    file: u32,
    declaration: u32,
}

const NONE: u32 = u32::MAX;

impl SourceMap {
    pub fn add_file(&mut self, file: SourceFile) -> FileId {
        self.files.push(file);
        FileId(self.files.len() as u32 - 1)
    }

    /// A new site. One with no file is in the file that was compiled, as all of KIR's are.
    #[inline]
    pub fn add_site(&mut self, file: Option<FileId>, location: Location) -> Site {
        self.sites.push(SiteEntry {
            location,
            file: file.map_or(NONE, |it| it.0),
            declaration: NONE,
        });
        Site(self.sites.len() as u32 - 1)
    }

    /// Names the function, parameter or variable that has this site.
    pub fn declare(&mut self, site: Site, name: &str, spelling: Spelling) {
        let Some(entry) = self.sites.get_mut(site.0 as usize) else {
            return;
        };
        entry.declaration = self.declarations.len() as u32;
        let start = self.names.len();
        self.names.push_str(shortened(name));
        self.declarations.push((start..self.names.len(), spelling));
    }

    /// Names a struct and its fields. A field whose name is empty or taken gets a number after it.
    pub fn add_struct<'n>(
        &mut self,
        name: &str,
        fields: impl IntoIterator<Item = (&'n str, Spelling)>,
    ) -> Spelling {
        let mut names = crate::IndexMap::<Box<str>, _>::default();
        for (index, (field, spelling)) in fields.into_iter().enumerate() {
            let mut field = shortened(field).to_owned();
            while field.is_empty() || names.contains_key(field.as_str()) {
                field = format!("{field}_{index}");
            }
            names.insert(field.into(), spelling);
        }
        self.spellings.add(shortened(name), names)
    }

    pub fn name_specialization(&mut self, index: usize, name: &str) {
        let names = &mut self.specialization_names;
        names.resize(names.len().max(index + 1), String::new());
        names[index] = shortened(name).to_owned();
    }

    /// Line 0 if the place is not known.
    pub fn locate(&self, site: Site) -> Location {
        self.entry(site).map(|it| it.location).unwrap_or_default()
    }

    pub fn file_id(&self, site: Site) -> Option<FileId> {
        let file = self.entry(site)?.file;
        ((file as usize) < self.files.len()).then_some(FileId(file))
    }

    pub fn file_of(&self, site: Site) -> Option<&SourceFile> {
        Some(&self.files[self.file_id(site)?.index()])
    }

    pub fn files(&self) -> &[SourceFile] {
        &self.files
    }

    /// The name of the function, parameter or variable at a site, and its type's field names.
    pub fn declared_at(&self, site: Site) -> Option<(&str, Spelling)> {
        self.declaration(self.entry(site)?)
    }

    /// Empty if it has none.
    pub fn specialization_name(&self, index: usize) -> &str {
        self.specialization_names.get(index).map_or("", |it| it)
    }

    pub fn spellings(&self) -> &Spellings {
        &self.spellings
    }

    pub fn site_count(&self) -> usize {
        self.sites.len()
    }

    /// An empty map with room for a small kernel.
    pub(crate) fn with_room() -> Self {
        Self {
            sites: Vec::with_capacity(128),
            declarations: Vec::with_capacity(16),
            names: String::with_capacity(128),
            ..Self::default()
        }
    }

    /// Forgets every site from `end` on.
    pub(crate) fn truncate(&mut self, end: usize) {
        self.sites.truncate(end);
    }

    pub(crate) fn digest(&self) -> [u8; 32] {
        let site = |it| (self.declaration(it).map(|it| it.0), it.location, it.file);
        let sites: Vec<_> = self.sites.iter().map(site).collect();
        hash::of(&(sites, &self.files))
    }

    fn entry(&self, site: Site) -> Option<&SiteEntry> {
        self.sites.get(site.0 as usize)
    }

    fn declaration(&self, entry: &SiteEntry) -> Option<(&str, Spelling)> {
        let (name, spelling) = self.declarations.get(entry.declaration as usize)?;
        Some((&self.names[name.clone()], *spelling))
    }
}

/// The part of a name that fits a token of KIR and a string of SPIR-V.
fn shortened(name: &str) -> &str {
    let name = &name[..name.floor_char_boundary(MAX_TOKEN_BYTES)];
    name.split_once('\0').map_or(name, |it| it.0)
}
