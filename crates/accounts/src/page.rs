//! Lists come in pages, each of which names the next by the last row's id.

use sqlx::Row;
use sqlx::any::AnyRow;

use crate::{Accounts, AccountsError, OrganizationId};

#[derive(Clone, Copy, Debug, Default)]
pub struct PageRequest {
    /// The `next` of the page before.
    pub after: Option<i64>,
    pub limit: Option<u32>,
}

#[derive(Debug)]
pub struct Page<T> {
    pub items: Vec<T>,
    pub next: Option<i64>,
}

impl PageRequest {
    pub const MAX_LIMIT: u32 = 1_000;

    fn size(self) -> usize {
        self.limit.unwrap_or(100).clamp(1, Self::MAX_LIMIT) as usize
    }

    /// One more than the page, which shows whether another follows.
    pub(crate) fn row_limit(self) -> i64 {
        self.size() as i64 + 1
    }

    pub(crate) fn oldest_first(self) -> i64 {
        self.after.unwrap_or(0)
    }

    pub(crate) fn newest_first(self) -> i64 {
        self.after.unwrap_or(i64::MAX)
    }

    pub(crate) fn collect<T>(
        self,
        rows: &[AnyRow],
        read: impl Fn(&AnyRow) -> sqlx::Result<T>,
    ) -> Result<Page<T>, AccountsError> {
        let shown = &rows[..rows.len().min(self.size())];
        let last = shown.last().filter(|_| rows.len() > shown.len());
        Ok(Page {
            items: shown.iter().map(read).collect::<Result<_, _>>()?,
            next: last.map(|row| row.try_get("id")).transpose()?,
        })
    }
}

impl Accounts {
    pub(crate) async fn newest_of<T>(
        &self,
        organization: OrganizationId,
        sql: &'static str,
        read: impl Fn(&AnyRow) -> sqlx::Result<T>,
    ) -> Result<Vec<T>, AccountsError> {
        let page = PageRequest { after: None, limit: Some(PageRequest::MAX_LIMIT) };
        let rows = self.rows_of(organization, sql, page.newest_first(), page).await?;
        Ok(page.collect(&rows, read)?.items)
    }

    /// Runs `sql` with an organization that exists, a cursor and a limit.
    pub(crate) async fn rows_of(
        &self,
        organization: OrganizationId,
        sql: &'static str,
        cursor: i64,
        page: PageRequest,
    ) -> Result<Vec<AnyRow>, AccountsError> {
        self.organization(organization).await?;
        let query = sqlx::query(sql).bind(organization.0).bind(cursor).bind(page.row_limit());
        Ok(query.fetch_all(&self.database.reporters).await?)
    }
}
