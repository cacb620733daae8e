//! Work that permutations or checkouts have in common is done only once.

use spvc_client::proto::CompileRequest;

use crate::fixture::{Fixture, refusal, request};

const SOURCE: &str = "#version 450
#extension GL_none : warn
layout(binding = 0) buffer B { int x; };
#ifdef HELPER
int never_called() { return 2; }
#endif
void main() { x = QUALITY; }
";

fn permutation(source: &str, defines: &[&str]) -> CompileRequest {
    CompileRequest {
        defines: defines.iter().map(|it| it.to_string()).collect(),
        optimize: "performance".into(),
        ..request("glsl", source)
    }
}

/// How many times the front end has run, and how many times the optimizer and validator have.
fn work(fixture: &Fixture) -> (u64, u64) {
    let stats = fixture.server.stats();
    (stats.front_end_runs, stats.compiles)
}

#[test]
fn what_makes_no_difference_shares_a_compile_and_keeps_its_own_lines() {
    let mut fixture = Fixture::new();
    let first = fixture.compile(permutation(SOURCE, &["QUALITY=1"]));
    let commented = format!("// é\r\n\r\n{}", SOURCE.replace("\n", " /**/\r\n"));
    let mut other = permutation(&commented, &["UNUSED=5", "QUALITY=1"]);
    other.file_name = "other".into();
    let second = fixture.compile(other.clone());
    assert_eq!(
        (&second.key, &second.module, work(&fixture)),
        (&first.key, &first.module, (1, 1))
    );
    assert!(
        first.warnings[0].place().starts_with("main:2:")
            && second.warnings[0].place().starts_with("other:4:")
    );

    // This permutation needs a run of glslang. Its output is the same, so the optimizer does not run.
    let third = fixture.compile(permutation(SOURCE, &["QUALITY=1", "HELPER"]));
    assert_eq!(
        (&third.key, &*third.cache, work(&fixture)),
        (&first.key, "hit; memory", (2, 1))
    );
    assert_ne!(
        fixture.compile(permutation(SOURCE, &["QUALITY=2"])).key,
        first.key
    );

    fixture.server.terminate();
    fixture.server.restart();
    let again = fixture.compile(other.clone());
    assert_eq!(
        (&*again.cache, &again.warnings, work(&fixture)),
        ("hit; disk", &second.warnings, (0, 0))
    );
    fixture.client.purge(&first.key).remove(0).result.unwrap();
    assert_eq!(fixture.compile(other).cache, "miss");
}

#[test]
fn a_batch_of_equal_permutations_compiles_once() {
    let fixture = Fixture::new();
    let requests = (0..40).map(|n| permutation(SOURCE, &["QUALITY=1", &format!("OTHER={n}")]));
    assert_eq!(
        fixture
            .client
            .compile_batch(requests)
            .filter(|(_, result)| result.is_ok())
            .count(),
        40
    );
    assert_eq!(work(&fixture), (1, 1));

    let broken = |n: usize| permutation(&("\n".repeat(n) + SOURCE), &[]);
    for (n, result) in fixture.client.compile_batch((0..20).map(broken)) {
        assert_eq!(refusal(result).diagnostics[1].line as usize, n + 7);
    }
}

#[test]
fn a_comment_that_moves_a_line_that_is_read_changes_the_module() {
    let fixture = Fixture::new();
    let key = |before: &str| {
        fixture
            .compile(permutation(
                &format!("{before}{SOURCE}"),
                &["QUALITY=__LINE__"],
            ))
            .key
    };
    assert_ne!(key(""), key("// one more line\n"));
    assert_eq!(key("\n"), key("// one more line\n"));
}

#[test]
fn checkouts_share_hits_and_with_debug_info_through_a_prefix_map() {
    let fixture = Fixture::new();
    for checkout in ["one", "two"] {
        fixture.write(
            &format!("{checkout}/a.comp"),
            "#version 450\n#include \"in/f.h\"\nvoid main() { f(); }",
        );
        fixture.write(
            &format!("{checkout}/in/f.h"),
            "// The header.\nvoid f() {}\n",
        );
    }
    let text = |words: &str| fixture.spvc_client(&format!("disassemble {words}")).text();
    assert_eq!(text("one/a.comp"), text("two/a.comp"));
    let mapped = text("one/a.comp -g --path-prefix-map one=src");
    assert_eq!(mapped, text("two/a.comp -g --path-prefix-map two=src"));
    assert_eq!(work(&fixture), (2, 2));
    for expected in [
        "OpString \"src/a.comp\"",
        "OpString \"src/in/f.h\"",
        "// The header.",
        "OpLine",
    ] {
        assert!(mapped.contains(expected), "no {expected} in {mapped}");
    }
    assert_ne!(text("one/a.comp -g"), text("two/a.comp -g"));
}
