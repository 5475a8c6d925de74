//! An organization's classifiers. Each is a row, and files whose bytes mean nothing to the store.

mod changes;
mod files;

use jiff::Timestamp;
use sqlx::any::AnyRow;
use sqlx::{AnyExecutor, Row};

pub use self::changes::{ClassifierChange, ClassifierQuota, NewVersion};
pub use self::files::ClassifierFile;
use crate::rows::Columns;
use crate::{Accounts, AccountsError, Key, KeyKind, OrganizationId};

const NOT_FOUND: AccountsError = AccountsError::NotFound("classifier");

#[derive(Clone, Debug, PartialEq)]
pub struct Classifier {
    id: i64,
    pub organization_id: OrganizationId,
    pub name: String,
    pub version: u64,
    /// Also counts the refits, which leave the version as it is.
    revision: u64,
    /// A key other than a test key has taught it.
    pub is_production: bool,
    pub learning_identity: String,
    pub example_count: u64,
    pub label_count: u64,
    pub accuracy: Option<f64>,
    pub size_bytes: u64,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

/// Of two classifiers that have had one name, the later has the greater edition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edition {
    id: i64,
    version: u64,
}

impl Classifier {
    pub fn edition(&self) -> Edition {
        Edition { id: self.id, version: self.version }
    }

    /// Whether `key` may read and change it. Every key of its organization may use it.
    pub fn is_open_to(&self, key: &Key) -> bool {
        !self.is_production || key.kind != KeyKind::Test
    }

    pub fn check_open_to(&self, key: &Key) -> Result<(), AccountsError> {
        self.is_open_to(key).then_some(()).ok_or(AccountsError::ProductionClassifier)
    }

    fn read(row: &AnyRow) -> sqlx::Result<Self> {
        let accuracy = row.optional_integer("accuracy_thousandths")?;
        Ok(Self {
            id: row.try_get("id")?,
            organization_id: OrganizationId(row.try_get("organization_id")?),
            name: row.try_get("name")?,
            version: row.count("version")?,
            revision: row.count("revision")?,
            is_production: row.flag("is_production")?,
            learning_identity: row.try_get("learning_identity")?,
            example_count: row.count("example_count")?,
            label_count: row.count("label_count")?,
            accuracy: accuracy.map(|thousandths| thousandths as f64 / 1_000.0),
            size_bytes: row.count("size_bytes")?,
            created_at: row.time("created_ms")?,
            updated_at: row.time("updated_ms")?,
        })
    }
}

async fn all_of(
    executor: impl AnyExecutor<'_>,
    organization: OrganizationId,
) -> sqlx::Result<Vec<Classifier>> {
    let all = sqlx::query("SELECT * FROM classifiers WHERE organization_id = $1 ORDER BY name");
    all.bind(organization.0).fetch_all(executor).await?.iter().map(Classifier::read).collect()
}

fn named(all: Vec<Classifier>, name: &str) -> Result<Classifier, AccountsError> {
    all.into_iter().find(|classifier| classifier.name == name).ok_or(NOT_FOUND)
}

impl Accounts {
    /// By name.
    pub async fn classifiers(
        &self,
        organization: OrganizationId,
    ) -> Result<Vec<Classifier>, AccountsError> {
        let reading = async { Ok(all_of(&self.database.readers, organization).await?) };
        self.database.promptly(reading).await
    }

    pub async fn classifier(
        &self,
        organization: OrganizationId,
        name: &str,
    ) -> Result<Classifier, AccountsError> {
        named(self.classifiers(organization).await?, name)
    }

    /// One at a time, those that another encoder or method has learnt.
    pub async fn next_outdated_classifier(
        &self,
        learning_identity: &str,
        after: Option<&Classifier>,
    ) -> Result<Option<Classifier>, AccountsError> {
        let next = sqlx::query(
            "SELECT * FROM classifiers WHERE id > $1 AND learning_identity <> $2
             ORDER BY id LIMIT 1",
        );
        let next = next.bind(after.map_or(0, |it| it.id)).bind(learning_identity);
        let reading = async { Ok(next.fetch_optional(&self.database.readers).await?) };
        Ok(self.database.promptly(reading).await?.as_ref().map(Classifier::read).transpose()?)
    }
}
