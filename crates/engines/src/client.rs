//! HTTP and HTTPS to an engine's replicas.

use std::time::Duration;

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::Uri;
use hyper::body::{Body, Incoming};
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::ConfigVerifierExt;
use tokio::time::timeout;

use crate::EngineError;
use crate::outgoing::Outgoing;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// The engines close an idle connection after 5 s, and a request sent just then would be lost.
const IDLE_TIMEOUT: Duration = Duration::from_secs(3);
const BUFFER_BYTES: usize = 8 << 10;

pub type Client<Sent = Outgoing> =
    hyper_util::client::legacy::Client<HttpsConnector<HttpConnector>, Sent>;

/// A replica's address up to its `/v1`.
#[derive(Clone, Debug, PartialEq, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct BaseUrl(String);

impl TryFrom<String> for BaseUrl {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        const EXPECTED: &str =
            "expected a URL such as http://127.0.0.1:8081/v1, without a password or a query";
        let text = text.trim().trim_end_matches('/');
        let url: Uri = text.parse().map_err(|_| EXPECTED)?;
        if !matches!(url.scheme_str(), Some("http" | "https")) || text.contains(['@', '?', '#']) {
            return Err(EXPECTED);
        }
        Ok(Self(if url.path() == "/" { format!("{text}/v1") } else { text.to_owned() }))
    }
}

impl BaseUrl {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

pub fn build<Sent: Body<Data: Send> + Send>(
    urls: &[BaseUrl],
) -> Result<Client<Sent>, rustls::Error> {
    // A machine that only speaks plain HTTP need not have any certificates.
    let tls = match urls.iter().any(|url| url.0.to_ascii_lowercase().starts_with("https")) {
        true => ClientConfig::with_platform_verifier()?,
        false => ClientConfig::builder_with_provider(
            rustls::crypto::aws_lc_rs::default_provider().into(),
        )
        .with_safe_default_protocol_versions()?
        .with_root_certificates(RootCertStore::empty())
        .with_no_client_auth(),
    };
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
    let connector = HttpsConnectorBuilder::new()
        .with_tls_config(tls)
        .https_or_http()
        .enable_http1()
        .wrap_connector(tcp);
    Ok(hyper_util::client::legacy::Client::builder(TokioExecutor::new())
        .pool_timer(TokioTimer::new())
        .pool_idle_timeout(IDLE_TIMEOUT)
        .http1_max_buf_size(BUFFER_BYTES)
        .build(connector))
}

/// The next bytes of a body, or `None` at its end.
pub async fn next_bytes(
    body: &mut Incoming,
    silence: Duration,
) -> Result<Option<Bytes>, EngineError> {
    match timeout(silence, body.frame()).await.map_err(|_| EngineError::Timeout)? {
        Some(Ok(frame)) => Ok(Some(frame.into_data().unwrap_or_default())),
        Some(Err(_)) => Err(EngineError::Broken("the connection to the engine broke")),
        None => Ok(None),
    }
}

pub async fn read_text(
    mut body: Incoming,
    max_bytes: usize,
    silence: Duration,
) -> Result<String, EngineError> {
    let mut all = Vec::new();
    while let Some(bytes) = next_bytes(&mut body, silence).await? {
        if all.len() + bytes.len() > max_bytes {
            return Err(EngineError::Broken("the engine's answer is too large"));
        }
        all.extend_from_slice(&bytes);
    }
    Ok(String::from_utf8(all)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}
