//! The tier of a decision server: a model that is asked at `/v1/systemone`.

mod rounds;

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value, json};

use self::rounds::Rounds;
use super::{EngineTier, Means, Tier};
use crate::profile::sections::EnginePrompts;
use crate::tasks::{Hints, Label, Node, Outcome, Posed, Task, Verdict, with_distinct_keys};
use crate::{DecideError, Distribution};

#[async_trait::async_trait]
pub trait DecisionServer: Send + Sync {
    /// Of one choice. At least 2.
    fn max_options(&self) -> Result<usize, DecideError>;

    /// For each question, the probability of each option; for a yes-no, of yes alone.
    async fn ask(
        &self,
        organization: u64,
        state: &Value,
        questions: &Map<String, Value>,
    ) -> Result<Vec<Vec<f64>>, DecideError>;
}

pub struct ServerTier {
    pub server: Arc<dyn DecisionServer>,
    /// For one round of questions.
    pub timeout: Duration,
}

#[async_trait::async_trait]
impl Tier for ServerTier {
    fn name(&self) -> &'static str {
        EngineTier::NAME
    }

    fn is_engine(&self) -> bool {
        true
    }

    /// It only weighs options, and it would overrule examples that it has not seen.
    fn takes(&self, task: Task<'_>) -> bool {
        task.judged_text().is_some() && task.teaching().is_none()
    }

    async fn decide(&self, means: Means<'_>, task: Task<'_>) -> Result<Vec<Verdict>, DecideError> {
        let mut verdicts = Vec::new();
        for index in 0..task.question_count() {
            verdicts.extend(self.decide_together(means, &[task.only(index).into()]).await?);
        }
        Ok(verdicts)
    }

    fn gathers_questions(&self) -> bool {
        true
    }

    async fn decide_together(
        &self,
        means: Means<'_>,
        questions: &[Posed<'_>],
    ) -> Result<Vec<Verdict>, DecideError> {
        let Some(first) = questions.first() else { return Ok(Vec::new()) };
        let text = json!(first.task.judged_text().map(|text| &**text));
        let state = first.wording.map_or(&text, |wording| &wording.state);
        let rounds = Rounds { tier: self, turns: means.turns, state };
        let prompts = &means.profile.engine;
        let asked = questions.iter().map(|posed| match posed.wording {
            Some(wording) => Ok((wording.name.clone(), wording.question.clone())),
            None => worded(posed.task, prompts),
        });
        let scores = rounds.weigh(asked.collect::<Result<_, _>>()?).await?;
        let mut verdicts = Vec::new();
        for (posed, scores) in questions.iter().zip(scores) {
            let outcome = match posed.task {
                Task::YesNo { .. } => {
                    Outcome::YesNo(scores[posed.wording.map_or(0, |wording| wording.yes_index)])
                }
                Task::ClassifyTree { tree, .. } => {
                    Outcome::Walk(walk(&rounds, tree, scores, prompts).await?)
                }
                _ => Outcome::Choice(Distribution::from_weights(scores)),
            };
            verdicts.push(outcome.into());
        }
        Ok(verdicts)
    }
}

/// The name and the question for a task of one question. Of a tree, it is the top level.
fn worded(task: Task<'_>, prompts: &EnginePrompts) -> Result<(String, Value), DecideError> {
    Ok(match task {
        Task::YesNo { statements, hints, .. } => yes_no(&statements[0], hints),
        Task::Classify { labels, framing, .. } => {
            choice(labels, framing.instructions.as_deref().unwrap_or(prompts.classify.as_str()))
        }
        Task::ClassifyTree { tree, .. } => branches(tree, prompts),
        Task::Rate { scale, framing, .. } => {
            let instructions = framing.instructions.as_deref().unwrap_or(prompts.rate.as_str());
            let question =
                json!({ "type": "score", "instructions": instructions, "criteria": scale });
            ("rating".to_owned(), question)
        }
        _ => return Err(DecideError::Untaken),
    })
}

fn yes_no(statement: &str, hints: &Hints) -> (String, Value) {
    let sides = [("true", &hints.when_true), ("false", &hints.when_false)];
    let criteria: Map<String, Value> = (sides.into_iter())
        .filter_map(|(side, hint)| Some((side.to_owned(), hint.as_deref()?.into())))
        .collect();
    let mut question = json!({ "type": "noul", "instructions": statement });
    if !criteria.is_empty() {
        question["criteria"] = criteria.into();
    }
    ("statement".to_owned(), question)
}

fn choice(labels: &[Label], instructions: &str) -> (String, Value) {
    let criteria = with_distinct_keys(labels.iter().map(|Label { name, description }| {
        (name.clone(), json!(Some(description).filter(|text| !text.is_empty())))
    }));
    let question = json!({ "type": "choice", "instructions": instructions, "criteria": criteria });
    ("label".to_owned(), question)
}

fn branches(nodes: &[Node], prompts: &EnginePrompts) -> (String, Value) {
    let labels: Vec<Label> = nodes.iter().map(Node::label_with_children).collect();
    choice(&labels, prompts.classify.as_str())
}

/// Goes on down the winners, from the scores of the top level.
async fn walk(
    rounds: &Rounds<'_>,
    mut nodes: &[Node],
    mut scores: Vec<f64>,
    prompts: &EnginePrompts,
) -> Result<Vec<Distribution>, DecideError> {
    let mut levels = Vec::new();
    loop {
        let level = Distribution::from_weights(scores);
        nodes = &nodes[level.winner()].children;
        levels.push(level);
        if nodes.is_empty() {
            return Ok(levels);
        }
        scores = rounds.weigh(vec![branches(nodes, prompts)]).await?.concat();
    }
}
