use std::time::Duration;

use weirgate_accounts::Usage;

/// Is told what the operator's metrics show.
pub trait Observer: Send + Sync {
    /// Of a call that is in the ledger.
    fn count_usage(&self, _model: &str, _usage: &Usage) {}

    fn count_wait(&self, _queue: &'static str, _wait: Duration) {}
}

/// Nobody watches.
impl Observer for () {}
