//! HLSL through glslang, with the mending that goes before and after it.

use spvc_frontend::hlsl::{self, Collisions, Reading, Remark};
use spvc_khronos::{Recipe, glslang};
use spvc_proto::v1::CompileRequest;

use super::{Made, dialect, from_glslang, refused, universal, with_glslang};
use crate::{
    failure::Failure,
    pipeline::{
        Note,
        options::{Options, stated},
    },
};

pub(super) fn from_hlsl(
    request: &CompileRequest,
    options: &Options,
) -> Result<Made<Vec<u32>>, Failure> {
    // A source that cannot be preprocessed fails again as it is compiled, with the reason.
    let read = || {
        let dialect = dialect(&options.target);
        // The preamble adds lines to the output.
        let numbered = CompileRequest {
            source: [b"#line 1\n", &request.source[..]].concat().into(),
            ..request.clone()
        };
        let (text, _) = with_glslang(&numbered, options, dialect, glslang::preprocess)?;
        Ok::<_, Failure>(text.map_or_else(|| Ok(Reading::default()), Reading::of))
    };
    let is_read = hlsl::needs_reading(&request.source)
        || hlsl::needs_reading(request.defines.concat().as_bytes());
    let mut reading = match is_read.then(read).transpose()? {
        Some(Ok(reading)) => reading,
        Some(Err(remark)) => return Ok((None, vec![note(true, remark)])),
        None => Reading::default(),
    };
    let (words, mut notes) = compile(request, options, reading.changed.take())?;
    // glslang only warns of this, and makes an entry point that does nothing.
    if notes
        .iter()
        .any(|it| it.text.contains("Entry point not found"))
    {
        let entry = stated(&request.entry).unwrap_or("main");
        return Ok(refused(0, 0, format!("there is no entry point `{entry}`")));
    }
    let Some(words) = words else {
        return Ok((None, notes));
    };
    let recipe = Recipe {
        legalize: true,
        remove_unused_bindings: options.recipe.remove_unused_bindings,
        ..Recipe::default()
    };
    let environment = universal(spvc_spirv::minor_version(&words))?;
    let legal = spvc_khronos::transform(&hlsl::mend_operations(words), environment, recipe);
    let legal = legal.map_err(|error| Remark {
        text: format!("the module cannot be legalized: {error}"),
        ..Remark::default()
    });
    let words = match legal.and_then(|words| reading.finish(words)) {
        Ok(words) => words,
        Err(remark) => {
            notes.push(note(true, remark));
            return Ok((None, notes));
        }
    };
    if let Some(collisions) = Collisions::of(&words) {
        if !is_read {
            reading = read()?.unwrap_or_default();
        }
        let warnings = collisions.warnings(&reading);
        notes.extend(warnings.into_iter().map(|it| note(false, it)));
    }
    Ok((Some(words), notes))
}

/// A changed text has the source's lines, but not its columns.
fn compile(
    request: &CompileRequest,
    options: &Options,
    changed: Option<String>,
) -> Result<Made<Vec<u32>>, Failure> {
    let compile = |request| from_glslang(request, options, dialect(&options.target));
    let Some(changed) = changed else {
        return compile(request);
    };
    let changed = CompileRequest {
        source: changed.into(),
        defines: vec![hlsl::HELPERS.into()],
        ..request.clone()
    };
    let (words, mut notes) = compile(&changed)?;
    // An error that the source has as it stands is better told in its own words.
    if words.is_none()
        && let made @ (None, _) = compile(request)?
    {
        return Ok(made);
    }
    notes.iter_mut().for_each(|note| note.column = 0);
    Ok((words, notes))
}

fn note(is_error: bool, Remark { file, line, text }: Remark) -> Note {
    Note {
        is_error,
        file,
        line,
        column: 0,
        text,
    }
}
