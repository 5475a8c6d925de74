//! The keys that customers make. Each follows a source: one key that the operator gave them.
//!
//! One key is followed, not the best of each, since that could be wider than any that was given.

use jiff::Timestamp;

use super::{Bounds, Key, KeyKind, KeySettings, Party, save};
use crate::database::Write;
use crate::{Accounts, AccountsError, BudgetSetting, KeyId, OrganizationId, Secret, organizations};

/// What a customer may choose.
pub struct KeyWish {
    pub name: String,
    pub kind: KeyKind,
    pub expires_at: Option<Timestamp>,
    /// The widest that may be followed, unless given.
    pub source: Option<KeyId>,
}

impl KeySettings {
    pub fn is_confined(&self) -> bool {
        let Bounds { models, budget, .. } = &self.bounds;
        models.is_some()
            || budget.budget_usd.is_some()
            || self.bounds.limits() != [None; 2]
            || self.expires_at.is_some()
    }

    fn width(&self) -> impl Ord + use<> {
        (
            self.bounds.models.as_ref().map_or(usize::MAX, Vec::len),
            self.bounds.limits().map(|limit| limit.unwrap_or(u64::MAX)),
            self.bounds.budget.budget_usd.map_or(i64::MAX, |most| most.0),
            self.expires_at.unwrap_or(Timestamp::MAX),
        )
    }

    /// Takes over a change to its source. What was set apart from the source is only narrowed.
    fn follow(&mut self, before: &Self, after: &Self) {
        let models = match self.bounds.models.take() {
            own if before.bounds.models == after.bounds.models => own,
            Some(own) if Some(&own) != before.bounds.models.as_ref() => {
                Some(own.into_iter().filter(|name| after.bounds.allow(name)).collect())
            }
            _ => after.bounds.models.clone(),
        };
        self.bounds = Bounds { models, budget: self.bounds.budget, ..after.bounds.clone() };
        if before.expires_at != after.expires_at {
            let own = self.expires_at.filter(|own| Some(*own) != before.expires_at);
            self.expires_at = own.into_iter().chain(after.expires_at).min();
        }
    }
}

/// The operator's keys that a new key of this kind may follow.
fn sources(given: &[Key], kind: KeyKind, now: Timestamp) -> Vec<&Key> {
    // A test key says least about what its holder may do in production.
    let distance = |key: &Key| (key.kind != kind, key.kind == KeyKind::Test);
    let nearest = given.iter().map(distance).min();
    let peers = given.iter().filter(|key| Some(distance(key)) == nearest);
    let valid: Vec<_> = peers.clone().filter(|key| key.is_valid_at(now)).collect();
    if !valid.is_empty() {
        return valid;
    }
    // A customer may replace a key that has leaked, but never gains by revoking one.
    let replaceable = peers.filter(|key| key.is_revoked_by_customer && !key.is_expired_at(now));
    Vec::from_iter(replaceable.min_by_key(|key| key.settings.width()))
}

/// `None` if the operator has confined no key, and has left none to follow.
fn choose_source<'a>(
    given: &'a [Key],
    wish: &KeyWish,
    now: Timestamp,
) -> Result<Option<&'a Key>, AccountsError> {
    let (sources, kind) = (sources(given, wish.kind, now).into_iter(), wish.kind.as_ref());
    let wished = sources.filter(|key| wish.source.is_none_or(|id| id == key.id));
    match (wished.max_by_key(|key| key.settings.width()), wish.source) {
        (None, Some(id)) => {
            Err(AccountsError::invalid("source", format!("a {kind} key cannot follow {id}")))
        }
        (None, None) if given.iter().any(|key| key.settings.is_confined()) => {
            Err(AccountsError::Conflict(format!(
                "The keys that a new {kind} key could follow have expired, or the operator has \
                 revoked them. Ask the operator for a key."
            )))
        }
        (source, _) => Ok(source),
    }
}

/// Keeps the keys that follow `source` within its new settings.
pub(super) async fn pass_on(
    write: &mut Write<'_>,
    source: &Key,
    after: &KeySettings,
) -> Result<(), AccountsError> {
    let query = sqlx::query("SELECT * FROM api_keys WHERE source_id = $1 AND revoked_ms IS NULL");
    for row in query.bind(source.id.0).fetch_all(&mut **write).await? {
        let mut follower = Key::read(&row)?;
        follower.settings.follow(&source.settings, after);
        save(write, &follower).await?;
    }
    Ok(())
}

/// Gives the keys that were made from `source` its budget as it is now.
pub(super) async fn share_budget(write: &mut Write<'_>, source: KeyId) -> sqlx::Result<()> {
    let copy = sqlx::query(
        "UPDATE api_keys SET (shared_budget, shared_budget_period) =
             (SELECT budget, budget_period FROM api_keys WHERE id = $1)
         WHERE budget_source_id = $1",
    );
    copy.bind(source.0).execute(&mut **write).await.map(drop)
}

impl Accounts {
    /// The secret is returned this once; only its hash is stored.
    pub async fn create_customers_key(
        &self,
        actor: &str,
        id: OrganizationId,
        wish: KeyWish,
    ) -> Result<(Key, Secret), AccountsError> {
        let mut write = self.begin_change().await?;
        let organization = organizations::load(&mut *write, id).await?;
        if wish.kind == KeyKind::Sail && !organization.has_sail_at(self.now()) {
            return Err(AccountsError::invalid("kind", "a Sail key needs the Sail plan"));
        }
        // A customer's key on which the operator has set a budget counts as given.
        let given = sqlx::query(
            "SELECT * FROM api_keys WHERE organization_id = $1
             AND (created_by = 'operator' OR (budget_source_id IS NULL AND budget IS NOT NULL))
             ORDER BY id",
        );
        let given = given.bind(id.0).fetch_all(&mut *write).await?;
        let given: Vec<Key> = given.iter().map(Key::read).collect::<Result<_, _>>()?;
        let source = choose_source(&given, &wish, self.now())?;
        let KeySettings { bounds, expires_at: latest, .. } =
            source.map(|key| key.settings.clone()).unwrap_or_default();
        if let Some((_, latest)) = wish.expires_at.zip(latest).filter(|(own, latest)| own > latest)
        {
            let reason = format!("the key that the operator gave you ends at {latest}");
            return Err(AccountsError::invalid("expires_at", reason));
        }
        let bounds = Bounds { budget: BudgetSetting::default(), ..bounds };
        let settings =
            KeySettings { name: wish.name, bounds, expires_at: wish.expires_at.or(latest) };
        let origin = (Party::Customer, source.map(|key| key.id));
        self.insert_key(write, actor, id, wish.kind, &settings, origin).await
    }
}
