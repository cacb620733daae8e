//! Runs a connection, and its streams if it is HTTP/2, as one task that does not wake itself.
//!
//! A request passes several times between its handler and the connection. Through the scheduler,
//! each pass can wake another thread, which takes longer than all the work of a hit. Whatever is
//! slow still leaves the task, for a thread or a worker.

use std::{
    future::poll_fn,
    mem,
    pin::pin,
    sync::Arc,
    task::{Context, Poll, Wake, Waker},
};

use futures_util::{StreamExt, future::BoxFuture, stream::FuturesUnordered};
use parking_lot::Mutex;

/// After this many rounds, other connections get their turn.
const ROUNDS: usize = 8;

/// The executor to which a connection gives its new streams.
#[derive(Clone, Default)]
pub(super) struct StreamExecutor(Arc<Mutex<Vec<BoxFuture<'static, ()>>>>);

/// Passes a wake-up on to the task if that is asleep, and otherwise only notes it.
struct RelayWaker(Mutex<Task>);

enum Task {
    Running { woken: bool },
    Asleep(Waker),
}

impl StreamExecutor {
    /// Runs the streams beside `connection`, and drops them when it ends.
    pub(super) async fn beside<T>(self, connection: impl Future<Output = T>) -> T {
        let (mut connection, mut streams) = (pin!(connection), FuturesUnordered::new());
        let relay = Arc::new(RelayWaker(Mutex::new(Task::Running { woken: false })));
        let waker = Waker::from(relay.clone());
        poll_fn(|task| {
            let context = &mut Context::from_waker(&waker);
            for _ in 0..ROUNDS {
                *relay.0.lock() = Task::Running { woken: false };
                if let Poll::Ready(output) = connection.as_mut().poll(context) {
                    return Poll::Ready(output);
                }
                streams.extend(self.0.lock().drain(..));
                while !streams.is_empty() && streams.poll_next_unpin(context).is_ready() {}
                let mut state = relay.0.lock();
                if let Task::Running { woken: false } = *state {
                    *state = Task::Asleep(task.waker().clone());
                    return Poll::Pending;
                }
            }
            task.waker().wake_by_ref();
            Poll::Pending
        })
        .await
    }
}

impl<F: Future<Output = ()> + Send + 'static> hyper::rt::Executor<F> for StreamExecutor {
    /// Called only while the connection is being polled, so nothing has to be woken.
    fn execute(&self, stream: F) {
        self.0.lock().push(Box::pin(stream));
    }
}

impl Wake for RelayWaker {
    fn wake(self: Arc<Self>) {
        let before = mem::replace(&mut *self.0.lock(), Task::Running { woken: true });
        if let Task::Asleep(task) = before {
            task.wake();
        }
    }
}
