//! What a worker can be asked to do, and what it answers.

use std::time::Duration;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use spvc_proto::v1::CompileRequest;

use super::{Refusal, build, finish, guarded, retarget, translate};
use crate::failure::Kind;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Step {
    /// From KIR to a validated module.
    BuildKir,
    /// From a reduced source to the module that its front end makes.
    Translate,
    /// From a reduced source to that text with its macros expanded.
    Preprocess,
    /// From a front end's module to a validated one.
    Finish,
    /// From a front end's module to KIR text.
    Import,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Outcome {
    /// The only way in which a module comes to leave: it has passed both checks.
    Validated(Bytes, Times),
    Refused(Vec<Refusal>),
    /// There is a product unless one of the notes is an error.
    Translated {
        product: Option<Bytes>,
        notes: Vec<Note>,
        time: Duration,
    },
    Failed(Kind, String),
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Times {
    pub(crate) emit: Duration,
    pub(crate) optimize: Option<Duration>,
    pub(crate) validate: Duration,
}

/// A front end's error or warning, at a place in the reduced source. It holds for every source that
/// reduces to that.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Note {
    pub(super) is_error: bool,
    pub(super) file: String,
    pub(super) line: u32,
    pub(super) column: u32,
    pub(super) text: String,
}

pub(crate) fn run(step: Step, request: &CompileRequest) -> Outcome {
    let outcome = guarded(|| match step {
        Step::BuildKir => build::build(request),
        Step::Translate | Step::Preprocess => translate::translate(step, request),
        Step::Import => retarget::import(request),
        Step::Finish => finish::finish(request),
    });
    outcome.unwrap_or_else(|failure| Outcome::Failed(failure.kind, failure.detail))
}
