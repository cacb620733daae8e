//! The calls that show something about a source, and make no module. Their results are not cached.
//!
//! Each takes the lease on its request's memory, and gives an encoded response with a lease on that.

use std::sync::Arc;

use bytes::Bytes;
use prost::Message;
use spvc_driver::{Job, Prepared};

use super::{Accepted, Caller, Effort, Service, check_compiler};
use crate::{
    budget::Lease,
    compiler::COMPILER,
    failure::Failure,
    wire::{self, Request},
    workers::{Task, task},
};

/// The largest request that the daemon converts itself.
const CONVERT_BYTES: usize = 64 << 10;
/// Indentation can make a text this many times as large as its message.
const CONVERT_GROWTH: usize = 256;

pub(crate) type Encoded = Result<(Bytes, Lease), Failure>;

impl Service {
    pub(crate) async fn explain(
        self: &Arc<Self>,
        request: Request,
        lease: Lease,
        caller: &Caller,
    ) -> Encoded {
        let _busy = caller.activity.busy();
        let accepted = self.accept_to_inspect(request, lease, caller).await?;
        let parts = |prepared: Prepared| Ok(prepared.module_key_parts(&COMPILER)?);
        let Some(parts) = self.prepare(&accepted, || None, parts).await? else {
            return self.inspect_on_worker(accepted, task::Explain).await;
        };
        let response = wire::explanation(parts).encode_to_vec();
        let lease = caller.admit(&self.budget.replies, response.len()).await?;
        Ok((response.into(), lease))
    }

    /// Has a worker run `task` on the request's job.
    pub(crate) async fn inspect<T: Task<Output = Bytes>>(
        self: &Arc<Self>,
        task: fn(Job) -> T,
        request: Request,
        lease: Lease,
        caller: &Caller,
    ) -> Encoded {
        let _busy = caller.activity.busy();
        let accepted = self.accept_to_inspect(request, lease, caller).await?;
        self.inspect_on_worker(accepted, task).await
    }

    /// Takes an encoded `ConvertKirRequest`.
    pub(crate) async fn convert(
        self: &Arc<Self>,
        request: Bytes,
        lease: Lease,
        caller: &Caller,
    ) -> Encoded {
        let size = request.len();
        if size > CONVERT_BYTES {
            return self
                .translate(task::ConvertKir(request), lease, caller)
                .await;
        }
        let _busy = caller.activity.busy();
        let room = (caller.admit(&self.budget.replies, CONVERT_GROWTH * size)).await?;
        let convert = move || Ok(wire::convert_kir(request)?);
        Ok((self.threads.run(Effort::time(size), convert).await?, room))
    }

    /// Has a worker turn a message from one form into another.
    pub(crate) async fn translate(
        self: &Arc<Self>,
        task: impl Task<Output = Bytes>,
        mut lease: Lease,
        caller: &Caller,
    ) -> Encoded {
        let (_busy, requester) = (caller.activity.busy(), caller.requester);
        if !lease.is_of(&self.budget.jobs) {
            lease = caller.admit(&self.budget.jobs, lease.bytes()).await?;
        }
        let pool = self.pool.clone();
        let run = async move {
            let _lease = lease;
            pool.run(&task, requester).await
        };
        tokio::spawn(run).await?
    }

    async fn accept_to_inspect(
        self: &Arc<Self>,
        mut request: Request,
        lease: Lease,
        caller: &Caller,
    ) -> Result<Arc<Accepted>, Failure> {
        check_compiler(&request.message)?;
        let hash = move || wire::fill_in_hashes(&mut request.message).map(|()| request);
        let request = (self.threads.run(Effort::time(lease.bytes() / 64), hash)).await?;
        Ok(Arc::new(self.accept(request, lease, caller).await?))
    }

    /// The task goes on if the client hangs up, since to stop it would cost a warm worker.
    async fn inspect_on_worker<T: Task<Output = Bytes>>(
        &self,
        accepted: Arc<Accepted>,
        task: fn(Job) -> T,
    ) -> Encoded {
        let pool = self.pool.clone();
        let run = async move {
            let result = (pool.run(&task(accepted.job.clone()), accepted.requester)).await;
            result.map_err(|failure| accepted.name_source_in(failure))
        };
        tokio::spawn(run).await?
    }
}
