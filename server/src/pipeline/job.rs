//! What a worker can be asked to do, and what it answers.

use std::time::Duration;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use spvc_proto::v1::CompileRequest;

use super::{Checked, Refusal, build, finish, guarded, retarget, translate};
use crate::failure::Kind;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Step {
    /// Checks KIR that may soon be built, and gives no outcome.
    ReadAhead,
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

/// Runs one job after another.
#[derive(Default)]
pub(crate) struct Runner {
    /// From the last job, if that read ahead.
    read: Option<(CompileRequest, Checked)>,
}

impl Runner {
    pub(crate) fn run(&mut self, step: Step, request: CompileRequest) -> Option<Outcome> {
        let read = self.read.take().filter(|it| it.0 == request);
        if step == Step::ReadAhead {
            self.read = guarded(|| Checked::new(&request))
                .ok()
                .map(|it| (request, it));
            return None;
        }
        Some(outcome(step, &request, read.map(|it| it.1)))
    }
}

pub(super) fn outcome(step: Step, request: &CompileRequest, checked: Option<Checked>) -> Outcome {
    let outcome = guarded(|| match step {
        Step::ReadAhead | Step::BuildKir => build::build(request, checked),
        Step::Translate | Step::Preprocess => translate::translate(step, request),
        Step::Import => retarget::import(request),
        Step::Finish => finish::finish(request),
    });
    outcome.unwrap_or_else(|failure| Outcome::Failed(failure.kind, failure.detail))
}
