//! Writing outputs to streams, links and existing files.

use std::{
    fs,
    os::unix::fs::{MetadataExt, chown},
};

use spvc_harness::Run;

use super::{PLAIN, is_root, shell};
use crate::fixture::Fixture;

/// Calls `check` for each program, with a command line that lacks only the output's name, and the
/// expected module.
fn for_each_program(check: impl Fn(&Fixture, &str, &[u8])) {
    for command in [
        "$glslc a.comp -o",
        "$client compile a.comp -o",
        "$client compile --keep-unchanged a.comp -o",
    ] {
        let fixture = Fixture::new();
        fixture.write("a.comp", PLAIN);
        check(
            &fixture,
            command,
            &shell(&fixture, &format!("{command} -")).quiet(),
        );
    }
}

#[test]
fn a_descriptor_is_added_to() {
    for_each_program(|fixture, compile, module| {
        let expected = [b"before\n", module, b"after\n"].concat();
        shell(fixture, "ln -s /dev/stdout link").quiet();
        for script in [
            format!("echo before >log; {{ {compile} /dev/stdout; echo after; }} >>log"),
            format!("{{ echo before; {compile} link; echo after; }} >log"),
            format!("exec 7>log; echo before >&7; {compile} /dev/fd/7; echo after >&7"),
            format!("exec >>log; : >log; echo before; {compile} /proc/$$/fd/1; echo after"),
            format!("{{ echo before; {compile} /dev/stderr 2>&1; echo after; }} | cat >log"),
            format!(
                "mkfifo pipe; {{ echo before; cat pipe; echo after; }} >log & {compile} pipe; wait"
            ),
        ] {
            shell(fixture, &script).quiet();
            assert_eq!(fixture.read("log"), expected, "{script}");
        }
        // Each of these descriptors is closed, or is one that the program opened for itself.
        for number in 3..12 {
            let script = format!("{compile} /dev/fd/{number} {number}>&-");
            shell(fixture, &script).exits(1, "cannot");
        }
    });
}

#[test]
fn the_server_announces_itself_to_a_pipe_and_leaves_it() {
    let script = r#"mkfifo pipe
        "${client%/*}/spvc-server" --listen 127.0.0.1:0 --cache-disk-size 0 --workers 1 --announce-file pipe &>log &
        timeout 60 cat pipe; kill $!; wait; test -p pipe"#;
    assert!(
        shell(&Fixture::new(), script)
            .text()
            .starts_with("http://127.0.0.1:")
    );
}

#[test]
fn a_link_is_followed_even_to_nothing() {
    for_each_program(|fixture, compile, module| {
        shell(
            fixture,
            "mkdir in; ln -s in/second first; ln -s ../made in/second; ln -s loop loop",
        )
        .quiet();
        shell(fixture, &format!("{compile} first")).quiet();
        assert_eq!(fixture.read("made"), module);
        shell(fixture, &format!("{compile} loop")).exits(1, "symbolic links");
        shell(fixture, "test -L first -a -L in/second -a -L loop").quiet();
    });
}

#[test]
fn an_existing_file_keeps_its_mode_owner_and_hard_links() {
    for_each_program(|fixture, compile, module| {
        for (before, mode) in [
            ("", "640"),
            ("echo old >out; chmod 666 out", "666"),
            ("echo old >out; chmod 751 out", "751"),
            ("seq 999 >out; chmod 600 out; ln out twin", "600"),
        ] {
            let script = format!("umask 027\n{before}\n{compile} out; stat -c %a out");
            assert_eq!(shell(fixture, &script).text().trim(), mode);
            assert_eq!(fixture.read("out"), module);
        }
        assert_eq!(fixture.read("twin"), module);

        // Only root can change a file's owner. Under root, this writes both with and without that
        // right.
        let owner = || {
            fs::metadata(fixture.path("theirs"))
                .map(|it| (it.uid(), it.gid()))
                .unwrap()
        };
        shell(fixture, "echo old >theirs; chmod 666 theirs").quiet();
        let another = is_root(fixture).then_some(12345);
        chown(fixture.path("theirs"), another, another).unwrap();
        let before = owner();
        Run::of(
            fixture
                .command(spvc_harness::program("spvc-glslc"))
                .args(["-S", "a.comp", "-o", "theirs"]),
        )
        .quiet();
        assert_eq!(owner(), before);
        shell(fixture, &format!("{compile} theirs")).quiet();
        assert_eq!((owner(), &fixture.read("theirs")[..]), (before, module));
    });
}

#[test]
fn the_files_permission_decides_and_not_the_folders() {
    for_each_program(|fixture, compile, module| {
        shell(
            fixture,
            "mkdir shut; echo old | tee shut/out >kept; chmod a-w shut kept",
        )
        .quiet();
        shell(fixture, &format!("{compile} shut/out")).quiet();
        assert_eq!(fixture.read("shut/out"), module);
        shell(fixture, &format!("{compile} shut/new")).exits(1, "Permission denied");
        shell(fixture, &format!("{compile} kept")).exits(1, "Permission denied");
        assert_eq!(fixture.text("kept"), "old\n");
        shell(fixture, "chmod u+w shut").quiet();
    });
}

#[test]
fn a_write_that_is_cut_short_leaves_nothing_that_looks_fresh() {
    for_each_program(|fixture, compile, _| {
        let stores: String = (0..99).map(|n| format!("x[{n}] = {n};")).collect();
        let block = "layout(binding = 0) buffer B { int x[]; };";
        fixture.write(
            "a.comp",
            format!("#version 450\n{block} void main() {{ {stores} }}"),
        );
        shell(fixture, "mkdir out; cd out; echo old | tee alone >linked; ln linked twin; touch -d 2001-01-01 *").quiet();
        for name in ["new", "alone", "linked"] {
            // Past 1 KiB, a write fails and a signal ends the program.
            let run = shell(fixture, &format!("ulimit -c 0 -f 1; {compile} out/{name}"));
            assert_ne!(run.code, Some(0));
        }
        assert_eq!(shell(fixture, "ls -A out").text(), "alone\nlinked\ntwin\n");
        assert_eq!(
            shell(
                fixture,
                "cat out/alone out/linked; find out -type f -newermt 2002-01-01"
            )
            .text(),
            "old\nold\n"
        );
    });
}

#[test]
fn the_module_is_written_only_if_its_reflection_is() {
    let fixture = Fixture::new();
    fixture.write("a.comp", PLAIN);
    fixture
        .spvc_client("compile a.comp --reflect /dev/full")
        .exits(1, "No space left");
    assert!(!fixture.path("a.comp.spv").exists());
}
