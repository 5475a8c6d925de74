//! A new version's files are written first. One short transaction then puts them in the place of
//! the old ones, and tells the other nodes through the audit feed.

use std::sync::Arc;

use serde_json::json;

use super::files::{ClassifierFile, STEP_DEADLINE};
use super::{Classifier, all_of, named};
use crate::audit::Change;
use crate::database::Write;
use crate::{Accounts, AccountsError, Key, KeyKind, OrganizationId};

/// What one organization may keep.
#[derive(Clone, Copy, Debug)]
pub struct ClassifierQuota {
    pub count: usize,
    pub bytes: u64,
}

#[derive(Clone)]
pub enum ClassifierChange {
    /// Makes the classifier, or takes the place of whatever has its name.
    Replace {
        key: Arc<Key>,
        name: String,
    },
    Add {
        key: Arc<Key>,
        base: Classifier,
    },
    /// The same examples, learnt by another encoder. No quota refuses that.
    Refit {
        base: Classifier,
    },
}

pub struct NewVersion {
    pub change: ClassifierChange,
    /// Its examples follow those that are stored, in place of replacing them.
    pub keeps_examples: bool,
    pub learning_identity: String,
    pub example_count: usize,
    pub label_count: usize,
    pub accuracy: Option<f64>,
    pub files: [(ClassifierFile, Vec<u8>); 4],
}

impl ClassifierChange {
    pub fn target(&self) -> (OrganizationId, &str) {
        match self {
            Self::Replace { key, name } => (key.organization_id, name),
            Self::Add { base, .. } | Self::Refit { base } => (base.organization_id, &base.name),
        }
    }

    fn key(&self) -> Option<&Key> {
        match self {
            Self::Replace { key, .. } | Self::Add { key, .. } => Some(key),
            Self::Refit { .. } => None,
        }
    }

    fn base(&self) -> Option<&Classifier> {
        match self {
            Self::Replace { .. } => None,
            Self::Add { base, .. } | Self::Refit { base } => Some(base),
        }
    }

    /// Whether it may leave a classifier of `size_bytes`, given `all` of the organization's.
    pub fn check(
        &self,
        all: &[Classifier],
        size_bytes: u64,
        quota: ClassifierQuota,
    ) -> Result<(), AccountsError> {
        let Some(key) = self.key() else { return Ok(()) };
        let old = all.iter().find(|classifier| classifier.name == self.target().1);
        old.map_or(Ok(()), |old| old.check_open_to(key))?;
        if old.is_none() && all.len() >= quota.count {
            return Err(AccountsError::Conflict(format!(
                "An organization may keep {} classifiers. Delete one first.",
                quota.count
            )));
        }
        let growth_bytes = size_bytes.saturating_sub(old.map_or(0, |old| old.size_bytes));
        let used_bytes: u64 = all.iter().map(|classifier| classifier.size_bytes).sum();
        if growth_bytes > 0 && used_bytes + growth_bytes > quota.bytes {
            return Err(AccountsError::Conflict(format!(
                "An organization's classifiers may take {} bytes together, and this would pass \
                 that. Send fewer examples, or delete a classifier.",
                quota.bytes
            )));
        }
        Ok(())
    }
}

impl Accounts {
    /// `None` if the change's base is no longer the stored one. Nothing is kept of it then.
    pub async fn store_classifier(
        &self,
        new: &NewVersion,
        quota: ClassifierQuota,
    ) -> Result<Option<Classifier>, AccountsError> {
        let mut drafts = Vec::new();
        let storing = async {
            for (kind, bytes) in new.files.iter().filter(|(_, bytes)| !bytes.is_empty()) {
                self.write_draft(*kind, bytes, &mut drafts).await?;
            }
            self.within(STEP_DEADLINE, self.switch(new, &drafts, quota)).await
        };
        let stored = storing.await;
        let unused = if matches!(stored, Ok(Some(_))) { &[] } else { &drafts[..] };
        let tidying = async {
            self.give_up_drafts(unused).await?;
            self.erase_unused_classifier_files().await
        };
        if let Err(error) = tidying.await {
            tracing::warn!("a classifier's unused files are left for later: {error}");
        }
        stored
    }

    async fn switch(
        &self,
        new: &NewVersion,
        drafts: &[i64],
        quota: ClassifierQuota,
    ) -> Result<Option<Classifier>, AccountsError> {
        let (organization, name) = new.change.target();
        let mut write = self.begin_change().await?;
        let all = all_of(&mut *write, organization).await?;
        let old = all.iter().find(|classifier| classifier.name == name);
        if new.change.base().is_some_and(|base| Some(base) != old) {
            return Ok(None);
        }
        let kept_bytes = match old {
            Some(old) => release_files(&mut write, old, new.keeps_examples).await?,
            None => 0,
        };
        let new_bytes: usize = new.files.iter().map(|(_, bytes)| bytes.len()).sum();
        let size_bytes = kept_bytes + new_bytes as u64;
        new.change.check(&all, size_bytes, quota)?;
        let stored = self.write_row(&mut write, new, old, size_bytes).await?;
        for id in drafts {
            let take = sqlx::query(
                "UPDATE classifier_files SET classifier_id = $1 WHERE id = $2 AND expires_ms > 0",
            );
            if take.bind(stored.id).bind(id).execute(&mut *write).await?.rows_affected() == 0 {
                return Err(AccountsError::Silent);
            }
        }
        let (actor, action) = match &new.change {
            ClassifierChange::Replace { key, .. } => (key.id.to_string(), "classifier.learn"),
            ClassifierChange::Add { key, .. } => (key.id.to_string(), "classifier.add"),
            ClassifierChange::Refit { .. } => ("server".to_owned(), "classifier.refit"),
        };
        let detail =
            json!({ "name": name, "version": stored.version, "examples": stored.example_count });
        self.commit_change(write, &actor, Change::to(organization, action, detail)).await?;
        Ok(Some(stored))
    }

    async fn write_row(
        &self,
        write: &mut Write<'_>,
        new: &NewVersion,
        old: Option<&Classifier>,
        size_bytes: u64,
    ) -> Result<Classifier, AccountsError> {
        let (organization, name) = new.change.target();
        let (version, is_production, updated_at) = match (new.change.key(), old) {
            (None, Some(old)) => (old.version, old.is_production, old.updated_at),
            (key, _) => {
                let is_production = key.is_some_and(|key| key.kind != KeyKind::Test);
                (old.map_or(1, |old| old.version + 1), is_production, self.now())
            }
        };
        let row = sqlx::query(
            "INSERT INTO classifiers (organization_id, name, version, revision, is_production,
                 learning_identity, example_count, label_count, accuracy_thousandths, size_bytes,
                 created_ms, updated_ms)
             VALUES ($1, $2, $3, 1, $4, $5, $6, $7, $8, $9, $10, $10)
             ON CONFLICT (organization_id, name) DO UPDATE SET version = $3,
                 revision = classifiers.revision + 1, is_production = $4, learning_identity = $5,
                 example_count = $6, label_count = $7, accuracy_thousandths = $8, size_bytes = $9,
                 updated_ms = $10
             RETURNING *",
        )
        .bind(organization.0)
        .bind(name)
        .bind(version.cast_signed())
        .bind(i64::from(is_production))
        .bind(&new.learning_identity)
        .bind(new.example_count as i64)
        .bind(new.label_count as i64)
        .bind(new.accuracy.map(|share| (share * 1_000.0).round() as i64))
        .bind(size_bytes.cast_signed())
        .bind(updated_at.as_millisecond());
        Ok(Classifier::read(&row.fetch_one(&mut **write).await?)?)
    }

    /// It returns once the examples are erased.
    pub async fn delete_classifier(&self, key: &Key, name: &str) -> Result<(), AccountsError> {
        let deleting = async {
            let mut write = self.begin_change().await?;
            let old = named(all_of(&mut *write, key.organization_id).await?, name)?;
            old.check_open_to(key)?;
            release_files(&mut write, &old, false).await?;
            let delete = sqlx::query("DELETE FROM classifiers WHERE id = $1");
            delete.bind(old.id).execute(&mut *write).await?;
            let change =
                Change::to(key.organization_id, "classifier.delete", json!({ "name": name }));
            self.commit_change(write, &key.id.to_string(), change).await
        };
        self.within(STEP_DEADLINE, deleting).await?;
        self.erase_unused_classifier_files().await
    }
}

/// Leaves its files to be erased, and returns the size of those that it keeps.
async fn release_files(
    write: &mut Write<'_>,
    classifier: &Classifier,
    keeps_examples: bool,
) -> sqlx::Result<u64> {
    let kept_kind = if keeps_examples { ClassifierFile::Examples.as_ref() } else { "" };
    let release = sqlx::query_scalar(
        "UPDATE classifier_files SET classifier_id = NULL, expires_ms = 0
         WHERE classifier_id = $1 AND kind <> $2 RETURNING size_bytes",
    );
    let sizes: Vec<i64> =
        release.bind(classifier.id).bind(kept_kind).fetch_all(&mut **write).await?;
    Ok(classifier.size_bytes.saturating_sub(sizes.iter().sum::<i64>().cast_unsigned()))
}
