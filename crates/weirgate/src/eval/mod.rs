//! `weirgate eval`: runs labelled cases through the configured models, and reports how they did.

mod calibration;
pub mod case;
mod local;
mod report;

use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressIterator};
use tokio::time::Instant;
use weirgate_accounts::AccountsError;
use weirgate_api::ApiError;
use weirgate_decide::EngineTier;
use weirgate_nn::LoadError;

pub use self::calibration::parse_share;
use self::case::Case;
use self::local::LocalCaller;
pub use self::report::Report;
use crate::config::Config;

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
    Accounts(#[from] AccountsError),
    #[error(transparent)]
    Api(#[from] ApiError),
    #[error(transparent)]
    System(#[from] std::io::Error),
}

/// Every case is checked before any model is loaded.
pub async fn run(path: &Path, config: Config) -> Result<Report, EvalError> {
    let cases = case::read_file(path, &config.limits.of_requests())?;
    let mut report = Report::new(config.decisions.engine.is_some());
    let reads_documents = cases.iter().any(|case| case.request.reads_documents());
    let caller = LocalCaller::start(config, reads_documents).await?;
    let progress = ProgressBar::new(cases.len() as u64);
    for Case { line, capability, request, expected, .. } in
        cases.into_iter().progress_with(progress)
    {
        let started = Instant::now();
        let answer = (caller.call(request).await)
            .map_err(|error| EvalError::Case { line, reason: error.to_string() })?;
        let latency = started.elapsed();
        let result = serde_json::from_slice(&answer.body).map_err(std::io::Error::from)?;
        let is_escalated = answer.decided_by.contains(&EngineTier::NAME);
        report.add(capability, line, expected.grade(&result), latency, is_escalated);
    }
    Ok(report)
}
