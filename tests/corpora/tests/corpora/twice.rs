//! Runs a drop-in and the program that it stands in for, to compare all that they do.

use std::{collections::BTreeMap, fs, path::Path};

use spvc_harness::{Run, program};

use crate::fixture::Fixture;

#[derive(Debug, PartialEq)]
pub(crate) struct Effects {
    pub(crate) code: Option<i32>,
    /// The new files of the working folder, and standard output as `-`. Any byte that is not plain is escaped.
    pub(crate) files: BTreeMap<String, String>,
}

/// Gives what the drop-in did and its messages, and then the same of the real program. Each runs in a new folder that
/// has these files, with the first as its standard input.
pub(crate) fn run_both(
    fixture: &Fixture,
    (drop_in, real): (&str, &Path),
    files: &[(&str, &str)],
    words: &[&str],
) -> [(Effects, String); 2] {
    [&program(drop_in), real].map(|program| {
        let folder = fixture.path("work");
        fs::create_dir(&folder).unwrap();
        files
            .iter()
            .for_each(|(name, text)| fixture.write(&format!("work/{name}"), text));
        let mut command = fixture.command(program);
        if let Some((first, _)) = files.first() {
            command.stdin(fs::File::open(folder.join(first)).unwrap());
        }
        let run = Run::of(command.args(words).current_dir(&folder));
        let shown = |bytes: Vec<u8>| bytes.escape_ascii().to_string();
        let mut written = BTreeMap::from([("-".into(), shown(run.bytes))]);
        for entry in fs::read_dir(&folder).unwrap().flatten() {
            let name = entry.file_name().into_string().unwrap();
            if entry.path().is_file() && files.iter().all(|file| file.0 != name) {
                written.insert(name, shown(fs::read(entry.path()).unwrap()));
            }
        }
        fs::remove_dir_all(folder).unwrap();
        (
            Effects {
                code: run.code,
                files: written,
            },
            run.stderr,
        )
    })
}

/// Asserts that both have the same effects, and gives those.
#[track_caller]
pub(crate) fn same_effects(
    fixture: &Fixture,
    programs: (&str, &Path),
    files: &[(&str, &str)],
    words: &[&str],
) -> Effects {
    let [(ours, our_messages), (theirs, their_messages)] =
        run_both(fixture, programs, files, words);
    let mut names = ours.files.keys().chain(theirs.files.keys());
    let differing = names.find(|it| ours.files.get(*it) != theirs.files.get(*it));
    let start = |it: &Effects| {
        differing
            .and_then(|name| it.files.get(name))
            .map(|it| it[..it.len().min(400)].to_owned())
    };
    assert!(
        ours == theirs,
        "{words:?}: {:?} and {:?}, and {differing:?} differs:\n{:?}\n{:?}\n{our_messages}\n{their_messages}",
        ours.code,
        theirs.code,
        start(&ours),
        start(&theirs),
    );
    ours
}
