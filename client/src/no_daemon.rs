//! Stands in for the local daemon on Windows, where the server does not run.

use tokio::net::TcpStream;

use crate::{Config, Error, Result};

/// Returns `false`, since there is no local daemon on Windows.
pub fn stop_local_daemon(_: &Config) -> Result<bool> {
    Ok(false)
}

pub(crate) struct Daemon;

impl Daemon {
    pub(crate) fn new(_: &Config) -> Self {
        Self
    }

    pub(crate) async fn connect(&self) -> Result<(TcpStream, String)> {
        let advice = "no server is named, and Windows has no local daemon: set SPVC_SERVER to a server's URL, \
                      such as http://HOST:7878";
        Err(Error::Unreachable(advice.into()))
    }
}
