use std::time::Duration;

use weirgate_accounts::Usage;

/// Is told what the operator's metrics show.
pub trait Observer: Send + Sync {
    /// Of a call that is in the ledger.
    fn count_usage(&self, model: &str, usage: &Usage);

    fn count_wait(&self, queue: &'static str, wait: Duration);
}
