//! One call of glslang.

use spvc_frontend::{preprocess, sources};
use spvc_khronos::glslang::{self, Client, Language as Syntax, Limits, Stage};
use spvc_spirv::edit;

use crate::{
    DebugLevel, Error, ErrorKind, Note, ResourceKind, Severity, TranslationUnit, cached::Position,
    language::dialect::Dialect, retarget,
};

/// glslang goes on after an error, and a long source could have a million.
const MAX_NOTES: usize = 200;

#[derive(Clone, Copy)]
pub(in crate::language) struct Invocation<'a> {
    pub(in crate::language) syntax: Syntax,
    pub(in crate::language) unit: &'a TranslationUnit,
    pub(in crate::language) lines: Lines,
    pub(in crate::language) dialect: Dialect,
    pub(in crate::language) preamble: &'a str,
    pub(in crate::language) text: &'a [u8],
}

/// Which lines a module gets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::language) enum Lines {
    None,
    /// Debug info, with the names and texts of the unit's debug files.
    DebugInfo(DebugLevel),
    /// The same positions as glslang's own messages have.
    Positions,
}

/// There is a product unless one of the notes is an error.
pub(in crate::language) struct Output<T> {
    pub(in crate::language) product: Option<T>,
    pub(in crate::language) notes: Vec<Note>,
}

impl<'a> Invocation<'a> {
    pub(in crate::language) fn new(
        syntax: Syntax,
        unit: &'a TranslationUnit,
        lines: Lines,
    ) -> Self {
        Self {
            syntax,
            unit,
            lines,
            dialect: Dialect::of(&unit.options.target),
            preamble: &unit.preamble,
            text: unit.source.bytes(),
        }
    }

    pub(in crate::language) fn entry(self) -> &'a str {
        self.unit.options.entry.as_deref().unwrap_or("main")
    }

    pub(in crate::language) fn preprocess(self) -> Output<String> {
        self.call(glslang::preprocess)
    }

    pub(in crate::language) fn compile(self) -> Result<Output<Vec<u32>>, Error> {
        let Output { product, notes } = self.call(glslang::compile);
        let Some(mut words) = product else {
            return Ok(Output::failed(notes));
        };
        if let Some(limit) = spvc_frontend::overflow::too_long(&words) {
            return Err(ErrorKind::OverLimit.because(limit));
        }
        // Bindings that collide on OpenGL would have the module retargeted, which moves them. But a
        // source in OpenGL's own dialect means them to collide.
        if self.dialect.client == Client::OpenGl && retarget::opengl_collision(&words).is_some() {
            words = edit::without_sets(&words);
        }
        words = edit::without_access_of_locals(words);
        if self.unit.options.glslang.nan_clamp {
            words = edit::prefer_numbers_to_nans(&words);
        }
        if !self.unit.implied_extensions.is_empty() {
            words = sources::without_extensions(&words, &self.unit.implied_extensions);
        }
        let files = &self.unit.debug_files;
        let product = Some(match self.lines {
            Lines::None | Lines::Positions => words,
            Lines::DebugInfo(DebugLevel::Lines) => sources::name_sources(&words, files),
            Lines::DebugInfo(level) => {
                sources::name_debug_sources(&words, files, level == DebugLevel::Source)
            }
        });
        Ok(Output { product, notes })
    }

    fn call<T>(self, function: fn(&glslang::Shader) -> glslang::Output<T>) -> Output<T> {
        let options = &self.unit.options.glslang;
        let stage = options.stage.map_or(Stage::VERTEX, |stage| stage.0);
        let bases = options.binding_bases.iter();
        let bases = bases.filter(|base| base.stage.is_none_or(|only| only.0 == stage));
        let bases = Vec::from_iter(bases.map(|it| glslang::BindingBase {
            kind: it.kind.into(),
            set: it.set,
            base: it.base,
        }));
        let mut preamble = self.preamble.to_owned();
        if self.syntax == Syntax::Hlsl && !options.glslang_defaults {
            // This changes only the module's `OpSourceExtension`s, to those that glslc gives.
            preamble += "#extension GL_GOOGLE_include_directive : enable\n";
        }
        let debug_file = match self.lines {
            Lines::None => None,
            Lines::DebugInfo(_) => Some(preprocess::marker(0)),
            // In its messages, glslang calls a text by its number until a `#line` names it.
            Lines::Positions => Some("0".into()),
        };
        let renames_main =
            self.syntax == Syntax::Glsl && self.entry() != "main" && !options.glslang_defaults;
        let output = function(&glslang::Shader {
            language: self.syntax,
            stage,
            client: self.dialect.client,
            spirv_minor: self.dialect.spirv_minor,
            preamble: &preamble,
            text: self.text,
            entry: self.entry(),
            source_entry: options
                .source_entry
                .as_deref()
                .or(renames_main.then_some("main")),
            debug_file: debug_file.as_deref(),
            describes_variables: matches!(self.lines, Lines::DebugInfo(level) if level > DebugLevel::Lines),
            limits: if options.glslang_defaults {
                Limits::Glslang
            } else {
                Limits::Glslc
            },
            auto_bind_uniforms: options.auto_bind_uniforms,
            auto_map_locations: options.auto_map_locations,
            binding_bases: &bases,
            invert_y: options.invert_y,
            hlsl_offsets: options.hlsl_offsets,
            hlsl_16bit_types: options.hlsl_16bit_types,
        });
        Output {
            product: output.product,
            notes: output.messages.into_iter().map(note_of).collect(),
        }
    }
}

impl Lines {
    /// The lines that the unit's options ask for.
    pub(in crate::language) fn of(unit: &TranslationUnit) -> Self {
        unit.options
            .debug_level()
            .map_or(Self::None, Self::DebugInfo)
    }
}

impl<T> Output<T> {
    pub(in crate::language) fn failed(notes: Vec<Note>) -> Self {
        let product = None;
        Self { product, notes }
    }

    /// Keeps about [`MAX_NOTES`], which include the first error however many warnings precede it.
    pub(super) fn with_few_notes(mut self) -> Self {
        let first_error = self.notes.iter().position(Note::is_error).unwrap_or(0);
        self.notes.drain(first_error.min(MAX_NOTES)..first_error);
        self.notes.truncate(MAX_NOTES + 1);
        self
    }
}

fn note_of(message: glslang::Message) -> Note {
    Note {
        severity: match message.is_error {
            true => Severity::Error,
            false => Severity::Warning,
        },
        position: Position::Text {
            file: message.file,
            line: message.line,
            column: message.column,
        },
        message: message.text,
    }
}

impl From<ResourceKind> for glslang::ResourceKind {
    fn from(kind: ResourceKind) -> Self {
        match kind {
            ResourceKind::Sampler => Self::Sampler,
            ResourceKind::Texture => Self::Texture,
            ResourceKind::Image => Self::Image,
            ResourceKind::UniformBuffer => Self::UniformBuffer,
            ResourceKind::StorageBuffer => Self::StorageBuffer,
            ResourceKind::UnorderedAccessView => Self::UnorderedAccessView,
            ResourceKind::CombinedSampler => Self::CombinedSampler,
            ResourceKind::AccelerationStructure => Self::AccelerationStructure,
        }
    }
}
