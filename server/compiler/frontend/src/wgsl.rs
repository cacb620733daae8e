//! WGSL to SPIR-V, through naga.
//!
//! Each module below mends one kind of fault that naga has: in the text before naga reads it, in
//! naga's own module, or in the SPIR-V that it writes.

mod alignment;
mod bindings;
mod discard;
mod initializers;
mod layouts;
mod lets;
mod operations;
mod panics;
mod pointers;
mod sizes;
mod vectors;

use std::borrow::Cow;

use naga::{
    Block, Function, Module, Span, Statement,
    back::{
        PipelineConstants,
        pipeline_constants::{PipelineConstantError, process_overrides},
        spv,
    },
    proc::{BoundsCheckPolicies, BoundsCheckPolicy},
    valid::{ModuleInfo, ValidationFlags, Validator},
};
use spvc_spirv::editor::{Editor, wrap_shift_counts};

use crate::tokens::{Changed, Tokens};

#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    /// N, for SPIR-V 1.N.
    pub spirv_minor: u8,
    /// Whether the device has `DemoteToHelperInvocation`.
    pub can_demote: bool,
    pub entry: Option<&'a str>,
    /// `NAME=VALUE`, by an override's name or id. A name that matches no override is ignored.
    pub overrides: &'a [String],
    /// With a file's name, the module carries it, the source and its lines.
    pub debug_file: Option<&'a str>,
}

/// A line or column of 0 is unknown.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Error {
    pub line: u32,
    pub column: u32,
    pub message: String,
}

/// An error, with the span of the source that it is about.
struct Fault {
    span: Span,
    message: String,
}

/// Unlike naga's default, Y is not flipped: a position means what it does in GLSL.
pub fn compile(source: &[u8], options: &Options) -> Result<Vec<u32>, Error> {
    let source = &crate::plain_text(source);
    let translate = |source: &str, checks| translate(source, options, checks);
    panics::caught(source, translate).map_err(|Fault { span, message }| {
        let before = span.to_range().and_then(|it| source.get(..it.start));
        let (line, column) = before.map_or((0, 0), |before| {
            let column = before.chars().rev().take_while(|&it| it != '\n').count();
            (before.split('\n').count() as u32, column as u32 + 1)
        });
        Error {
            line,
            column,
            message,
        }
    })
}

fn translate(source: &str, options: &Options, checks: ValidationFlags) -> Result<Vec<u32>, Fault> {
    let mut text = Cow::Borrowed(source);
    let mut attempts = 1..lets::MAX_ATTEMPTS;
    loop {
        let tokens = Tokens::of(&text);
        let (mut module, changed) = vectors::parse(&tokens)?;
        let struct_sizes = alignment::lay_out(&mut module, &changed.text);
        let constant_lets = lets::constant_names(&module);
        match resolve(module, options, checks) {
            Ok((mut module, info)) => {
                let types = std::mem::take(&mut module.types);
                for function in functions(&mut module) {
                    vectors::drop_swizzles(function, &types);
                    initializers::store_computed(function);
                    restore_spans(&mut function.body, &changed);
                }
                module.types = types;
                return write(source, &module, &info, &struct_sizes, options);
            }
            Err(fault) => match lets::as_variables(&tokens, &constant_lets) {
                Some(next) if attempts.next().is_some() => text = next.into(),
                _ => return Err(fault.before(&changed)),
            },
        }
    }
}

/// Validates the module, and returns it with its overrides as constants.
fn resolve(
    mut module: Module,
    options: &Options,
    checks: ValidationFlags,
) -> Result<(Module, ModuleInfo), Fault> {
    let validate = |module: &Module| {
        let mut validator = Validator::new(checks, spv::supported_capabilities());
        validator.validate(module).map_err(|it| invalid(&it))
    };
    functions(&mut module).for_each(discard::keep_what_follows);
    let mut info = validate(&module)?;
    if pointers::pass_copies(&mut module)? {
        info = validate(&module)?;
    }
    let entry = entry_point(&module, options)?;
    let values = override_values(&module, options.overrides)?;
    match process_overrides(&module, &info, entry, &values) {
        Ok((Cow::Owned(module), Cow::Owned(info))) => Ok((module, info)),
        Ok(_) => Ok((module, info)),
        Err(PipelineConstantError::ValidationError(error)) => Err(invalid(&error)),
        Err(error) => {
            let is_missing = |it: &naga::Override| matches!(&error, PipelineConstantError::MissingValue(key) if *key == key_of(it));
            let missing = module.overrides.fetch_if(is_missing);
            let span = missing.map_or(Span::UNDEFINED, |it| module.overrides.get_span(it));
            Err(Fault::at(span, with_causes(&error)))
        }
    }
}

fn write(
    source: &str,
    module: &Module,
    info: &ModuleInfo,
    struct_sizes: &sizes::ByName,
    options: &Options,
) -> Result<Vec<u32>, Fault> {
    let pipeline = entry_point(module, options)?.map(|(shader_stage, name)| spv::PipelineOptions {
        shader_stage,
        entry_point: name.into(),
    });
    let writer = writer_options(source, options);
    let words = spv::write_vec(module, info, &writer, pipeline.as_ref())
        .map_err(|error| Fault::unplaced(with_causes(&error)))?;
    let mut editor = Editor::of(&words).map_err(|error| Fault::unplaced(error.to_string()))?;
    wrap_shift_counts(&mut editor);
    operations::mend(&mut editor);
    bindings::mend(&mut editor);
    discard::leave_helpers(&mut editor, options.can_demote);
    if options.spirv_minor < 3 {
        bindings::use_buffer_blocks(&mut editor);
    }
    layouts::repair(&mut editor).map_err(Fault::unplaced)?;
    sizes::add_notes(&mut editor, struct_sizes);
    Ok(editor.finish())
}

fn entry_point<'a>(
    module: &Module,
    options: &Options<'a>,
) -> Result<Option<(naga::ShaderStage, &'a str)>, Fault> {
    let find = |name| match module.entry_points.iter().find(|entry| entry.name == name) {
        Some(entry) => Ok((entry.stage, name)),
        None => Err(Fault::unplaced(format!("there is no entry point `{name}`"))),
    };
    options.entry.map(find).transpose()
}

fn functions(module: &mut Module) -> impl Iterator<Item = &mut Function> {
    let called = module.functions.iter_mut().map(|(_, function)| function);
    called.chain(module.entry_points.iter_mut().map(|it| &mut it.function))
}

/// Visits a block after the blocks inside it.
fn each_block(block: &mut Block, visit: &mut impl FnMut(&mut Block)) {
    for statement in block.iter_mut() {
        let inner = match statement {
            Statement::Block(body) => vec![body],
            Statement::If { accept, reject, .. } => vec![accept, reject],
            Statement::Loop {
                body, continuing, ..
            } => vec![body, continuing],
            Statement::Switch { cases, .. } => cases.iter_mut().map(|it| &mut it.body).collect(),
            _ => continue,
        };
        inner.into_iter().for_each(|it| each_block(it, visit));
    }
    visit(block);
}

/// Maps each span back to the source as it was written, for debug information.
fn restore_spans(body: &mut Block, changed: &Changed) {
    each_block(body, &mut |block| {
        for span in block.span_iter_mut().filter_map(|(_, span)| span) {
            *span = span_before(*span, changed);
        }
    });
}

fn span_before(span: Span, changed: &Changed) -> Span {
    let range = span.to_range();
    range.map_or(span, |it| {
        (changed.original(it.start)..changed.original(it.end)).into()
    })
}

impl Fault {
    fn at(span: Span, message: String) -> Self {
        Self { span, message }
    }

    fn unplaced(message: String) -> Self {
        Self::at(Span::UNDEFINED, message)
    }

    /// Moves the span to its place in the text before the changes.
    fn before(self, changed: &Changed) -> Self {
        Self::at(span_before(self.span, changed), self.message)
    }
}

fn invalid(error: &naga::WithSpan<naga::valid::ValidationError>) -> Fault {
    // The spans go from the whole function to the fault itself.
    let span = error.spans().last().map(|(span, _)| *span);
    Fault::at(span.unwrap_or_default(), with_causes(error.as_inner()))
}

fn with_causes(error: &dyn std::error::Error) -> String {
    match error.source() {
        Some(cause) => format!("{error}: {}", with_causes(cause)),
        None => error.to_string(),
    }
}

fn override_values(module: &Module, defines: &[String]) -> Result<PipelineConstants, Fault> {
    let mut values = PipelineConstants::default();
    for define in defines {
        let (name, value) = define.split_once('=').unwrap_or((define, "true"));
        for (handle, found) in module.overrides.iter() {
            let key = key_of(found);
            if found.name.as_deref() == Some(name) || key == name {
                let number = value.parse().or(value.parse::<bool>().map(f64::from));
                let wrong = |_| {
                    let message = format!(
                        "the override `{name}` takes a number, true or false, not `{value}`"
                    );
                    Fault::at(module.overrides.get_span(handle), message)
                };
                values.insert(key, number.map_err(wrong)?);
            }
        }
    }
    Ok(values)
}

/// naga finds an override that has an id only by that id, and not by its name.
fn key_of(found: &naga::Override) -> String {
    let id = found.id.map(|id| id.to_string());
    id.or(found.name.clone()).unwrap_or_default()
}

fn writer_options<'a>(source_code: &'a str, options: &Options<'a>) -> spv::Options<'a> {
    use spv::WriterFlags as Flags;
    spv::Options {
        lang_version: (1, options.spirv_minor),
        // `DEBUG` alone gives only names, which reflection needs.
        flags: Flags::DEBUG | Flags::LABEL_VARYINGS | Flags::CLAMP_FRAG_DEPTH,
        // Buffers and images are left to the device's robust access.
        bounds_check_policies: BoundsCheckPolicies {
            index: BoundsCheckPolicy::Restrict,
            ..BoundsCheckPolicies::default()
        },
        force_loop_bounding: false,
        debug_info: options.debug_file.map(|file_name| spv::DebugInfo {
            source_code,
            file_name,
            language: spv::SourceLanguage::WGSL,
        }),
        ..spv::Options::default()
    }
}
