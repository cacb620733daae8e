//! How a [`Problem`] travels as a gRPC status.

use prost::{Message, Name};
use prost_types::Any;
use tonic::{Code, Status};
use tonic_types::pb;

use crate::v1::{Diagnostic, Problem};

/// Details travel in a header, and stock clients refuse headers above 8 KiB. This many bytes fit
/// in that as base64, beside the message.
const MAX_PROBLEM_BYTES: usize = 3500;
const MAX_TEXT_BYTES: usize = 600;

impl Problem {
    /// The gRPC code that matches this problem's HTTP status.
    pub fn code(&self) -> Code {
        match self.status {
            400 | 415 | 422 => Code::InvalidArgument,
            401 => Code::Unauthenticated,
            403 => Code::PermissionDenied,
            404 => Code::NotFound,
            408 | 504 => Code::DeadlineExceeded,
            409 | 412 => Code::FailedPrecondition,
            413 | 429 => Code::ResourceExhausted,
            500 => Code::Internal,
            501 => Code::Unimplemented,
            502 | 503 => Code::Unavailable,
            _ => Code::Unknown,
        }
    }

    /// The problem in a status's details. A status made by a proxy or by the transport has none.
    pub fn from_status(status: &Status) -> Option<Self> {
        let details = pb::Status::decode(status.details()).ok()?.details;
        details.iter().find_map(|any| any.to_msg().ok())
    }

    /// Cuts long texts, and replaces the diagnostics that do not fit with a note of their number.
    fn fit_in_header(&mut self) {
        let messages = self.diagnostics.iter_mut().map(|each| &mut each.message);
        for text in messages.chain([&mut self.detail]) {
            if text.len() > MAX_TEXT_BYTES {
                text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
                text.push_str("...");
            }
        }
        // A client sends the includes that it is told of, and then hears of the rest.
        let mut size = 0;
        let mut first = true;
        self.missing_includes.retain(|missing| {
            size += missing.encoded_len() + 3;
            std::mem::take(&mut first) || size <= MAX_PROBLEM_BYTES / 2
        });
        let missing = self.missing_includes.iter();
        let mut size: usize = missing.map(|missing| missing.encoded_len() + 3).sum();
        let fits = |diagnostic: &&Diagnostic| {
            size += diagnostic.encoded_len();
            size <= MAX_PROBLEM_BYTES - MAX_TEXT_BYTES
        };
        let kept = self.diagnostics.iter().take_while(fits).count();
        let dropped = self.diagnostics.drain(kept..).count();
        if dropped > 0 {
            self.diagnostics.push(Diagnostic {
                severity: "note".into(),
                message: format!("{dropped} more diagnostics are not shown"),
                ..Default::default()
            });
        }
    }
}

impl From<Problem> for Status {
    /// A `google.rpc.Status` with the problem and, where it names a wait, the standard `RetryInfo`.
    fn from(mut problem: Problem) -> Self {
        problem.fit_in_header();
        let mut details = vec![Any {
            type_url: Problem::type_url(),
            value: problem.encode_to_vec(),
        }];
        details.extend(problem.retry_after_seconds.map(retry_info));
        let code = problem.code();
        let wire = pb::Status {
            code: code.into(),
            message: problem.detail,
            details,
        };
        let mut status = Self::with_details(code, &wire.message, wire.encode_to_vec().into());
        if let Some(seconds) = problem.retry_after_seconds {
            status.metadata_mut().insert("retry-after", seconds.into());
        }
        status
    }
}

impl Name for Problem {
    const NAME: &str = "Problem";
    const PACKAGE: &str = "spvc.v1";

    fn type_url() -> String {
        format!("type.googleapis.com/{}", Self::full_name())
    }
}

fn retry_info(seconds: u32) -> Any {
    let retry_delay = Some(prost_types::Duration {
        seconds: seconds.into(),
        nanos: 0,
    });
    Any {
        type_url: tonic_types::RetryInfo::TYPE_URL.into(),
        value: pb::RetryInfo { retry_delay }.encode_to_vec(),
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use tonic_types::StatusExt;

    use super::*;

    #[test]
    fn a_problem_survives_the_trip_and_stock_clients_see_its_wait() {
        let problem = Problem {
            status: 429,
            detail: "the queue is full".into(),
            retry_after_seconds: Some(2),
            ..Default::default()
        };
        let status = Status::from(problem.clone());
        assert_eq!(status.code(), Code::ResourceExhausted);
        assert_eq!(status.message(), "the queue is full");
        assert_eq!(Problem::from_status(&status), Some(problem));
        let wait = status.get_details_retry_info().unwrap().retry_delay;
        assert_eq!(wait, Some(Duration::from_secs(2)));
    }

    #[test]
    fn a_long_problem_fits_the_headers_of_stock_clients() {
        let diagnostic = Diagnostic {
            message: "é".repeat(5000),
            ..Default::default()
        };
        let status = Status::from(Problem {
            status: 422,
            detail: "é".repeat(5000),
            diagnostics: vec![diagnostic; 100],
            ..Default::default()
        });
        let kept = Problem::from_status(&status).unwrap().diagnostics;
        assert_eq!(kept[4].message, "96 more diagnostics are not shown");
        let response = status.into_http::<()>();
        let size: usize = response.headers().values().map(|value| value.len()).sum();
        assert!(size < 8000, "{size} bytes of headers");
    }
}
