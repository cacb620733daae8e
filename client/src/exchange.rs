//! Sends a request again for as long as the server names files that can be supplied.

use std::collections::HashSet;

use bytes::Bytes;

use crate::{
    Error, Includes, Result, device,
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
    request: CompileRequest,
    includes: Option<&Includes>,
    send: impl Fn(CompileRequest) -> F,
) -> Result<T> {
    exchange_stages(vec![request], includes, |mut all| send(all.remove(0))).await
}

/// Likewise for the stages of a pipeline, which are sent together.
pub(crate) async fn exchange_stages<T, F: Future<Output = Result<T>>>(
    requests: Vec<CompileRequest>,
    includes: Option<&Includes>,
    send: impl Fn(Vec<CompileRequest>) -> F,
) -> Result<T> {
    let mut stages: Vec<_> = requests
        .into_iter()
        .map(|it| (it, Upload::default()))
        .collect();
    stages.iter_mut().for_each(|it| add_hashes(&mut it.0));
    loop {
        let result = send(stages.iter().map(|it| it.1.apply(&it.0)).collect()).await;
        let Err(Error::Refused(problem)) = &result else {
            return result;
        };
        let Some((request, upload)) = stages.get_mut(problem.stage.unwrap_or(0) as usize) else {
            return result;
        };
        let missing = &problem.missing_includes;
        // Only the first is certain to be needed, so only that decides.
        let goes_on = match missing.first() {
            Some(first) if first.blake3.is_empty() => {
                includes.is_some_and(|it| it.supply(request, missing))
            }
            Some(_) => {
                request.devices.iter_mut().for_each(device::read_again);
                upload.widen(missing)
            }
            None => false,
        };
        if !goes_on {
            return result;
        }
    }
}

pub(crate) fn add_hashes(request: &mut CompileRequest) {
    for (content, hash) in large_files(request).filter(|it| it.1.is_empty()) {
        *hash = blake3::hash(content).to_string();
    }
}

/// The content and the hash of each include and device that is sent only if the server lacks it.
fn large_files(request: &mut CompileRequest) -> impl Iterator<Item = (&mut Bytes, &mut String)> {
    let includes = request
        .includes
        .iter_mut()
        .map(|it| (&mut it.content, &mut it.blake3));
    let devices = request
        .devices
        .iter_mut()
        .map(|it| (&mut it.description, &mut it.blake3));
    includes
        .chain(devices)
        .filter(|it| it.0.len() > ALWAYS_SENT_BYTES)
}

impl Upload {
    /// The request as it is sent.
    pub(crate) fn apply(&self, request: &CompileRequest) -> CompileRequest {
        let mut request = request.clone();
        for (content, hash) in large_files(&mut request) {
            let is_wanted = match self {
                Self::None => false,
                Self::These(hashes) => hashes.contains(hash),
                Self::All => true,
            };
            if !is_wanted {
                content.clear();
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
