//! Which words of a text answer a question?

use std::ops::Range;
use std::sync::Arc;

use weirgate_document::one_line;

use super::primitives::Primitives;
use super::search::{find_spans, searchable};
use crate::models::Span;
use crate::scores::{self, Observation, Proposal, Scores};
use crate::{Answer, DecideError};

const DASHES: [char; 2] = ['-', '–'];

/// The model tends to stop at the dash of "1759-60".
fn past_dash(text: &str, range: Range<usize>) -> Range<usize> {
    let after = text[range.end..].trim_start_matches(char::is_alphanumeric);
    if text[range.clone()].ends_with(DASHES) {
        range.start..text.len() - after.len()
    } else {
        range
    }
}

/// For each question, a verbatim span of `text`, or `None` if the text does not say.
pub async fn answer(
    primitives: &Primitives<'_>,
    text: &Arc<str>,
    questions: &[String],
) -> Result<Vec<Option<Answer>>, DecideError> {
    let text = searchable(primitives, text).await?;
    let questions: Vec<_> =
        questions.iter().map(|question| (one_line(question).into(), text.all())).collect();
    let profile = &primitives.profile.answer;
    let best = |spans: Vec<Span>| {
        let Span { range, odds } = spans.into_iter().next()?;
        let excerpt = text.document.excerpt(past_dash(&text.document.text, range))?;
        primitives.observe(|| {
            let proposals = vec![Proposal::Span(excerpt.text.clone()), Proposal::NoneOfThese];
            Some(Observation { scores: Scores::Span(odds), proposals })
        });
        (odds > profile.even_odds)
            .then(|| Answer { excerpt, probability: scores::of_span(odds, profile) })
    };
    Ok(find_spans(primitives, &text, &questions).await?.into_iter().map(best).collect())
}
