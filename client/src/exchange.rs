//! Sends a request again for as long as the server names includes that can be supplied.

use std::collections::HashSet;

use crate::{
    Error, Includes, Result,
    proto::{CompileRequest, MissingInclude},
};

/// Up to this size an include always goes with its content, which is cheaper than a second trip.
const ALWAYS_SENT_BYTES: usize = 1024;

/// Which of the large includes go with their content.
#[derive(Default)]
pub(crate) enum Upload {
    #[default]
    None,
    /// By hash.
    These(HashSet<String>),
    /// The server's list was cut short, or another server took over.
    All,
}

pub(crate) async fn exchange<T, F: Future<Output = Result<T>>>(
    mut request: CompileRequest,
    includes: Option<&Includes>,
    send: impl Fn(CompileRequest) -> F,
) -> Result<T> {
    add_hashes(&mut request);
    let mut upload = Upload::default();
    loop {
        let result = send(upload.apply(&request)).await;
        let Err(Error::Refused(problem)) = &result else {
            return result;
        };
        let missing = &problem.missing_includes;
        // Only the first is certain to be needed, so only that decides.
        let goes_on = match missing.first() {
            Some(first) if first.blake3.is_empty() => {
                includes.is_some_and(|it| it.supply(&mut request, missing))
            }
            Some(_) => upload.widen(missing),
            None => false,
        };
        if !goes_on {
            return result;
        }
    }
}

pub(crate) fn add_hashes(request: &mut CompileRequest) {
    for include in &mut request.includes {
        if include.blake3.is_empty() && include.content.len() > ALWAYS_SENT_BYTES {
            include.blake3 = blake3::hash(&include.content).to_string();
        }
    }
}

impl Upload {
    /// The request as it is sent.
    pub(crate) fn apply(&self, request: &CompileRequest) -> CompileRequest {
        let mut request = request.clone();
        for include in &mut request.includes {
            let is_wanted = match self {
                Self::None => false,
                Self::These(hashes) => hashes.contains(&include.blake3),
                Self::All => true,
            };
            if !is_wanted && include.content.len() > ALWAYS_SENT_BYTES {
                include.content.clear();
            }
        }
        request
    }

    /// Says whether there was any more to send.
    fn widen(&mut self, missing: &[MissingInclude]) -> bool {
        *self = match self {
            Self::None => Self::These(missing.iter().map(|it| it.blake3.clone()).collect()),
            Self::These(_) => Self::All,
            Self::All => return false,
        };
        true
    }
}
