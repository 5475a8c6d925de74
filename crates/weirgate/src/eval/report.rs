//! Sums up graded cases, for people or for scripts.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use serde::Serialize;
use weirgate_api::Grade;

use super::EvalError;
use super::calibration::{self, Threshold};

const SHOWN_CONFUSIONS: usize = 8;
const SHOWN_REFUSALS: usize = 10;

pub struct Report {
    by_capability: BTreeMap<String, Vec<Graded>>,
    refusals: Vec<Refused>,
    has_engine: bool,
}

#[derive(Serialize)]
struct Refused {
    line: usize,
    reason: String,
}

struct Graded {
    line: usize,
    grade: Grade,
    /// `None` if it was refused.
    latency: Option<Duration>,
    is_escalated: bool,
}

#[derive(Serialize)]
pub struct Summary {
    cases: usize,
    accuracy: f64,
    /// The share of cases that the engine decided, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    escalated: Option<f64>,
    /// They are among the cases, and count as wrong.
    refused: usize,
    refusals: Vec<Refused>,
    capabilities: BTreeMap<String, CapabilitySummary>,
}

#[derive(Serialize)]
struct CapabilitySummary {
    cases: usize,
    accuracy: f64,
    /// The share of cases that the engine decided, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    escalated: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mean_error: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    calibration_error: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    for_precision: Option<Threshold>,
    median_ms: f64,
    p95_ms: f64,
    confusions: Vec<Confusion>,
}

#[derive(Serialize)]
struct Confusion {
    expected: String,
    answered: String,
    lines: Vec<usize>,
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0_u32), |(sum, count), value| (sum + value, count + 1));
    (count > 0).then(|| sum / f64::from(count))
}

/// The share of answers or fields that are right. For entities it is the F1 score.
fn accuracy<'a>(cases: impl Iterator<Item = &'a Graded>) -> f64 {
    let (right, all) = cases.fold((0, 0), |(right, all), Graded { grade, .. }| {
        (right + grade.right, all + grade.expected + grade.answered)
    });
    if all == 0 { 1.0 } else { 2.0 * right as f64 / all as f64 }
}

fn escalated<'a>(cases: impl Iterator<Item = &'a Graded>) -> Option<f64> {
    mean(cases.map(|case| case.is_escalated.into()))
}

impl Report {
    pub(super) fn new(has_engine: bool) -> Self {
        Self { by_capability: BTreeMap::new(), refusals: Vec::new(), has_engine }
    }

    pub(super) fn add(
        &mut self,
        capability: &str,
        line: usize,
        grade: Grade,
        latency: Duration,
        is_escalated: bool,
    ) {
        let graded = Graded { line, grade, latency: Some(latency), is_escalated };
        self.by_capability.entry(capability.to_owned()).or_default().push(graded);
    }

    pub(super) fn add_refused(&mut self, capability: &str, line: usize, reason: String) {
        let grade = Grade { expected: 1, answered: 1, ..Grade::default() };
        let graded = Graded { line, grade, latency: None, is_escalated: false };
        self.by_capability.entry(capability.to_owned()).or_default().push(graded);
        self.refusals.push(Refused { line, reason });
    }

    pub fn summary(mut self, precision: f64) -> Result<Summary, EvalError> {
        let cases = self.by_capability.values().map(Vec::len).sum();
        if self.refusals.len() == cases && cases > 0 {
            let Refused { line, reason } = self.refusals.swap_remove(0);
            return Err(EvalError::AllRefused { line, reason });
        }
        Ok(Summary {
            cases,
            accuracy: accuracy(self.by_capability.values().flatten()),
            escalated: escalated(self.by_capability.values().flatten()).filter(|_| self.has_engine),
            capabilities: self
                .by_capability
                .iter()
                .map(|(name, cases)| (name.clone(), summarize(cases, self.has_engine, precision)))
                .collect(),
            refused: self.refusals.len(),
            refusals: self.refusals,
        })
    }
}

fn summarize(cases: &[Graded], has_engine: bool, precision: f64) -> CapabilitySummary {
    let mut latencies: Vec<Duration> = cases.iter().filter_map(|case| case.latency).collect();
    latencies.sort_unstable();
    let percentile = |percent: usize| {
        let rank = (latencies.len() * percent).div_ceil(100).saturating_sub(1);
        latencies.get(rank).map_or(0.0, |latency| latency.as_secs_f64() * 1_000.0)
    };
    let stated: Vec<_> = cases
        .iter()
        .filter_map(|Graded { grade, .. }| Some((grade.probability?, grade.right > 0)))
        .collect();
    CapabilitySummary {
        cases: cases.len(),
        accuracy: accuracy(cases.iter()),
        escalated: escalated(cases.iter()).filter(|_| has_engine),
        mean_error: mean(cases.iter().filter_map(|case| case.grade.error)),
        calibration_error: calibration::error(&stated),
        for_precision: calibration::threshold(&stated, cases.len(), precision),
        median_ms: percentile(50),
        p95_ms: percentile(95),
        confusions: confusions(cases),
    }
}

fn confusions(cases: &[Graded]) -> Vec<Confusion> {
    let mut lines: BTreeMap<(String, String), Vec<usize>> = BTreeMap::new();
    for case in cases {
        for confusion in &case.grade.confusions {
            lines.entry(confusion.clone()).or_default().push(case.line);
        }
    }
    let mut confusions: Vec<Confusion> = lines
        .into_iter()
        .map(|((expected, answered), lines)| Confusion { expected, answered, lines })
        .collect();
    confusions.sort_by_key(|confusion| std::cmp::Reverse(confusion.lines.len()));
    confusions.truncate(SHOWN_CONFUSIONS);
    confusions
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (name, summary) in &self.capabilities {
            let plural = if summary.cases == 1 { "" } else { "s" };
            writeln!(out, "{name}: {} case{plural}", summary.cases)?;
            let measure = match name.as_str() {
                "entities" => "F1",
                "extract" => "fields right",
                _ => "accuracy",
            };
            writeln!(out, "  {measure:<18} {:.1}%", summary.accuracy * 100.0)?;
            if let Some(share) = summary.escalated {
                writeln!(out, "  escalated          {:.1}%", share * 100.0)?;
            }
            for (label, figure) in [
                ("mean error", summary.mean_error),
                ("calibration error", summary.calibration_error),
            ] {
                if let Some(figure) = figure {
                    writeln!(out, "  {label:<18} {figure:.3}")?;
                }
            }
            if let Some(threshold) = &summary.for_precision {
                writeln!(out, "  {threshold}")?;
            }
            writeln!(
                out,
                "  latency            {:.0} ms median, {:.0} ms p95",
                summary.median_ms, summary.p95_ms
            )?;
            if !summary.confusions.is_empty() {
                writeln!(out, "  commonest confusions (expected -> answered)")?;
            }
            for Confusion { expected, answered, lines } in &summary.confusions {
                writeln!(
                    out,
                    "  {:>5}  {expected:?} -> {answered:?}, first on line {}",
                    lines.len(),
                    lines[0]
                )?;
            }
            writeln!(out)?;
        }
        if self.refused > 0 {
            writeln!(out, "{} refused, and counted as wrong", self.refused)?;
            for Refused { line, reason } in self.refusals.iter().take(SHOWN_REFUSALS) {
                writeln!(out, "  line {line}: {reason}")?;
            }
            if self.refused > SHOWN_REFUSALS {
                writeln!(out, "  --json lists them all")?;
            }
            writeln!(out)?;
        }
        let escalated = self.escalated.map(|share| format!(", {:.1}% escalated", share * 100.0));
        writeln!(
            out,
            "overall: {:.1}% over {} cases{}",
            self.accuracy * 100.0,
            self.cases,
            escalated.unwrap_or_default()
        )
    }
}
