//! Where the limits are kept: in this process, or in the region's Valkey.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use weirgate_accounts::{Accounts, OrganizationId};
use weirgate_limits::{
    MemoryStore, PoolClaim, Scope, Store, StoreError, ValkeySettings, ValkeyStore,
};
use weirgate_meter::read_spent;

use crate::config::Config;

/// How long a dead node's holds and places stay taken.
const LEASE: Duration = Duration::from_secs(10);

pub fn open(
    config: &Config,
    accounts: &Arc<Accounts>,
    cluster_file: PathBuf,
) -> Result<Arc<dyn Store>, StoreError> {
    Ok(match &config.store.limits {
        Some(url) => {
            let store = ValkeyStore::start(valkey_settings(url, &config.region, accounts))?;
            store.remember_cluster_in(cluster_file);
            store
        }
        None => Arc::new(MemoryStore::default()),
    })
}

pub fn valkey_settings(url: &str, region: &str, accounts: &Arc<Accounts>) -> ValkeySettings {
    let namespace = format!("weirgate:{}:{}", accounts.store_id(), region.replace(['{', '}'], "_"));
    let accounts = Arc::clone(accounts);
    let read_books = move |Scope(id): Scope, claim: PoolClaim| {
        let accounts = Arc::clone(&accounts);
        Box::pin(async move {
            let read = read_spent(&accounts, OrganizationId(id.cast_signed()), claim).await;
            read.map_err(|error| StoreError(error.to_string()))
        }) as _
    };
    ValkeySettings {
        url: url.to_owned(),
        namespace,
        lease: LEASE,
        read_books: Box::new(read_books),
        test_clock_ms: None,
    }
}
