//! Signing in to the console: links that work once, and the sessions that they start.

mod sent_forms;

use std::time::Duration;

use jiff::Timestamp;
use serde_json::json;
use sqlx::Row;

use crate::audit::Change;
use crate::database::Write;
use crate::rows::Columns;
use crate::{
    Accounts, AccountsError, AdminTokenId, MemberId, OrganizationId, Secret, organizations,
};

const LINK_PREFIX: &str = "link_sk-";
const SESSION_PREFIX: &str = "pass_sk-";
const LINK_LIFETIME: Duration = Duration::from_hours(7 * 24);
/// Whoever asked for a link is waiting for it.
const ASKED_LINK_LIFETIME: Duration = Duration::from_hours(1);
const CUSTOMER_LIFETIME: Duration = Duration::from_hours(30 * 24);
const OPERATOR_LIFETIME: Duration = Duration::from_hours(12);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Viewer {
    /// With the name of the stored token that they signed in with, if it was one.
    Operator(Option<String>),
    Customer(OrganizationId),
}

/// The admin token that an operator signs in with. The session ends with it.
#[derive(Clone, Copy)]
pub enum OperatorToken<'a> {
    Stored(AdminTokenId),
    Unstored(&'a str),
}

pub struct Pass {
    pub secret: Secret,
    pub expires_at: Timestamp,
}

/// What a link in a mail lets its reader do.
#[derive(Clone, Copy)]
pub enum MailedLink<'a> {
    SignIn(OrganizationId, MemberId),
    Invitation(OrganizationId, MemberId),
    /// Make an organization for this address.
    Founding(&'a str),
}

pub(crate) enum Holder<'a> {
    Link(OrganizationId),
    Mailed(MailedLink<'a>),
    Customer(OrganizationId, Option<MemberId>),
    Operator(OperatorToken<'a>),
}

/// The column `is_link`.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    Session = 0,
    Link = 1,
    Founding = 2,
}

fn hash(secret: &str, unstored_token: Option<&str>) -> Vec<u8> {
    Secret::hash(&[secret, unstored_token.unwrap_or_default()].concat()).to_vec()
}

/// Spends the link, and returns the address that it was mailed to.
pub(crate) async fn take_founding_link(
    write: &mut Write<'_>,
    link: &str,
    now: Timestamp,
) -> sqlx::Result<Option<String>> {
    let spend = sqlx::query_scalar(
        "DELETE FROM console_passes WHERE hash = $1 AND is_link = 2 AND expires_ms > $2
         RETURNING address",
    );
    spend.bind(hash(link, None)).bind(now.as_millisecond()).fetch_optional(&mut **write).await
}

impl Accounts {
    pub(crate) async fn insert_pass(
        &self,
        write: &mut Write<'_>,
        holder: Holder<'_>,
    ) -> Result<Pass, AccountsError> {
        use MailedLink::{Founding, Invitation, SignIn};
        let (used_as, lifetime, organization, member) = match holder {
            Holder::Link(id) => (Use::Link, LINK_LIFETIME, Some(id), None),
            Holder::Mailed(Invitation(id, who)) => (Use::Link, LINK_LIFETIME, Some(id), Some(who)),
            Holder::Mailed(SignIn(id, who)) => {
                (Use::Link, ASKED_LINK_LIFETIME, Some(id), Some(who))
            }
            Holder::Mailed(Founding(_)) => (Use::Founding, ASKED_LINK_LIFETIME, None, None),
            Holder::Customer(id, who) => (Use::Session, CUSTOMER_LIFETIME, Some(id), who),
            Holder::Operator(_) => (Use::Session, OPERATOR_LIFETIME, None, None),
        };
        let (token, address) = match holder {
            Holder::Operator(token) => (Some(token), None),
            Holder::Mailed(Founding(address)) => (None, Some(address)),
            _ => (None, None),
        };
        let prefix = if used_as == Use::Session { SESSION_PREFIX } else { LINK_PREFIX };
        let (token_id, unstored_token) = match token {
            Some(OperatorToken::Stored(id)) => (Some(id.0), None),
            Some(OperatorToken::Unstored(token)) => (None, Some(token)),
            None => (None, None),
        };
        let pass = Pass { secret: Secret::generate(prefix), expires_at: self.now() + lifetime };
        let expire = sqlx::query("DELETE FROM console_passes WHERE expires_ms <= $1");
        expire.bind(self.now().as_millisecond()).execute(&mut **write).await?;
        sqlx::query("INSERT INTO console_passes VALUES ($1, $2, $3, $4, $5, $6, $7)")
            .bind(hash(pass.secret.reveal(), unstored_token))
            .bind(used_as as i64)
            .bind(organization.map(|id| id.0))
            .bind(token_id)
            .bind(pass.expires_at.as_millisecond())
            .bind(member.map(|id| id.0))
            .bind(address)
            .execute(&mut **write)
            .await?;
        Ok(pass)
    }

    pub async fn issue_link(&self, actor: &str, id: OrganizationId) -> Result<Pass, AccountsError> {
        let mut write = self.begin_change().await?;
        organizations::load(&mut *write, id).await?;
        let link = self.insert_pass(&mut write, Holder::Link(id)).await?;
        self.commit_change(write, actor, Change::to(id, "link.create", json!({}))).await?;
        Ok(link)
    }

    pub async fn issue_mailed_link(&self, link: MailedLink<'_>) -> Result<Pass, AccountsError> {
        let mut write = self.begin_change().await?;
        let link = self.insert_pass(&mut write, Holder::Mailed(link)).await?;
        write.commit().await?;
        Ok(link)
    }

    /// Ends the organization's links and sessions, and says how many there were.
    pub async fn revoke_passes(
        &self,
        actor: &str,
        id: OrganizationId,
    ) -> Result<u64, AccountsError> {
        let mut write = self.begin_change().await?;
        organizations::load(&mut *write, id).await?;
        let delete =
            sqlx::query("DELETE FROM console_passes WHERE organization_id = $1").bind(id.0);
        let count = delete.execute(&mut *write).await?.rows_affected();
        self.commit_change(write, actor, Change::to(id, "link.revoke", json!({}))).await?;
        Ok(count)
    }

    /// `None` for a link that is unknown, used or expired.
    pub async fn redeem_link(&self, link: &str) -> Result<Option<Pass>, AccountsError> {
        let mut write = self.begin_change().await?;
        // A member may be removed while their link is being made.
        let spend = sqlx::query_as(
            "DELETE FROM console_passes WHERE hash = $1 AND is_link = 1 AND expires_ms > $2
             AND (member_id IS NULL OR member_id IN (SELECT id FROM members))
             RETURNING organization_id, member_id",
        );
        let spent = spend
            .bind(hash(link, None))
            .bind(self.now().as_millisecond())
            .fetch_optional(&mut *write);
        let Some((id, member)): Option<(i64, Option<i64>)> = spent.await? else { return Ok(None) };
        let holder = Holder::Customer(OrganizationId(id), member.map(MemberId));
        let session = self.insert_pass(&mut write, holder).await?;
        write.commit().await?;
        Ok(Some(session))
    }

    pub async fn sign_in_operator(&self, token: OperatorToken<'_>) -> Result<Pass, AccountsError> {
        let mut write = self.begin_change().await?;
        let session = self.insert_pass(&mut write, Holder::Operator(token)).await?;
        write.commit().await?;
        Ok(session)
    }

    pub async fn viewer(
        &self,
        session: &str,
        unstored_token: Option<&str>,
    ) -> Result<Option<Viewer>, AccountsError> {
        if !Secret::has_shape(session, SESSION_PREFIX) {
            return Ok(None);
        }
        let query = sqlx::query(
            "SELECT organization_id, name FROM console_passes
             LEFT JOIN admin_tokens ON id = admin_token_id
             WHERE console_passes.hash IN ($1, $2) AND is_link = 0 AND expires_ms > $3
                 AND revoked_ms IS NULL",
        );
        let query = query
            .bind(hash(session, None))
            .bind(hash(session, unstored_token))
            .bind(self.now().as_millisecond());
        let Some(row) = self
            .database
            .promptly(async { Ok(query.fetch_optional(&self.database.readers).await?) })
            .await?
        else {
            return Ok(None);
        };
        Ok(Some(match row.optional_integer("organization_id")? {
            Some(id) => Viewer::Customer(OrganizationId(id)),
            None => Viewer::Operator(row.try_get("name")?),
        }))
    }

    pub async fn sign_out(
        &self,
        session: &str,
        unstored_token: Option<&str>,
    ) -> Result<(), AccountsError> {
        let mut write = self.begin_change().await?;
        let delete = sqlx::query("DELETE FROM console_passes WHERE hash IN ($1, $2)");
        delete
            .bind(hash(session, None))
            .bind(hash(session, unstored_token))
            .execute(&mut *write)
            .await?;
        write.commit().await
    }
}
