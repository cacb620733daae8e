//! Finds the files that a shader includes.
//!
//! There is no preprocessor here. Every `#include` that names a file outright is followed, whatever
//! conditional it stands in, and the server asks for the rest.

mod scan;
mod twins;

use std::{
    collections::{HashMap, HashSet},
    fs::{self, File},
    io::Read,
    path::{Component, Path, PathBuf},
    sync::{Arc, Mutex},
};

use bytes::Bytes;
use memchr::memmem;

use self::scan::{Line, scan};
use crate::{
    name_to_path,
    output::FileId,
    path_to_name,
    proto::{CompileRequest, Include, IncludeDirective, MissingInclude},
};

/// Where to look for includes: for `"name"` beside the includer, and then for both kinds in these
/// folders, in order.
///
/// It reads each file once, so what is sent is what was hashed, and all the jobs of a build see one
/// version. Clones share what was read. Make a new one for each build.
#[derive(Clone, Default)]
pub struct Includes {
    folders: Arc<[PathBuf]>,
    read: Arc<Mutex<Headers>>,
}

#[derive(Default)]
struct Headers {
    by_name: HashMap<String, Option<Arc<Header>>>,
    files: HashSet<FileId>,
}

/// A directive, and the path that it spells.
type Wanted = (IncludeDirective, PathBuf);

struct Header {
    content: Bytes,
    blake3: String,
    directives: Vec<Line>,
}

impl Includes {
    /// Searches these folders.
    pub fn new(folders: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        Self::default().with_folders(folders)
    }

    /// Searches other folders, and shares what was read.
    pub fn with_folders(&self, folders: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        Self {
            folders: folders.into_iter().map(|it| it.as_ref().into()).collect(),
            read: self.read.clone(),
        }
    }

    pub(crate) fn has_read(&self, file: FileId) -> bool {
        self.read.lock().unwrap().files.contains(&file)
    }

    pub(crate) fn attach(&self, request: &mut CompileRequest) {
        if ["glsl", "hlsl", "opencl"]
            .iter()
            .any(|it| it.eq_ignore_ascii_case(&request.language))
        {
            if request.file_name.is_empty() {
                request.file_name = "<source>".into();
            }
            let directives = directives_of(&request.file_name, &scan(&request.source));
            self.follow(request, directives);
        }
    }

    /// Says whether the first of them was found.
    pub(crate) fn supply(&self, request: &mut CompileRequest, missing: &[MissingInclude]) -> bool {
        let asked = missing.iter().filter(|it| it.blake3.is_empty());
        let asked = asked
            .filter_map(|it| it.directive.clone())
            .filter(|it| may_ask_for(it, request));
        let asked = asked
            .map(|it| (it.clone(), name_to_path(&it.name)))
            .collect();
        let first = missing.first().and_then(|it| it.directive.as_ref());
        let has_first = |request: &CompileRequest| {
            let mut known = request.includes.iter().flat_map(|it| &it.directives);
            known.any(|it| Some(it) == first)
        };
        let had_first = has_first(request);
        self.follow(request, asked);
        !had_first && has_first(request)
    }

    /// Adds the files that the directives lead to, and all that those name.
    fn follow(&self, request: &mut CompileRequest, mut pending: Vec<Wanted>) {
        let includes = &mut request.includes;
        let mut positions: HashMap<_, _> =
            includes.iter().map(|it| it.name.clone()).zip(0..).collect();
        let mut followed: HashSet<_> = includes
            .iter()
            .flat_map(|it| it.directives.clone())
            .collect();
        while let Some((directive, path)) = pending.pop() {
            let is_new = followed.insert(directive.clone());
            let Some((name, header)) = is_new.then(|| self.find(&directive, &path)).flatten()
            else {
                continue;
            };
            let position = *positions.entry(name).or_insert_with_key(|name| {
                pending.extend(directives_of(name, &header.directives));
                includes.push(Include {
                    name: name.clone(),
                    content: header.content.clone(),
                    blake3: header.blake3.clone(),
                    ..Include::default()
                });
                includes.len() - 1
            });
            includes[position].directives.push(directive);
        }
        twins::mark(request);
    }

    fn find(&self, directive: &IncludeDirective, name: &Path) -> Option<(String, Arc<Header>)> {
        let includer = name_to_path(&directive.includer);
        let beside = includer
            .parent()
            .filter(|_| !directive.angled || name.is_absolute());
        let mut folders = beside
            .into_iter()
            .chain(self.folders.iter().map(PathBuf::as_path));
        folders.find_map(|folder| {
            let path = simplify(&folder.join(name))?;
            let name = path_to_name(&path);
            let Headers { by_name, files } = &mut *self.read.lock().unwrap();
            let header = by_name
                .entry(name.clone())
                .or_insert_with(|| Header::read(&path, files));
            Some((name, header.clone()?))
        })
    }
}

impl Header {
    fn read(path: &Path, files: &mut HashSet<FileId>) -> Option<Arc<Self>> {
        // Opening a pipe could wait for ever.
        let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
        files.insert(FileId::of(&metadata));
        let mut content = Vec::with_capacity(metadata.len() as usize);
        File::open(path).ok()?.read_to_end(&mut content).ok()?;
        Some(Arc::new(Self {
            blake3: blake3::hash(&content).to_string(),
            directives: scan(&content),
            content: content.into(),
        }))
    }
}

fn directives_of(includer: &str, scanned: &[Line]) -> Vec<Wanted> {
    let wanted = |line: &Line| {
        let directive = IncludeDirective {
            name: line.name.clone(),
            includer: includer.into(),
            angled: line.angled,
        };
        (directive, line.path.clone())
    };
    scanned.iter().map(wanted).collect()
}

/// Keeps a server from asking for any file at all: a name that leaves the folders must stand
/// somewhere in what was sent.
fn may_ask_for(directive: &IncludeDirective, request: &CompileRequest) -> bool {
    let IncludeDirective { name, includer, .. } = directive;
    let is_ours =
        *includer == request.file_name || request.includes.iter().any(|it| it.name == *includer);
    let stays = Path::new(name)
        .components()
        .all(|it| matches!(it, Component::Normal(_) | Component::CurDir));
    let contents = request.includes.iter().map(|it| &it.content[..]);
    let mut texts =
        (contents.chain([&request.source[..]])).chain(request.defines.iter().map(String::as_bytes));
    is_ours && (stays || texts.any(|text| memmem::find(text, name.as_bytes()).is_some()))
}

/// Takes out `.` and `folder/..`, so that headers which include each other by such paths keep one
/// name each. After a symbolic link, `..` leads to wherever the link does.
fn simplify(path: &Path) -> Option<PathBuf> {
    let mut simple = PathBuf::new();
    for component in path.components() {
        let is_plain_folder = || {
            simple.file_name().is_some()
                && fs::symlink_metadata(&simple).is_ok_and(|it| it.is_dir())
        };
        match component {
            Component::CurDir => {}
            Component::ParentDir if is_plain_folder() => _ = simple.pop(),
            Component::ParentDir if simple.is_symlink() => {
                simple = fs::canonicalize(simple.join("..")).ok()?;
            }
            other => simple.push(other),
        }
    }
    Some(simple)
}
