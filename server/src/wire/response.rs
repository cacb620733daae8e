//! From the driver's answers to the protocol's messages.

use bytes::Bytes;
use prost::Message;
use spvc_driver::{Answer, Diagnostic, Key, KeyPart, MissingInclude, Pipeline, Severity};
use spvc_proto::v1;
use spvc_spirv::reflection::Reflection;

use super::reflection;

/// What a reply says of its module, but for the disassembly.
#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) struct Details {
    pub(crate) reflection: Reflection,
    pub(crate) warnings: Vec<Diagnostic>,
    pub(crate) included: Vec<String>,
}

impl Details {
    /// Encodes them as fields of a `CompileResponse`.
    pub(crate) fn encode(self) -> Bytes {
        let details = v1::CompileResponse {
            reflection: Some(reflection::to_message(self.reflection)),
            warnings: diagnostics(self.warnings),
            included: self.included,
            ..Default::default()
        };
        details.encode_to_vec().into()
    }
}

impl From<Answer> for Details {
    fn from(answer: Answer) -> Self {
        Self {
            reflection: answer.reflection,
            warnings: answer.warnings,
            included: answer.included,
        }
    }
}

pub(crate) fn pipeline(
    pipeline: Pipeline,
    stages: Vec<v1::CompileResponse>,
) -> v1::CompilePipelineResponse {
    v1::CompilePipelineResponse {
        stages,
        layout: Some(reflection::layout(pipeline.layout)),
        warnings: diagnostics(pipeline.warnings),
    }
}

pub(crate) fn diagnostics(diagnostics: Vec<Diagnostic>) -> Vec<v1::Diagnostic> {
    let convert = |diagnostic: Diagnostic| v1::Diagnostic {
        severity: match diagnostic.severity {
            Severity::Error => "error".into(),
            Severity::Warning => "warning".into(),
        },
        message: diagnostic.message,
        file: diagnostic.file,
        line: diagnostic.line,
        column: diagnostic.column,
    };
    diagnostics.into_iter().map(convert).collect()
}

pub(crate) fn missing_include(missing: MissingInclude) -> v1::MissingInclude {
    v1::MissingInclude {
        name: missing.name,
        directive: missing.directive.map(|it| v1::IncludeDirective {
            name: it.name,
            includer: it.includer,
            angled: it.angled,
        }),
        blake3: (missing.hash).map_or_else(String::new, |hash| Key(hash).to_string()),
    }
}

pub(crate) fn explanation(parts: Vec<KeyPart>) -> v1::ExplainKeyResponse {
    let key = Key::of(&parts).to_string();
    let parts = parts.into_iter().map(|(name, value)| v1::KeyPart {
        name: name.into(),
        value,
    });
    v1::ExplainKeyResponse {
        key,
        parts: parts.collect(),
    }
}
