//! Puts fields to the span model. In a long text a few sentences are tried first, and a field that
//! none of them settles is asked of the text.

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

pub struct Asking {
    /// Among the fields that are sought.
    pub index: usize,
    /// The best first.
    pub spans: Vec<Span>,
    /// Those of the most promising that name the field.
    sentences: Vec<Range<usize>>,
    /// One sentence gives its best candidate, and no other has an answer.
    pub is_settled: bool,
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
            return Self { index, spans: Vec::new(), sentences: Vec::new(), is_settled: false };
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
        let best = passages.into_iter().take(TRIED_SENTENCES);
        let sentences = best.map(|(_, range)| range).filter(names_it).collect();
        Self { index, spans: Vec::new(), sentences, is_settled: false }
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

#[derive(Clone, Copy, PartialEq)]
pub enum Round {
    Sentences,
    Scope,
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
        let Seek { wanted, scope } = &seeks[asking.index];
        let places = match round {
            Round::Sentences => asking.sentences.clone(),
            Round::Scope => vec![scope.clone()],
        };
        let question = wanted.question(&primitives.profile.prompts);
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
