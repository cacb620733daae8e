//! Errors and warnings in glslang's form, and what it says of its version.

use spvc_client::{
    drop_in::{complain, in_one_line},
    proto::Diagnostic,
};

use crate::arguments::{Arguments, Question};

/// The release whose command line this follows, and which the server links.
const VERSION: &str = "16.6.0";
const GENERATOR_VERSION: u32 = 11;

pub(crate) fn answer(question: Question) -> String {
    match question {
        Question::Help => include_str!("help.txt").into(),
        Question::BareVersion => format!("{GENERATOR_VERSION}:{VERSION}\n"),
        Question::Versions => format!(
            "Glslang Version: {GENERATOR_VERSION}:{VERSION}\n\
             ESSL Version: OpenGL ES GLSL 3.20 glslang Khronos. {VERSION}\n\
             GLSL Version: 4.60 glslang Khronos. {VERSION}\n\
             SPIR-V Version 0x00010600, Revision 1\n\
             GLSL.std.450 Version 100, Revision 1\n\
             Khronos Tool ID 8\n\
             SPIR-V Generator Version {GENERATOR_VERSION}\n\
             GL_KHR_vulkan_glsl version 100\n\
             ARB_GL_gl_spirv version 100\n"
        ),
    }
}

/// The comment before a module's words.
pub(crate) fn banner() -> String {
    format!("\t// {GENERATOR_VERSION}{VERSION}\n")
}

/// Whether glslang's linker gave it, and not its parser.
pub(crate) fn is_of_linker(diagnostic: &Diagnostic) -> bool {
    diagnostic.message.starts_with("Linking ")
}

/// Prints a file's name, and what was found in it.
pub(crate) fn report(arguments: &Arguments, name: &str, diagnostics: &[Diagnostic]) {
    let mut text = if arguments.is_quiet {
        String::new()
    } else {
        in_one_line(name) + "\n"
    };
    // For glslang it is no fault that `--glsl-version` differs from the source's.
    let is_shown = |it: &&Diagnostic| {
        it.severity == "error"
            || !(arguments.hides_warnings || it.message.starts_with("(version, profile) forced"))
    };
    let shown = Vec::from_iter(diagnostics.iter().filter(is_shown));
    for it in &shown {
        let file = in_one_line(&it.file);
        let place = match it.line {
            0 if is_of_linker(it) => String::new(),
            0 => format!("{file}: "),
            line if arguments.shows_columns => format!("{file}:{line}:{}: ", it.column),
            line => format!("{file}:{line}: "),
        };
        text += &format!("{}: {place}{}\n", it.severity.to_uppercase(), it.message);
    }
    if let count @ 1.. = shown
        .iter()
        .filter(|it| it.severity == "error" && !is_of_linker(it))
        .count()
    {
        text += &format!("ERROR: {count} compilation errors.  No code generated.\n\n");
    }
    if !shown.is_empty() {
        text += "\n";
    }
    if !arguments.hides_messages {
        complain(&text);
    }
}
