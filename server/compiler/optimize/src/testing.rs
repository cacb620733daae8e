//! Runs a pass on KIR text, for the tests beside it.

use spvc_ir::Program;
use spvc_ir::build::Editor;

/// What a pass leaves of a kernel with this body, which has `x: buffer<u32>` and `n: u32`.
pub(crate) fn after(pass: fn(&mut Editor), body: &str) -> String {
    module_after(
        pass,
        &format!("kernel k(x: buffer<u32>, n: u32) workgroup(1) {{ {body} }}"),
    )
}

pub(crate) fn module_after(pass: fn(&mut Editor), text: &str) -> String {
    let (module, source_map) = spvc_ir::check(&spvc_ir::parse(text.as_bytes()).unwrap(), None)
        .unwrap()
        .into_parts();
    let mut editor = Editor::new(module);
    pass(&mut editor);
    Program::from_module(editor.module, source_map)
        .unwrap()
        .to_kir()
}
