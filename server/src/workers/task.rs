//! What a worker can be asked to do.

use bytes::Bytes;
use prost::Message;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use spvc_driver::{
    Answer, BuildError, Built, CacheKey, Error, Job, Prepared, Session, TranslationUnit,
    disassemble,
};
use spvc_proto::v1::{ImportResponse, PreprocessResponse};

use super::protocol::{self, MAX_ANSWER_BYTES};
use crate::{cache::RequestHash, wire};

pub(crate) trait Task: Serialize + DeserializeOwned + Send + Sync + 'static {
    const KIND: TaskKind;
    type Output: Serialize + DeserializeOwned + Send;

    /// Runs in the worker. `read_ahead` is what the worker has prepared since its last task.
    fn run(
        self,
        session: &mut Session,
        read_ahead: Option<ReadAhead>,
    ) -> Result<Self::Output, Error>;
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum TaskKind {
    /// Not a task: a request's hash and its job, which the worker prepares and does not answer.
    ReadAhead,
    Build,
    Compile,
    Explain,
    Import,
    Preprocess,
    Disassemble,
    ConvertKir,
    ReadJson,
}

pub(crate) type ReadAhead = (RequestHash, Prepared);

/// Builds a job that the daemon has prepared.
#[derive(Serialize, Deserialize)]
pub(crate) struct Build {
    pub(crate) unit: TranslationUnit,
    pub(crate) key: CacheKey,
    /// Tells whether what the worker has read ahead is this job.
    pub(crate) request: RequestHash,
    pub(crate) disassemble: bool,
}

/// Compiles a job that the daemon could not prepare.
#[derive(Serialize, Deserialize)]
pub(crate) struct Compile(pub(crate) Job);

/// Gives an encoded `ExplainKeyResponse`.
#[derive(Serialize, Deserialize)]
pub(crate) struct Explain(pub(crate) Job);

/// Gives an encoded `ImportResponse`.
#[derive(Serialize, Deserialize)]
pub(crate) struct Import(pub(crate) Job);

/// Gives an encoded `PreprocessResponse`.
#[derive(Serialize, Deserialize)]
pub(crate) struct Preprocess(pub(crate) Job);

#[derive(Serialize, Deserialize)]
pub(crate) struct Disassemble(pub(crate) Bytes);

/// Takes an encoded `ConvertKirRequest`, and gives its encoded response.
#[derive(Serialize, Deserialize)]
pub(crate) struct ConvertKir(pub(crate) Bytes);

/// Takes a `CompileRequest` in JSON, and gives it in protobuf's encoding.
#[derive(Serialize, Deserialize)]
pub(crate) struct ReadJson(pub(crate) Bytes);

impl Task for Build {
    const KIND: TaskKind = TaskKind::Build;
    /// The module, with its disassembly if that was asked for and fits in the same answer.
    type Output = Result<(Built, Option<String>), BuildError>;

    fn run(
        self,
        session: &mut Session,
        read_ahead: Option<ReadAhead>,
    ) -> Result<Self::Output, Error> {
        let built = match read_ahead.filter(|(request, _)| *request == self.request) {
            Some((_, prepared)) => session.build_prepared(&prepared, self.key),
            None => session.build(&self.unit, self.key),
        };
        Ok(match built {
            Ok(built) if self.disassemble => {
                let room = MAX_ANSWER_BYTES.saturating_sub(protocol::size_of(&built) + 64);
                let text = disassemble(&built.module.spirv()).ok();
                Ok((built, text.filter(|text| text.len() <= room)))
            }
            built => built.map(|built| (built, None)),
        })
    }
}

impl Task for Compile {
    const KIND: TaskKind = TaskKind::Compile;
    type Output = Answer;

    fn run(self, session: &mut Session, _: Option<ReadAhead>) -> Result<Answer, Error> {
        session.compile(&self.0)
    }
}

impl Task for Explain {
    const KIND: TaskKind = TaskKind::Explain;
    type Output = Bytes;

    fn run(self, session: &mut Session, _: Option<ReadAhead>) -> Result<Bytes, Error> {
        Ok(wire::explanation(session.explain(&self.0)?)
            .encode_to_vec()
            .into())
    }
}

impl Task for Import {
    const KIND: TaskKind = TaskKind::Import;
    type Output = Bytes;

    fn run(self, session: &mut Session, _: Option<ReadAhead>) -> Result<Bytes, Error> {
        let source = session.import(&self.0)?;
        Ok(ImportResponse { source }.encode_to_vec().into())
    }
}

impl Task for Preprocess {
    const KIND: TaskKind = TaskKind::Preprocess;
    type Output = Bytes;

    fn run(self, session: &mut Session, _: Option<ReadAhead>) -> Result<Bytes, Error> {
        let preprocessed = session.preprocess(&self.0)?;
        let response = PreprocessResponse {
            text: preprocessed.text,
            included: preprocessed.included,
            warnings: wire::diagnostics(preprocessed.warnings),
        };
        Ok(response.encode_to_vec().into())
    }
}

impl Task for Disassemble {
    const KIND: TaskKind = TaskKind::Disassemble;
    type Output = String;

    fn run(self, _: &mut Session, _: Option<ReadAhead>) -> Result<String, Error> {
        disassemble(&self.0)
    }
}

impl Task for ConvertKir {
    const KIND: TaskKind = TaskKind::ConvertKir;
    type Output = Bytes;

    fn run(self, _: &mut Session, _: Option<ReadAhead>) -> Result<Bytes, Error> {
        wire::convert_kir(self.0)
    }
}

impl Task for ReadJson {
    const KIND: TaskKind = TaskKind::ReadJson;
    type Output = Bytes;

    fn run(self, _: &mut Session, _: Option<ReadAhead>) -> Result<Bytes, Error> {
        Ok(wire::read_json(&self.0)?.encode_to_vec().into())
    }
}
