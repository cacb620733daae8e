//! Finds includes as the program `glslang` does, and gives them its names.
//!
//! It looks for `"name"` beside each file that is open, from the innermost out. So what a header includes can
//! depend on the way to it. Where it does, the header is sent once for each way, under names that differ.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use super::{
    Header, Includes,
    scan::{Line, scan},
    twins,
};
use crate::{
    file_id::FileId,
    name_to_path, path_to_name,
    proto::{CompileRequest, Include, IncludeDirective},
};

/// Past these the rest is left for the server to ask for, or to refuse.
const MOST_DEPTH: usize = 200;
const MOST_FILES: usize = 20_000;

struct Walk<'a> {
    includes: &'a Includes,
    /// By the name of their includer.
    unscanned: &'a HashMap<String, Vec<Line>>,
    tells_ways_apart: bool,
    /// The folders of the files that are open, with the source's first.
    open: Vec<String>,
    found: Vec<Include>,
    positions: HashMap<(FileId, Vec<Option<FileId>>), usize>,
    names: HashSet<String>,
    /// The names in quotes that are not beside their includers.
    elsewhere: BTreeSet<String>,
}

/// `asked` are directives that the scan has missed. The walk starts again with them, and with any earlier ones.
pub(super) fn attach(
    includes: &Includes,
    request: &mut CompileRequest,
    mut asked: Vec<IncludeDirective>,
) {
    let earlier = request
        .includes
        .extract_if(.., |it| !it.directives.is_empty());
    asked.extend(earlier.flat_map(|it| it.directives));
    let mut unscanned = HashMap::<_, Vec<_>>::new();
    for IncludeDirective {
        name,
        includer,
        angled,
    } in asked
    {
        unscanned.entry(includer).or_default().push(Line {
            path: name_to_path(&name),
            name,
            angled,
        });
    }
    let lines = scan(&request.source);
    let walk = |tells_ways_apart| {
        let mut walk = Walk {
            includes,
            unscanned: &unscanned,
            tells_ways_apart,
            open: Vec::new(),
            found: Vec::new(),
            positions: HashMap::new(),
            names: [request.file_name.clone()].into(),
            elsewhere: BTreeSet::new(),
        };
        walk.enter(&request.file_name, &lines);
        walk
    };
    let found = match walk(false) {
        first if first.depends_on_ways() => walk(true).found,
        first => first.found,
    };
    request.includes.extend(found);
    twins::mark(request);
}

impl Walk<'_> {
    fn enter(&mut self, includer: &str, lines: &[Line]) {
        self.open.push(folder_of(includer).into());
        let more = self.unscanned.get(includer).into_iter().flatten();
        let mut seen = HashSet::new();
        for line in lines
            .iter()
            .chain(more)
            .filter(|it| seen.insert((&it.name, it.angled)))
        {
            let Some((name, header)) = self.find(line) else {
                continue;
            };
            let position = self.position_of(name, &header);
            let directive = IncludeDirective {
                name: line.name.clone(),
                includer: includer.into(),
                angled: line.angled,
            };
            if let Some(include) = position.map(|it| &mut self.found[it]) {
                include.directives.push(directive);
            }
        }
        self.open.pop();
    }

    fn find(&mut self, line: &Line) -> Option<(String, Arc<Header>)> {
        let name = path_to_name(&line.path).replace('\\', "/");
        if line.path.is_absolute() {
            return self.read(name);
        }
        let mut open = self.open.iter().rev().filter(|_| !line.angled);
        let beside = open
            .next()
            .map(|folder| self.read(format!("{folder}/{name}")));
        if let Some(Some(found)) = beside {
            return Some(found);
        }
        let found = open
            .cloned()
            .chain(self.includes.folders.iter().map(path_to_name))
            .find_map(|folder| self.read(format!("{folder}/{name}")));
        self.elsewhere.extend(beside.map(|_| name));
        found
    }

    fn read(&self, name: String) -> Option<(String, Arc<Header>)> {
        let header = self.includes.header(name.clone(), &name_to_path(&name))?;
        Some((name, header))
    }

    /// Enters the header, unless that has been done by a way that is as good.
    fn position_of(&mut self, mut name: String, header: &Header) -> Option<usize> {
        // A link can put one file in two folders.
        let (own, mut way) = (folder_of(&name), Vec::new());
        let outer = self.open.iter().rev().filter(|_| self.tells_ways_apart);
        let folders = [own]
            .into_iter()
            .chain(outer.map(String::as_str))
            .filter(|_| includes_others(header));
        for folder in folders.map(|it| FileId::at(&name_to_path(it))) {
            way.extend((!way.contains(&folder)).then_some(folder));
        }
        let key = (header.file, way);
        if let Some(position) = self.positions.get(&key) {
            return Some(*position);
        } else if self.open.len() > MOST_DEPTH || self.found.len() == MOST_FILES {
            return None;
        }
        while !self.names.insert(name.clone()) {
            name.insert_str(folder_of(&name).len(), "/.");
        }
        let position = self.found.len();
        self.positions.insert(key, position);
        self.found.push(header.as_include(name.clone()));
        self.enter(&name, &header.directives);
        Some(position)
    }

    /// Whether a name that is not beside its includer is beside some header. If none is, each is beside the
    /// source or in the folders to search, by whatever way.
    fn depends_on_ways(&self) -> bool {
        let includers = self.found.iter().filter(|it| {
            self.read(it.name.clone())
                .is_some_and(|it| includes_others(&it.1))
        });
        let folders = BTreeSet::from_iter(includers.map(|it| folder_of(&it.name)));
        folders.iter().any(|folder| {
            self.elsewhere
                .iter()
                .any(|name| self.read(format!("{folder}/{name}")).is_some())
        })
    }
}

fn includes_others(header: &Header) -> bool {
    memchr::memmem::find(&header.content, b"include").is_some()
}

fn folder_of(name: &str) -> &str {
    name.rsplit_once('/').map_or(".", |it| it.0)
}
