//! The classifiers that a node has in memory, and their refit after a change of encoder.
//!
//! A refit leaves the edition as it is. So while nodes with two encoders serve side by side, each
//! keeps what it has loaded, and they do not undo each other's work over and over.

use std::sync::Arc;
use std::time::Duration;

use quick_cache::{OptionsBuilder, Weighter};
use weirgate_accounts::{ClassifierChange, ClassifierFile, OrganizationId};
use weirgate_decide::Learnt;
use weirgate_meter::Fault;

use super::learning::{KnownEmbeddings, Opened};
use super::report::Findings;
use super::{Address, Classifiers, MAX_ATTEMPTS, not_found};
use crate::ApiError;
use crate::request::LoadedClassifier;

const CACHE_BYTES: u64 = 256 << 20;
const USUAL_CACHED_COUNT: usize = 1_000;
/// A call waits this long for a refit, which then goes on without it.
const REFIT_WAIT: Duration = Duration::from_mins(1);

type Loaded = Arc<LoadedClassifier>;
pub type Cache = quick_cache::sync::Cache<Address, Loaded, BySize>;

#[derive(Clone)]
pub struct BySize;

impl Weighter<Address, Loaded> for BySize {
    fn weight(&self, _: &Address, loaded: &Loaded) -> u64 {
        let labels = loaded.labels.iter().map(|label| label.name.len() + label.description.len());
        (loaded.learnt.size_bytes() + labels.sum::<usize>()) as u64
    }
}

pub fn new_cache() -> Cache {
    // In one shard, since a classifier that is larger than its shard would never be kept.
    let options = OptionsBuilder::new()
        .shards(1)
        .estimated_items_capacity(USUAL_CACHED_COUNT)
        .weight_capacity(CACHE_BYTES)
        .build();
    let options = options.expect("the cache's sizes are given");
    Cache::with_options(options, BySize, Default::default(), Default::default())
}

impl Classifiers {
    /// It asks the store only after the organization has changed something.
    pub(crate) async fn load(
        self: &Arc<Self>,
        organization: OrganizationId,
        name: &str,
    ) -> Result<Loaded, ApiError> {
        let address = (organization, name.to_owned());
        for _ in 0..MAX_ATTEMPTS {
            let Some(edition) = self.accounts.classifier_edition(organization, name).await? else {
                self.loaded.remove(&address);
                return Err(not_found());
            };
            if let Some(loaded) = self.loaded.get(&address).filter(|it| it.edition >= edition) {
                return Ok(loaded);
            }
            self.loaded.remove_if(&address, |loaded| loaded.edition < edition);
            let loading = self.loaded.get_or_insert_async(&address, self.read_or_refit(&address));
            let loaded = tokio::time::timeout(REFIT_WAIT, Box::pin(loading)).await;
            let loaded = loaded.map_err(|_| ApiError::ModelUnavailable)??;
            if loaded.edition >= edition {
                return Ok(loaded);
            }
        }
        Err(ApiError::Overloaded)
    }

    /// Refits, one after another, what another encoder has learnt. A call that needs one of them
    /// sooner starts its refit itself.
    pub async fn refit_outdated(self: &Arc<Self>) -> Result<(), ApiError> {
        let (identity, mut last) = (self.cascade.learning_identity(), None);
        while let Some(next) =
            self.accounts.next_outdated_classifier(identity, last.as_ref()).await?
        {
            if let Err(error) = self.read_or_refit(&(next.organization_id, next.name.clone())).await
            {
                tracing::warn!(cause = error.cause(), "a classifier's refit is left for later");
            }
            last = Some(next);
        }
        Ok(())
    }

    async fn read_or_refit(self: &Arc<Self>, address: &Address) -> Result<Loaded, ApiError> {
        if let Some(loaded) = self.read_fit(address).await? {
            return Ok(loaded);
        }
        let workbench = self.workbenches.of(address);
        let turn = Arc::clone(&workbench.turn).lock_owned().await;
        let (classifiers, address) = (Arc::clone(self), address.clone());
        let refitting = tokio::spawn(async move {
            let _held = (workbench, turn);
            classifiers.refit(&address).await
        });
        refitting.await.map_err(|_| ApiError::Internal)?
    }

    /// `None` if this node cannot use the stored fit.
    async fn read_fit(&self, (organization, name): &Address) -> Result<Option<Loaded>, ApiError> {
        let kinds = [ClassifierFile::Report, ClassifierFile::Fit];
        let (stored, [report, fit]) = self.read(*organization, name, kinds).await?;
        if self.is_outdated(&stored) {
            return Ok(None);
        }
        let (edition, labels) = (stored.edition(), Findings::read(&report)?.label_list());
        let loaded = |learnt: Learnt| LoadedClassifier { edition, labels, learnt: learnt.into() };
        Ok(Learnt::from_bytes(&fit).map(loaded).map(Arc::new))
    }

    async fn refit(&self, address: &Address) -> Result<Loaded, ApiError> {
        let mut known = KnownEmbeddings::new();
        for _ in 0..MAX_ATTEMPTS {
            // Whoever had the turn before, or another node, may have done it.
            if let Some(loaded) = self.read_fit(address).await? {
                return Ok(loaded);
            }
            let Opened { base, set, memory: _memory } = self.open(address.0, &address.1, 0).await?;
            let change = ClassifierChange::Refit { base };
            if let Some(learned) = self.learn(change, set, &mut known, drop).await? {
                return Ok(learned.loaded);
            }
        }
        Err(ApiError::Overloaded)
    }
}
