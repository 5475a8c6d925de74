//! A statement and its hints as the models should be asked them, and the checks that they need.

use std::sync::Arc;

use weirgate_document::bounds::Bound;
use weirgate_document::english::instructions::{
    Asked, gloss, is_ruling, says_something, sentences,
};
use weirgate_document::english::intents::{is_about_a_request, may_be_an_enquiry};
use weirgate_document::english::{as_statement, has_phrase};

use super::prepared::{PreparedText, Probe, entailment_odds, prepare};
use super::primitives::Primitives;
use crate::{DecideError, Hints};

/// Of the amounts that meet a bound, this many are tried in its place.
const TRIED_AMOUNTS: usize = 3;
/// A text of more sentences is read only whole.
const SEARCHED_SENTENCES: usize = 12;

pub struct Statement {
    pub asked: Asked,
    /// What counts as no, and as yes.
    pub hints: [Option<Probe>; 2],
    /// The hint for yes is the rule itself, and the statement only names its outcome.
    pub is_defined_by_hint: bool,
    /// One sentence that meets the hint makes it true.
    pub is_search: bool,
}

pub fn probe(statement: &str) -> Probe {
    let hypothesis: Arc<str> = as_statement(statement).into();
    Probe { topic: Arc::clone(&hypothesis), hypothesis }
}

impl Statement {
    pub fn new(words: &str, hints: &Hints) -> Self {
        let asked = Asked::new(words);
        let meaning = gloss(&asked.question);
        let hint = |given: &Option<String>, side: usize| {
            given.clone().filter(|it| says_something(it)).or(asked.criteria[side].clone())
        };
        let when_true = hint(&hints.when_true, 1).or(meaning.map(str::to_owned));
        let is_defined_by_hint = when_true.as_deref().is_some_and(|hint| {
            asked.criteria[1].is_some()
                || meaning.is_some()
                || is_ruling(&asked.question)
                || Bound::of(hint).is_some()
        });
        let hints = [hint(&hints.when_false, 0), when_true].map(|it| it.as_deref().map(probe));
        let is_search = is_defined_by_hint
            && (meaning.is_some() || has_phrase(&asked.question, "contain|contains"));
        Self { asked, hints, is_defined_by_hint, is_search }
    }

    /// Without a hint for no, an opposite stands in for it. So it does in a search, since the rest
    /// of a text is ordinary whether or not one sentence is.
    pub fn needs_opposite(&self) -> bool {
        self.hints[0].is_none() || self.is_search
    }
}

/// The odds of a hypothesis with a bound, where code can compare the text's amounts with it. The
/// model then judges only whether an amount that meets the bound is the one that is meant.
pub async fn compared_odds(
    primitives: &Primitives<'_>,
    prepared: &PreparedText,
    hypothesis: &str,
) -> Result<Option<f32>, DecideError> {
    let Some((whole, bound)) = prepared.whole().and_then(|it| Some((it, Bound::of(hypothesis)?)))
    else {
        return Ok(None);
    };
    let (before, after) = (&hypothesis[..bound.range.start], &hypothesis[bound.range.end..]);
    let is_denied = before.split(' ').any(|word| word == "not" || word.ends_with("n't"));
    let amounts = bound.against(hypothesis, &whole.text);
    // A text that has the bound's own words needs no comparing.
    if amounts.is_empty() || is_denied || whole.text.contains(&hypothesis[bound.range.clone()]) {
        return Ok(None);
    }
    let profile = &primitives.profile.questions;
    let meeting = amounts.iter().filter(|amount| amount.meets).take(TRIED_AMOUNTS);
    let probes: Vec<Probe> =
        meeting.map(|it| probe(&[before, &whole.text[it.range.clone()], after].concat())).collect();
    let cases: Vec<_> = probes.iter().map(|probe| (prepared, probe)).collect();
    let best = entailment_odds(primitives, &cases).await?.into_iter().reduce(f32::max);
    Ok(Some(best.map_or(profile.unmet_bound_odds, |odds| odds + profile.met_bound_odds)))
}

/// What a statement about a request loses if the text only asks how such things go.
pub async fn enquiry_penalty(
    primitives: &Primitives<'_>,
    prepared: &PreparedText,
    hypothesis: &str,
) -> Result<f32, DecideError> {
    let asks = prepared.whole().is_some_and(|whole| may_be_an_enquiry(&whole.text));
    if !asks || !is_about_a_request(hypothesis) {
        return Ok(0.0);
    }
    let enquiry = probe(primitives.profile.prompts.enquiry.as_str());
    let odds = entailment_odds(primitives, &[(prepared, &enquiry)]).await?[0];
    let profile = &primitives.profile.questions;
    Ok(profile.enquiry_weight * (odds - profile.least_enquiry_odds).max(0.0))
}

/// The best odds of any one sentence. The model overlooks an odd one among ordinary ones.
pub async fn searched_odds(
    primitives: &Primitives<'_>,
    prepared: &PreparedText,
    sought: &Probe,
) -> Result<f32, DecideError> {
    let all = prepared.whole().map(|whole| sentences(&whole.text));
    let all = all.filter(|all| (2..=SEARCHED_SENTENCES).contains(&all.len())).unwrap_or_default();
    let all =
        prepare(primitives, &all.into_iter().map(Arc::from).collect::<Vec<_>>(), false).await?;
    let cases: Vec<_> = all.iter().map(|sentence| (sentence, sought)).collect();
    Ok(entailment_odds(primitives, &cases).await?.into_iter().fold(f32::MIN, f32::max))
}
