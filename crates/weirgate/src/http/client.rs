//! Who is calling, and under which address they know this server.

use std::net::{IpAddr, Ipv4Addr};

use axum::http::request::Parts;
use axum::http::{HeaderMap, header};

use crate::config::Server;

/// The other end of a request's connection.
#[derive(Clone, Copy)]
pub struct Peer(pub IpAddr);

#[derive(Clone)]
pub struct Client {
    pub address: IpAddr,
    /// The server's scheme and host, as the client sees them.
    pub origin: String,
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

impl Client {
    /// Forwarding headers count only from a trusted proxy.
    pub fn of(Parts { headers, extensions, .. }: &Parts, settings: &Server) -> Self {
        let is_trusted = |address: &IpAddr| {
            settings.trusted_proxies.iter().any(|proxy| proxy.0.contains(address))
        };
        let mut address =
            extensions.get().map_or(Ipv4Addr::UNSPECIFIED.into(), |Peer(peer)| peer.to_canonical());
        let is_secure = settings.tls_cert.is_some()
            || (is_trusted(&address) && text(headers, "x-forwarded-proto") == Some("https"));
        // Each proxy appends its own peer, and a client can write whatever comes before.
        let lists = headers
            .get_all("x-forwarded-for")
            .iter()
            .flat_map(|list| list.to_str().unwrap_or("?").split(','));
        for hop in lists.rev() {
            let Some(earlier) = hop.trim().parse::<IpAddr>().ok().filter(|_| is_trusted(&address))
            else {
                break;
            };
            address = earlier.to_canonical();
        }
        let origin = match &settings.public_url {
            Some(url) => url.0.clone(),
            None => format!(
                "http{}://{}",
                if is_secure { "s" } else { "" },
                text(headers, header::HOST.as_str()).unwrap_or("localhost")
            ),
        };
        Self { address, origin }
    }
}
