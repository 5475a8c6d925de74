//! The tier of the built-in networks. Each capability is a module that composes its decision from
//! four primitives: embed, entail, find a span, and tag.

mod answer;
mod classify;
mod entities;
mod extract;
mod fields;
mod prepared;
mod primitives;
mod rate;
mod readings;
mod search;
mod tree;
mod verify;
mod yes_no;

use self::primitives::{Caches, Primitives};
use super::{Means, Tier};
use crate::DecideError;
use crate::models::Group;
use crate::tasks::{Outcome, Task, Verdict};

#[derive(Default)]
pub struct NetworksTier(Caches);

impl NetworksTier {
    pub const NAME: &str = "builtin";
}

fn verdicts<T>(values: impl IntoIterator<Item = T>, outcome: fn(T) -> Outcome) -> Vec<Verdict> {
    values.into_iter().map(outcome).map(Verdict::from).collect()
}

#[async_trait::async_trait]
impl Tier for NetworksTier {
    fn name(&self) -> &'static str {
        Self::NAME
    }

    fn takes(&self, _: Task<'_>) -> bool {
        true
    }

    async fn decide(&self, means: Means<'_>, task: Task<'_>) -> Result<Vec<Verdict>, DecideError> {
        let primitives = &Primitives::new(means, &self.0)?;
        Ok(match task {
            Task::YesNo { texts, statements, hints } => {
                let by_text = yes_no::yes_no(primitives, texts, statements, hints).await?;
                verdicts(by_text.concat(), Outcome::YesNo)
            }
            Task::Classify { texts, labels, framing } => {
                let last_turn = framing.last_turn.as_ref();
                let scores = classify::with_last_turn(primitives, texts, labels, last_turn).await?;
                verdicts(scores, Outcome::Choice)
            }
            Task::ClassifyTree { texts, tree } => {
                verdicts(tree::classify_tree(primitives, texts, tree).await?, Outcome::Walk)
            }
            Task::Rate { texts, scale, .. } => {
                verdicts(rate::rate(primitives, texts, scale).await?, Outcome::Choice)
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

    fn model_groups(&self) -> &'static [Group] {
        &[Group::Networks, Group::SpanFinders]
    }
}
