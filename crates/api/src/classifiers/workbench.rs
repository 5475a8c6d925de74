//! Where one node's changes to one classifier wait for each other.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use weirgate_accounts::Key;
use weirgate_decide::Progress;

use super::Address;
use super::report::Report;
use super::upload::Upload;
use crate::ApiError;

#[derive(Default)]
pub struct Workbenches(Mutex<HashMap<Address, Weak<Workbench>>>);

#[derive(Default)]
pub struct Workbench {
    pub turn: Arc<tokio::sync::Mutex<()>>,
    /// In the order of their arrival. One whose caller has left is gone.
    additions: Mutex<Vec<Weak<Addition>>>,
}

pub struct Addition {
    pub key: Arc<Key>,
    pub upload: Upload,
    pub progress: Arc<Progress>,
    /// Set by whoever had the turn when it was learnt or refused.
    pub outcome: Mutex<Option<Result<Report, ApiError>>>,
}

impl Workbenches {
    pub fn of(&self, address: &Address) -> Arc<Workbench> {
        let mut all = self.0.lock();
        all.get(address).and_then(Weak::upgrade).unwrap_or_else(|| {
            all.retain(|_, workbench| workbench.strong_count() > 0);
            let workbench = Arc::default();
            all.insert(address.clone(), Arc::downgrade(&workbench));
            workbench
        })
    }
}

impl Workbench {
    pub fn join(&self, addition: &Arc<Addition>) {
        let mut additions = self.additions.lock();
        additions.retain(|addition| addition.strong_count() > 0);
        additions.push(Arc::downgrade(addition));
    }

    pub fn waiting(&self) -> Vec<Arc<Addition>> {
        let additions = self.additions.lock();
        additions
            .iter()
            .filter_map(Weak::upgrade)
            .filter(|it| it.outcome.lock().is_none())
            .collect()
    }
}
