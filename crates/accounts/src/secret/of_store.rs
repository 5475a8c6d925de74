//! Random bytes that belong to the store, and so are the same on every node.

use sqlx::AnyExecutor;

use crate::rows::undecodable;
use crate::{Accounts, AccountsError};

const PROMPT_HASH_KEY: &str = "prompt_hash_key";

async fn find(executor: impl AnyExecutor<'_>, name: &str) -> sqlx::Result<Option<[u8; 32]>> {
    let query = sqlx::query_scalar("SELECT secret FROM store_secrets WHERE name = $1").bind(name);
    let secret: Option<Vec<u8>> = query.fetch_optional(executor).await?;
    secret.as_deref().map(<[u8; 32]>::try_from).transpose().map_err(undecodable)
}

impl Accounts {
    /// Keys the hashes of prompts. It is made on first use and never changes, so a caller may keep
    /// it. It must reach no log and no reply.
    pub async fn prompt_hash_key(&self) -> Result<[u8; 32], AccountsError> {
        let finding = async {
            if let Some(key) = find(&self.database.readers, PROMPT_HASH_KEY).await? {
                return Ok(key);
            }
            // Changes take turns, so only the first of several nodes finds none here.
            let mut write = self.begin_change().await?;
            if let Some(key) = find(&mut *write, PROMPT_HASH_KEY).await? {
                return Ok(key);
            }
            let key: [u8; 32] = rand::random();
            let insert = sqlx::query("INSERT INTO store_secrets VALUES ($1, $2)");
            insert.bind(PROMPT_HASH_KEY).bind(key.to_vec()).execute(&mut *write).await?;
            write.commit().await?;
            Ok(key)
        };
        self.database.promptly(finding).await
    }
}
