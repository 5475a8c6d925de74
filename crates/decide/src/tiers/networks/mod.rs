//! The tier of the built-in networks. Each capability is a module that composes its decision from
//! four primitives: embed, entail, find a span, and tag.

mod answer;
mod classify;
mod entities;
mod extract;
mod fields;
mod foreign_answer;
mod names;
mod prepared;
mod primitives;
mod questions;
mod rate;
mod readings;
mod routing;
mod search;
mod statement;
mod topics;
mod tree;
mod verify;
mod yes_no;

use self::primitives::{Caches, Primitives};
pub(super) use self::readings::{Judged, Readings};
use super::{Means, Tier};
use crate::models::Group;
use crate::tasks::{Node, Outcome, Task, Verdict};
use crate::{DecideError, Distribution};

#[derive(Default)]
pub struct NetworksTier(Caches);

impl NetworksTier {
    pub const NAME: &str = "builtin";

    /// For each text, the probability of each option of a task that can take examples.
    pub(super) async fn options(
        &self,
        means: Means<'_>,
        task: Task<'_>,
    ) -> Result<Vec<Distribution>, DecideError> {
        if task.question_count() == 0 {
            return Ok(Vec::new());
        }
        if let Task::ClassifyTree { tree, .. } = task {
            let mut leaves = Vec::new();
            for (primitives, part) in
                routing::by_language(Primitives::new(means, &self.0)?, task).await
            {
                leaves.extend(tree::leaves(&primitives, routing::texts_of(part), tree).await?);
            }
            return Ok(leaves);
        }
        let options = |verdict: Verdict| match verdict.outcome {
            Outcome::YesNo(yes) => Some(Distribution::from_weights(vec![1.0 - yes, yes])),
            Outcome::Choice(options) => Some(options),
            _ => None,
        };
        Ok(self.decide(means, task).await?.into_iter().filter_map(options).collect())
    }
}

fn verdicts<T>(values: impl IntoIterator<Item = T>, outcome: fn(T) -> Outcome) -> Vec<Verdict> {
    values.into_iter().map(outcome).map(Verdict::from).collect()
}

/// For texts that the same networks read.
async fn decide(primitives: &Primitives<'_>, task: Task<'_>) -> Result<Vec<Verdict>, DecideError> {
    Ok(match task {
        Task::YesNo { texts, statements, hints } => {
            verdicts(questions::yes_no(primitives, texts, statements, hints).await?, Outcome::YesNo)
        }
        Task::Classify { texts, labels, framing } => {
            let scores = questions::choices(primitives, texts, labels, framing).await?;
            verdicts(scores, Outcome::Choice)
        }
        Task::ClassifyTree { texts, tree, .. } => {
            let leaves = tree::leaves(primitives, texts, tree).await?;
            verdicts(leaves.iter().map(|leaves| Node::walk(tree, leaves)), Outcome::Walk)
        }
        Task::Rate { texts, scale, framing } => {
            verdicts(questions::scores(primitives, texts, scale, framing).await?, Outcome::Choice)
        }
        Task::Answer { text, questions } if !primitives.is_english() => {
            verdicts(foreign_answer::answer(primitives, text, questions).await?, Outcome::Answer)
        }
        Task::Answer { text, questions } => {
            verdicts(answer::answer(primitives, text, questions).await?, Outcome::Answer)
        }
        Task::Entities { text, types } => {
            verdicts([entities::entities(primitives, text, types).await?], Outcome::Entities)
        }
        Task::Extract { text, fields } => {
            verdicts([extract::extract(primitives, text, fields).await?], Outcome::Extraction)
        }
        Task::Verify { text, field, value } => {
            let verified = verify::verify(primitives, text, field, value).await?;
            verdicts([verified], Outcome::Verification)
        }
    })
}

#[async_trait::async_trait]
impl Tier for NetworksTier {
    fn name(&self) -> &'static str {
        Self::NAME
    }

    fn takes(&self, task: Task<'_>) -> bool {
        task.teaching().is_none()
    }

    async fn decide(&self, means: Means<'_>, task: Task<'_>) -> Result<Vec<Verdict>, DecideError> {
        let mut verdicts = Vec::new();
        for (primitives, part) in routing::by_language(Primitives::new(means, &self.0)?, task).await
        {
            verdicts.extend(decide(&primitives, part).await?);
        }
        Ok(verdicts)
    }

    fn model_groups(&self) -> &'static [Group] {
        &[Group::Networks, Group::SpanFinders]
    }
}
