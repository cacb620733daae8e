//! The modules that the fuzzers start from: the examples, and each case of the conformance tests.

use std::{fs, path::Path, sync::LazyLock};

/// Small ones only, since a fuzzer learns more from many quick runs than from a few slow ones.
const MOST_BYTES: usize = 2048;

pub(crate) static TEXTS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let mut texts = Vec::new();
    for folder in ["docs/examples", "tests/conformance/cases"] {
        for entry in fs::read_dir(root.join(folder)).unwrap() {
            let path = entry.unwrap().path();
            if path.extension().is_some_and(|extension| extension == "kir") {
                let file = fs::read_to_string(path).unwrap();
                texts.extend(file.split_inclusive("//! case ").map(code_of_case));
            }
        }
    }
    texts.retain(|text| (1..=MOST_BYTES).contains(&text.len()));
    texts.sort();
    texts
});

/// Without the first line, which is the case's name or an example's heading, and other comments.
fn code_of_case(case: &str) -> String {
    let lines = case.split_inclusive('\n').skip(1);
    lines.filter(|line| !line.starts_with("//")).collect()
}
