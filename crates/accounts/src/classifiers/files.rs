//! A classifier's bytes. They are written and erased in short transactions, so that usage can be
//! written between them.

use std::time::Duration;

use futures_util::TryStreamExt;

use super::Classifier;
use crate::database::WriteKind;
use crate::{Accounts, AccountsError};

const CHUNK_BYTES: usize = 256 << 10;
const CHUNKS_PER_CHECKPOINT: i64 = 16;
/// A file that no classifier has taken by then was left by a crash.
const DRAFT_LIFETIME_MS: i64 = 30 * 60_000;
pub(super) const STEP_DEADLINE: Duration = Duration::from_secs(30);
const READ_DEADLINE: Duration = Duration::from_mins(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::AsRefStr)]
#[strum(serialize_all = "lowercase")]
pub enum ClassifierFile {
    /// The texts with their embeddings. An addition appends to them, and replaces the other files.
    Examples,
    /// The label of each example.
    Answers,
    Fit,
    Report,
}

impl Accounts {
    /// `None` if the classifier has changed since it was read.
    pub async fn classifier_files<const COUNT: usize>(
        &self,
        classifier: &Classifier,
        kinds: [ClassifierFile; COUNT],
    ) -> Result<Option<[Vec<u8>; COUNT]>, AccountsError> {
        let mut files = kinds.map(|_| Vec::new());
        for (file, kind) in files.iter_mut().zip(kinds) {
            *file = self.within(READ_DEADLINE, self.read_file(classifier, kind)).await?;
        }
        let now = self.classifier(classifier.organization_id, &classifier.name).await?;
        Ok((now == *classifier).then_some(files))
    }

    async fn read_file(
        &self,
        classifier: &Classifier,
        kind: ClassifierFile,
    ) -> Result<Vec<u8>, AccountsError> {
        let chunks = sqlx::query_scalar::<_, Vec<u8>>(
            "SELECT bytes FROM classifier_files JOIN classifier_chunks ON file_id = id
             WHERE classifier_id = $1 AND kind = $2 ORDER BY id, position",
        );
        // A call may be waiting for a fit, and must not queue behind the long reads.
        let pool = match kind {
            ClassifierFile::Examples => &self.database.reporters,
            _ => &self.database.readers,
        };
        Ok(chunks.bind(classifier.id).bind(kind.as_ref()).fetch(pool).try_concat().await?)
    }

    /// Adds a file that belongs to no classifier yet, and its id to `drafts`.
    pub(super) async fn write_draft(
        &self,
        kind: ClassifierFile,
        bytes: &[u8],
        drafts: &mut Vec<i64>,
    ) -> Result<(), AccountsError> {
        let beginning = async {
            let mut write = self.database.write(WriteKind::Usage).await?;
            let insert = sqlx::query_scalar(
                "INSERT INTO classifier_files (kind, size_bytes, expires_ms) VALUES ($1, $2, $3)
                 RETURNING id",
            );
            let insert = insert.bind(kind.as_ref()).bind(bytes.len() as i64);
            let insert = insert.bind(self.now().as_millisecond() + DRAFT_LIFETIME_MS);
            let id: i64 = insert.fetch_one(&mut *write).await?;
            write.commit().await.map(|()| id)
        };
        let id = self.within(STEP_DEADLINE, beginning).await?;
        drafts.push(id);
        for (position, chunk) in (1_i64..).zip(bytes.chunks(CHUNK_BYTES)) {
            let insert = sqlx::query("INSERT INTO classifier_chunks VALUES ($1, $2, $3)");
            self.step(WriteKind::Usage, insert.bind(id).bind(position).bind(chunk)).await?;
            self.keep_log_short(position).await;
        }
        Ok(())
    }

    pub(super) async fn give_up_drafts(&self, drafts: &[i64]) -> Result<(), AccountsError> {
        for id in drafts {
            let expire = sqlx::query("UPDATE classifier_files SET expires_ms = 0 WHERE id = $1");
            self.step(WriteKind::Upkeep, expire.bind(id)).await?;
        }
        Ok(())
    }

    /// Erases the files that were replaced or deleted, or that a crash left half written.
    pub async fn erase_unused_classifier_files(&self) -> Result<(), AccountsError> {
        let mut erased_chunks = 0;
        while let Some(id) = self.next_unused_file().await? {
            let condemn = sqlx::query(
                "UPDATE classifier_files SET expires_ms = 0
                 WHERE id = $1 AND classifier_id IS NULL",
            );
            if !self.step(WriteKind::Upkeep, condemn.bind(id)).await? {
                continue;
            }
            let chunk = "DELETE FROM classifier_chunks WHERE file_id = $1
                 AND position = (SELECT MIN(position) FROM classifier_chunks WHERE file_id = $1)";
            while self.step(WriteKind::Upkeep, sqlx::query(chunk).bind(id)).await? {
                erased_chunks += 1;
                self.keep_log_short(erased_chunks).await;
            }
            let file = sqlx::query("DELETE FROM classifier_files WHERE id = $1");
            self.step(WriteKind::Upkeep, file.bind(id)).await?;
        }
        if erased_chunks > 0 {
            self.database.wipe_log().await;
        }
        Ok(())
    }

    async fn next_unused_file(&self) -> Result<Option<i64>, AccountsError> {
        let next = sqlx::query_scalar(
            "SELECT id FROM classifier_files WHERE classifier_id IS NULL AND expires_ms < $1
             LIMIT 1",
        );
        let next = next.bind(self.now().as_millisecond()).fetch_optional(&self.database.readers);
        self.within(STEP_DEADLINE, async { Ok(next.await?) }).await
    }

    /// One statement in a transaction of its own. Says whether it changed a row.
    pub(crate) async fn step(
        &self,
        kind: WriteKind,
        statement: crate::database::Statement<'_>,
    ) -> Result<bool, AccountsError> {
        let writing = async {
            let mut write = self.database.write(kind).await?;
            let changed = statement.execute(&mut *write).await?.rows_affected();
            write.commit().await.map(|()| changed > 0)
        };
        self.within(STEP_DEADLINE, writing).await
    }

    /// Otherwise the commit that finds SQLite's log full would empty it while the ledger waits.
    async fn keep_log_short(&self, chunks_so_far: i64) {
        if let Some(watch) = &self.database.watch
            && chunks_so_far % CHUNKS_PER_CHECKPOINT == 0
        {
            watch.empty_log_into_store().await;
        }
    }
}
