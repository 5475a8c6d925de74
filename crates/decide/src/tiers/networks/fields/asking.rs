//! Puts fields to the span model. Of a long text it reads only the sentences that promise the most
//! for a field: first a few that name it, and the others unless one of those settles it.

use std::ops::Range;

use weirgate_document::overlaps;

use super::Sheet;
use super::ranked::Ranked;
use super::seek::Seek;
use crate::DecideError;
use crate::models::Span;
use crate::profile::sections;
use crate::tiers::networks::primitives::{Needed, Primitives};
use crate::tiers::networks::search::{Searchable, find_spans};

const TRIED_SENTENCES: usize = 3;
const READ_BYTES: usize = 1_300;

pub struct Asking {
    /// Among the fields that are sought.
    pub index: usize,
    /// The best first.
    pub spans: Vec<Span>,
    /// Those of the most promising that name the field.
    sentences: Vec<Range<usize>>,
    /// What is read if those settle nothing.
    stretches: Vec<Range<usize>>,
    /// One sentence gives its best candidate, and no other has an answer.
    is_settled: bool,
}

impl Asking {
    /// `vector` is the field's embedding, and `ranking` what its candidates score without a model.
    pub fn new(
        sheet: &Sheet,
        (index, seek): (usize, &Seek),
        vector: &[f32],
        ranking: &[Ranked],
    ) -> Self {
        if !Searchable::is_long(&seek.scope) {
            let (sentences, stretches) = (Vec::new(), vec![seek.scope.clone()]);
            return Self { index, spans: Vec::new(), sentences, stretches, is_settled: false };
        }
        let (profile, weight) =
            (&sheet.profile.extract, sheet.profile.passages.shared_words_weight);
        let mut passages =
            sheet.text.relevances(&seek.scope, (&seek.wanted.phrase, vector), weight);
        for (relevance, range) in &mut passages {
            let best = ranking.iter().find(|it| range.contains(&it.range.start));
            let promise = best.map_or(0.0, |it| it.score - profile.least_candidate_score);
            *relevance += profile.candidate_relevance * promise.max(0.0);
        }
        let names_it =
            |it: &Range<usize>| seek.wanted.is_named_in(&sheet.text.readable[it.clone()]);
        // What a text says of itself stands at its head, among much else.
        if let Some((relevance, _)) = passages.first_mut().filter(|(_, range)| names_it(range)) {
            *relevance = f32::MAX;
        }
        passages.sort_by(|a, b| b.0.total_cmp(&a.0));
        let best_first = || passages.iter().map(|(_, range)| range.clone());
        let sentences: Vec<_> = best_first().take(TRIED_SENTENCES).filter(names_it).collect();
        let mut stretches = stretches_of(&sheet.text.readable, best_first());
        stretches.retain(|it| !sentences.contains(it));
        Self { index, spans: Vec::new(), sentences, stretches, is_settled: false }
    }

    /// `ranking` is what the sentences make of the candidates.
    pub fn settle(&mut self, ranking: &[Ranked], profile: &sections::Extract) {
        let likely = || self.spans.iter().take_while(|span| span.odds >= profile.found_odds);
        let answers = |it: &&Range<usize>| likely().any(|span| it.contains(&span.range.start));
        let agrees = |(span, best): (&Span, &Ranked)| overlaps(&span.range, &best.range);
        self.is_settled = self.sentences.iter().filter(answers).count() == 1
            && likely().zip(ranking).next().is_some_and(agrees);
    }
}

/// The first passages, until they reach [`READ_BYTES`], in the text's order. Neighbours are joined.
fn stretches_of(text: &str, passages: impl Iterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    let mut bytes = 0;
    let has_room = |it: &Range<usize>| {
        bytes += it.len();
        bytes - it.len() < READ_BYTES
    };
    let mut stretches: Vec<_> = passages.take_while(has_room).collect();
    stretches.sort_by_key(|it| it.start);
    stretches.dedup_by(|next, last| {
        let are_neighbours = text[last.end..next.start].trim_start().is_empty();
        if are_neighbours {
            last.end = next.end;
        }
        are_neighbours
    });
    stretches
}

#[derive(Clone, Copy, PartialEq)]
pub enum Round {
    Sentences,
    Stretches,
}

/// Returns the fields that were asked anything.
pub async fn ask<'all>(
    primitives: &Primitives<'_>,
    sheet: &Sheet<'_>,
    seeks: &[Seek<'_>],
    all: &'all mut [Asking],
    round: Round,
) -> Result<Vec<&'all mut Asking>, DecideError> {
    let (mut questions, mut asked) = (Vec::new(), Vec::new());
    for asking in all.iter_mut().filter(|it| !it.is_settled) {
        let places = match round {
            Round::Sentences => asking.sentences.clone(),
            Round::Stretches => asking.stretches.clone(),
        };
        let question = seeks[asking.index].wanted.question(&primitives.profile.prompts);
        asked.extend((!places.is_empty()).then_some((asking, places.len())));
        questions.extend(places.into_iter().map(|place| (question.clone(), place)));
    }
    let found = find_spans(primitives, &sheet.text, &questions, Needed::FaintSpansToo).await?;
    let mut found = found.into_iter();
    for (Asking { spans, .. }, count) in &mut asked {
        spans.extend(found.by_ref().take(*count).flatten());
        spans.sort_by(|a, b| b.odds.total_cmp(&a.odds));
    }
    Ok(asked.into_iter().map(|(asking, _)| asking).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_passages_are_read_in_order_and_neighbours_together() {
        let text = format!("{}\n", "x".repeat(399)).repeat(8);
        let best_first = [5, 0, 4, 7, 1].map(|line| line * 400..line * 400 + 399);
        let stretches = stretches_of(&text, best_first.into_iter());
        assert_eq!(stretches, [0..399, 1_600..2_399, 2_800..3_199]);
    }
}
