//! A tool that lists its inputs suits only a request that gives them.

use std::sync::Arc;

use weirgate_document::english::intents::required_inputs;

use super::super::primitives::{Needed, Primitives};
use super::super::search::{find_spans, searchable};
use super::contest::Contest;
use crate::{DecideError, Distribution};

const CHECKED_TOOLS: usize = 4;
/// Of a tool's inputs, this many are sought.
const SOUGHT_INPUTS: usize = 5;

/// Marks the leading tools down for each input that the span model does not find. Checking only
/// lowers a score, so it ends once a checked tool leads.
pub async fn check(
    primitives: &Primitives<'_>,
    text: &Arc<str>,
    contest: &Contest<'_>,
    scores: &mut [f32],
) -> Result<(), DecideError> {
    // The span model finds too little in another language for its silence to count.
    if !contest.is_of_tools || !primitives.is_english() {
        return Ok(());
    }
    let mut unchecked: Vec<Option<Vec<String>>> =
        contest.candidates.iter().map(|it| required_inputs(&it.probe.topic)).collect();
    if unchecked.iter().all(Option::is_none) {
        return Ok(());
    }
    let (profile, prompts) = (&primitives.profile.questions, &primitives.profile.prompts);
    for (score, _) in scores.iter_mut().zip(&unchecked).filter(|(_, it)| it.is_some()) {
        *score += profile.given_inputs_score;
    }
    let text = searchable(primitives, text).await?;
    let [missing, given] = profile.input_odds;
    for _ in 0..CHECKED_TOOLS {
        let leader = Distribution::from_logits(scores).winner();
        let Some(inputs) = unchecked[leader].take() else { break };
        let question = |input: &String| prompts.field_question.fill(&[("field", input)]).into();
        let asked: Vec<_> =
            inputs.iter().take(SOUGHT_INPUTS).map(|it| (question(it), text.all())).collect();
        for spans in find_spans(primitives, &text, &asked, Needed::FaintSpansToo).await? {
            let odds = spans.first().map_or(missing, |span| span.odds);
            let absence = ((given - odds) / (given - missing)).clamp(0.0, 1.0);
            scores[leader] -= profile.missing_input_penalty * absence;
        }
    }
    Ok(())
}
