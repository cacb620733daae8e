//! The calls that show something about a source, and make no module. Their results are not cached.

use std::sync::Arc;

use prost::Message;
use spvc_driver::Job;
use spvc_proto::v1::{
    CompileRequest, ConvertKirRequest, ConvertKirResponse, ExplainKeyResponse, ImportResponse,
    PreprocessResponse,
};

use super::{Accepted, Caller, Service, check_compiler};
use crate::{
    compiler::COMPILER,
    failure::{Failure, Kind},
    kir_message, wire,
    workers::{Task, WhenFull, task},
};

/// The largest request that the daemon converts itself. Indentation can make a text hundreds of times
/// as large as its message.
const CONVERT_BYTES: usize = 64 << 10;

impl Service {
    pub(crate) async fn explain(
        self: &Arc<Self>,
        request: CompileRequest,
        caller: &Caller,
    ) -> Result<ExplainKeyResponse, Failure> {
        let _busy = caller.activity.busy();
        let accepted = Arc::new(self.accept_to_inspect(request).await?);
        let shared = accepted.clone();
        let explain = move || match COMPILER.prepare(&shared.job)? {
            Some(prepared) => Ok(prepared.module_key_parts(&COMPILER)?.map(wire::explanation)),
            None => Ok(None),
        };
        match self
            .budget
            .work_on(accepted.work_to_prepare(), explain)
            .await?
        {
            Some(explanation) => Ok(explanation),
            None => decode(&self.inspect(&accepted, task::Explain).await?),
        }
    }

    pub(crate) async fn preprocess(
        self: &Arc<Self>,
        request: CompileRequest,
        caller: &Caller,
    ) -> Result<PreprocessResponse, Failure> {
        let _busy = caller.activity.busy();
        let accepted = self.accept_to_inspect(request).await?;
        let preprocessed = self.inspect(&accepted, task::Preprocess).await?;
        Ok(PreprocessResponse {
            text: preprocessed.text,
            included: preprocessed.included,
            warnings: wire::diagnostics(preprocessed.warnings),
        })
    }

    pub(crate) async fn import(
        self: &Arc<Self>,
        request: CompileRequest,
        caller: &Caller,
    ) -> Result<ImportResponse, Failure> {
        let _busy = caller.activity.busy();
        let accepted = self.accept_to_inspect(request).await?;
        let source = self.inspect(&accepted, task::Import).await?;
        Ok(ImportResponse { source })
    }

    pub(crate) async fn convert(
        self: &Arc<Self>,
        request: ConvertKirRequest,
        caller: &Caller,
    ) -> Result<ConvertKirResponse, Failure> {
        let size = request.encoded_len();
        if size <= CONVERT_BYTES {
            let convert = move || Ok(kir_message::convert(request)?);
            return self.budget.work_for(caller, size, convert).await;
        }
        let _busy = caller.activity.busy();
        let _held = self.budget.hold(size, WhenFull::Refuse).await?;
        let task = task::ConvertKir(request.encode_to_vec().into());
        decode(&self.run_to_the_end(task).await?)
    }

    async fn accept_to_inspect(&self, mut request: CompileRequest) -> Result<Accepted, Failure> {
        check_compiler(&request)?;
        wire::fill_in_hashes(&mut request.includes)?;
        self.accept(request, WhenFull::Refuse).await
    }

    async fn inspect<T: Task>(
        self: &Arc<Self>,
        accepted: &Accepted,
        task: fn(Job) -> T,
    ) -> Result<T::Output, Failure> {
        let result = self.run_to_the_end(task(accepted.job.clone())).await;
        result.map_err(|failure| accepted.name_source_in(failure))
    }

    /// The task goes on if the client hangs up, since to stop it would cost a warm worker.
    async fn run_to_the_end<T: Task>(self: &Arc<Self>, task: T) -> Result<T::Output, Failure> {
        let pool = self.pool.clone();
        tokio::spawn(async move { pool.run(&task, WhenFull::Refuse).await }).await?
    }
}

fn decode<M: Message + Default>(from_worker: &[u8]) -> Result<M, Failure> {
    M::decode(from_worker).map_err(|error| Kind::Internal.because(error))
}
