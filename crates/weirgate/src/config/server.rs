//! `[server]`: how connections are made, and who stands in front.

use std::net::IpAddr;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use axum::http::{HeaderValue, Uri};
use ipnet::IpNet;
use serde::Deserialize;

use super::bounded_duration;

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Server {
    /// PEM files, relative to the config file.
    pub tls_cert: Option<PathBuf>,
    pub tls_key: Option<PathBuf>,
    pub public_url: Option<Origin>,
    pub trusted_proxies: Vec<Network>,
    pub cors_origins: Vec<CorsOrigin>,
    /// How long new calls are still taken after SIGTERM, while `/readyz` fails.
    #[serde(with = "humantime_serde")]
    pub drain_notice: Option<Duration>,
    /// How long running calls may then take to finish.
    #[serde(with = "humantime_serde")]
    pub drain: Duration,
    /// How long a client may take over its headers, or stall in sending or reading a body.
    #[serde(deserialize_with = "bounded_duration")]
    pub client_timeout: Duration,
    pub max_connections: NonZeroUsize,
    /// The memory for events that engines have sent and plans have not let out yet.
    pub read_ahead_bytes: usize,
}

impl Default for Server {
    fn default() -> Self {
        Self {
            tls_cert: None,
            tls_key: None,
            public_url: None,
            trusted_proxies: Vec::new(),
            cors_origins: Vec::new(),
            drain_notice: None,
            drain: Duration::from_secs(60),
            client_timeout: Duration::from_secs(30),
            max_connections: const { NonZeroUsize::new(20_000).unwrap() },
            read_ahead_bytes: 64 << 20,
        }
    }
}

/// A scheme and a host, spelled as a browser sends them.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Origin(pub String);

impl TryFrom<String> for Origin {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let text = text.trim().trim_end_matches('/').to_lowercase();
        let is_origin =
            |url: Uri| matches!(url.scheme_str(), Some("http" | "https")) && url.path() == "/";
        match text.parse().is_ok_and(is_origin) && !text.contains(['@', '?', '#']) {
            true => Ok(Self(text)),
            false => Err("expected a URL without a path, such as https://api.example.com"),
        }
    }
}

/// An origin, or `*` for all.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct CorsOrigin(pub HeaderValue);

impl TryFrom<String> for CorsOrigin {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let text = if text == "*" { text } else { Origin::try_from(text)?.0 };
        text.try_into().map(Self).map_err(|_| "expected an origin in ASCII")
    }
}

/// An address, or a range of them.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Network(pub IpNet);

impl TryFrom<String> for Network {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let network = text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
        network
            .map(Self)
            .map_err(|_| "expected an address such as 10.0.0.1, or a range such as 10.0.0.0/8")
    }
}
