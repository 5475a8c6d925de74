//! The people of an organization, known by their mail addresses, and how a stranger becomes one.

use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;
use sqlx::Row;
use sqlx::any::AnyRow;

use crate::audit::Change;
use crate::database::Write;
use crate::outbox::{self, DeliveryKind};
use crate::passes::{Holder, take_founding_link};
use crate::rows::Columns;
use crate::time::DAY_MS;
use crate::{
    Accounts, AccountsError, MemberId, OrganizationId, OrganizationSettings, Party, Pass, Secret,
    organizations,
};

const MAX_MEMBERS: usize = 100;
/// An invitation is a mail to anyone, so one who has not paid may send only a few.
const TRIAL_INVITATIONS_PER_DAY: i64 = 5;
const INVITATIONS_PER_DAY: i64 = 200;
/// One mail has a link for each of an address's organizations.
const MAX_MEMBERSHIPS: i64 = 50;
const MAX_ADDRESS_BYTES: usize = 254;

/// In lower case, and safe in a header.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MailAddress(String);

#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
pub struct Membership {
    pub id: MemberId,
    pub organization_id: OrganizationId,
    #[serde(skip)]
    pub organization_name: String,
    pub email: String,
    pub created_at: Timestamp,
}

impl std::str::FromStr for MailAddress {
    type Err = AccountsError;

    /// It takes `Ida <ida@example.com>` and `mailto:` too, as they are pasted.
    fn from_str(text: &str) -> Result<Self, AccountsError> {
        let text = text.trim().to_lowercase();
        let bare = text.strip_suffix('>').and_then(|it| it.rsplit('<').next()).unwrap_or(&text);
        let bare = bare.strip_prefix("mailto:").unwrap_or(bare);
        let is_made_of = |part: &str, signs: &str| {
            let fits = |letter: char| letter.is_ascii_alphanumeric() || signs.contains(letter);
            part.split('.').all(|label| !label.is_empty() && label.chars().all(fits))
        };
        let is_address = bare.split_once('@').is_some_and(|(name, host)| {
            name.len() <= 64
                && is_made_of(name, "_+-'=&#")
                && is_made_of(host, "-")
                && host.contains('.')
        });
        match is_address && bare.len() <= MAX_ADDRESS_BYTES && text.matches('@').count() == 1 {
            true => Ok(Self(bare.to_owned())),
            false => Err(AccountsError::invalid(
                "email",
                "expected one address in ASCII letters, such as name@example.com",
            )),
        }
    }
}

impl MailAddress {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// `ida+2@` reaches the same mailbox as `ida@`, and so gets no second organization.
fn founder_hash(address: &str) -> Vec<u8> {
    let (name, host) = address.split_once('@').unwrap_or_default();
    Secret::hash(&format!("{}@{host}", name.split('+').next().unwrap_or(name))).to_vec()
}

impl Membership {
    fn read(row: &AnyRow) -> sqlx::Result<Self> {
        Ok(Self {
            id: MemberId(row.try_get("id")?),
            organization_id: OrganizationId(row.try_get("organization_id")?),
            organization_name: row.try_get("name")?,
            email: row.try_get("address")?,
            created_at: row.time("created_ms")?,
        })
    }
}

async fn of(
    executor: impl sqlx::AnyExecutor<'_>,
    id: OrganizationId,
) -> sqlx::Result<Vec<Membership>> {
    let query = sqlx::query(
        "SELECT m.*, name FROM members m JOIN organizations o ON o.id = organization_id
         WHERE organization_id = $1 ORDER BY m.id",
    );
    query.bind(id.0).fetch_all(executor).await?.iter().map(Membership::read).collect()
}

async fn has_founded(executor: impl sqlx::AnyExecutor<'_>, address: &str) -> sqlx::Result<bool> {
    let query = sqlx::query("SELECT organization_id FROM founders WHERE hash = $1");
    Ok(query.bind(founder_hash(address)).fetch_optional(executor).await?.is_some())
}

impl Accounts {
    pub async fn members(&self, id: OrganizationId) -> Result<Vec<Membership>, AccountsError> {
        self.organization(id).await?;
        Ok(of(&self.database.readers, id).await?)
    }

    /// The oldest first, so that invitations cannot push one's own organization out.
    pub async fn memberships(&self, address: &str) -> Result<Vec<Membership>, AccountsError> {
        let query = sqlx::query(
            "SELECT m.*, name FROM members m JOIN organizations o ON o.id = organization_id
             WHERE address = $1 ORDER BY m.id LIMIT $2",
        );
        let rows =
            query.bind(address).bind(MAX_MEMBERSHIPS).fetch_all(&self.database.readers).await?;
        Ok(rows.iter().map(Membership::read).collect::<Result<_, _>>()?)
    }

    pub async fn has_founded(&self, address: &str) -> Result<bool, AccountsError> {
        Ok(has_founded(&self.database.readers, address).await?)
    }

    /// Queues a mail whether or not the address is known, so that the asker learns nothing.
    pub async fn ask_for_link(
        &self,
        address: &MailAddress,
        kind: DeliveryKind,
    ) -> Result<(), AccountsError> {
        let mut write = self.begin_change().await?;
        outbox::add_link(&mut write, (kind, &address.0), None, self.now()).await?;
        write.commit().await
    }

    async fn insert_member(
        &self,
        write: &mut Write<'_>,
        id: OrganizationId,
        address: &str,
    ) -> sqlx::Result<MemberId> {
        let insert = sqlx::query_scalar(
            "INSERT INTO members (organization_id, address, created_ms) VALUES ($1, $2, $3)
             RETURNING id",
        );
        let insert = insert.bind(id.0).bind(address).bind(self.now().as_millisecond());
        insert.fetch_one(&mut **write).await.map(MemberId)
    }

    /// Adds a member, and mails them a link. One who is a member already stays as they are.
    pub async fn invite(
        &self,
        actor: &str,
        id: OrganizationId,
        address: &MailAddress,
    ) -> Result<Membership, AccountsError> {
        let (mut write, now) = (self.begin_change().await?, self.now());
        let organization = organizations::load(&mut *write, id).await?;
        let members = of(&mut *write, id).await?;
        if let Some(known) = members.iter().find(|member| member.email == address.0) {
            return Ok(known.clone());
        } else if members.len() >= MAX_MEMBERS {
            let message = format!("An organization has at most {MAX_MEMBERS} members.");
            return Err(AccountsError::Conflict(message));
        }
        let sent = sqlx::query_scalar(
            "SELECT COUNT(*) FROM outbox WHERE kind = 'invitation' AND organization_id = $1
             AND created_ms > $2",
        );
        let sent = sent.bind(id.0).bind(now.as_millisecond() - DAY_MS).fetch_one(&mut *write);
        let (sent, is_on_trial): (i64, _) = (sent.await?, organization.is_on_trial());
        let most = if is_on_trial { TRIAL_INVITATIONS_PER_DAY } else { INVITATIONS_PER_DAY };
        if sent >= most {
            let message = format!("This organization may invite {most} people a day.");
            return Err(AccountsError::TooMany(message));
        }
        outbox::add_link(&mut write, (DeliveryKind::Invitation, &address.0), Some(id), now).await?;
        let member = Membership {
            id: self.insert_member(&mut write, id, &address.0).await?,
            organization_id: id,
            organization_name: organization.settings.name,
            email: address.0.clone(),
            created_at: now,
        };
        self.commit_change(write, actor, Change::to(id, "member.add", json!(member))).await?;
        Ok(member)
    }

    /// Their sessions and links end with it.
    pub async fn remove_member(
        &self,
        (party, actor): (Party, &str),
        id: OrganizationId,
        member: MemberId,
    ) -> Result<Membership, AccountsError> {
        let mut write = self.begin_change().await?;
        let members = of(&mut *write, id).await?;
        let removed = members.iter().find(|it| it.id == member).cloned();
        let removed = removed.ok_or(AccountsError::NotFound("member"))?;
        if party == Party::Customer && members.len() == 1 {
            let message = "Nobody could sign in without the last member. Add another one first.";
            return Err(AccountsError::Conflict(message.to_owned()));
        }
        for delete in
            ["DELETE FROM console_passes WHERE member_id = $1", "DELETE FROM members WHERE id = $1"]
        {
            sqlx::query(delete).bind(member.0).execute(&mut *write).await?;
        }
        self.commit_change(write, actor, Change::to(id, "member.remove", json!(removed))).await?;
        Ok(removed)
    }

    /// Makes the organization of a stranger who has shown that they get mail, and signs them in.
    /// `None` for a link that is unknown, used or expired.
    pub async fn found(&self, link: &str, name: &str) -> Result<Option<Pass>, AccountsError> {
        let mut write = self.begin_change().await?;
        let Some(address) = take_founding_link(&mut write, link, self.now()).await? else {
            return Ok(None);
        };
        if has_founded(&mut *write, &address).await? {
            let message = "This address has made its organization already. Sign in instead.";
            return Err(AccountsError::Conflict(message.to_owned()));
        }
        let settings = OrganizationSettings::named(name);
        let id = self.insert_organization(&mut write, &settings, true).await?;
        let founder = sqlx::query("INSERT INTO founders VALUES ($1, $2)");
        founder.bind(founder_hash(&address)).bind(id.0).execute(&mut *write).await?;
        let member = self.insert_member(&mut write, id, &address).await?;
        let session = self.insert_pass(&mut write, Holder::Customer(id, Some(member))).await?;
        let change = Change::to(id, "organization.create", json!(settings));
        self.commit_billing_change(write, "sign-up", change).await?;
        Ok(Some(session))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_taken_as_it_is_pasted_and_nothing_else_is() {
        for text in [" Ida@Example.com\n", "Ida B <ida@example.com>", "mailto:ida@example.com"] {
            assert_eq!(text.parse::<MailAddress>().unwrap().as_str(), "ida@example.com");
        }
        for text in ["ida", "a@b", "a@b.c, <d@e.f>", "a@b.c\r\nBcc: x", "a b@c.d", "a@.c", "ä@b.c"]
        {
            assert!(text.parse::<MailAddress>().is_err(), "{text}");
        }
    }
}
