//! The mails and webhooks that are still to be sent.

use jiff::Timestamp;
use sqlx::Row;
use sqlx::any::AnyRow;

use crate::chores::next_try_ms;
use crate::database::{Write, WriteKind};
use crate::notices::OPERATOR;
use crate::rows::Columns;
use crate::time::DAY_MS;
use crate::{Accounts, AccountsError, OrganizationId, Secret};

const HOUR_MS: i64 = 3_600_000;
const LINKS_PER_ADDRESS_AND_HOUR: i64 = 5;
const MAX_WAITING_LINKS: i64 = 10_000;
const ROWS_PER_ROUND: i64 = 50;
/// A notice is tried for this long, and an older one is not posted at all.
const NOTICE_LIFETIME_MS: i64 = 3 * DAY_MS;
const KEPT_NOTICES_MS: i64 = 90 * DAY_MS;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::AsRefStr, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum DeliveryKind {
    NoticeMail,
    NoticeWebhook,
    SignIn,
    SignUp,
    Invitation,
}

#[derive(Clone, Debug)]
pub struct Delivery {
    id: i64,
    /// The same in each try, so that a receiver can tell a repeat.
    pub idempotency_key: String,
    pub kind: DeliveryKind,
    pub organization_id: Option<OrganizationId>,
    pub notice_id: Option<i64>,
    /// Empty for a webhook.
    pub recipient: String,
    created_at: Timestamp,
}

impl Delivery {
    fn read(row: &AnyRow) -> sqlx::Result<Self> {
        Ok(Self {
            id: row.try_get("id")?,
            idempotency_key: row.try_get("idempotency_key")?,
            kind: row.variant("kind")?,
            organization_id: row.optional_integer("organization_id")?.map(OrganizationId),
            notice_id: row.optional_integer("notice_id")?,
            recipient: row.try_get("recipient")?,
            created_at: row.time("created_ms")?,
        })
    }

    /// Nobody waits for a link for longer than an hour.
    pub fn is_stale(&self, now: Timestamp) -> bool {
        let is_awaited = matches!(self.kind, DeliveryKind::SignIn | DeliveryKind::SignUp);
        let lifetime_ms = if is_awaited { HOUR_MS } else { NOTICE_LIFETIME_MS };
        now.as_millisecond() - self.created_at.as_millisecond() > lifetime_ms
    }
}

async fn insert(
    write: &mut Write<'_>,
    (kind, recipient): (DeliveryKind, &str),
    (organization, notice): (Option<OrganizationId>, Option<i64>),
    now: Timestamp,
) -> sqlx::Result<()> {
    let insert = sqlx::query(
        "INSERT INTO outbox (idempotency_key, kind, organization_id, notice_id, recipient,
         created_ms, due_ms)
         VALUES ($1, $2, $3, $4, $5, $6, $6)",
    );
    let insert = insert.bind(Secret::random_name("msg_")).bind(kind.as_ref());
    let insert = insert.bind(organization.map(|id| id.0)).bind(notice).bind(recipient);
    insert.bind(now.as_millisecond()).execute(&mut **write).await.map(drop)
}

/// Invitations are counted apart, so that they cannot keep anyone from signing in.
pub(crate) async fn add_link(
    write: &mut Write<'_>,
    (kind, recipient): (DeliveryKind, &str),
    organization: Option<OrganizationId>,
    now: Timestamp,
) -> Result<(), AccountsError> {
    let counts = sqlx::query_as(
        "SELECT (SELECT COUNT(*) FROM outbox WHERE recipient = $1 AND created_ms > $2
                 AND notice_id IS NULL AND (kind = 'invitation') = ($3 = 'invitation')),
                (SELECT COUNT(*) FROM outbox WHERE due_ms IS NOT NULL AND notice_id IS NULL)",
    );
    let counts = counts.bind(recipient).bind(now.as_millisecond() - HOUR_MS).bind(kind.as_ref());
    let (recent, waiting): (i64, i64) = counts.fetch_one(&mut **write).await?;
    if recent >= LINKS_PER_ADDRESS_AND_HOUR {
        return Err(AccountsError::TooMany(format!(
            "An address gets {LINKS_PER_ADDRESS_AND_HOUR} links an hour. Use one that was sent, or \
             try again later."
        )));
    } else if waiting >= MAX_WAITING_LINKS {
        return Err(AccountsError::TooMany("Mail is held up. Try again later.".to_owned()));
    }
    Ok(insert(write, (kind, recipient), (organization, None), now).await?)
}

impl Accounts {
    /// Turns each new notice into a mail for each member, and a webhook.
    pub async fn post_notices(&self, by_mail: bool, by_webhook: bool) -> Result<(), AccountsError> {
        let unposted = sqlx::query("SELECT id FROM notices WHERE is_posted = 0 LIMIT 1");
        if unposted.fetch_optional(&self.database.readers).await?.is_none() {
            return Ok(());
        }
        let (mut write, now) = (self.begin_change().await?, self.now());
        let take = sqlx::query_as(
            "UPDATE notices SET is_posted = 1
             WHERE id IN (SELECT id FROM notices WHERE is_posted = 0 ORDER BY id LIMIT $1)
             RETURNING id, organization_id, created_ms",
        );
        let mut taken: Vec<(i64, i64, i64)> =
            take.bind(ROWS_PER_ROUND).fetch_all(&mut *write).await?;
        taken.retain(|(.., created_ms)| now.as_millisecond() - created_ms < NOTICE_LIFETIME_MS);
        taken.sort_unstable();
        for (notice, organization, _) in taken {
            let members =
                sqlx::query_scalar("SELECT address FROM members WHERE organization_id = $1");
            let members: Vec<String> = members.bind(organization).fetch_all(&mut *write).await?;
            let about =
                (Some(OrganizationId(organization)).filter(|id| *id != OPERATOR), Some(notice));
            for address in members.iter().filter(|_| by_mail) {
                insert(&mut write, (DeliveryKind::NoticeMail, address), about, now).await?;
            }
            if by_webhook {
                insert(&mut write, (DeliveryKind::NoticeWebhook, ""), about, now).await?;
            }
        }
        write.commit().await
    }

    /// The next webhook or mail that is due. No other node takes it for a while.
    pub async fn take_delivery(&self, is_webhook: bool) -> Result<Option<Delivery>, AccountsError> {
        let now = self.now();
        let due = || {
            let query = sqlx::query(
                "SELECT * FROM outbox WHERE due_ms <= $1 AND (recipient = '') = ($2 = 1)
                 ORDER BY due_ms, id LIMIT 1",
            );
            query.bind(now.as_millisecond()).bind(i64::from(is_webhook))
        };
        if due().fetch_optional(&self.database.readers).await?.is_none() {
            return Ok(None);
        }
        let mut write = self.database.write(WriteKind::Upkeep).await?;
        let Some(row) = due().fetch_optional(&mut *write).await? else { return Ok(None) };
        let delivery = Delivery::read(&row)?;
        let put_off = sqlx::query("UPDATE outbox SET due_ms = $1 WHERE id = $2");
        let put_off = put_off.bind(next_try_ms(delivery.created_at, now)).bind(delivery.id);
        put_off.execute(&mut *write).await?;
        write.commit().await?;
        Ok(Some(delivery))
    }

    pub async fn finish_delivery(&self, delivery: &Delivery) -> Result<(), AccountsError> {
        let mut write = self.begin_change().await?;
        let finish = sqlx::query("UPDATE outbox SET due_ms = NULL WHERE id = $1").bind(delivery.id);
        finish.execute(&mut *write).await?;
        write.commit().await
    }

    /// Those whose first try has failed.
    pub async fn delayed_deliveries(&self) -> Result<u64, AccountsError> {
        let query = sqlx::query(
            "SELECT COUNT(*) AS delayed FROM outbox WHERE due_ms IS NOT NULL AND created_ms < $1",
        );
        let query = query.bind(self.now().as_millisecond() - 30_000);
        Ok(query.fetch_one(&self.database.readers).await?.count("delayed")?)
    }

    /// The addresses of strangers go with their mails.
    pub async fn expire_post(&self) -> Result<(), AccountsError> {
        let mut write = self.database.write(WriteKind::Upkeep).await?;
        for (delete, kept_ms) in [
            ("DELETE FROM outbox WHERE created_ms < $1", NOTICE_LIFETIME_MS + DAY_MS),
            ("DELETE FROM notices WHERE created_ms < $1", KEPT_NOTICES_MS),
        ] {
            let before_ms = self.now().as_millisecond() - kept_ms;
            sqlx::query(delete).bind(before_ms).execute(&mut *write).await?;
        }
        write.commit().await
    }
}
