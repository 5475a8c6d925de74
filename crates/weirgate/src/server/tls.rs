use std::path::Path;
use std::sync::Arc;

use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs::default_provider;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};

use super::StartError;
use crate::config::Server;

fn unusable<Error: std::fmt::Display>(path: &Path) -> impl FnOnce(Error) -> StartError {
    move |error| StartError::Tls(format!("{}: {error}", path.display()))
}

/// `None` for plain HTTP.
pub fn acceptor(settings: &Server) -> Result<Option<TlsAcceptor>, StartError> {
    let (certificate, key) = match (&settings.tls_cert, &settings.tls_key) {
        (None, None) => return Ok(None),
        (Some(certificate), Some(key)) => (certificate, key),
        _ => return Err(StartError::Tls("tls_cert and tls_key go together".to_owned())),
    };
    let chain = CertificateDer::pem_file_iter(certificate)
        .and_then(Iterator::collect)
        .map_err(unusable(certificate))?;
    let private_key = PrivateKeyDer::from_pem_file(key).map_err(unusable(key))?;
    let versions = ServerConfig::builder_with_provider(default_provider().into())
        .with_safe_default_protocol_versions();
    let config = versions
        .map_err(unusable(certificate))?
        .with_no_client_auth()
        .with_single_cert(chain, private_key);
    Ok(Some(
        Arc::new(config.map_err(|error| {
            StartError::Tls(format!(
                "{} does not go with {}: {error}",
                key.display(),
                certificate.display()
            ))
        })?)
        .into(),
    ))
}
