//! Names that are not UTF-8, or that look like something else.

use super::{including, shell};
use crate::fixture::Fixture;

/// Sets `$a` and `$b` to two names in Latin-1, which differ only where they are not UTF-8.
const NAMES: &str = r"a=$'caf\xe9' b=$'caf\xe8'";

fn project() -> Fixture {
    let fixture = Fixture::new();
    let main = "layout(binding = 0) buffer B { int x; };\nvoid main() { x = VALUE; }";
    fixture.write(
        "a.comp",
        format!("#version 450\n#include <outer.h>\n{main}"),
    );
    let script = r##"mkdir $a $b
        echo '#include "inner.h"' | tee $a/outer.h >$b/outer.h
        echo '#define VALUE 41' >$a/inner.h; echo '#define VALUE 42' >$b/inner.h
        sed 's/<outer.h>/"outer.h"/' a.comp >$a/$b.comp"##;
    shell(&fixture, &format!("{NAMES}\n{script}")).quiet();
    fixture
}

#[test]
fn folders_sources_includes_and_outputs_may_have_any_bytes() {
    let fixture = project();
    for (script, value) in [
        ("$client disassemble a.comp -I $a", 41),
        (
            "$client disassemble $a/$b.comp -I $b -g --path-prefix-map $a=.",
            41,
        ),
        ("$glslc -S a.comp -I$b -o $a.txt; cat $a.txt", 42),
        ("$glslc -S $a/$b.comp; cat $b.comp.spvasm", 41),
        (
            "$client compile $a/$b.comp -o $b/; $client disassemble $b/$b.comp.spv",
            41,
        ),
        (
            r#"LC_ALL=C sed "s/outer/$b\/outer/" a.comp >b.comp; $glslc -S -I. b.comp -o -"#,
            42,
        ),
        (
            r#"printf "[[compile]]\nsources = ['**/*.comp']\noutput = '{name}.spv'" >$a/spvc.toml
            ln -s . $a/again; $client build -q $a/spvc.toml; $client disassemble $a/$b.comp.spv"#,
            41,
        ),
    ] {
        let text = shell(&fixture, &format!("{NAMES}\n{script}")).text();
        assert!(
            text.contains(&format!("%int_{value}\n")),
            "{script}\n{text}"
        );
    }
}

#[test]
fn a_depfile_has_the_names_own_bytes() {
    let fixture = project();
    for command in ["$glslc -MD -MF -", "$client compile --depfile -"] {
        let rule = shell(
            &fixture,
            &format!("{NAMES}\n{command} a.comp -I $a -o $b.spv"),
        )
        .quiet();
        let mut words: Vec<_> = rule.trim_ascii().split(|it| *it == b' ').collect();
        words[2..].sort();
        assert_eq!(
            words.join(&b' '),
            b"caf\xe8.spv: a.comp caf\xe9/inner.h caf\xe9/outer.h"
        );
    }
}

#[test]
fn one_such_include_is_never_taken_for_another() {
    let fixture = project();
    let script = r#"printf '#version 450\n#include "%s/inner.h"\n#include "%s/inner.h"\nvoid main() {}' $a $b >b.comp
        $glslc b.comp"#;
    shell(&fixture, &format!("{NAMES}\n{script}")).exits(1, "Cannot find");
}

#[test]
fn a_name_forges_no_message_and_no_code() {
    let fixture = Fixture::new();
    fixture.write("a\nforged.comp", including("<absent.h>"));
    for command in ["$glslc", "$client compile"] {
        for name in ["a", "absent"] {
            let run = shell(&fixture, &format!(r"{command} $'{name}\nforged.comp'"));
            assert_eq!(run.code, Some(1));
            assert!(!run.stderr.contains("\nforged"), "{}", run.stderr);
        }
    }
    fixture.write("a.comp", super::PLAIN);
    let script = r#"$client compile a.comp -o $'1*\n#error x;.h'
        $client compile a.comp -o empty.h --symbol ''
        cat *.h | grep -v pragma | cc -fsyntax-only -xc -"#;
    shell(&fixture, script).quiet();
}
