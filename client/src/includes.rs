//! Finds the files that a shader includes.
//!
//! There is no preprocessor here. Every `#include` that names a file outright is followed, whatever
//! conditional it stands in, and the server asks for the rest.

use std::{
    collections::{HashMap, HashSet},
    fs::{self, File},
    io::Read,
    path::{Component, Path, PathBuf},
    sync::{Arc, Mutex},
};

use bytes::Bytes;
use memchr::memmem;

use crate::proto::{CompileRequest, Include, IncludeDirective, MissingInclude};

/// Where to look for includes: for `"name"` beside the includer, and then for both kinds in these
/// folders, in order.
///
/// It reads each file once, so what is sent is what was hashed, and all the jobs of a build see one
/// version. Clones share what was read. Make a new one for each build.
#[derive(Clone, Default)]
pub struct Includes {
    folders: Arc<[PathBuf]>,
    read: Arc<Mutex<HashMap<String, Option<Arc<Header>>>>>,
}

struct Header {
    content: Bytes,
    blake3: String,
    /// Each name, and whether it is in angle brackets.
    directives: Vec<(String, bool)>,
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

    pub(crate) fn attach(&self, request: &mut CompileRequest) {
        if ["glsl", "hlsl"]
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
        let asked = asked.collect();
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
    fn follow(&self, request: &mut CompileRequest, mut pending: Vec<IncludeDirective>) {
        let includes = &mut request.includes;
        let mut positions: HashMap<_, _> =
            includes.iter().map(|it| it.name.clone()).zip(0..).collect();
        let mut followed: HashSet<_> = includes
            .iter()
            .flat_map(|it| it.directives.clone())
            .collect();
        while let Some(directive) = pending.pop() {
            let is_new = followed.insert(directive.clone());
            let Some((name, header)) = is_new.then(|| self.find(&directive)).flatten() else {
                continue;
            };
            let position = *positions.entry(name).or_insert_with_key(|name| {
                pending.extend(directives_of(name, &header.directives));
                includes.push(Include {
                    name: name.clone(),
                    content: header.content.clone(),
                    blake3: header.blake3.clone(),
                    directives: Vec::new(),
                });
                includes.len() - 1
            });
            includes[position].directives.push(directive);
        }
    }

    fn find(&self, directive: &IncludeDirective) -> Option<(String, Arc<Header>)> {
        let name = Path::new(&directive.name);
        let beside = Path::new(&directive.includer).parent();
        let beside = beside.filter(|_| !directive.angled || name.is_absolute());
        let mut folders = beside
            .into_iter()
            .chain(self.folders.iter().map(PathBuf::as_path));
        folders.find_map(|folder| {
            let path = simplify(&folder.join(name))?;
            let mut read = self.read.lock().unwrap();
            let header = read
                .entry(path.clone())
                .or_insert_with_key(|path| Header::read(path));
            Some((path, header.clone()?))
        })
    }
}

impl Header {
    fn read(path: &str) -> Option<Arc<Self>> {
        // Opening a pipe could wait for ever.
        let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
        let mut content = Vec::with_capacity(metadata.len() as usize);
        File::open(path).ok()?.read_to_end(&mut content).ok()?;
        Some(Arc::new(Self {
            blake3: blake3::hash(&content).to_string(),
            directives: scan(&content),
            content: content.into(),
        }))
    }
}

fn scan(text: &[u8]) -> Vec<(String, bool)> {
    let directive = |at: usize| {
        text[..at].trim_ascii_end().strip_suffix(b"#")?;
        let (&opening, rest) = text[at + "include".len()..]
            .trim_ascii_start()
            .split_first()?;
        let closing = match opening {
            b'"' => b'"',
            b'<' => b'>',
            _ => return None,
        };
        let length = rest
            .iter()
            .take(4096)
            .position(|&it| it == closing || it == b'\n')?;
        Some((
            str::from_utf8(&rest[..length]).ok()?.to_owned(),
            opening == b'<',
        ))
    };
    memmem::find_iter(text, "include")
        .filter_map(directive)
        .collect()
}

fn directives_of(includer: &str, scanned: &[(String, bool)]) -> Vec<IncludeDirective> {
    let directive = |(name, angled): &(String, bool)| IncludeDirective {
        name: name.clone(),
        includer: includer.into(),
        angled: *angled,
    };
    scanned.iter().map(directive).collect()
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
fn simplify(path: &Path) -> Option<String> {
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
    simple.into_os_string().into_string().ok()
}
