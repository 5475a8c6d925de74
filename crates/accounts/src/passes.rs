//! Signing in to the console: links that work once, and the sessions that they start.

mod sent_forms;

use std::time::Duration;

use jiff::Timestamp;
use serde_json::json;
use sqlx::Row;

use crate::audit::Change;
use crate::database::Write;
use crate::rows::Columns;
use crate::{Accounts, AccountsError, AdminTokenId, OrganizationId, Secret, organizations};

const LINK_PREFIX: &str = "link_sk-";
const SESSION_PREFIX: &str = "pass_sk-";
const LINK_LIFETIME: Duration = Duration::from_hours(7 * 24);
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

enum Holder<'a> {
    Link(OrganizationId),
    Customer(OrganizationId),
    Operator(OperatorToken<'a>),
}

fn hash(secret: &str, unstored_token: Option<&str>) -> Vec<u8> {
    Secret::hash(&[secret, unstored_token.unwrap_or_default()].concat()).to_vec()
}

impl Accounts {
    async fn insert_pass(
        &self,
        write: &mut Write<'_>,
        holder: Holder<'_>,
    ) -> Result<Pass, AccountsError> {
        let (prefix, lifetime, organization, token) = match holder {
            Holder::Link(id) => (LINK_PREFIX, LINK_LIFETIME, Some(id.0), None),
            Holder::Customer(id) => (SESSION_PREFIX, CUSTOMER_LIFETIME, Some(id.0), None),
            Holder::Operator(token) => (SESSION_PREFIX, OPERATOR_LIFETIME, None, Some(token)),
        };
        let (token_id, unstored_token) = match token {
            Some(OperatorToken::Stored(id)) => (Some(id.0), None),
            Some(OperatorToken::Unstored(token)) => (None, Some(token)),
            None => (None, None),
        };
        let pass = Pass { secret: Secret::generate(prefix), expires_at: self.now() + lifetime };
        let expire = sqlx::query("DELETE FROM console_passes WHERE expires_ms <= $1");
        expire.bind(self.now().as_millisecond()).execute(&mut **write).await?;
        sqlx::query("INSERT INTO console_passes VALUES ($1, $2, $3, $4, $5)")
            .bind(hash(pass.secret.reveal(), unstored_token))
            .bind(i64::from(prefix == LINK_PREFIX))
            .bind(organization)
            .bind(token_id)
            .bind(pass.expires_at.as_millisecond())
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
        let spend = sqlx::query_scalar(
            "DELETE FROM console_passes WHERE hash = $1 AND is_link = 1 AND expires_ms > $2 RETURNING organization_id",
        );
        let spent = spend
            .bind(hash(link, None))
            .bind(self.now().as_millisecond())
            .fetch_optional(&mut *write);
        let Some(id) = spent.await?.map(OrganizationId) else { return Ok(None) };
        let session = self.insert_pass(&mut write, Holder::Customer(id)).await?;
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
            "SELECT organization_id, name FROM console_passes LEFT JOIN admin_tokens ON id = admin_token_id
             WHERE console_passes.hash IN ($1, $2) AND is_link = 0 AND expires_ms > $3 AND revoked_ms IS NULL",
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
