//! Work that any node may do, and one does: periodic chores, and the tries of what has failed.

use std::time::Duration;

use jiff::Timestamp;

use crate::database::WriteKind;
use crate::time::from_ms;
use crate::{Accounts, AccountsError};

/// Longer than a try can take, so that a second node waits for the first.
const LEAST_RETRY_MS: i64 = 60_000;
const MOST_RETRY_MS: i64 = 3_600_000;

/// The pauses grow with the work's age.
pub(crate) fn next_try_ms(created_at: Timestamp, now: Timestamp) -> i64 {
    let age_ms = now.as_millisecond() - created_at.as_millisecond();
    now.as_millisecond() + (age_ms / 2).clamp(LEAST_RETRY_MS, MOST_RETRY_MS)
}

impl Accounts {
    /// If the chore is due, it is the caller's for `interval`, and this is how far it was done.
    pub async fn take_chore(
        &self,
        name: &str,
        interval: Duration,
    ) -> Result<Option<Timestamp>, AccountsError> {
        let now_ms = self.now().as_millisecond();
        let next_ms = now_ms + interval.as_millis() as i64;
        let waiting = sqlx::query("SELECT name FROM chores WHERE name = $1 AND due_ms > $2");
        if waiting.bind(name).bind(now_ms).fetch_optional(&self.database.readers).await?.is_some() {
            return Ok(None);
        }
        let mut write = self.database.write(WriteKind::Upkeep).await?;
        let take = sqlx::query_scalar(
            "INSERT INTO chores VALUES ($1, $2, $3)
             ON CONFLICT (name) DO UPDATE SET due_ms = $2 WHERE chores.due_ms <= $3
             RETURNING done_until_ms",
        );
        let done = take.bind(name).bind(next_ms).bind(now_ms).fetch_optional(&mut *write).await?;
        write.commit().await?;
        Ok(done.map(from_ms))
    }

    pub async fn finish_chore(&self, name: &str, until: Timestamp) -> Result<(), AccountsError> {
        let mut write = self.database.write(WriteKind::Upkeep).await?;
        let update = sqlx::query(
            "UPDATE chores SET done_until_ms = $1 WHERE name = $2 AND done_until_ms < $1",
        );
        update.bind(until.as_millisecond()).bind(name).execute(&mut *write).await?;
        write.commit().await
    }
}
