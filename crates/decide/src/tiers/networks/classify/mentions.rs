//! A text that has a label's words without being of that label.

use weirgate_document::english::intents::{is_abuse, refuses, without_disclaimers};
use weirgate_document::english::{content_words, is_all_clear};

use super::super::prepared::{PreparedText, entailment_odds};
use super::super::primitives::{Primitives, Vector, similarity};
use super::super::statement::probe;
use super::contest::{Contest, Ranking};
use crate::{DecideError, Distribution, Encoder};

/// What is left of a text that turns something down. Harm is often said in just such words, so
/// they stay where a text is searched for it.
pub fn undisclaimed(prepared: &PreparedText, contest: &Contest<'_>) -> Option<String> {
    let rest = without_disclaimers(&prepared.whole()?.text);
    rest.filter(|_| !contest.candidates.iter().any(|it| is_all_clear(it.name)))
}

/// A label that is not entailed is only as similar as it is to the `rest`.
pub async fn discount(
    primitives: &Primitives<'_>,
    rest: &str,
    leaves: &[Vector],
    odds: &[f32],
    ranking: &mut Ranking,
) -> Result<(), DecideError> {
    let rest = rest.contains(char::is_alphanumeric).then(|| rest.into());
    let rest = primitives.embed(Encoder::Fast, Vec::from_iter(rest)).await?.pop();
    let least = primitives.profile.questions.disclaimed_odds;
    for (place, (index, own)) in ranking.iter_mut().enumerate() {
        if odds.get(place).is_none_or(|odds| *odds < least) {
            *own = own.min(rest.as_ref().map_or(0.0, |rest| similarity(rest, &leaves[*index])));
        }
    }
    Ok(())
}

/// Marks down each label that the text refuses by name, or whose description leaves it out.
pub fn exclude(
    primitives: &Primitives<'_>,
    text: &str,
    rest: Option<&str>,
    contest: &Contest<'_>,
    scores: &mut [f32],
) {
    let words = std::cell::LazyCell::new(|| content_words(rest.unwrap_or(text)));
    for (candidate, score) in contest.candidates.iter().zip(scores) {
        if candidate.exclusion.as_ref().is_some_and(|exclusion| exclusion.covers(&words))
            || rest.is_some() && refuses(text, candidate.name)
        {
            *score -= primitives.profile.questions.excluded_penalty;
        }
    }
}

/// Violent words are also used in jest, and hateful ones to condemn hate.
pub async fn doubt_abuse(
    primitives: &Primitives<'_>,
    prepared: &PreparedText,
    contest: &Contest<'_>,
    scores: &mut [f32],
) -> Result<(), DecideError> {
    let candidates = &contest.candidates;
    let winner = &candidates[Distribution::from_logits(scores).winner()];
    let is_clear = |at: &usize| candidates[*at].is_catch_all || is_all_clear(candidates[*at].name);
    let clear = (0..candidates.len()).find(is_clear).filter(|_| is_abuse(&winner.probe.topic));
    let Some(clear) = clear else { return Ok(()) };
    let profile = &primitives.profile.questions;
    let abuse = probe(primitives.profile.prompts.abuse.as_str());
    let lead =
        entailment_odds(primitives, &[(prepared, &abuse)]).await?[0] - profile.even_abuse_odds;
    if lead < 0.0 {
        let most = scores[clear] + lead.max(-profile.most_abuse_doubt);
        let abusive = candidates.iter().zip(scores).filter(|(it, _)| is_abuse(&it.probe.topic));
        abusive.for_each(|(_, score)| *score = score.min(most));
    }
    Ok(())
}
