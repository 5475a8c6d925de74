//! Requests of known keys that never became calls. A flood can only replace its own key's.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::database::WriteKind;
use crate::{Accounts, AccountsError, CallId, Key, KeyId, OrganizationId};

const KEPT_PER_KEY: usize = 1_000;
/// Past this, a key's new refusal takes the place of its oldest unsaved one.
const MAX_UNSAVED: usize = 10_000;
const REFUSALS: (&str, &str, &str) = (
    "refusals",
    "id, organization_id, key_id, model, request_id, status, error_code, cause, duration_ms",
    "ON CONFLICT DO NOTHING",
);

pub struct Refusal {
    pub request_id: String,
    /// Only a model that is served, and never a caller's own text.
    pub model: Option<Arc<str>>,
    pub status: u16,
    pub error_code: &'static str,
    pub cause: &'static str,
    pub duration_ms: i64,
}

type ByKey = BTreeMap<(OrganizationId, KeyId), VecDeque<(CallId, Refusal)>>;

#[derive(Default)]
pub(crate) struct Refusals {
    /// With their count.
    unsaved: Mutex<(ByKey, usize)>,
    /// A reader waits for those that are being saved.
    saving: tokio::sync::Mutex<()>,
}

impl Accounts {
    /// It is kept in memory until [`Self::save_refusals`].
    pub fn note_refusal(&self, key: &Key, refusal: Refusal) {
        let id = self.next_call_id(self.now());
        let (by_key, count) = &mut *self.refusals.unsaved.lock();
        let of_key = by_key.entry((key.organization_id, key.id)).or_default();
        let is_full = of_key.len() >= KEPT_PER_KEY || *count >= MAX_UNSAVED;
        if !is_full || of_key.pop_front().is_none() {
            *count += 1;
        }
        of_key.push_back((id, refusal));
    }

    pub async fn save_refusals(&self) -> Result<(), AccountsError> {
        let _turn = self.refusals.saving.lock().await;
        let (by_key, _) = std::mem::take(&mut *self.refusals.unsaved.lock());
        for ((organization, key), refusals) in by_key {
            self.database.promptly(self.save_of_key(organization, key, refusals.into())).await?;
        }
        Ok(())
    }

    async fn save_of_key(
        &self,
        organization: OrganizationId,
        key: KeyId,
        refusals: Vec<(CallId, Refusal)>,
    ) -> Result<(), AccountsError> {
        if self.organization(organization).await?.erased_at.is_some() {
            return Ok(());
        }
        let mut write = self.database.write(WriteKind::Usage).await?;
        let inserting = write.insert_all(REFUSALS, &refusals, |statement, (id, it)| {
            let statement = statement.bind(id.0).bind(organization.0).bind(key.0);
            let statement = statement.bind(it.model.as_deref()).bind(&it.request_id);
            let statement = statement.bind(i64::from(it.status)).bind(it.error_code);
            statement.bind(it.cause).bind(it.duration_ms)
        });
        inserting.await?;
        let trim = sqlx::query(
            "DELETE FROM refusals WHERE key_id = $1 AND id <=
                 (SELECT id FROM refusals WHERE key_id = $1 ORDER BY id DESC LIMIT 1 OFFSET $2)",
        );
        trim.bind(key.0).bind(KEPT_PER_KEY as i64).execute(&mut *write).await?;
        write.commit().await
    }
}
