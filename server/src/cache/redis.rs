//! Redis or Valkey as the shared store.

use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;
use bytes::Bytes;
use redis::{AsyncConnectionConfig, Client, Cmd, FromRedisValue, aio::MultiplexedConnection, cmd};
use spvc_driver::Key;
use tokio::sync::Mutex;
use url::Url;

use super::{
    entry::FORMAT,
    store::{Room, Store},
};

/// A connection that is silent for this long is taken for lost, as after a failover that sent no
/// reset. It is shorter than the tier's own limit on background calls, which would hide the silence.
const SILENCE_LIMIT: Duration = Duration::from_secs(3);

pub(super) struct Redis {
    client: Client,
    /// The connection is made on first use, and again after it is lost.
    connection: Mutex<Option<MultiplexedConnection>>,
    lifetime: Option<Duration>,
}

impl Redis {
    pub(super) fn new(url: Url, lifetime: Option<Duration>) -> Result<Self> {
        Ok(Self {
            client: Client::open(url)?,
            connection: Mutex::new(None),
            lifetime,
        })
    }

    async fn query<T: FromRedisValue>(&self, command: &Cmd) -> Result<T> {
        match self.query_once(command).await {
            // The server closed it since the last call: it restarted, or has an idle timeout.
            Err(error) if error.is_connection_dropped() => Ok(self.query_once(command).await?),
            result => Ok(result?),
        }
    }

    async fn query_once<T: FromRedisValue>(&self, command: &Cmd) -> redis::RedisResult<T> {
        let result = command.query_async(&mut self.connect().await?).await;
        // A primary that has become a replica refuses writes; its address may lead to the new one.
        if let Err(error) = &result
            && (error.is_io_error()
                || error.is_unrecoverable_error()
                || error.code() == Some("READONLY"))
        {
            *self.connection.lock().await = None;
        }
        result
    }

    async fn connect(&self) -> redis::RedisResult<MultiplexedConnection> {
        let mut slot = self.connection.lock().await;
        if let Some(connection) = &*slot {
            return Ok(connection.clone());
        }
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(Some(SILENCE_LIMIT))
            .set_response_timeout(Some(SILENCE_LIMIT));
        let connecting = (self.client).get_multiplexed_async_connection_with_config(&config);
        Ok(slot.insert(connecting.await?).clone())
    }
}

#[async_trait]
impl Store for Redis {
    async fn get(&self, key: Key, _: Room) -> Result<Option<Bytes>> {
        let stored: Option<Vec<u8>> = self.query(cmd("GET").arg(name(key))).await?;
        Ok(stored.map(Bytes::from))
    }

    async fn put(&self, key: Key, stored: Bytes) -> Result<()> {
        let mut set = cmd("SET");
        set.arg(name(key)).arg(&stored[..]);
        if let Some(lifetime) = self.lifetime {
            set.arg("PX").arg(lifetime.as_millis() as u64);
        }
        self.query(&set).await
    }

    async fn remove(&self, key: Key) -> Result<bool> {
        self.query(cmd("DEL").arg(name(key))).await
    }
}

fn name(key: Key) -> String {
    format!("spvc:{FORMAT}:{key}")
}
