//! One state's questions to a server. A choice with more options than it takes is split into
//! groups, which are asked with the other questions, and whose winners meet in the next round.

use serde_json::{Map, Value};
use weirgate_slots::Turns;

use super::ServerTier;
use crate::tasks::with_distinct_keys;
use crate::tiers::engine::await_engine;
use crate::{DecideError, Distribution};

type Named = (String, Value);

pub struct Rounds<'a> {
    pub tier: &'a ServerTier,
    pub turns: &'a Turns<'a>,
    pub state: &'a Value,
}

fn options_of(question: &Value) -> Option<&Map<String, Value>> {
    question["criteria"].as_object().filter(|_| question["type"] == "choice")
}

fn among<'a>(
    (name, question): &Named,
    options: impl Iterator<Item = (&'a String, &'a Value)>,
) -> Named {
    let fields = question.as_object().into_iter().flatten().filter(|(key, _)| *key != "criteria");
    let mut narrowed: Value = fields.map(|(key, value)| (key, value.clone())).collect();
    narrowed["criteria"] = options.map(|(key, value)| (key, value.clone())).collect();
    (name.clone(), narrowed)
}

/// The question itself, or its groups, which are of about one size.
fn groups_of(named: Named, max_options: usize) -> Vec<Named> {
    let Some(options) = options_of(&named.1).filter(|options| options.len() > max_options) else {
        return vec![named];
    };
    let group_size = options.len().div_ceil(options.len().div_ceil(max_options));
    let options: Vec<_> = options.iter().collect();
    options.chunks(group_size).map(|group| among(&named, group.iter().copied())).collect()
}

impl Rounds<'_> {
    /// For each question, the weight of each option; for a yes-no, the probability of yes alone.
    pub async fn weigh(&self, questions: Vec<Named>) -> Result<Vec<Vec<f64>>, DecideError> {
        let max_options = self.tier.server.max_options()?;
        let split: Vec<_> = questions.into_iter().map(|it| groups_of(it, max_options)).collect();
        let mut scores = self.ask(split.concat()).await?.into_iter();
        let mut weights = Vec::new();
        let (mut undecided, mut finals) = (Vec::new(), Vec::new());
        for (index, groups) in split.iter().enumerate() {
            if groups.len() == 1 {
                weights.extend(scores.next());
                continue;
            }
            let heats: Vec<Distribution> =
                scores.by_ref().take(groups.len()).map(Distribution::from_weights).collect();
            let winners = (groups.iter().zip(&heats))
                .filter_map(|((_, group), heat)| options_of(group)?.iter().nth(heat.winner()));
            finals.push(among(&groups[0], winners));
            undecided.push((index, heats));
            weights.push(Vec::new());
        }
        if !finals.is_empty() {
            let finals = Box::pin(self.weigh(finals)).await?;
            for ((index, heats), of_winners) in undecided.into_iter().zip(finals) {
                weights[index] = Distribution::across_groups(&heats, &of_winners);
            }
        }
        Ok(weights)
    }

    /// A choice of one option is not sent, since servers refuse it.
    async fn ask(&self, questions: Vec<Named>) -> Result<Vec<Vec<f64>>, DecideError> {
        let is_open = |(_, question): &Named| options_of(question).is_none_or(|it| it.len() > 1);
        let are_open: Vec<bool> = questions.iter().map(is_open).collect();
        let sent = with_distinct_keys(questions.into_iter().filter(is_open));
        let mut scores = Vec::new().into_iter();
        if !sent.is_empty() {
            let asking = self.tier.server.ask(self.turns.organization(), self.state, &sent);
            scores = await_engine(self.turns, self.tier.timeout, asking).await?.into_iter();
        }
        let next = |is_open| if is_open { scores.next() } else { Some(vec![1.0]) };
        let all: Option<_> = are_open.into_iter().map(next).collect();
        all.ok_or(DecideError::EngineFailed("the engine left a question unanswered"))
    }
}
