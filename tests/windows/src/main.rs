//! The Windows clients under Wine, against a Linux server. `tests/windows/run` builds them and starts this.

mod desk;

use std::{fs, process::ExitCode};

use libtest_mimic::{Arguments, Trial};
use spvc_client::archive::Archive;
use spvc_harness::{Run, tool, wait_until};

use crate::desk::Desk;

const SHADER: &str = "#version 450\n#extension GL_GOOGLE_include_directive : require\n#include <sub/décor.h>\n\
    layout(binding = 0) buffer B { int x; };\nvoid main() { x = value() + 0x0a0d1a0a; }\n";
const HEADER: &str = "#pragma once\n#include \"../base.h\"\nint value() { return BASE; }\n";
const SLANG: &str = "import sub.some_maths;\nRWStructuredBuffer<int> b;\n[shader(\"compute\")] [numthreads(1, 1, 1)] void main() { b[0] = one(); }\n";

/// With `line_end` in each file.
fn project(line_end: &str) -> Desk {
    let desk = Desk::new();
    write_sources(&desk, line_end);
    desk
}

fn write_sources(desk: &Desk, line_end: &str) {
    for (name, text) in [
        ("src/a.comp", SHADER),
        ("src/a.slang", SLANG),
        ("inc/sub/décor.h", HEADER),
        ("inc/base.h", "#define BASE 1\n"),
        (
            "inc/sub/some-maths.slang",
            "public int one() { return 1; }\n",
        ),
    ] {
        desk.write(name, text.replace('\n', line_end));
    }
}

fn a_farm_warms_a_desk() {
    let desk = project("\n");
    let commands = [
        ("spvc-client", "compile src/a.comp -Iinc -o out"),
        ("spvc-client", "compile src/a.comp -Iinc -gVS -o out"),
        ("spvc-glslc", "src/a.comp -Iinc -g -O -o out"),
        (
            "spvc-glslang",
            "-V --quiet src/a.comp -Iinc -gVS --vn a -o out",
        ),
        ("spvc-slangc", "src/a.slang -Iinc -target spirv -o out"),
        ("spvc-slangc", "src/a.slang -Iinc -target spirv -g -o out"),
    ];
    let from_linux = commands.map(|(name, words)| {
        desk.run(name, words).quiet();
        desk.read("out")
    });
    let before = desk.server.stats();
    // As Git checks them out there.
    write_sources(&desk, "\r\n");
    for ((name, words), expected) in commands.into_iter().zip(from_linux) {
        desk.windows(name, &words.replace('/', "\\")).quiet();
        assert!(desk.read("out") == expected, "{name} {words}");
    }
    let after = desk.server.stats();
    assert_eq!(
        (after.compiles, after.front_end_runs),
        (before.compiles, before.front_end_runs)
    );
}

fn paths_may_have_drives_spaces_and_any_case() {
    let (desk, words) = (project("\r\n"), "compile src/a.comp -Iinc -o -");
    let (root, expected) = (desk.root(), desk.spvc_client(words).quiet());
    desk.write(
        "src/b.comp",
        SHADER.replace(
            "<sub/décor.h>",
            &format!(
                "<SUB\\Décor.H>\n#include \"{}\\inc\\sub\\décor.h\"",
                root.replace('~', " ")
            ),
        ),
    );
    desk.windows(
        "spvc-client",
        &format!(r"compile {root}\SRC\B.COMP -I {root}\Inc -o new~é\deep\"),
    )
    .quiet();
    assert_eq!(desk.read("new é/deep/B.COMP.spv"), expected);
    desk.write("inc/base.h", "\n#error stop");
    desk.windows("spvc-glslc", r"src\a.comp -Iinc")
        .exits(1, "inc/base.h:2: error");
}

fn no_output_replaces_an_input_by_another_spelling() {
    let desk = project("\n");
    let before = [desk.read("src/a.comp"), desk.read("inc/base.h")];
    desk.windows(
        "spvc-glslc",
        &format!(r"src\a.comp -Iinc -o {}\SRC\A.comp", desk.root()),
    )
    .exits(1, "is an input");
    desk.windows("spvc-glslang", r"-V src/a.comp -Iinc -o INC\BASE.H")
        .exits(1, "is included by a source");
    desk.windows(
        "spvc-client",
        r"compile src\a.comp -Iinc -o out\a.spv --reflect OUT/A.SPV",
    )
    .exits(2, "written twice");
    assert_eq!([desk.read("src/a.comp"), desk.read("inc/base.h")], before);
}

fn outputs_keep_their_links_or_go_nowhere() {
    let desk = project("\n");
    desk.write("a.spv", "x".repeat(10_000));
    fs::hard_link(desk.path("a.spv"), desk.path("linked.spv")).unwrap();
    desk.write("plain.spv", "old");
    for output in ["a.spv", "plain.spv", "NUL"] {
        desk.windows(
            "spvc-client",
            &format!("compile src/a.comp -Iinc -o {output}"),
        )
        .quiet();
    }
    let expected = desk.module("src/a.comp -Iinc");
    assert!(
        desk.read("linked.spv") == expected
            && desk.read("plain.spv") == expected
            && !desk.path("NUL").exists()
    );
}

fn standard_streams_are_binary() {
    let desk = project("\n");
    let expected = desk.spvc_glslc("src/a.comp -Iinc -o -").quiet();
    assert!(expected.windows(4).any(|it| it == b"\n\x1a\r\n"));
    assert_eq!(
        desk.windows("spvc-glslc", "src/a.comp -Iinc -o -").quiet(),
        expected
    );
    desk.write("a.spv", &expected);
    let mut piped = desk.windows_command("spvc-client", "compile - -x spirv -o -");
    assert_eq!(
        Run::of(piped.stdin(fs::File::open(desk.path("a.spv")).unwrap())).quiet(),
        expected
    );
}

fn response_files_keep_their_backslashes() {
    let desk = project("\n");
    let text = "src\\a.comp\r\n-Iinc -o \"new é\\a b.spv\"\r\n";
    let wide = Vec::from_iter(
        format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes),
    );
    for (name, before, contents) in [
        ("spvc-glslc", "-O", text.as_bytes()),
        ("spvc-glslang", "-V100", &wide),
        ("spvc-client", "compile", &wide),
    ] {
        desk.write("words.rsp", contents);
        desk.windows(name, &format!("{before} @words.rsp")).ok();
        fs::remove_file(desk.path("new é/a b.spv")).unwrap();
    }
}

fn ninja_reads_the_depfiles() {
    let desk = project("\r\n");
    // The folder has a space and an accent.
    let inc = format!("\"{}\\inc\"", desk.root().replace('~', " "));
    desk.write(
        "spvc.toml",
        "[[compile]]\nsources = ['src\\*.comp']\ninclude-dirs = ['inc']\n",
    );
    let commands = [
        format!("spvc-glslc src\\a.comp -I{inc} -MD -MF $out.d -o $out"),
        format!("spvc-glslang -V src\\a.comp -I{inc} --depfile $out.d -o $out"),
        format!("spvc-slangc src\\a.slang -I{inc} -target spirv -depfile $out.d -o $out"),
        "spvc-client build .\\spvc.toml --archive $out --depfile $out.d".into(),
    ];
    let rule = |(number, command)| {
        format!(
            "rule r{number}\n  command = {command}\n  description = Making\n  depfile = $out.d\nbuild out\\{number}: r{number}\n"
        )
    };
    desk.write(
        "build.ninja",
        commands.iter().enumerate().map(rule).collect::<String>(),
    );
    let ninja = || {
        Run::of(&mut desk.wine(&tool("windows-ninja/bin/ninja.exe")))
            .ok()
            .stdout
            .matches("Making")
            .count()
    };
    assert_eq!([ninja(), ninja()], [4, 0]);
    Archive::read(&desk.read("out/3"))
        .unwrap()
        .module("src/a.comp", &[])
        .unwrap();
    let time = |name: &str| fs::metadata(desk.path(name)).unwrap().modified().unwrap();
    for (header, text, users) in [
        ("inc/base.h", "#define BASE 2", 3),
        (
            "inc/sub/some-maths.slang",
            "public int one() { return 2; }",
            1,
        ),
    ] {
        // File times are coarse, so the header may need several writes to become newer than the outputs.
        wait_until("the header is newer", || {
            desk.write(header, text);
            (0..4)
                .all(|it| time(header) > time(&format!("out/{it}")))
                .then_some(())
        });
        assert_eq!([ninja(), ninja()], [users, 0], "{header}");
    }
}

fn with_no_server_each_says_what_to_set() {
    let desk = project("\n");
    for (name, words, status) in [
        ("spvc-client", "compile src/a.comp", 3),
        ("spvc-glslc", "src/a.comp", 1),
        ("spvc-glslang", "-V src/a.comp", 1),
        ("spvc-slangc", "src/a.slang -o a.spv", 255),
    ] {
        Run::of(desk.windows_command(name, words).env_remove("SPVC_SERVER"))
            .exits(status, "set SPVC_SERVER");
    }
}

fn main() -> ExitCode {
    macro_rules! trials {
        ($($test:ident),* $(,)?) => {
            vec![$(Trial::test(stringify!($test), || {
                $test();
                Ok(())
            })),*]
        };
    }
    let trials = trials![
        a_farm_warms_a_desk,
        paths_may_have_drives_spaces_and_any_case,
        no_output_replaces_an_input_by_another_spelling,
        outputs_keep_their_links_or_go_nowhere,
        standard_streams_are_binary,
        response_files_keep_their_backslashes,
        ninja_reads_the_depfiles,
        with_no_server_each_says_what_to_set,
    ];
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
