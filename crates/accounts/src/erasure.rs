//! Erases an organization. Its row, its keys' rows and its amounts stay, so that the books add up.

use serde_json::{Value, json};

use crate::audit::Change;
use crate::database::Write;
use crate::{Accounts, AccountsError, Organization, OrganizationId, organizations};

/// A shorter name would match references that have nothing to do with it.
const MIN_NAME_CHARACTERS: usize = 3;

/// In order. `$1` is the organization. An address that is a member elsewhere keeps its mails.
const ERASURES: [&str; 17] = [
    "UPDATE audit SET detail = '{}' WHERE organization_id = $1",
    "UPDATE api_keys SET name = '', revoked_by_customer = 0 WHERE organization_id = $1",
    "DELETE FROM outbox WHERE organization_id = $1
     OR notice_id IN (SELECT id FROM notices WHERE organization_id = $1)
     OR recipient IN (SELECT address FROM members WHERE organization_id = $1
                      EXCEPT SELECT address FROM members WHERE organization_id <> $1)",
    "DELETE FROM console_passes WHERE organization_id = $1
     OR address IN (SELECT address FROM members WHERE organization_id = $1)",
    "DELETE FROM sent_forms WHERE sender = $1",
    "DELETE FROM members WHERE organization_id = $1",
    "DELETE FROM founders WHERE organization_id = $1",
    "DELETE FROM notices WHERE organization_id = $1",
    "DELETE FROM subscriptions WHERE organization_id = $1",
    "DELETE FROM wallets WHERE organization_id = $1",
    "UPDATE card_charges SET customer = '', card = '' WHERE organization_id = $1
     AND state <> 'open'",
    "UPDATE card_payments SET meant_for = NULL
     WHERE reference IN (SELECT reference FROM payments WHERE organization_id = $1)",
    "UPDATE classifier_files SET classifier_id = NULL, expires_ms = 0
     WHERE classifier_id IN (SELECT id FROM classifiers WHERE organization_id = $1)",
    "DELETE FROM classifiers WHERE organization_id = $1",
    "DELETE FROM refusals WHERE organization_id = $1",
    "UPDATE organizations SET plan = 'pay-as-you-go', plan_until_ms = NULL, sail = 0,
         sail_until_ms = NULL WHERE id = $1",
    "UPDATE organizations SET name = 'Erased', suspended = 1 WHERE id = $1",
];
/// These also have the time, as `$2`. Other nodes drop a key once the audit record names it.
const REVOCATIONS: [&str; 3] = [
    "INSERT INTO audit (at_ms, actor, action, organization_id, key_id, detail)
     SELECT $2, 'erasure', 'key.revoke', $1, id, '{}' FROM api_keys
     WHERE organization_id = $1 AND revoked_ms IS NULL",
    "UPDATE api_keys SET revoked_ms = $2 WHERE organization_id = $1 AND revoked_ms IS NULL",
    "UPDATE organizations SET erased_ms = COALESCE(erased_ms, $2) WHERE id = $1",
];
/// `$2` is a reference, and `$3` takes its place.
const RENAMINGS: [&str; 3] = [
    "UPDATE payments SET reference = $3 WHERE organization_id = $1 AND reference = $2",
    "UPDATE refunds SET reference = $3
     WHERE reference = $2 AND payment_id IN (SELECT id FROM payments WHERE organization_id = $1)",
    "UPDATE ledger SET reference = $3 WHERE organization_id = $1 AND reference = $2",
];

fn letters_and_digits(text: &str) -> String {
    text.to_lowercase().chars().filter(|it| it.is_alphanumeric()).collect()
}

/// Every name and member's address that the organization has had.
async fn names(write: &mut Write<'_>, id: OrganizationId) -> sqlx::Result<Vec<String>> {
    let details = sqlx::query_scalar(
        "SELECT detail FROM audit
         WHERE organization_id = $1 AND (action LIKE 'organization.%' OR action LIKE 'member.%')",
    );
    let details: Vec<String> = details.bind(id.0).fetch_all(&mut **write).await?;
    let current = sqlx::query_scalar(
        "SELECT name FROM organizations WHERE id = $1 AND erased_ms IS NULL
         UNION SELECT address FROM members WHERE organization_id = $1",
    );
    let mut names: Vec<String> = current.bind(id.0).fetch_all(&mut **write).await?;
    for detail in details.iter().filter_map(|it| serde_json::from_str::<Value>(it).ok()) {
        names.extend(
            ["name", "email"].into_iter().filter_map(|it| Some(detail[it].as_str()?.to_owned())),
        );
    }
    Ok(names)
}

/// A reference stays for the accountant, unless the operator wrote a name into it.
async fn erase_named_references(
    write: &mut Write<'_>,
    id: OrganizationId,
    names: &[String],
) -> sqlx::Result<()> {
    let typed = sqlx::query_as(
        "SELECT 'payment_' || id, reference FROM payments
         WHERE organization_id = $1 AND reference NOT IN (SELECT reference FROM card_payments)
         UNION ALL SELECT 'refund_' || r.id, r.reference FROM refunds r
         JOIN payments p ON p.id = payment_id WHERE organization_id = $1
             AND r.reference IS NOT NULL",
    );
    let typed: Vec<(String, String)> = typed.bind(id.0).fetch_all(&mut **write).await?;
    let names = names.iter().map(|name| letters_and_digits(name));
    let names: Vec<_> = names.filter(|it| it.chars().count() >= MIN_NAME_CHARACTERS).collect();
    for (row, reference) in typed {
        let plain = letters_and_digits(&reference);
        for sql in RENAMINGS.into_iter().filter(|_| names.iter().any(|name| plain.contains(name))) {
            let rename = sqlx::query(sql).bind(id.0).bind(&reference).bind(format!("erased_{row}"));
            rename.execute(&mut **write).await?;
        }
    }
    Ok(())
}

impl Accounts {
    /// Safe to repeat, which also finishes one that was cut off.
    pub async fn erase_organization(
        &self,
        actor: &str,
        id: OrganizationId,
    ) -> Result<Organization, AccountsError> {
        let mut write = self.begin_change().await?;
        organizations::load(&mut *write, id).await?;
        let names = names(&mut write, id).await?;
        erase_named_references(&mut write, id, &names).await?;
        // Mails to those who were members once.
        for address in names.iter().filter(|name| name.contains('@')) {
            let delete = sqlx::query(
                "DELETE FROM outbox WHERE recipient = $1
                 AND NOT EXISTS (SELECT 1 FROM members WHERE address = $1)",
            );
            delete.bind(address).execute(&mut *write).await?;
        }
        for sql in ERASURES {
            sqlx::query(sql).bind(id.0).execute(&mut *write).await?;
        }
        for sql in REVOCATIONS {
            sqlx::query(sql)
                .bind(id.0)
                .bind(self.now().as_millisecond())
                .execute(&mut *write)
                .await?;
        }
        self.commit_change(write, actor, Change::to(id, "organization.erase", json!({}))).await?;
        self.erase_unused_classifier_files().await?;
        self.delete_requests("organization_id = $1", id.0).await?;
        self.database.wipe_log().await;
        self.organization(id).await
    }
}
