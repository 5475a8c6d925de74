//! Puts fields to the span model: of a short text as a whole, and of a long one passage by passage.

use std::ops::Range;

use super::Sheet;
use super::ranked::Ranked;
use super::seek::Seek;
use crate::DecideError;
use crate::models::Span;
use crate::profile::sections;
use crate::tiers::networks::primitives::{Needed, Primitives};
use crate::tiers::networks::search::{Searchable, find_spans};

/// How many places a field is asked of in each round, while it stays open.
pub const PLACES_BY_ROUND: [usize; 3] = [1, 2, 3];

pub struct Asking {
    /// Among the fields that are sought.
    pub index: usize,
    /// The best first.
    pub spans: Vec<Span>,
    /// The most promising first.
    unread: Vec<Range<usize>>,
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
            return Self { index, spans: Vec::new(), unread: vec![seek.scope.clone()] };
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
        passages.sort_by(|a, b| b.0.total_cmp(&a.0));
        let most = PLACES_BY_ROUND.iter().sum();
        let unread = passages.iter().take(most).map(|(_, range)| range.clone()).collect();
        Self { index, spans: Vec::new(), unread }
    }

    pub fn is_open(&self, profile: &sections::Extract) -> bool {
        !self.unread.is_empty() && self.spans.first().is_none_or(|it| it.odds < profile.found_odds)
    }
}

/// Asks each field of its next `count` places.
pub async fn ask(
    primitives: &Primitives<'_>,
    sheet: &Sheet<'_>,
    seeks: &[Seek<'_>],
    open: &mut [Asking],
    count: usize,
) -> Result<(), DecideError> {
    let mut questions = Vec::new();
    for Asking { index, unread, .. } in &*open {
        let question = seeks[*index].wanted.question(&primitives.profile.prompts);
        questions.extend(unread.iter().take(count).map(|it| (question.clone(), it.clone())));
    }
    let mut found =
        find_spans(primitives, &sheet.text, &questions, Needed::FaintSpansToo).await?.into_iter();
    for Asking { unread, spans, .. } in open {
        let read = unread.drain(..count.min(unread.len())).count();
        spans.extend(found.by_ref().take(read).flatten());
        spans.sort_by(|a, b| b.odds.total_cmp(&a.odds));
    }
    Ok(())
}
