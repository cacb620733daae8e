//! Whom the client trusts.

use std::{path::Path, sync::Arc};

use tokio_rustls::{
    TlsConnector,
    rustls::{
        ClientConfig, RootCertStore,
        crypto::ring,
        pki_types::{CertificateDer, pem::PemObject},
    },
};

use crate::{Error, Result};

/// Trusts the certificates in `ca_file`, or without one the system's.
pub(crate) fn connector(ca_file: Option<&Path>) -> Result<TlsConnector> {
    let certificates = match ca_file {
        Some(file) => CertificateDer::pem_file_iter(file)
            .and_then(Iterator::collect)
            .map_err(|error| Error::Config(format!("the CA file {}: {error}", file.display())))?,
        None => rustls_native_certs::load_native_certs().certs,
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    if roots.is_empty() {
        return Err(Error::Config(match ca_file {
            Some(file) => format!("the CA file {} holds no PEM certificate", file.display()),
            None => "this system trusts no certificates: set SPVC_CA_FILE".into(),
        }));
    }
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but is small and quick to build"
    )]
    let provider = Arc::new(ring::default_provider());
    let mut config = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .expect("ring supports the default versions")
        .with_root_certificates(roots)
        .with_no_client_auth();
    config.alpn_protocols = vec![b"h2".into()];
    Ok(Arc::new(config).into())
}
