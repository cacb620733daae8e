//! An S3 bucket as the shared store.

use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use async_trait::async_trait;
use bytes::Bytes;
use object_store::{
    Error::NotFound,
    ObjectStoreExt, RetryConfig,
    aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey},
    path::Path,
};
use spvc_driver::Key;
use url::Url;

use super::{
    entry::{FORMAT, MAX_ENTRY_BYTES},
    store::{Room, Store},
};

pub(super) struct S3 {
    bucket: AmazonS3,
    prefix: Path,
    lifetime: Option<Duration>,
}

impl S3 {
    pub(super) fn new(
        url: &Url,
        endpoint: Option<&str>,
        lifetime: Option<Duration>,
    ) -> Result<Self> {
        let mut builder = AmazonS3Builder::from_env()
            .with_bucket_name(url.host_str().context("the URL names no bucket")?)
            // The endpoint's URL decides whether TLS is used. Amazon's always uses it.
            .with_allow_http(true)
            // Some S3 servers lack bulk deletion.
            .with_disable_bulk_delete(true)
            // The default is to keep trying for three minutes.
            .with_retry(RetryConfig {
                max_retries: 2,
                ..RetryConfig::default()
            });
        if let Some(endpoint) = endpoint {
            let url = Url::parse(endpoint).ok();
            url.filter(|url| matches!(url.scheme(), "http" | "https"))
                .context("--s3-endpoint must start with http:// or https://")?;
            builder = builder.with_config(AmazonS3ConfigKey::S3Endpoint, endpoint);
        }
        Ok(Self {
            bucket: builder.build()?,
            prefix: Path::from_url_path(url.path())?.join(FORMAT),
            lifetime,
        })
    }

    fn path(&self, key: Key) -> Path {
        self.prefix.clone().join(key.to_string())
    }
}

#[async_trait]
impl Store for S3 {
    async fn get(&self, key: Key, room: Room) -> Result<Option<Bytes>> {
        let object = match self.bucket.get(&self.path(key)).await {
            Err(NotFound { .. }) => return Ok(None),
            result => result?,
        };
        // S3 has no lifetime for one object, so an old one is ignored and then written over.
        let age = SystemTime::from(object.meta.last_modified).elapsed();
        let expired = (self.lifetime).is_some_and(|lifetime| age.is_ok_and(|age| age > lifetime));
        let size = object.meta.size;
        if expired || size > MAX_ENTRY_BYTES || !room.fits(size as usize) {
            return Ok(None);
        }
        Ok(Some(object.bytes().await?))
    }

    async fn put(&self, key: Key, stored: Bytes) -> Result<()> {
        self.bucket.put(&self.path(key), stored.into()).await?;
        Ok(())
    }

    async fn remove(&self, key: Key) -> Result<bool> {
        // A delete succeeds whether or not the object was there.
        match self.bucket.head(&self.path(key)).await {
            Err(NotFound { .. }) => return Ok(false),
            result => result?,
        };
        self.bucket.delete(&self.path(key)).await?;
        Ok(true)
    }
}
