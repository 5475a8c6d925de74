use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum AccountsError {
    #[error("No such {0}.")]
    NotFound(&'static str),
    /// The request is well-formed, but contradicts what is stored.
    #[error("{0}")]
    Conflict(String),
    /// It would be taken later.
    #[error("{0}")]
    TooMany(String),
    #[error(
        "A production key made this classifier. A test key can use it, but not read or change it."
    )]
    ProductionClassifier,
    #[error("{field}: {reason}")]
    Invalid { field: &'static str, reason: String },
    #[error(
        "the store has format {found}, and this release knows formats up to {known}. It was left \
         untouched: open it with the newer release that wrote it, or restore a backup"
    )]
    NewerStore { found: i64, known: i64 },
    #[error("{0} already exists; a backup never overwrites a file")]
    BackupExists(PathBuf),
    #[error("{path}: {source}")]
    File { path: PathBuf, source: std::io::Error },
    #[error("the store could not be migrated: {0}")]
    Migration(#[from] sqlx::migrate::MigrateError),
    #[error("all 1,023 node numbers were in use within the last two minutes")]
    NoNodeNumber,
    #[error("{0} holds no Weirgate store")]
    NoStore(PathBuf),
    #[error(transparent)]
    Fault(#[from] StoreFault),
    #[error(
        "{0}. Weirgate's locks and prepared statements need a server session of their own. Connect \
         to PostgreSQL itself, or give PgBouncer `pool_mode = session` and \
         `ignore_startup_parameters = extra_float_digits`"
    )]
    Pooler(&'static str),
    #[error("PostgreSQL takes no writes: {0}")]
    NotWritable(sqlx::Error),
    #[error("the store did not answer in time")]
    Silent,
    #[error("the store failed: {0}")]
    Store(#[from] sqlx::Error),
}

/// Why a SQLite store cannot be trusted.
#[derive(Clone, Debug, thiserror::Error)]
pub enum StoreFault {
    #[error("{0} was deleted or replaced while the store was open")]
    Moved(PathBuf),
    #[error("{0} was emptied or overwritten while the store was open")]
    Overwritten(PathBuf),
    #[error("{path} is damaged ({finding}). Put a whole backup in place with `weirgate restore`")]
    Damaged { path: PathBuf, finding: String },
}

pub(crate) fn at(path: &Path) -> impl FnOnce(std::io::Error) -> AccountsError {
    move |source| AccountsError::File { path: path.to_owned(), source }
}

impl AccountsError {
    /// The store works, and said no.
    pub(crate) fn is_refusal(&self) -> bool {
        matches!(self, Self::NotFound(_) | Self::Conflict(_) | Self::Invalid { .. })
    }

    pub(crate) fn invalid(field: &'static str, reason: impl Into<String>) -> Self {
        Self::Invalid { field, reason: reason.into() }
    }
}

/// Checks a name or a reference: one line that is safe to print on a terminal.
pub(crate) fn check_text(field: &'static str, text: &str) -> Result<(), AccountsError> {
    const MAX_CHARACTERS: usize = 200;
    if text.trim().is_empty() || text.chars().count() > MAX_CHARACTERS {
        Err(AccountsError::invalid(field, format!("expected 1 to {MAX_CHARACTERS} characters")))
    } else if text.contains(char::is_control) {
        Err(AccountsError::invalid(field, "control characters are not allowed"))
    } else {
        Ok(())
    }
}
