//! `weirgate fit`: records the networks' scores on labelled cases, and fits a profile to them.

mod score_file;

use std::io;
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;
use weirgate_decide::fit::{Example, Fit};
use weirgate_decide::{Calibration, Cascade, Inquiry, NetworksTier, Observation, ProfileFile};

use self::score_file::ScoreFile;
use crate::config::Config;
use crate::eval::EvalError;
use crate::eval::case::{self, Case};
use crate::models;

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Where to write the profile; name it as models.profile in the config
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Keep the models' scores here, and run the models only on cases that it lacks
    #[arg(long, value_name = "FILE")]
    scores: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub enum FitError {
    #[error("{path}: {source}")]
    InCases { path: PathBuf, source: EvalError },
    #[error(transparent)]
    Eval(#[from] EvalError),
    #[error("cannot use {path}: {source}")]
    File { path: PathBuf, source: io::Error },
    #[error("none of these cases has anything to fit; the manual's page on models says which do")]
    NothingToFit,
}

fn in_file(path: &Path) -> impl Fn(io::Error) -> FitError {
    move |source| FitError::File { path: path.to_owned(), source }
}

fn in_cases(path: &Path) -> impl Fn(EvalError) -> FitError {
    move |source| match source {
        EvalError::Case { .. } => FitError::InCases { path: path.to_owned(), source },
        _ => source.into(),
    }
}

/// Only an earlier profile is written over.
fn check_writable(out: &Path) -> io::Result<()> {
    let is_profile = |text: &str| text.is_empty() || text.parse::<ProfileFile>().is_ok();
    if out.is_file() && !std::fs::read_to_string(out).is_ok_and(|text| is_profile(&text)) {
        return Err(io::Error::other("it holds something other than a valid profile"));
    }
    tempfile::tempfile_in(Path::new(".").join(out).with_file_name("")).map(drop)
}

/// Every case, and the folder of the profile, is checked before any model is loaded.
pub async fn run(arguments: &Arguments, config: &Config) -> Result<Fit, FitError> {
    let Arguments { files, out, scores } = arguments;
    let limits = config.limits.of_requests();
    let read = |path: &PathBuf| case::read_file(path, &limits).map_err(in_cases(path));
    let cases_by_file: Vec<Vec<Case>> = files.iter().map(read).collect::<Result<_, _>>()?;
    check_writable(out).map_err(in_file(out))?;

    let names = &config.models.names;
    let start = Calibration::before_fitting(names, config.models.profile.as_ref());
    let cascade = models::cascade_without_tiers(config, Some(names), &start);
    let cascade = cascade.map_err(EvalError::from)?.then(NetworksTier::default(), 0.0);
    let in_scores = in_file(scores.as_ref().unwrap_or(out));
    let mut kept = ScoreFile::open(scores.as_deref(), &start.fingerprint()).map_err(&in_scores)?;

    let progress = ProgressBar::new(cases_by_file.iter().map(Vec::len).sum::<usize>() as u64);
    let mut examples = Vec::new();
    let mut sources = Vec::new();
    for (path, cases) in files.iter().zip(&cases_by_file) {
        let mut idle_count = 0;
        for case in progress.wrap_iter(cases.iter()) {
            let observations = match kept.get(&case.sha256) {
                Some(observations) => observations,
                None => {
                    let observations = observe(&cascade, case).await.map_err(in_cases(path))?;
                    kept.add(case.sha256, observations).map_err(&in_scores)?
                }
            };
            let case_hash = case.sha256.iter().fold(0, |hash, byte| (hash << 8) | u64::from(*byte));
            let own = Example::of_case(observations, case_hash, |it| case.expected.accepts(it));
            idle_count += usize::from(own.is_empty());
            examples.extend(own);
        }
        if idle_count > 0 {
            tracing::info!("{}: nothing to fit in {idle_count} of its cases", path.display());
        }
        sources.push(format!("{} ({} cases)", path.display(), cases.len()));
    }
    let fit = weirgate_decide::fit::fit(&start, &examples, sources);
    if fit.families.is_empty() {
        return Err(FitError::NothingToFit);
    }
    // The scores may have been given the same name.
    check_writable(out).and_then(|()| std::fs::write(out, &fit.toml)).map_err(in_file(out))?;
    Ok(fit)
}

async fn observe(cascade: &Cascade, case: &Case) -> Result<Vec<Observation>, EvalError> {
    models::load_for_cases(cascade, case.request.reads_documents()).await?;
    let mut inquiry = Inquiry::new(cascade, 0).observed();
    let answered = case.request.answer(&mut inquiry, jiff::Timestamp::now()).await;
    answered.map_err(|error| EvalError::Case { line: case.line, reason: error.to_string() })?;
    Ok(inquiry.into_observations())
}
