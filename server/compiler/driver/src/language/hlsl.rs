//! HLSL, through glslang, with the corrections that `spvc_frontend::hlsl` makes before and after it.

use spvc_frontend::hlsl::{self, Collisions, Reading, Remark};
use spvc_khronos::{Recipe, glslang::Language::Hlsl as SYNTAX};

use super::{
    Budget, Language, LanguageTraits, ReduceError, Reduced, Tool, Translation,
    glslang::{self, Glslang, Invocation, Lines, Output},
};
use crate::{
    BuildError, Error, Job, Note, Preprocessed, Severity, TranslationUnit, cached::Position,
    validate::universal_environment,
};

pub(super) struct Hlsl(pub(super) Glslang);

impl Language for Hlsl {
    fn name(&self) -> &'static str {
        "hlsl"
    }

    fn traits(&self) -> LanguageTraits {
        glslang::TRAITS
    }

    fn tool(&self) -> Option<Tool> {
        Some(self.0.tool())
    }

    fn reduce(&self, job: &Job, budget: &mut Budget) -> Result<Reduced, ReduceError> {
        self.0.reduce(SYNTAX, job, budget)
    }

    fn translate(&self, unit: &TranslationUnit) -> Result<Translation, BuildError> {
        glslang::translate(unit, || compile(unit, Lines::of(unit)))
    }

    fn translate_with_lines(&self, unit: &TranslationUnit) -> Option<Vec<u32>> {
        compile(unit, Lines::Positions).ok()?.product
    }

    fn preprocess(&self, job: &Job, budget: &mut Budget) -> Result<Preprocessed, ReduceError> {
        self.0.preprocess(SYNTAX, job, budget)
    }
}

fn compile(unit: &TranslationUnit, lines: Lines) -> Result<Output<Vec<u32>>, Error> {
    let invocation = Invocation::new(SYNTAX, unit, lines);
    let is_read =
        hlsl::needs_reading(invocation.text) || hlsl::needs_reading(invocation.preamble.as_bytes());
    let mut reading = match is_read.then(|| read(invocation)) {
        Some(Ok(reading)) => reading,
        Some(Err(remark)) => return Ok(Output::failed(vec![note(Severity::Error, remark)])),
        None => Reading::default(),
    };
    let Output { product, mut notes } = compile_text(invocation, reading.changed.take())?;
    // glslang only warns of this, and makes an entry point that does nothing.
    if (notes.iter()).any(|it| it.message.contains("Entry point not found")) {
        let message = format!(
            "there is no entry point `{}`",
            unit.options
                .glslang
                .source_entry
                .as_deref()
                .unwrap_or(invocation.entry())
        );
        return Ok(Output::failed(vec![Note::error(0, 0, message)]));
    }
    let Some(words) = product else {
        return Ok(Output::failed(notes));
    };
    let recipe = Recipe {
        legalize: true,
        remove_unused_bindings: unit.options.remove_unused_bindings,
        ..Recipe::default()
    };
    let environment = universal_environment(spvc_spirv::minor_version(&words))?;
    let legal = spvc_khronos::transform(&hlsl::mend_operations(words), environment, recipe);
    let legal = legal.map_err(|error| Remark {
        text: format!("the module cannot be legalized: {error}"),
        ..Remark::default()
    });
    let words = match legal.and_then(|words| reading.finish(words)) {
        Ok(words) => words,
        Err(remark) => {
            notes.push(note(Severity::Error, remark));
            return Ok(Output::failed(notes));
        }
    };
    if let Some(collisions) = Collisions::of(&words) {
        if !is_read {
            reading = read(invocation).unwrap_or_default();
        }
        let warnings = collisions.warnings(&reading).into_iter();
        notes.extend(warnings.map(|it| note(Severity::Warning, it)));
    }
    let product = Some(words);
    Ok(Output { product, notes })
}

/// Reads the source with its macros expanded. If they cannot be, the compile will fail and say why.
fn read(invocation: Invocation) -> Result<Reading, Remark> {
    // The preamble adds lines to the output, so the numbers start again after it.
    let text = &[b"#line 1\n", invocation.text].concat();
    let expanded = Invocation { text, ..invocation }.preprocess().product;
    expanded.map_or_else(|| Ok(Reading::default()), Reading::of)
}

/// Compiles the changed text if there is one. It has the source's lines, but not its columns.
fn compile_text(original: Invocation, changed: Option<String>) -> Result<Output<Vec<u32>>, Error> {
    let Some(changed) = changed else {
        return original.compile();
    };
    let changed = Invocation {
        text: changed.as_bytes(),
        preamble: hlsl::HELPERS,
        ..original
    };
    let mut output = changed.compile()?;
    // If the source fails as it stands too, those errors quote what its author wrote.
    if output.product.is_none()
        && let failed @ Output { product: None, .. } = original.compile()?
    {
        return Ok(failed);
    }
    for note in &mut output.notes {
        if let Position::Text { column, .. } = &mut note.position {
            *column = 0;
        }
    }
    Ok(output)
}

fn note(severity: Severity, Remark { file, line, text }: Remark) -> Note {
    let column = 0;
    Note {
        severity,
        position: Position::Text { file, line, column },
        message: text,
    }
}
