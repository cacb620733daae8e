use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        ServerConfig,
        crypto::{CryptoProvider, ring},
        pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    },
};

use crate::config::AccessConfig;

#[expect(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but is quick to build"
)]
pub(crate) fn cryptography() -> CryptoProvider {
    ring::default_provider()
}

/// `None` if the server does not use TLS.
pub(crate) fn tls(config: &AccessConfig) -> Result<Option<TlsAcceptor>> {
    let (Some(chain_path), Some(key_path)) = (&config.tls_cert, &config.tls_key) else {
        return Ok(None);
    };
    let chain: Vec<_> = CertificateDer::pem_file_iter(chain_path)
        .and_then(Iterator::collect)
        .with_context(|| format!("cannot read the certificates in {}", chain_path.display()))?;
    ensure!(
        !chain.is_empty(),
        "{} holds no certificate in PEM",
        chain_path.display()
    );
    let key = PrivateKeyDer::from_pem_file(key_path)
        .with_context(|| format!("cannot read a private key in {}", key_path.display()))?;
    let mut server = ServerConfig::builder_with_provider(cryptography().into())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, key)
        .context("--tls-cert and --tls-key do not make a usable pair")?;
    server.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
    Ok(Some(Arc::new(server).into()))
}
