//! Gives imported code its places in the source: a file and a line if the module has them, and
//! always the function or variable that the code belongs to.

use crate::reader::Reader;
use crate::{LocatedRefusal, Refusal};
use rspirv::spirv::Op;
use spvc_ir::{FileId, Location, Site, SourceFile, SourceMap, Spelling};
use spvc_spirv::{Id, Instruction};

/// What a message calls the function or variable that each site is in.
#[derive(Debug, Default)]
pub struct Owners {
    descriptions: Vec<String>,
    /// By site: an index in `descriptions`.
    of_site: Vec<Option<usize>>,
}

impl Owners {
    pub fn locate(&self, refusal: Refusal, source_map: &SourceMap) -> LocatedRefusal {
        let Some(site) = refusal.site else {
            return refusal.into();
        };
        LocatedRefusal {
            owner: self.describe(site),
            file: source_map.file_of(site).map(|it| it.name.clone()),
            location: source_map.locate(site),
            ..refusal.into()
        }
    }

    pub fn describe(&self, site: Site) -> Option<String> {
        Some(self.descriptions[self.get(site)?].clone())
    }

    pub(crate) fn copy(&mut self, from: Site, to: Site) {
        self.set(to, self.get(from));
    }

    fn get(&self, site: Site) -> Option<usize> {
        *self.of_site.get(site.0 as usize)?
    }

    fn set(&mut self, site: Site, owner: Option<usize>) {
        let index = site.0 as usize;
        self.of_site.resize(self.of_site.len().max(index + 1), None);
        self.of_site[index] = owner;
    }
}

/// Whether something that the host sees can keep its debug name. Names that start with an underscore
/// are left for those that cannot.
pub fn is_usable_name(name: &str) -> bool {
    spvc_ir::is_name(name) && !name.starts_with('_') && !matches!(name, "inf" | "nan")
}

impl Reader<'_, '_> {
    /// A new site for a declaration, which messages call ``the {kind} `name` ``. It is not named yet.
    pub(crate) fn declaration_site(&mut self, kind: &str, id: Id) -> Site {
        let location = self.source.get(id).and_then(|it| self.source.location(&it));
        let site = self.add_site(location);
        let owners = &mut self.imported.owners;
        owners.descriptions.push(self.source.describe(kind, id));
        owners.set(site, Some(owners.descriptions.len() - 1));
        site
    }

    /// A new site beside `like`, with the name that the module gives to an id.
    pub(crate) fn named_site(&mut self, like: Site, id: Id) -> Site {
        let name = self.source.name(id, None);
        self.declare(like, &name, Spelling::NONE)
    }

    /// The site of an instruction that follows one at `previous`. Without a line of its own, it
    /// stays there.
    pub(crate) fn site_of(&mut self, it: &Instruction, previous: Site) -> Site {
        let location = self.source.location(it);
        if location.is_none() || location == self.last_location {
            return previous;
        }
        self.last_location = location;
        let site = self.add_site(location);
        self.owners.copy(previous, site);
        site
    }

    pub(crate) fn add_site(&mut self, location: Option<spvc_spirv::Location>) -> Site {
        let Some(spvc_spirv::Location { file, line, column }) = location else {
            return self.source_map.add_site(None, Location::default());
        };
        let file = self.file(file);
        self.source_map
            .add_site(Some(file), Location { line, column })
    }

    /// Adds each file that an `OpSource` names, with its text.
    pub(crate) fn read_sources(&mut self) {
        let instructions = spvc_spirv::instructions(self.source.words).map_while(Result::ok);
        let mut sources = Vec::<(Id, SourceFile)>::new();
        for it in instructions.take_while(|it| it.op != Op::Function) {
            match (it.op, it.operands) {
                (Op::Source, &[language, version, id, ref text @ ..]) => {
                    let file = SourceFile {
                        name: self.source.string(id).unwrap_or_default(),
                        text: (!text.is_empty()).then(|| spvc_spirv::text(text)),
                        language,
                        version,
                    };
                    sources.push((id, file));
                }
                (Op::SourceContinued, more) => {
                    if let Some(text) = sources.last_mut().and_then(|it| it.1.text.as_mut()) {
                        *text += &spvc_spirv::text(more);
                    }
                }
                _ => {}
            }
        }
        for (id, file) in sources {
            let file = self.source_map.add_file(file);
            self.files.insert(id, file);
        }
    }

    fn file(&mut self, id: Id) -> FileId {
        *self.files.entry(id).or_insert_with(|| {
            self.imported.source_map.add_file(SourceFile {
                name: self.source.string(id).unwrap_or_default(),
                text: None,
                language: 0,
                version: 0,
            })
        })
    }
}
