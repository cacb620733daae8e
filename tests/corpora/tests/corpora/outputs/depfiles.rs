//! Depfiles, as the real Make and Ninja read them.

use std::{
    fs::{self, File},
    time::{Duration, UNIX_EPOCH},
};

use spvc_harness::{Run, program};

use super::{PLAIN, including};
use crate::fixture::Fixture;

/// Names that both Make and Ninja read correctly.
const FOR_BOTH: [&str; 14] = [
    "a b",
    "a#b",
    "a$b",
    "$(shell touch RAN)",
    "a:b",
    "a%b",
    "a=b",
    "a!=touch RAN",
    "=a",
    "~",
    "a[1]",
    "(a) é",
    r"a\b",
    r"a\ b",
];
/// Names that Ninja's syntax cannot express, so it may rebuild every time.
const FOR_MAKE: [&str; 8] = [
    "a|b",
    "a'b",
    "a\"b",
    "a&b",
    "`touch RAN`",
    "a\tb",
    "decoy*",
    "deco[xy]",
];

fn set_time(fixture: &Fixture, name: &str, days_ahead: u64) {
    // The file system's clock is coarse, and /dev/null may be as new as the machine.
    let now = UNIX_EPOCH.elapsed().unwrap().as_secs() / 86400;
    let time = UNIX_EPOCH + Duration::from_secs((now + days_ahead) * 86400);
    File::open(fixture.path(name))
        .unwrap()
        .set_modified(time)
        .unwrap();
}

/// Whether the tool would build `target` when nothing has changed, after `decoy/a.h` has, and after
/// each of `inputs` has.
fn rebuilds(fixture: &Fixture, tool: &str, target: &str, inputs: &[String]) -> Vec<bool> {
    fixture.write(
        "Makefile",
        "all: $(wildcard *.spv)\ninclude rule\n%.spv:\n\t@echo BUILDS\n",
    );
    let escaped = target
        .replace('$', "$$")
        .replace(' ', "$ ")
        .replace(':', "$:");
    let rule =
        "rule r\n  command = true\n  description = BUILDS\n  depfile = rule\n  generator = 1";
    fixture.write("build.ninja", format!("{rule}\nbuild {escaped}: r\n"));
    set_time(fixture, target, 2);
    let builds = || {
        let run = Run::of(fixture.command(tool).arg("-n"));
        assert!(
            run.code == Some(0) && !fixture.path("RAN").exists(),
            "{inputs:?}: {run:?}"
        );
        run.stdout.contains("BUILDS")
    };
    let mut found = vec![builds()];
    for name in ["decoy/a.h"]
        .into_iter()
        .chain(inputs.iter().map(String::as_str))
    {
        set_time(fixture, name, 3);
        found.push(builds());
        set_time(fixture, name, 0);
    }
    found
}

#[test]
fn make_and_ninja_follow_every_file_and_run_nothing() {
    let fixture = Fixture::new();
    fixture.write("decoy/a.h", "");
    for (index, folder) in FOR_BOTH.iter().chain(&FOR_MAKE).enumerate() {
        let inputs = ["a.comp", "a.h"].map(|name| format!("{folder}/{name}"));
        fixture.write(&inputs[0], including("\"a.h\""));
        fixture.write(&inputs[1], "");
        let (name, words) = [
            ("spvc-glslc", "-MD -MF rule"),
            ("spvc-client", "compile --depfile rule"),
        ][index % 2];
        let mut command = fixture.command(program(name));
        Run::of(
            command
                .args(words.split(' '))
                .args([&inputs[0], "-o", "a.spv"]),
        )
        .quiet();
        let exact = [false, false, true, true];
        assert_eq!(
            rebuilds(&fixture, "make", "a.spv", &inputs),
            exact,
            "{folder}"
        );
        let ninja = rebuilds(&fixture, "ninja", "a.spv", &inputs);
        let from = if FOR_BOTH.contains(folder) { 0 } else { 2 };
        assert_eq!(ninja[from..], exact[from..], "{folder}");
    }
}

#[test]
fn a_target_is_escaped_too() {
    let fixture = Fixture::new();
    fixture.write("decoy/a.h", "");
    fixture.write("a.comp", PLAIN);
    for target in [
        "a%b.spv",
        "a=b,(c)%.spv",
        "a!=touch${IFS}RAN.spv",
        "a#$b.spv",
    ] {
        let mut command = fixture.command(program("spvc-glslc"));
        Run::of(command.args(["-MD", "-MF", "rule", "a.comp", "-o", target])).quiet();
        let inputs = ["a.comp".into()];
        assert_eq!(
            rebuilds(&fixture, "make", target, &inputs),
            [false, false, true],
            "{target}"
        );
        assert!(rebuilds(&fixture, "ninja", target, &inputs)[2], "{target}");
        fs::remove_file(fixture.path(target)).unwrap();
    }
}

#[test]
fn what_cannot_be_escaped_is_refused_before_anything_is_written() {
    let fixture = Fixture::new();
    fixture.write("a.comp", including("<a.h>"));
    for folder in ["a;touch>RAN;b", "a\nb", r"a\=b"] {
        fixture.write(&format!("{folder}/a.h"), "");
        for (name, words) in [
            ("spvc-glslc", "-MD -MF rule"),
            ("spvc-client", "compile --depfile rule"),
        ] {
            let mut command = fixture.command(program(name));
            command
                .args(words.split(' '))
                .args(["a.comp", "-o", "a.spv", "-I", folder]);
            Run::of(&mut command).exits(1, &format!("cannot name {:?}", format!("{folder}/a.h")));
            assert!(!fixture.path("rule").exists() && !fixture.path("a.spv").exists());
        }
    }
}
