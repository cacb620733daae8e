//! What the compiler's fingerprint covers.

#[path = "../../build/fingerprint.rs"]
mod inputs;

use std::{fs, path::Path};

use tempfile::TempDir;

use self::inputs::Inputs;

const LOCK: &str = r#"
package = [
    { name = "spvc-a", version = "1", dependencies = ["used", "tester"] },
    { name = "used", version = "1", checksum = "u1", dependencies = ["indirect"] },
    { name = "indirect", version = "1", checksum = "i1" },
    { name = "tester", version = "1", checksum = "t1" },
]"#;
const MANIFEST: &str = "[dependencies]\nused = '1'\nspvc-a = '1'\n[dev-dependencies]\ntester = '1'";
const LIB: &str = "#[cfg(test)]\nmod support;\n\nfn code() {}\n";

/// The hash of a small project, with these files of the server's folder written over it.
fn hash_with(changes: &[(&str, &str)]) -> blake3::Hash {
    let folder = TempDir::new().unwrap();
    let server = folder.path().join("server");
    let project = [
        ("compiler/a/Cargo.toml", MANIFEST),
        ("compiler/a/src/lib.rs", LIB),
        ("src/kir_message.rs", ""),
        ("src/kir_message/read.rs", ""),
        ("../Cargo.lock", LOCK),
    ];
    for (path, content) in project.iter().chain(changes) {
        let path = server.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    Inputs::read(&server).unwrap().hash()
}

#[test]
fn code_and_libraries_change_it_and_tests_do_not() {
    let unchanged = hash_with(&[]);
    let with_tests = format!("{LIB}\n#[cfg(test)]\nmod tests {{\n    fn test() {{\n    }}\n}}\n");
    for change in [
        ("compiler/a/src/lib.rs", &*with_tests),
        ("compiler/a/src/pass/tests.rs", "new"),
        ("compiler/a/src/support.rs", "new"),
        ("compiler/a/src/support/more.rs", "new"),
        ("compiler/a/tests/main.rs", "new"),
        ("compiler/a/src/.lib.rs.swp", "new"),
        ("src/service.rs", "new"),
        ("../Cargo.lock", &LOCK.replace("t1", "t2")),
    ] {
        assert_eq!(hash_with(&[change]), unchanged, "{change:?}");
    }
    for change in [
        (
            "compiler/a/src/lib.rs",
            &*format!("{with_tests}fn after() {{}}\n"),
        ),
        ("compiler/a/src/pass/support.rs", "new"),
        ("compiler/a/src/kir/maths.kir", "new"),
        ("compiler/a/build.rs", "new"),
        ("compiler/b/src/lib.rs", "new"),
        ("src/kir_message/read.rs", "new"),
        ("../Cargo.lock", &LOCK.replace("i1", "i2")),
    ] {
        assert_ne!(hash_with(&[change]), unchanged, "{change:?}");
    }
}

#[test]
fn it_covers_reflection_and_the_library_and_no_wire_type() {
    let Inputs { files, libraries } = Inputs::read(Path::new(env!("CARGO_MANIFEST_DIR"))).unwrap();
    assert!(files.contains_key(Path::new("compiler/spirv/src/reflection.rs")));
    assert!(
        files
            .keys()
            .any(|path| path.extension().is_some_and(|it| it == "kir"))
    );
    for (path, content) in &files {
        let text = String::from_utf8_lossy(content);
        assert!(!text.contains("#[test]"), "{path:?} has a test");
        assert!(
            !(path.starts_with("compiler") && text.contains("spvc_proto")),
            "{path:?}"
        );
    }
    let names: Vec<_> = libraries.iter().map(|library| &*library.name).collect();
    assert!(
        names.contains(&"naga") && !names.contains(&"prost"),
        "{names:?}"
    );
}
