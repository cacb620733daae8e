//! Finds the files that a shader includes.
//!
//! There is no preprocessor here. Every `#include` that names a file outright is followed, whatever
//! conditional it stands in, and the server asks for the rest.

mod nested;
mod scan;
mod twins;

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    fs::{self, File},
    io::Read,
    path::{Component, Path, PathBuf},
    sync::{Arc, Mutex},
};

use bytes::Bytes;
use memchr::memmem;

use self::scan::{Line, scan, scan_imports};
use crate::{
    file_id::FileId,
    name_to_path, path_to_name,
    proto::{CompileRequest, Include, IncludeDirective, MissingInclude},
};

/// Where to look for includes: for `"name"` beside the includer, and then for both kinds in these
/// folders, in order. A module that Slang imports is looked for as `"name"` is. With the shader option
/// `glslang_defaults`, `"name"` is also looked for beside the files that include the includer.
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
    file: FileId,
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
        if !["glsl", "hlsl", "opencl", "slang"]
            .iter()
            .any(|it| is_in(request, it))
        {
            return;
        }
        if request.file_name.is_empty() {
            request.file_name = "<source>".into();
        }
        if is_for_glslang(request) {
            return nested::attach(self, request, Vec::new());
        }
        let mut directives = directives_of(&request.file_name, &scan(&request.source));
        if is_in(request, "slang") {
            directives.extend(directives_of(
                &request.file_name,
                &scan_imports(&request.source),
            ));
        }
        self.follow(request, directives);
    }

    /// Says whether the first of them was found. In Slang any will do, since they are one module's names.
    pub(crate) fn supply(&self, request: &mut CompileRequest, missing: &[MissingInclude]) -> bool {
        let asked = missing.iter().filter(|it| it.blake3.is_empty());
        let asked = asked
            .filter_map(|it| it.directive.clone())
            .filter(|it| may_ask_for(it, request));
        let asked = Vec::from_iter(asked);
        let needed = missing.iter().take(if is_in(request, "slang") {
            missing.len()
        } else {
            1
        });
        let count_known = |request: &CompileRequest| {
            let known = request.includes.iter().flat_map(|it| &it.directives);
            known
                .filter(|&known| {
                    needed
                        .clone()
                        .any(|it| it.directive.as_ref() == Some(known))
                })
                .count()
        };
        let known_before = count_known(request);
        match is_for_glslang(request) {
            true => nested::attach(self, request, asked),
            false => self.follow(request, asked.into_iter().map(wanted).collect()),
        }
        count_known(request) > known_before
    }

    /// Adds the files that the directives lead to, and all that those name.
    fn follow(&self, request: &mut CompileRequest, mut pending: Vec<Wanted>) {
        let has_imports = is_in(request, "slang");
        let searches_itself = has_imports || is_in(request, "opencl");
        let includes = &mut request.includes;
        let mut positions: HashMap<_, _> =
            includes.iter().map(|it| it.name.clone()).zip(0..).collect();
        let mut followed: HashSet<_> = includes
            .iter()
            .flat_map(|it| it.directives.clone())
            .collect();
        while let Some((directive, mut path)) = pending.pop() {
            // Slang takes either separator on any system.
            if has_imports && directive.name.contains('\\') {
                path = directive.name.replace('\\', "/").into();
            }
            let is_new = followed.insert(directive.clone());
            let Some((name, header)) = is_new.then(|| self.find(&directive, &path)).flatten()
            else {
                continue;
            };
            let position = *positions.entry(name).or_insert_with_key(|name| {
                pending.extend(directives_of(name, &header.directives));
                if has_imports {
                    pending.extend(directives_of(name, &scan_imports(&header.content)));
                }
                includes.push(header.as_include(name.clone()));
                includes.len() - 1
            });
            includes[position].directives.push(directive);
        }
        match searches_itself.then(|| self.shadowing(request, &followed)) {
            Some(more) if !more.is_empty() => self.follow(request, more),
            _ => twins::mark(request),
        }
    }

    /// When clang or Slang finds no file for a `"name"` that a macro has given, it takes that for `<name>`, and the
    /// server cannot ask. So each file that has such a name beside it must be known to have.
    fn shadowing(
        &self,
        request: &CompileRequest,
        followed: &HashSet<IncludeDirective>,
    ) -> Vec<Wanted> {
        let stated = request.includes.iter().flat_map(|it| &it.directives);
        let names = BTreeSet::from_iter(stated.filter(|it| it.angled).map(|it| &it.name));
        let includers = request
            .includes
            .iter()
            .map(|it| &it.name)
            .chain([&request.file_name]);
        let quoted = includers.flat_map(|includer| {
            names.iter().map(|name| {
                wanted(IncludeDirective {
                    name: name.to_string(),
                    includer: includer.clone(),
                    angled: false,
                })
            })
        });
        let beside = self.with_folders([""; 0]);
        quoted
            .filter(|(it, path)| !followed.contains(it) && beside.find(it, path).is_some())
            .collect()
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
            Some((name.clone(), self.header(name, &path)?))
        })
    }

    fn header(&self, name: String, path: &Path) -> Option<Arc<Header>> {
        let Headers { by_name, files } = &mut *self.read.lock().unwrap();
        by_name
            .entry(name)
            .or_insert_with(|| Header::read(path, files))
            .clone()
    }
}

impl Header {
    fn read(path: &Path, files: &mut HashSet<FileId>) -> Option<Arc<Self>> {
        // Opening a pipe could wait for ever.
        let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
        let file = FileId::of(path, &metadata)?;
        files.insert(file);
        let mut content = Vec::with_capacity(metadata.len() as usize);
        File::open(path).ok()?.read_to_end(&mut content).ok()?;
        Some(Arc::new(Self {
            file,
            blake3: blake3::hash(&content).to_string(),
            directives: scan(&content),
            content: content.into(),
        }))
    }

    fn as_include(&self, name: String) -> Include {
        Include {
            name,
            content: self.content.clone(),
            blake3: self.blake3.clone(),
            ..Include::default()
        }
    }
}

fn is_for_glslang(request: &CompileRequest) -> bool {
    request
        .shader
        .as_ref()
        .is_some_and(|it| it.glslang_defaults)
}

fn is_in(request: &CompileRequest, language: &str) -> bool {
    request.language.eq_ignore_ascii_case(language)
}

fn wanted(directive: IncludeDirective) -> Wanted {
    let path = name_to_path(&directive.name);
    (directive, path)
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
    let stays = Path::new(&name.replace('\\', "/"))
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
