//! What a client is told: by its caller, or by the `SPVC_*` variables.

use std::{
    env, fs,
    path::{Path, PathBuf},
    time::Duration,
};

use crate::{Error, Result};

/// How to reach the service. Start from [`Config::from_env`] or [`Config::default`].
#[derive(Clone)] // Not `Debug`, so that the token cannot end up in a log.
#[non_exhaustive]
pub struct Config {
    /// The replicas' URLs (`SPVC_SERVER`). With none, the local daemon is used.
    pub servers: Vec<String>,
    /// The bearer token for them (`SPVC_TOKEN` or `SPVC_TOKEN_FILE`).
    pub token: Option<String>,
    /// The file that the token was read from, if any. No output may replace it.
    pub token_file: Option<PathBuf>,
    /// PEM certificates to trust in place of the system's (`SPVC_CA_FILE`).
    pub ca_file: Option<PathBuf>,
    /// How long one call may take, retries included (`SPVC_TIMEOUT`).
    pub timeout: Duration,
    /// How many more times to go round the servers when none could answer (`SPVC_RETRIES`).
    /// Unless this is 0, a server that is only overloaded is tried until the timeout.
    pub retries: u32,
    /// Whether to use the local daemon when no server is reachable (`SPVC_FALLBACK=local`).
    pub fall_back_to_local: bool,
    /// Accept only the compiler that has this fingerprint (`SPVC_COMPILER`).
    pub compiler: Option<String>,
    /// Where the local daemon keeps its address, token and log (`SPVC_DAEMON_DIR`).
    pub daemon_dir: Option<PathBuf>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            servers: Vec::new(),
            token: None,
            token_file: None,
            ca_file: None,
            timeout: Duration::from_secs(120),
            retries: 6,
            fall_back_to_local: false,
            compiler: None,
            daemon_dir: None,
        }
    }
}

impl Config {
    /// Reads the variable named at each field. An empty variable counts as unset.
    pub fn from_env() -> Result<Self> {
        let defaults = Self::default();
        let token_file = path("SPVC_TOKEN_FILE");
        let token = match (text("SPVC_TOKEN")?, &token_file) {
            (None, Some(file)) => Some(read_token(file)?),
            (token, _) => token,
        };
        let servers = text("SPVC_SERVER")?.unwrap_or_default();
        let servers = servers.split(',').filter(|url| !url.trim().is_empty());
        Ok(Self {
            servers: servers.map(String::from).collect(),
            token,
            token_file,
            ca_file: path("SPVC_CA_FILE"),
            timeout: parsed("SPVC_TIMEOUT", parse_timeout)?.unwrap_or(defaults.timeout),
            retries: parsed("SPVC_RETRIES", str::parse)?.unwrap_or(defaults.retries),
            fall_back_to_local: parsed("SPVC_FALLBACK", parse_fallback)?.unwrap_or_default(),
            compiler: text("SPVC_COMPILER")?,
            daemon_dir: path("SPVC_DAEMON_DIR"),
        })
    }

    /// How long to wait for a sign of life. A short timeout must leave time to try another server.
    pub(crate) fn liveness_timeout(&self) -> Duration {
        (self.timeout / 5).min(Duration::from_secs(4))
    }
}

/// Parses a timeout as `SPVC_TIMEOUT` takes it: seconds, or with units, as in `500ms` or `2m`.
pub fn parse_timeout(text: &str) -> Result<Duration> {
    let timeout = match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text).ok(),
    };
    timeout
        .filter(|timeout| !timeout.is_zero())
        .ok_or_else(|| Error::Config("expected a time above zero, such as 30, 500ms or 2m".into()))
}

/// Reads a file that holds one token, as `SPVC_TOKEN_FILE` names.
pub fn read_token(file: impl AsRef<Path>) -> Result<String> {
    let file = file.as_ref();
    let unusable = |why: &dyn std::fmt::Display| {
        Error::Config(format!("the token file {}: {why}", file.display()))
    };
    let text = fs::read_to_string(file).map_err(|error| unusable(&error))?;
    let mut words = text.trim_start_matches('\u{feff}').split_whitespace();
    match (words.next(), words.next()) {
        (Some(token), None) => Ok(token.into()),
        _ => Err(unusable(&"it should hold one token and nothing else")),
    }
}

fn parse_fallback(text: &str) -> Result<bool, &'static str> {
    match text {
        "local" => Ok(true),
        "none" => Ok(false),
        _ => Err("expected local or none"),
    }
}

fn path(name: &str) -> Option<PathBuf> {
    let value = env::var_os(name).filter(|value| !value.is_empty())?;
    Some(value.into())
}

fn text(name: &str) -> Result<Option<String>> {
    let value = env::var_os(name).unwrap_or_default().into_string();
    let value = value.map_err(|_| Error::Config(format!("{name} is not UTF-8")))?;
    Ok(Some(value.trim().to_owned()).filter(|value| !value.is_empty()))
}

fn parsed<T, E: std::fmt::Display>(
    name: &str,
    parse: impl Fn(&str) -> Result<T, E>,
) -> Result<Option<T>> {
    let parse = |value: String| {
        parse(&value).map_err(|error| Error::Config(format!("{name}={value:?}: {error}")))
    };
    text(name)?.map(parse).transpose()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn timeouts_take_seconds_or_units() {
        for (text, milliseconds) in [
            ("30", 30_000),
            ("0.5", 500),
            ("250ms", 250),
            ("2m", 120_000),
        ] {
            assert_eq!(parse_timeout(text).unwrap().as_millis(), milliseconds);
        }
        for text in ["0", "-1", "soon", "NaN", "1e400"] {
            assert!(parse_timeout(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_token_file_is_read_as_editors_save_it() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "\u{feff}secret\r\n").unwrap();
        assert_eq!(read_token(&file).unwrap(), "secret");
        fs::write(&file, "secret admin\n").unwrap();
        let message = read_token(&file).unwrap_err().to_string();
        assert!(message.contains("one token") && !message.contains("secret"));
    }
}
