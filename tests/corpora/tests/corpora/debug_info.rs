//! Debug info for graphics debuggers: `NonSemantic.Shader.DebugInfo`.

use spvc_drivers::Driver;
use spvc_harness::{Run, corpora, tool};

use crate::fixture::{Fixture, dispatch, slice, storage};

const GLSL: &str = "#version 450\n#extension GL_GOOGLE_include_directive : require\n#include \"in/twice.h\"\n\
    layout(binding = 0) buffer B { int x; };\nvoid main() {\n  for (int turn = 0; turn < 3; turn++) {\n    int before = x;\n    x = twice(before);\n  }\n}\n";
const HLSL: &str = "#include \"in/twice.h\"\nRWStructuredBuffer<int> b;\n[numthreads(1, 1, 1)]\nvoid main() {\n\
    for (int turn = 0; turn < 3; turn++) {\n    int before = b[0];\n    b[0] = twice(before);\n  }\n}\n";

fn project() -> Fixture {
    let fixture = Fixture::new();
    fixture.write("a.comp", GLSL);
    fixture.write("a.hlsl", HLSL);
    fixture.write("a.slang", HLSL);
    fixture.write(
        "in/twice.h",
        "// Très simple\nint twice(int value) { return 2 * value; }\n",
    );
    fixture
}

#[test]
fn a_module_has_its_sources_and_variables_and_still_runs() {
    let fixture = project();
    for source in [
        "a.comp",
        "a.comp -O",
        "a.hlsl --stage compute",
        "a.slang --stage compute",
    ] {
        let text = fixture
            .spvc_client(&format!("disassemble -gVS {source}"))
            .text();
        for wanted in [
            "NonSemantic.Shader.DebugInfo.100",
            "DebugLocalVariable",
            "\"before\"",
            "\"in/twice.h\"",
            "Très simple",
            "turn++",
        ] {
            assert!(text.contains(wanted), "{source} has no {wanted}");
        }
        let module = fixture.module(&format!("-gVS {source}"));
        assert_eq!(
            dispatch(Driver::Lavapipe, &module, 1, vec![storage(0, &[5])]),
            [[40]],
            "{source}"
        );
    }
}

#[test]
fn a_lower_level_or_another_target_gets_less() {
    let fixture = project();
    let text = fixture.spvc_client("disassemble -gV a.comp").text();
    assert!(text.contains("DebugLocalVariable") && !text.contains("turn++"));
    for target in ["--target opengl4.5", "--device VP_ANDROID_baseline_2021"] {
        let text = fixture
            .spvc_client(&format!("disassemble -gVS a.comp {target}"))
            .text();
        assert!(
            text.contains("OpLine") && text.contains("turn++") && !text.contains("NonSemantic"),
            "{target}"
        );
    }
}

#[test]
fn stripping_leaves_no_name_in_it() {
    let fixture = project();
    for options in ["-gV", "-gVS", "-gVS -O", "-gVS --target vulkan1.3"] {
        let text = fixture
            .spvc_client(&format!("disassemble --strip-names a.comp {options}"))
            .text();
        assert!(
            text.contains("OpEntryPoint") && !text.contains("before"),
            "{options}"
        );
    }
}

#[test]
fn a_member_is_in_the_file_that_declares_it() {
    let fixture = project();
    fixture.write(
        "in/twice.h",
        "\n\nstruct Pair { int first,                                    second; };",
    );
    fixture.write(
        "a.comp",
        GLSL.replace("twice(before)", "Pair(before, 1).second")
            .replace("int x;", "int x; Pair pair;"),
    );
    let text = fixture.spvc_client("disassemble -gVS a.comp").text();
    let words = |wanted: &str| {
        Vec::from_iter(
            text.lines()
                .find(|it| it.contains(wanted))
                .unwrap()
                .split_whitespace(),
        )
    };
    let source = words(&format!(
        "DebugSource {} ",
        words("OpString \"in/twice.h\"")[0]
    ))[0];
    let member = words(&format!(
        "DebugTypeMember {} ",
        words("OpString \"second\"")[0]
    ));
    assert_eq!(member[8..10], [source, "%uint_3"]);
}

#[test]
fn a_text_too_long_for_one_string_is_continued() {
    let fixture = project();
    fixture.write("a.comp", format!("{GLSL}// {}the end", "é".repeat(300_000)));
    let text = fixture.spvc_client("disassemble -gVS a.comp").text();
    assert_eq!(
        (
            text.matches("DebugSourceContinued").count(),
            text.matches('é').count()
        ),
        (2, 300_000)
    );
}

#[test]
fn other_projects_get_the_scopes_and_variables_that_glslang_gives() {
    let fixture = Fixture::new();
    for job in slice(corpora::glslang::jobs().unwrap(), 6) {
        let [ours, theirs] = [
            spvc_harness::program("spvc-glslang"),
            tool("shaderc/bin/glslang"),
        ]
        .map(|program| {
            let words = job.iter().filter(|it| *it != "-x");
            Run::of(
                fixture
                    .command(program)
                    .args(words)
                    .args(["-gVS", "-o", "a.spv"]),
            )
            .ok();
            let text = Run::of(fixture.command(tool("shaderc/bin/spirv-dis")).arg("a.spv"))
                .ok()
                .stdout;
            [
                "DebugLocalVariable",
                "DebugGlobalVariable",
                "DebugLexicalBlock",
                "DebugFunction ",
                "DebugLine",
            ]
            .map(|it| text.matches(it).count())
        });
        assert_eq!(ours, theirs, "{job:?}");
    }
}
