//! The option that a text implies, as the entailment model judges it.

use std::sync::Arc;

use weirgate_document::english::answers::{Stance, Words};
use weirgate_document::english::words::CONDITION_LEADS;
use weirgate_document::english::{as_property, as_statement, content_words, lower_first, negated};

use super::{Choice, Chosen, shared};
use crate::scores::{logistic, tempered};
use crate::tiers::networks::classify::classify;
use crate::tiers::networks::prepared::odds_of;
use crate::tiers::networks::primitives::Primitives;
use crate::{DecideError, Label};

/// Rules an option out.
const UNJUDGED_ODDS: f32 = -20.0;
const JUDGED_MEMBERS: usize = 8;
const MAX_KEYED_WORDS: usize = 5;

/// The key of a figure names no option, as "Delivery fee: 4" does not name "delivery".
fn without_keys_of_figures(premise: &str) -> String {
    let is_figure = |value: &str| {
        value.contains(|c: char| c.is_ascii_digit()) && !value.contains(char::is_alphabetic)
    };
    let has_figure =
        |line: &&str| line.rsplit_once([':', '|']).is_some_and(|(_, it)| is_figure(it));
    let is_key = |line: &&str| has_figure(line) && line.split(' ').count() <= MAX_KEYED_WORDS;
    premise.lines().filter(|line| !is_key(line)).collect::<Vec<_>>().join("\n")
}

impl Choice<'_> {
    fn statement(&self) -> String {
        let phrase = lower_first(&self.wanted.phrase);
        let claim = CONDITION_LEADS.iter().find_map(|lead| phrase.strip_prefix(lead));
        match claim {
            None if self.wanted.phrase == self.wanted.name => as_property(&phrase),
            _ => as_statement(claim.unwrap_or(&phrase).trim_end_matches(" or not")),
        }
    }

    pub(super) async fn judge(
        &self,
        primitives: &Primitives<'_>,
        premise: &str,
    ) -> Result<Chosen, DecideError> {
        let profile = &primitives.profile.choice;
        if premise.is_empty() {
            return Ok(Chosen {
                indexes: Vec::new(),
                probability: profile.implied_share,
                range: None,
            });
        }
        if self.is_boolean {
            let statement = self.statement();
            let sides = [negated(&statement), statement];
            let odds = odds_of(primitives, premise, &sides).await?;
            let chosen = self.likeliest(&odds, profile.silent_boolean_odds, &[]);
            // The model takes silence for a denial, above all beside other denials.
            let is_unspoken = || shared(&self.wanted.phrase_words, &content_words(premise)) == 0.0;
            let share =
                if chosen.indexes == [0] && is_unspoken() { profile.unspoken_share } else { 1.0 };
            return Ok(Chosen { probability: share * chosen.probability, ..chosen });
        }
        let words = Words::new(&without_keys_of_figures(premise));
        let named = self.affirmed(&words);
        let odds = self.member_odds(primitives, (premise, &words), &named).await?;
        if self.wanted.is_list {
            return Ok(self.all_that_hold(&odds, named));
        }
        let mut chosen = self.likeliest(&odds, profile.silent_enum_odds, &named);
        if chosen.indexes.is_empty() {
            chosen.indexes.extend(self.catch_all());
        }
        Ok(chosen)
    }

    /// The model is surer than it is right, and the more so of what the text does not name.
    fn likeliest(&self, odds: &[f32], silent_odds: f32, named: &[usize]) -> Chosen {
        let profile = &self.sheet.profile.choice;
        let options = tempered(&[odds, &[silent_odds]].concat(), profile.temperature);
        let winner = options.winner();
        let share =
            if named == [winner] { profile.named_probability } else { profile.implied_share };
        Chosen {
            indexes: (winner < odds.len()).then_some(winner).into_iter().collect(),
            probability: share * options.winning_probability() as f32,
            range: None,
        }
    }

    /// In the text's order; those that it only implies come last. The list is right only if the
    /// verdict on every member is.
    fn all_that_hold(&self, odds: &[f32], named: Vec<usize>) -> Chosen {
        let profile = &self.sheet.profile.choice;
        let mut indexes: Vec<usize> = (0..odds.len()).filter(|&index| odds[index] > 0.0).collect();
        indexes.sort_by_key(|index| named.iter().position(|it| it == index).unwrap_or(usize::MAX));
        let each = odds.iter().map(|odds| logistic(odds.abs() / profile.temperature) as f32);
        let probability = profile.implied_share * each.product::<f32>();
        // More were named than the model is asked about.
        let most = if named.len() > JUDGED_MEMBERS { 0.0 } else { 1.0 };
        Chosen { indexes, probability, range: None }.at_most(most)
    }

    /// The odds of each member. Of many, only the closest to the text are judged.
    async fn member_odds(
        &self,
        primitives: &Primitives<'_>,
        (premise, words): (&str, &Words),
        named: &[usize],
    ) -> Result<Vec<f32>, DecideError> {
        let is_open = |index: &usize| {
            // A code such as "A" or "XL" means nothing to the model, so it must stand in the text.
            let code = (self.members[*index].as_str())
                .filter(|code| code.len() <= 2 && code.bytes().all(|it| it.is_ascii_uppercase()));
            let mut written = premise.split(|sign: char| !sign.is_alphanumeric());
            code.is_none_or(|code| written.any(|word| word == code))
        };
        let mut judged: Vec<usize> = (0..self.names.len()).filter(is_open).collect();
        if judged.len() > JUDGED_MEMBERS {
            let label = |name: &String| Label { name: name.clone(), description: String::new() };
            let labels: Vec<Label> = self.names.iter().map(label).collect();
            let scores = classify(primitives, &[premise.into()], &labels).await?.remove(0);
            let mut ranks = scores.probabilities().to_vec();
            named.iter().for_each(|&index| ranks[index] += 1.0);
            judged.sort_by(|&a, &b| ranks[b].total_cmp(&ranks[a]));
            judged.truncate(JUDGED_MEMBERS);
        }
        let profile = primitives.profile;
        let prompt = |index: &usize| match self.wanted.is_list {
            true => (profile.prompts.list_member)
                .fill(&[("field", &self.wanted.noun()), ("value", &self.names[*index])])
                .into(),
            false => self.wanted.claim(&self.names[*index], &profile.prompts),
        };
        let hypotheses: Vec<Arc<str>> = judged.iter().map(prompt).collect();
        let found = odds_of(primitives, premise, &hypotheses).await?;
        let mut odds = vec![UNJUDGED_ODDS; self.names.len()];
        for (index, found) in judged.into_iter().zip(found) {
            odds[index] = found
                + match words.stance_on(&self.words[index]) {
                    _ if named.contains(&index) => profile.choice.mention_odds,
                    Some((Stance::Denied | Stance::Awaited, _)) => -profile.choice.mention_odds,
                    _ => 0.0,
                };
        }
        Ok(odds)
    }
}
