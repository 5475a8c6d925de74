//! Has the best tier label the rows that nobody has, and keeps those that it is sure of.

use std::collections::HashMap;
use std::pin::pin;

use futures_util::StreamExt;
use serde_json::{Map, Value};

use super::{Example, LearnError, Material};
use crate::calls::{Client, Route, Target};
use crate::rows::{Asker, CallsAtOnce, RowsError, Template, probe, progress_bar};

/// What one request may carry, with room left for its texts.
const MOST_EXAMPLES: usize = 2_048;
const MOST_EXAMPLE_BYTES: usize = 512 << 10;

pub struct Teacher {
    pub min_probability: f64,
    pub calls: CallsAtOnce,
}

#[derive(Default, serde::Serialize)]
pub struct Taught {
    pub tier: &'static str,
    pub min_probability: f64,
    pub kept: usize,
    /// The rows that it was not sure of, and those that it refused.
    pub left: usize,
    pub refused_lines: Vec<usize>,
}

/// Each label's first example, then each label's second, and so on, as far as they fit.
fn fair_sample(examples: &[Example]) -> Vec<Value> {
    let (mut counts, mut bytes) = (HashMap::new(), 0);
    let mut ranked: Vec<(usize, &Example)> = (examples.iter())
        .map(|it| (*counts.entry(&it.label).and_modify(|count| *count += 1).or_insert(0), it))
        .collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    let fitting = ranked.into_iter().take(MOST_EXAMPLES).take_while(|(_, example)| {
        bytes += example.text.len();
        bytes <= MOST_EXAMPLE_BYTES
    });
    fitting.map(|(_, example)| example.to_json()).collect()
}

impl Teacher {
    /// Moves the sure rows to the examples. Without an engine, `learner` is the teacher too.
    pub async fn label(
        &self,
        material: &mut Material,
        target: &Target<'_>,
        learner: &Client,
    ) -> Result<Taught, LearnError> {
        let engine = target.connect_to_engine().await?;
        let mut fields = Map::from_iter([("labels".to_owned(), material.labels.to_json())]);
        if engine.is_none() && !material.examples.is_empty() {
            fields.insert("examples".to_owned(), fair_sample(&material.examples).into());
        }
        let template =
            Template { route: Route::named("classify").map_err(RowsError::Options)?, fields };
        let asker = Asker::new(engine.as_ref().unwrap_or(learner), &template, probe(["text"]));
        let taught = self.ask(&asker, material).await;
        let tier = match engine {
            Some(engine) => {
                engine.close().await;
                "engine"
            }
            None if target.is_server() => "server",
            None => "built-in networks",
        };
        let taught = Taught { tier, ..taught? };
        if material.examples.is_empty() { Err(LearnError::NothingSure) } else { Ok(taught) }
    }

    async fn ask(&self, asker: &Asker<'_>, material: &mut Material) -> Result<Taught, LearnError> {
        let progress = progress_bar(material.unlabelled.len());
        let rows = std::mem::take(&mut material.unlabelled).into_iter().map(|(line, text)| {
            let subject = Map::from_iter([("text".to_owned(), text.as_str().into())]);
            ((line, text), Ok(subject))
        });
        let mut taught = Taught { min_probability: self.min_probability, ..Taught::default() };
        let is_sure = |result: &Value| result["probability"].as_f64() >= Some(self.min_probability);
        let mut groups = pin!(asker.ask(rows, self.calls));
        while let Some(group) = groups.next().await {
            for ((line, text), outcome) in group.map_err(LearnError::Teacher)? {
                taught.refused_lines.extend(outcome.is_err().then_some(line));
                match outcome.ok().filter(is_sure).as_ref().and_then(|it| it["label"].as_str()) {
                    Some(label) => {
                        material.examples.push(Example { line, text, label: label.to_owned() });
                        taught.kept += 1;
                    }
                    None => material.unlabelled.push((line, text)),
                }
                progress.inc(1);
            }
        }
        progress.finish_and_clear();
        material.examples.sort_by_key(|example| example.line);
        Ok(Taught { left: material.unlabelled.len(), ..taught })
    }
}
