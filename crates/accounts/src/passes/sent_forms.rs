//! Remembers which console forms were sent, so that each has its effect once, on any node.

use jiff::Timestamp;

use super::Viewer;
use crate::database::WriteKind;
use crate::{Accounts, AccountsError};

const MAX_FORMS_OF_A_SENDER: i64 = 10_000;

impl Accounts {
    /// Notes the form until `expires_at`, and says whether this is the first time.
    pub async fn note_form(
        &self,
        sender: &Viewer,
        hash: [u8; 32],
        expires_at: Timestamp,
    ) -> Result<bool, AccountsError> {
        let sender = match sender {
            Viewer::Operator(_) => 0,
            Viewer::Customer(id) => id.0,
        };
        let noting = async {
            let mut write = self.database.write(WriteKind::Upkeep).await?;
            let expire = sqlx::query("DELETE FROM sent_forms WHERE expires_ms < $1");
            expire.bind(self.now().as_millisecond()).execute(&mut *write).await?;
            let count = sqlx::query_scalar("SELECT COUNT(*) FROM sent_forms WHERE sender = $1");
            let count: i64 = count.bind(sender).fetch_one(&mut *write).await?;
            if count >= MAX_FORMS_OF_A_SENDER {
                return Err(AccountsError::Conflict(format!(
                    "The console takes {MAX_FORMS_OF_A_SENDER} forms a day. Try again later."
                )));
            }
            let insert =
                sqlx::query("INSERT INTO sent_forms VALUES ($1, $2, $3) ON CONFLICT DO NOTHING");
            let insert = insert.bind(hash.to_vec()).bind(sender).bind(expires_at.as_millisecond());
            let is_first = insert.execute(&mut *write).await?.rows_affected() > 0;
            write.commit().await?;
            Ok(is_first)
        };
        self.database.promptly(noting).await
    }
}
