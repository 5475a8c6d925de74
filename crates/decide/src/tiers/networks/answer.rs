//! Which words of a text answer a question?

use std::ops::Range;
use std::sync::Arc;

use weirgate_document::{Document, Part, one_line, range_of};

use super::primitives::{Needed, Primitives};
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

/// For each question, a verbatim span of `text`, or `None` if the text does not say. A mail's
/// history is asked only what its sender leaves open.
pub async fn answer(
    primitives: &Primitives<'_>,
    text: &Arc<str>,
    questions: &[String],
) -> Result<Vec<Option<Answer>>, DecideError> {
    let text = searchable(primitives, text).await?;
    let document = &text.document;
    let profile = &primitives.profile.answer;
    let own = own_words(document);
    let asked: Vec<_> = questions.iter().map(|it| (one_line(it).into(), own.clone())).collect();
    let is_all_own = own == text.all();
    let is_own = |span: &Span| is_all_own || is_senders(document, span.range.start);
    // Beside a history, even a faint answer in the message counts.
    let needed = if is_all_own { Needed::BestSpan } else { Needed::FaintSpansToo };
    let found = find_spans(primitives, &text, &asked, needed).await?;
    let mut best: Vec<_> = found.into_iter().map(|it| it.into_iter().find(is_own)).collect();

    let is_open = |&at: &usize| best[at].as_ref().is_none_or(|it| it.odds <= profile.even_odds);
    let open: Vec<usize> = (0..best.len()).filter(is_open).collect();
    if !is_all_own && !open.is_empty() {
        let again: Vec<_> = open.iter().map(|&at| (Arc::clone(&asked[at].0), text.all())).collect();
        for (at, spans) in
            open.into_iter().zip(find_spans(primitives, &text, &again, needed).await?)
        {
            best[at] = match (best[at].take(), spans.into_iter().next()) {
                // A faint answer in the message is still newer than a plain one in its history.
                (Some(faint), Some(other))
                    if faint.odds > 0.0 && other.odds > profile.even_odds && !is_own(&other) =>
                {
                    Some(Span { odds: profile.even_odds.next_up(), ..faint })
                }
                (_, other) => other,
            };
        }
    }
    let answer = |span: Option<Span>| {
        let Span { range, odds } = span?;
        let excerpt = document.excerpt(past_dash(&document.text, range))?;
        primitives.observe(|| {
            let proposals = vec![Proposal::Span(excerpt.text.clone()), Proposal::NoneOfThese];
            Some(Observation { scores: Scores::Span(odds), proposals })
        });
        (odds > profile.even_odds)
            .then(|| Answer { excerpt, probability: scores::of_span(odds, profile) })
    };
    Ok(best.into_iter().map(answer).collect())
}

/// A signature is read with its message, or the one who is greeted would pass for the sender.
fn is_senders(document: &Document, byte: usize) -> bool {
    document.part_at(byte) <= Part::Signature
}

/// From the sender's first line to the last, with any quotes that a reply stands between. It is
/// all of a text that has neither history nor hidden words.
fn own_words(document: &Document) -> Range<usize> {
    let text = &document.text;
    let lines = text.split_inclusive('\n').map(|line| range_of(text, line));
    let own = lines.filter(|line| is_senders(document, line.start));
    own.reduce(|first, next| first.start..next.end).unwrap_or(0..text.len())
}
