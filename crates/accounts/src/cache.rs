//! Keys, organizations and their classifiers' editions, kept in memory so that admission does not
//! wait for the database.
//!
//! The audit table doubles as the feed of changes. The cache is trusted only while that feed was
//! read a moment ago, so a change by another process holds within [`CACHE_STALENESS_BOUND`].
//! Other nodes' spending is not in that feed, so in a shared store an organization also expires.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, RwLock};
use quick_cache::sync::Cache as Lru;
use sqlx::Row;
use strum::IntoEnumIterator;
use tokio::time::Instant;

use crate::database::Database;
use crate::rows::Columns;
use crate::secret::SecretHash;
use crate::{
    Accounts, AccountsError, Budget, Edition, Key, KeyKind, Organization, OrganizationId, Secret,
    Spender, Spending, keys,
};

pub const CACHE_STALENESS_BOUND: Duration = Duration::from_millis(500);
/// An organization that is in use is read again at half this age, so that no call waits for it.
const SHARED_ORGANIZATION_LIFETIME: Duration = Duration::from_secs(1);
const CACHED_KEYS: usize = 200_000;
const CACHED_ORGANIZATIONS: usize = 100_000;
const CACHED_CLASSIFIER_LISTS: usize = 10_000;
/// With more changes than this to catch up on, the whole cache is dropped.
const MAX_CHANGES_PER_READ: usize = 1_000;

/// Who a valid key stands for.
#[derive(Clone, Debug)]
pub struct Caller {
    pub key: Arc<Key>,
    /// Its spending may be behind; everything else is current.
    pub organization: Arc<Organization>,
}

impl Caller {
    pub fn budgets(&self) -> [Option<Budget>; 4] {
        let [shared, given, own] = self.key.budgets();
        [self.organization.budget(), shared, given, own]
    }

    pub fn may_call(&self, model: &str) -> bool {
        self.key.settings.bounds.allow(model) && self.organization.settings.bounds.allow(model)
    }
}

pub struct Cache {
    keys: Lru<SecretHash, Arc<Key>>,
    /// Each with the time at which it was read.
    organizations: Lru<OrganizationId, (Arc<Organization>, Instant)>,
    ageing: Mutex<HashSet<i64>>,
    editions: Lru<OrganizationId, Arc<HashMap<String, Edition>>>,
    /// Each with the time and the generation in which it was read.
    spendings: Lru<(OrganizationId, Spender), (Spending, Instant, u64)>,
    feed: RwLock<Feed>,
}

#[derive(Clone, Copy)]
struct Feed {
    last_change_id: i64,
    read_at: Instant,
    /// Counts invalidations. A row that was loaded across one may be outdated, and is not kept.
    generation: u64,
}

impl Cache {
    pub async fn new(database: &Database) -> Result<Self, AccountsError> {
        let read_at = Instant::now();
        let last_change_id = newest_change_id(database).await?;
        Ok(Self {
            keys: Lru::new(CACHED_KEYS),
            organizations: Lru::new(CACHED_ORGANIZATIONS),
            ageing: Mutex::default(),
            editions: Lru::new(CACHED_CLASSIFIER_LISTS),
            spendings: Lru::new(CACHED_KEYS),
            feed: RwLock::new(Feed { last_change_id, read_at, generation: 0 }),
        })
    }

    pub fn forget_organizations(&self, ids: &[OrganizationId]) {
        let mut feed = self.feed.write();
        feed.generation += 1;
        ids.iter().for_each(|id| drop(self.organizations.remove(id)));
    }

    fn keep(&self, generation: u64, insert: impl FnOnce()) {
        let feed = self.feed.read();
        if feed.generation == generation {
            insert();
        }
    }
}

async fn newest_change_id(database: &Database) -> sqlx::Result<i64> {
    sqlx::query_scalar("SELECT COALESCE(MAX(id), 0) FROM audit").fetch_one(&database.readers).await
}

impl Accounts {
    /// `None` for a key that is malformed, unknown, revoked or expired.
    pub async fn authenticate(&self, secret: &str) -> Result<Option<Caller>, AccountsError> {
        match self.known_key(secret).await?.filter(|key| key.is_valid_at(self.now())) {
            Some(key) => self.caller_with(key).await.map(Some),
            None => Ok(None),
        }
    }

    /// It may be revoked or expired.
    pub async fn known_key(&self, secret: &str) -> Result<Option<Arc<Key>>, AccountsError> {
        if !KeyKind::iter().any(|kind| Secret::has_shape(secret, kind.prefix())) {
            return Ok(None);
        }
        let cache = &self.cache;
        self.check_current().await?;
        let feed = *cache.feed.read();
        let hash = Secret::hash(secret);
        let key = match cache.keys.get(&hash) {
            Some(key) => key,
            None => {
                let Some(key) = self
                    .database
                    .promptly(async { Ok(keys::by_hash(&self.database, &hash).await?) })
                    .await?
                else {
                    return Ok(None);
                };
                let key = Arc::new(key);
                cache.keep(feed.generation, || cache.keys.insert(hash, Arc::clone(&key)));
                key
            }
        };
        Ok(Some(key))
    }

    pub async fn caller_with(&self, key: Arc<Key>) -> Result<Caller, AccountsError> {
        let generation = self.cache.feed.read().generation;
        let organization = self.cached_organization(key.organization_id, generation).await?;
        Ok(Caller { key, organization })
    }

    /// It may be behind, as an organization's books may, but never from before a change.
    pub async fn cached_spending(
        &self,
        id: OrganizationId,
        spender: Spender,
    ) -> Result<Spending, AccountsError> {
        let (spendings, generation) = (&self.cache.spendings, self.cache.feed.read().generation);
        let keep =
            |spending| spendings.insert((id, spender), (spending, Instant::now(), generation));
        if let Some((spending, read_at, _)) =
            spendings.get(&(id, spender)).filter(|it| it.2 == generation)
        {
            if self.node.is_none() || read_at.elapsed() < SHARED_ORGANIZATION_LIFETIME {
                return Ok(spending);
            }
            // Only this call waits for the newer figure.
            keep(spending);
        }
        // Boxed, since it is rare and every call would carry the room for it.
        Box::pin(self.spending(id, spender)).await.inspect(|spending| keep(*spending))
    }

    async fn cached_organization(
        &self,
        id: OrganizationId,
        generation: u64,
    ) -> Result<Arc<Organization>, AccountsError> {
        let cache = &self.cache;
        if let Some((organization, read_at)) = cache.organizations.get(&id) {
            let age = self.node.as_ref().map_or(Duration::ZERO, |_| read_at.elapsed());
            if age > SHARED_ORGANIZATION_LIFETIME / 2 {
                cache.ageing.lock().insert(id.0);
            }
            if age < SHARED_ORGANIZATION_LIFETIME {
                return Ok(organization);
            }
        }
        let (read_at, loaded) = (Instant::now(), Arc::new(self.organization(id).await?));
        cache.keep(generation, || cache.organizations.insert(id, (Arc::clone(&loaded), read_at)));
        Ok(loaded)
    }

    /// Which classifier has `name` now, if any.
    pub async fn classifier_edition(
        &self,
        organization: OrganizationId,
        name: &str,
    ) -> Result<Option<Edition>, AccountsError> {
        let cache = &self.cache;
        self.check_current().await?;
        let generation = cache.feed.read().generation;
        if let Some(editions) = cache.editions.get(&organization) {
            return Ok(editions.get(name).copied());
        }
        let all = self.classifiers(organization).await?;
        let editions: HashMap<_, _> =
            all.iter().map(|it| (it.name.clone(), it.edition())).collect();
        let edition = editions.get(name).copied();
        cache.keep(generation, || cache.editions.insert(organization, editions.into()));
        Ok(edition)
    }

    /// Fails if the store has not answered a moment ago, and does not now.
    pub async fn check_current(&self) -> Result<(), AccountsError> {
        let is_current = self.cache.feed.read().read_at.elapsed() < CACHE_STALENESS_BOUND;
        if is_current { Ok(()) } else { self.follow_changes().await }
    }

    /// Keeps the cache current. A server calls this more often than [`CACHE_STALENESS_BOUND`], so
    /// that no request has to wait for the store.
    pub async fn keep_current(&self) -> Result<(), AccountsError> {
        self.follow_changes().await?;
        let Some(node) = &self.node else { return Ok(()) };
        let refresh = async {
            self.read_ageing_organizations().await?;
            node.stay_alive(&self.database.readers).await
        };
        self.database.promptly(refresh).await
    }

    async fn read_ageing_organizations(&self) -> Result<(), AccountsError> {
        let cache = &self.cache;
        let ids: Vec<String> = cache.ageing.lock().drain().map(|id| id.to_string()).collect();
        if ids.is_empty() {
            return Ok(());
        }
        let (read_at, generation) = (Instant::now(), cache.feed.read().generation);
        let query = sqlx::query(
            "SELECT * FROM organizations WHERE id = ANY (string_to_array($1, ',')::bigint[])",
        );
        for row in query.bind(ids.join(",")).fetch_all(&self.database.readers).await? {
            let loaded = Organization::read(&row)?;
            cache.keep(generation, || {
                cache.organizations.insert(loaded.id, (loaded.into(), read_at))
            });
        }
        Ok(())
    }

    /// Drops from the cache whatever any process has changed.
    pub async fn follow_changes(&self) -> Result<(), AccountsError> {
        let cache = &self.cache;
        let (read_at, mut last_id) = (Instant::now(), cache.feed.read().last_change_id);
        let changes = sqlx::query(
            "SELECT audit.id, audit.organization_id, api_keys.hash
             FROM audit LEFT JOIN api_keys
                 ON api_keys.id = audit.key_id OR api_keys.budget_source_id = audit.key_id
             WHERE audit.id > $1 ORDER BY audit.id DESC LIMIT $2",
        )
        .bind(last_id)
        .bind(MAX_CHANGES_PER_READ as i64)
        .fetch_all(&self.database.readers);
        let changes = self.database.promptly(async { Ok(changes.await?) }).await?;

        let mut feed = cache.feed.write();
        if changes.len() == MAX_CHANGES_PER_READ {
            cache.keys.clear();
            cache.organizations.clear();
            cache.editions.clear();
        }
        for change in &changes {
            feed.generation += 1;
            last_id = last_id.max(change.try_get("id")?);
            if let Some(id) = change.optional_integer("organization_id")? {
                cache.organizations.remove(&OrganizationId(id));
                cache.editions.remove(&OrganizationId(id));
            }
            let hash: Option<Vec<u8>> = change.try_get("hash")?;
            if let Some(Ok(hash)) = hash.map(SecretHash::try_from) {
                cache.keys.remove(&hash);
            }
        }
        feed.last_change_id = feed.last_change_id.max(last_id);
        feed.read_at = feed.read_at.max(read_at);
        Ok(())
    }
}
