//! Carries lines through clang's SPIR-V back end, which drops them.
//!
//! In LLVM's text form, a call to `spvc.line(file, line)` is put wherever the line changes. The back end leaves
//! the calls, and `spvc_spirv::translated` makes an `OpLine` of each.

use std::fmt::Write;

use foldhash::HashMap;

use super::files::number_at;

pub(super) fn with_line_calls(text: &str) -> String {
    let nodes: HashMap<_, _> = text
        .lines()
        .filter(|it| it.starts_with('!'))
        .filter_map(|it| it.split_once(" = "))
        .collect();
    let place = |instruction: &str| {
        let location = nodes.get(field(instruction, ", !dbg ")?)?;
        let file = nodes.get(field(nodes.get(field(location, "scope: ")?)?, "file: ")?)?;
        let (path, line) = (file.split('"').nth(1)?, field(location, "line: ")?);
        (line != "0").then_some((
            number_at(&format!("/{}", path.trim_start_matches('/')))?,
            line,
        ))
    };
    let (mut marked, mut current) = (String::with_capacity(text.len() * 3 / 2), None);
    for line in text.lines() {
        // A phi must come first in its block, and the last line of a switch starts with a bracket.
        let is_instruction =
            line.starts_with("  ") && !line.contains(" = phi ") && !line.starts_with("  ]");
        match is_instruction.then(|| place(line)) {
            Some(Some(here)) if current.replace(here) != Some(here) => {
                _ = writeln!(
                    marked,
                    "  call spir_func void @spvc.line(i32 {}, i32 {})",
                    here.0, here.1
                );
            }
            Some(_) => {}
            None => current = None,
        }
        _ = writeln!(marked, "{line}");
    }
    marked + "declare spir_func void @spvc.line(i32, i32)\n"
}

/// What follows a label, up to a comma or a bracket.
fn field<'t>(text: &'t str, label: &str) -> Option<&'t str> {
    text.split_once(label)?.1.split([',', ')']).next()
}
