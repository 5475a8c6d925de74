//! Additions that arrive while one is being learnt share the next fit.
//!
//! Whoever gets the turn learns all that are waiting. If that caller leaves or fails, the others
//! are still waiting, and the next takes over. Between nodes the store takes only a version that
//! was made from the current one, and the other node starts again from that.

use std::sync::Arc;

use weirgate_accounts::ClassifierChange;

use super::learning::{KnownEmbeddings, Opened};
use super::report::Report;
use super::workbench::Addition;
use super::{Classifiers, MAX_ATTEMPTS, MAX_EXAMPLES};
use crate::ApiError;

impl Classifiers {
    pub(super) async fn add(&self, name: &str, own: Arc<Addition>) -> Result<Report, ApiError> {
        let workbench = self.workbenches.of(&(own.key.organization_id, name.to_owned()));
        workbench.join(&own);
        let _turn = workbench.turn.lock().await;
        // Dropped before the turn, so that the next caller never finds it still waiting.
        let own = own;
        let mut known = KnownEmbeddings::new();
        let mut merges = true;
        for _ in 0..MAX_ATTEMPTS {
            if own.outcome.lock().is_some() {
                break;
            }
            let mut merged = if merges { workbench.waiting() } else { vec![Arc::clone(&own)] };
            // They get one report, which must not show a test key what a production key sent.
            merged.retain(|addition| addition.key.kind == own.key.kind);
            let has_company = merged.len() > 1;
            match self.learn_together(name, merged, &own, &mut known).await {
                // It may be only another's rows that the quota has no room for.
                Err(ApiError::Conflict(_)) if has_company => merges = false,
                other => other?,
            }
        }
        own.outcome.lock().take().unwrap_or(Err(ApiError::Overloaded))
    }

    async fn learn_together(
        &self,
        name: &str,
        mut merged: Vec<Arc<Addition>>,
        own: &Addition,
        known: &mut KnownEmbeddings,
    ) -> Result<(), ApiError> {
        let organization = own.key.organization_id;
        let row_count: usize = merged.iter().map(|addition| addition.upload.rows.len()).sum();
        let Opened { base, mut set, memory: _memory } =
            self.open(organization, name, row_count.min(MAX_EXAMPLES)).await?;
        base.check_open_to(&own.key)?;
        let adding = async {
            merged.retain(|addition| {
                let refusal = set.add(&addition.upload).err();
                refusal.map(|error| *addition.outcome.lock() = Some(Err(error))).is_none()
            });
        };
        self.cascade.turns(self.tenant(organization).await?).at_desk(adding).await?;
        if own.outcome.lock().is_some() {
            return Ok(());
        }
        let change = ClassifierChange::Add { key: Arc::clone(&own.key), base };
        let reach = |share| merged.iter().for_each(|addition| addition.progress.reach(share));
        if let Some(learned) = self.learn(change, set, known, reach).await? {
            merged.iter().for_each(|it| *it.outcome.lock() = Some(Ok(learned.report.clone())));
        }
        Ok(())
    }
}
