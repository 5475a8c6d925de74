//! The nodes of a cluster, remembered so that it is found without the one that the URL names.

use std::path::PathBuf;
use std::sync::OnceLock;

use parking_lot::Mutex;
use redis::{ConnectionAddr, ConnectionInfo};

/// Each is asked when the named node does not answer.
const MAX_MEMBERS: usize = 16;

pub struct Members {
    pub named: ConnectionInfo,
    /// Each as `host:port`.
    addresses: Mutex<Vec<String>>,
    /// Its first line is the named node, so that a list is never used for another cluster.
    file: OnceLock<PathBuf>,
}

impl Members {
    pub fn new(named: ConnectionInfo) -> Self {
        Self { named, addresses: Mutex::default(), file: OnceLock::new() }
    }

    pub fn keep_in(&self, file: PathBuf) {
        let text = std::fs::read_to_string(self.file.get_or_init(|| file)).unwrap_or_default();
        let mut lines = text.lines().map(str::to_owned);
        if lines.next() == Some(self.named.addr().to_string()) {
            *self.addresses.lock() = lines.take(MAX_MEMBERS).collect();
        }
    }

    /// Takes the reply to `CLUSTER NODES`.
    pub fn learn(&self, listing: &str) {
        let mut addresses: Vec<_> = listing.lines().filter_map(address_in).collect();
        addresses.sort();
        addresses.truncate(MAX_MEMBERS);
        let mut known = self.addresses.lock();
        if let Some(file) = self.file.get().filter(|_| *known != addresses) {
            // Without the file, only a start during the named node's absence fails.
            let _ =
                std::fs::write(file, format!("{}\n{}", self.named.addr(), addresses.join("\n")));
        }
        *known = addresses;
    }

    /// With the named node's password and TLS settings.
    pub fn others(&self) -> Vec<ConnectionInfo> {
        let at = |address: &String| {
            let (new_host, new_port) = address.rsplit_once(':')?;
            let mut address = self.named.addr().clone();
            let (ConnectionAddr::Tcp(host, port) | ConnectionAddr::TcpTls { host, port, .. }) =
                &mut address
            else {
                return None;
            };
            (*host, *port) = (new_host.to_owned(), new_port.parse().ok()?);
            (address != *self.named.addr()).then(|| self.named.clone().set_addr(address))
        };
        self.addresses.lock().iter().filter_map(at).collect()
    }
}

/// A node that was taken out of its cluster still answers, and knows of no slots.
pub fn lists_slots(listing: &str) -> bool {
    const FIELDS_BEFORE_SLOTS: usize = 8;
    listing.lines().any(|line| line.split_whitespace().count() > FIELDS_BEFORE_SLOTS)
}

/// A line starts `id ip:port@bus-port[,hostname]`. A certificate is likelier to hold the hostname.
fn address_in(line: &str) -> Option<String> {
    let (address, rest) = line.split(' ').nth(1)?.split_once('@')?;
    let (ip, port) = address.rsplit_once(':')?;
    let host = rest.split(',').nth(1).filter(|name| !name.is_empty()).unwrap_or(ip);
    (!host.is_empty()).then(|| format!("{host}:{port}"))
}
