//! No output replaces an input or another output.

use std::{fs, os::unix::fs::symlink};

use super::{PLAIN, including, shell};
use crate::fixture::Fixture;

const HEADER: &str = "// Written by hand.\n";

fn project() -> Fixture {
    let fixture = Fixture::new();
    fixture.write("b.frag", including("\"b.frag.h\""));
    fixture.write("b.frag.h", "#if 0\n#include \"lib/unused.h\"\n#endif\n");
    fixture.write("lib/unused.h", HEADER);
    fixture.write("a.comp", PLAIN);
    fixture.write("other/a.comp", PLAIN);
    fixture.write("computed.comp", including("NAME"));
    fixture.write("a.comp.h", HEADER);
    fixture.write("token", "secret");
    fs::hard_link(fixture.path("a.comp"), fixture.path("hard")).unwrap();
    fs::hard_link(fixture.path("b.frag.h"), fixture.path("hard.h")).unwrap();
    for (target, link) in [
        ("a.comp", "soft"),
        ("lib", "folder"),
        ("unmade", "dangling"),
    ] {
        symlink(target, fixture.path(link)).unwrap();
    }
    fixture
}

/// Checks that each command fails with the given message, and changes no existing file.
#[track_caller]
fn refused(fixture: &Fixture, code: i32, complaint: &str, commands: &[&str]) {
    shell(
        fixture,
        "find . -type f ! -name sums -exec cksum {} + >sums",
    )
    .quiet();
    for command in commands {
        shell(fixture, command).exits(code, complaint);
        let sums = shell(fixture, "cut -d' ' -f3 sums | xargs cksum").text();
        assert_eq!(sums, fixture.text("sums"), "{command}");
    }
}

#[test]
fn a_source_is_safe_by_any_name() {
    let fixture = project();
    for output in [
        "hard",
        "soft",
        "lib/../a.comp",
        "absent/../a.comp",
        "/dev/stdout >>a.comp",
        "- >>a.comp",
    ] {
        let client = ["-o", "--reflect", "--depfile"]
            .map(|it| format!("$client compile a.comp {it} {output}"));
        refused(
            &fixture,
            2,
            "is an input",
            &client.each_ref().map(String::as_str),
        );
        let glslc =
            ["-o", "-E -o", "-M -o", "-MD -MF"].map(|it| format!("$glslc a.comp {it} {output}"));
        refused(
            &fixture,
            1,
            "is an input",
            &glslc.each_ref().map(String::as_str),
        );
    }
    refused(
        &fixture,
        2,
        "is an input",
        &[
            "$client compile - -x glsl --stage comp -o a.comp <a.comp",
            "$client compile a.comp --token-file token -o token",
            "SPVC_TOKEN_FILE=token $client fetch 00 -o token",
        ],
    );
}

#[test]
fn an_include_is_safe_whichever_source_names_it_and_however() {
    let fixture = project();
    refused(
        &fixture,
        2,
        "is included",
        &[
            "$client compile b.frag --format c",
            "$client compile b.frag --keep-unchanged -o hard.h",
            "$client compile b.frag --reflect folder/unused.h",
            "$client compile b.frag --depfile b.frag.h",
            r#"$client compile computed.comp -DNAME='"a.comp.h"' -o a.comp.h"#,
            r#"$client compile a.comp computed.comp -DNAME='"a.comp.h"' --format c"#,
        ],
    );
    assert!(!fixture.path("b.frag.spv").exists());
    symlink("a.comp.h", fixture.path("a.comp.spv")).unwrap();
    refused(
        &fixture,
        1,
        "is included",
        &[
            "$glslc b.frag -mfmt=c -o b.frag.h",
            "$glslc b.frag -E -o lib/unused.h",
            "$glslc b.frag -MD -MF hard.h",
            r#"$glslc -c a.comp computed.comp -DNAME='"a.comp.h"'"#,
        ],
    );
}

#[test]
fn two_outputs_never_share_a_file() {
    let fixture = project();
    refused(
        &fixture,
        2,
        "written twice",
        &[
            "$client compile a.comp -o dangling --reflect unmade",
            "$client compile a.comp -o lib/new/x --reflect folder/new/x",
            "$client compile a.comp -o new/../x --depfile x",
            "$client compile a.comp -o hard.h --depfile b.frag.h",
            "$client compile a.comp -o - --reflect /dev/stdout",
            "$client compile a.comp -o token --reflect - >>token",
        ],
    );
    refused(
        &fixture,
        1,
        "written twice",
        &[
            "$glslc -c a.comp other/a.comp",
            "$glslc a.comp -MD -MF ./a.spv",
        ],
    );
    shell(
        &fixture,
        "$client compile a.comp -o /dev/null --reflect /dev/null",
    )
    .quiet();
    shell(
        &fixture,
        "$glslc -c a.comp a.comp; $glslc -E a.comp other/a.comp >text",
    )
    .quiet();
    assert_eq!(fixture.text("text").matches("main").count(), 2);
}

#[test]
fn a_build_spares_its_manifest_and_every_jobs_inputs() {
    let fixture = project();
    let first = "[[compile]]\nsources = ['a.comp']\n";
    let second = "[[compile]]\nsources = ['computed.comp']\ndefines = { NAME = '\"a.comp.h\"' }\n";
    for (line, options, complaint) in [
        ("output = 'a.comp.h'", "", "is included"),
        ("reflect = 'a.comp.h'", "--keep-going", "is included"),
        ("", "--report a.comp.h", "is included"),
        ("", "--report spvc.toml", "is an input"),
        ("", "--report hard", "is an input"),
        ("output = 'x'", "--report ./x", "written twice"),
    ] {
        fixture.write("spvc.toml", format!("{first}{line}\n{second}"));
        refused(
            &fixture,
            2,
            complaint,
            &[&format!("$client build spvc.toml {options}")],
        );
    }
    // A file that no job includes is an output like any other.
    fixture.write(
        "spvc.toml",
        format!("{first}output = 'lib/unused.h'\n{second}"),
    );
    fixture.spvc_client("build -q spvc.toml").quiet();
    assert!(fixture.text("lib/unused.h").contains("unused_spv[]"));
}
