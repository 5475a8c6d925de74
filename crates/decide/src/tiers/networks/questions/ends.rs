//! A scale of bare numbers or degrees, whose meaning is in its instructions.

use std::sync::Arc;

use weirgate_document::english::instructions::{Ends, scale_ends};

use super::super::prepared::odds_of;
use super::super::primitives::Primitives;
use crate::DecideError;
use crate::scores::logistic;

/// From 0 at the lowest level to 1 at the highest. `None` if the instructions do not say what
/// the ends are.
pub async fn place(
    primitives: &Primitives<'_>,
    text: &Arc<str>,
    instructions: &str,
) -> Result<Option<f64>, DecideError> {
    let prompts = &primitives.profile.prompts;
    let fill = |ends: &[crate::profile::Prompt; 2], quality: &str| {
        ends.each_ref().map(|it| it.fill(&[("quality", quality)]))
    };
    let ends = match scale_ends(instructions) {
        Some(Ends::Named(ends)) => ends,
        Some(Ends::Adjective(word)) => fill(&prompts.adjective_ends, &word),
        Some(Ends::Noun(words)) => fill(&prompts.noun_ends, &words),
        None => return Ok(None),
    };
    let hypotheses = ends.map(|end| prompts.one_of_few_labels.fill(&[("label", &end)]));
    let odds = odds_of(primitives, text, &hypotheses).await?;
    Ok(Some(logistic((odds[1] - odds[0]) / primitives.profile.questions.place_temperature)))
}
