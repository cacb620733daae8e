use super::*;

struct Files<'a>(&'a [(&'a str, &'a str)]);

impl Surroundings for Files<'_> {
    fn include(&mut self, include: Include) -> Option<Header> {
        let (name, text) = self.0.iter().find(|(name, _)| *name == include.name)?;
        Some(Header {
            file: file(name, text),
            identity: name.to_string(),
            has_only_good_tokens: false,
        })
    }

    fn predefined(&mut self, name: &str, _: Option<Version>) -> Predefined {
        match name {
            "VULKAN" => Predefined::Value(100),
            "GL_new" => Predefined::Withheld,
            _ => Predefined::Absent,
        }
    }

    fn stage_pragma(&mut self, _: &str, _: SourceLocation) {}
}

fn file(name: &str, text: &str) -> File {
    File {
        name: name.into(),
        text: text.to_owned().into(),
    }
}

fn run(source: &str, defines: &[&str], files: &[(&str, &str)]) -> Result<Program, Error> {
    let options = Options {
        is_hlsl: true,
        defines: &defines.iter().map(|it| it.to_string()).collect::<Vec<_>>(),
        ..Options::default()
    };
    preprocess(file("main", source), options, &mut Files(files))
}

fn text(source: &str, defines: &[&str], files: &[(&str, &str)]) -> String {
    let program = run(source, defines, files).unwrap();
    program.preamble + str::from_utf8(&program.text).unwrap()
}

#[test]
fn comments_spacing_and_line_ends_make_no_difference() {
    for source in [
        "a b;\nc \"x  // y\"",
        "\u{feff}\r\n  a/* é\r\n */\tb; // z \\\r\n more\r\n\r\nc \"x  // y\"\r\n",
        "a \\\nb;\r#if 0\n/*\n#endif */ \"/*\"\n#endif\nc  \"x  // y\" /* *\\\n/",
    ] {
        assert_eq!(text(source, &[], &[]), "a b;\nc \"x  // y\"\n");
    }
}

#[test]
fn only_the_macros_that_the_program_can_reach_are_kept() {
    let source = "#define A B\n#define C D\n#ifdef E\nA;\n#endif\n#undef C";
    let defines = ["D=4", "E", "B=1", "B=2"];
    assert_eq!(
        text(source, &defines, &[]),
        "#define B 2\n#define A B\nA;\n"
    );

    let source = "#define JOIN(a, b) a##b\nJOIN(SIZE_, X)";
    let kept = text(source, &["SIZE_X=N", "SIZE_Y=2", "N=1"], &[]);
    assert_eq!(kept, format!("#define N 1\n#define SIZE_X N\n{source}\n"));

    let conflict = "#define A 1\n#define A 2\n";
    assert_eq!(text(conflict, &[], &[]), conflict);
}

#[test]
fn conditions_follow_c() {
    let macros = "#define ADD(a, b) ((a) + (b))\n#define CALL ADD\n#define NONE() 3\n";
    for condition in [
        "1 + 2 * 3 == 7 && 8 - 2 - 1 == 5",
        "CALL(ADD(1, 2), (3)) == 6 && NONE() == 3",
        "!UNKNOWN && defined ADD && !defined(UNKNOWN)",
        "0x10 >> 1 == 010 && -1 < 0 && ~0 == -1 && (1 << 40) == 0",
        "VULKAN == 100 && !defined GL_ES && __LINE__ == 4",
        "'a' == 97 && 0b11 == 3L",
    ] {
        let source = format!("{macros}#if {condition}\nyes\n#elif 1 / 0\n#else\nno\n#endif");
        assert_eq!(text(&source, &[], &[]), "yes\n#\n", "{condition}");
    }
}

#[test]
fn a_source_that_is_left_to_glslang_keeps_every_byte_and_define() {
    let files = [("h", "#pragma once\r\nin h")];
    let source =
        "#ifdef GL_new\n09\n#include \"dead\"\n#endif\n#include \"h\"\n#include \"h\"\nend // c";
    let expected = "#define UNUSED 1\n#line 1 \"<file0>\"\n#if 0\n09\n#include \"dead\"\n#endif\n\
                    #\n#line 1 \"<file1>\"\n#\nin h\n#\n#line 6 \"<file0>\"\n#\nend // c";
    assert_eq!(text(source, &["UNUSED"], &files), expected);
}

#[test]
fn includes_can_be_named_by_macros_and_guard_themselves() {
    let files = [
        ("a.h", "#ifndef A\n#define A\n#include \"b.h\"\na;\n#endif"),
        ("b.h", "#pragma once\n#include <a.h>\nb;"),
        ("c.h", "#ifndef C\n#define C\nfirst;\n#else\nagain;\n#endif"),
        ("d.h", "#ifndef D\n#define D\n#endif\nalways;"),
    ];
    let source = "#define QUOTE(x) #x\n#include QUOTE(a.h)\n#include NAME\n\
                  #include <c.h>\n#include <c.h>\n#include <d.h>\n#include <d.h>";
    let expected = "#define QUOTE(x) #x\nb;\na;\nfirst;\nagain;\nalways;\nalways;\n";
    assert_eq!(text(source, &["NAME=<b.h>"], &files), expected);
}

#[test]
fn a_place_in_the_text_leads_back_to_the_askers_file() {
    let files = [("h", "\n\t/* é */ x  /*\n*/  y;")];
    let program = run(
        "// one\n#include \"h\"\n#line 40 \"other\"\n z",
        &[],
        &files,
    )
    .unwrap();
    let place = |line, column| {
        let SourceLocation { file, line, column } = program.locate("0", line, column);
        format!("{file}:{line}:{column}")
    };
    assert_eq!(
        [place(1, 1), place(1, 3), place(2, 1)],
        ["h:2:10", "h:3:5", "other:40:2"]
    );
}

#[test]
fn a_program_that_reads_its_line_keeps_it() {
    let expected = "#line 2 \"<file0>\"\nf(\n\n  __LINE__)\n";
    assert_eq!(
        text("\nf(\n// gone\n  __LINE__)", &["UNUSED"], &[]),
        expected
    );
}

#[test]
fn mistakes_have_a_cause_and_a_line() {
    for (source, line, cause) in [
        ("\n#if 1", 2, "missing #endif"),
        ("#endif", 1, "mismatched"),
        ("#if 1\n#else\n#else\n#endif", 3, "#else after #else"),
        ("#include \"a\" \"b\"", 1, "header name"),
        ("\n\n#error no  good", 3, "'#error' : no good"),
        ("a\n/* b", 2, "End of input in comment"),
        ("a\0", 1, "UTF-8"),
        ("#include x", 1, "header name"),
        ("#include \"self\"", 2, "does self include itself?"),
    ] {
        let error = run(source, &[], &[("self", "\n#include \"self\"")]).unwrap_err();
        assert!(error.message.contains(cause), "{error:?}");
        assert_eq!(error.place.line, line, "{error:?}");
    }
}

#[test]
fn a_small_source_cannot_make_endless_work() {
    let twice = |n| format!("#include \"{0}\"\n#include \"{0}\"\n", n + 1);
    let files: Vec<_> = (0..60).map(|n| (n.to_string(), twice(n))).collect();
    let files: Vec<_> = files
        .iter()
        .map(|(name, text)| (&**name, &**text))
        .collect();
    assert!(run("#include \"0\"", &[], &files).unwrap_err().kind == ErrorKind::OverLimit);

    let long = "x".repeat(1000);
    let macros: String = (0..60)
        .map(|n| format!("#define M{n} {long} M{0} M{0}\n", n + 1))
        .collect();
    assert!(
        run(&(macros + "#if M0\n#endif"), &[], &[])
            .unwrap_err()
            .kind
            == ErrorKind::OverLimit
    );

    let nested = format!("#if {}1\n#endif", "(".repeat(100_000));
    assert!(
        run(&nested, &[], &[])
            .unwrap_err()
            .message
            .contains("too deeply")
    );
}

#[test]
fn any_mix_of_tokens_is_reduced_or_refused() {
    let pieces: Vec<_> = "#if |#ifdef |#ifndef |#elif |#else\n|#endif\n|#define |#undef |#line |#include |\
                          #pragma once\n|\"h\"|<h>|A|B|F(|)|,|#|##|defined |1|0x|-|/|/*|*/|//|\"|\\|é| |\r|\n|\n|\n|__LINE__"
        .split('|')
        .collect();
    let (mut random, mut reduced) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..20_000 {
        let mut mix = || -> String {
            (0..random.usize(..16))
                .map(|_| pieces[random.usize(..pieces.len())])
                .collect()
        };
        let (source, header) = (mix(), mix());
        let macros = ["F(a, b)=a##b #a F(b, A)", "B=A F"];
        if let Ok(program) = run(&source, &macros, &[("h", &header)]) {
            assert!((0..4).all(|line| !program.locate("0", line, 9).file.contains('\0')));
            reduced += 1;
        }
    }
    assert!(reduced > 5000, "only {reduced} were reduced");
}

#[test]
fn a_budget_counts_what_is_read_again_and_what_is_kept() {
    let header = "/* A header that has no guard. */".repeat(30);
    let within = |source: String| {
        let options = Options {
            budget: Some(10_000),
            ..Options::default()
        };
        let result = preprocess(
            file("main", &source),
            options,
            &mut Files(&[("h", &header)]),
        );
        result.map(drop).map_err(|error| error.kind)
    };
    for (line, few, many) in [("#include \"h\"\n", 5, 10), (";\n", 100, 1000)] {
        assert_eq!(within(line.repeat(few)), Ok(()));
        assert_eq!(within(line.repeat(many)), Err(ErrorKind::OverBudget));
    }
}
