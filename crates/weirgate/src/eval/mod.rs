//! `weirgate eval`: runs labelled cases through the configured models, and reports how they did.

mod calibration;
mod case;
mod expected;
mod report;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indicatif::{ProgressBar, ProgressIterator};
use tokio::time::Instant;
use weirgate_decide::{BuiltinNetworks, BuiltinReaders};
use weirgate_nn::{Hub, LoadError};

pub use self::calibration::parse_share;
pub use self::report::Report;
use crate::config::Config;
use crate::decisions::Task;
use crate::error::ApiError;

#[derive(Debug, thiserror::Error)]
pub enum EvalError {
    #[error("cannot read {path} as UTF-8 text: {source}")]
    Unreadable { path: PathBuf, source: std::io::Error },
    #[error("{0} holds no cases")]
    Empty(PathBuf),
    #[error("line {line}: {reason}")]
    Case { line: usize, reason: String },
    #[error(transparent)]
    Models(#[from] LoadError),
    #[error(transparent)]
    System(#[from] std::io::Error),
}

/// Every case is checked before any model is loaded.
pub async fn run(path: &Path, config: &Config) -> Result<Report, EvalError> {
    let text = std::fs::read_to_string(path)
        .map_err(|source| EvalError::Unreadable { path: path.to_owned(), source })?;
    let cases = case::read_all(&text, path.parent().unwrap_or(path), &config.limits)?;
    if cases.is_empty() {
        return Err(EvalError::Empty(path.to_owned()));
    }
    let catalog =
        crate::catalog::Catalog::new(config, crate::server::secret_from_environment, None)?;
    let decider = crate::app::new_decider(config, tokio::sync::watch::channel(catalog).1)?;
    let (hub, names) = (Hub::from_env()?, config.models.names());
    if decider.needs_networks() {
        decider.provide(Arc::new(BuiltinNetworks::load(&hub, &names).await?));
    }
    let reads = |task: &Task| {
        matches!(task, Task::Answer(_) | Task::Entities(_) | Task::Extract(_) | Task::Verify(_))
    };
    if decider.needs_networks() && cases.iter().any(|case| reads(&case.decision.task)) {
        decider.provide_readers(Arc::new(BuiltinReaders::load(&hub, &names).await?));
    }

    let mut report = Report::new(config.decisions.engine.is_some());
    for case in cases.iter().progress_with(ProgressBar::new(cases.len() as u64)) {
        let (started, mut judge) = (Instant::now(), decider.judge(0));
        let result = case.decision.decide(&mut judge).await;
        let result = result.map_err(|error: ApiError| EvalError::Case {
            line: case.line,
            reason: error.to_string(),
        })?;
        let result: serde_json::Value =
            serde_json::from_slice(&result).map_err(std::io::Error::from)?;
        report.add(
            case,
            case.expected.grade(&result),
            started.elapsed(),
            judge.deciders().engine > 0,
        );
    }
    Ok(report)
}
