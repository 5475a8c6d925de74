//! Ranks a document's candidates for each field.
//!
//! A field whose name is a key of the document needs no more. For the others the span model is
//! asked, and the entailment model then checks the best few.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use weirgate_document::{Kind, layout, overlaps};

use super::candidates::Candidate;
use super::features::{Context, KeyFit, best_fit};
use super::{Sheet, Wanted};
use crate::DecideError;
use crate::models::{Claim, Encoder, Span};
use crate::profile::sections;
use crate::scores::{ValueScores, logistic};
use crate::tiers::networks::primitives::{Primitives, SizedClaim, Vector};
use crate::tiers::networks::search::find_spans;
use crate::work::estimated_tokens;

const PROPOSED_ANSWERS: usize = 3;
const KEPT_CANDIDATES: usize = 8;
const CHECKED_CANDIDATES: usize = 4;
/// The start of a long value shows as well as all of it whether it is the field's.
const CHECKED_VALUE_BYTES: usize = 600;
const CHECK_MARGIN_BYTES: usize = 220;

/// How well each key names a field, and the field's own embedding.
pub type Fits = (Vec<KeyFit>, Vector);

/// One field, and where to look for it.
pub struct Seek<'a> {
    pub wanted: &'a Wanted,
    pub scope: Range<usize>,
}

#[derive(Clone, Debug)]
pub struct Ranked {
    pub range: Range<usize>,
    pub number: Option<f64>,
    pub scores: ValueScores,
    /// What the profile makes of them.
    score: f32,
    /// Its share among the candidates and "absent".
    pub probability: f32,
}

impl Wanted {
    pub(super) fn accepts(&self, candidate: &Candidate) -> bool {
        match self.kind {
            _ if candidate.is_placeholder => false,
            _ if self.is_list => true,
            _ if self.is_number => {
                candidate.number.is_some_and(|number| !self.is_integer || number.fract() == 0.0)
            }
            Some(Kind::Email | Kind::Url) => candidate.kind == self.kind,
            Some(Kind::Person | Kind::Date | Kind::Phone) => candidate.kind.is_none_or(|kind| {
                Some(kind) == self.kind
                    || kind == Kind::Number
                    || (kind, self.kind) == (Kind::Identifier, Some(Kind::Phone))
            }),
            Some(Kind::Organization | Kind::Place) => !candidate.kind.is_some_and(Kind::is_numeric),
            _ => true,
        }
    }
}

impl Sheet<'_> {
    pub fn starting_in(&self, scope: &Range<usize>) -> &[Candidate] {
        let before = |at: usize| self.candidates.partition_point(|it| it.range.start < at);
        &self.candidates[before(scope.start)..before(scope.end)]
    }

    pub(super) fn within(&self, seek: &Seek) -> impl Iterator<Item = &Candidate> {
        self.starting_in(&seek.scope).iter().filter(|candidate| {
            candidate.range.end <= seek.scope.end && seek.wanted.accepts(candidate)
        })
    }

    /// The one value whose marked key is the field's very name, if there is just one.
    pub(super) fn certain(&self, seek: &Seek, fits: &[KeyFit]) -> Option<&Candidate> {
        let wanted = seek.wanted;
        let is_plain =
            |candidate: &Candidate| match wanted.kind.filter(|kind| kind.is_spelled_out()) {
                _ if wanted.is_number => {
                    candidate.kind != Some(Kind::Percent) || wanted.kind == candidate.kind
                }
                Some(kind) => candidate.kind == Some(kind),
                None => {
                    candidate.is_whole
                        && candidate.range.len() < 60
                        && !self.text.document.text[candidate.range.clone()]
                            .contains(['\n', '<', '(', ','])
                        && wanted.kind != Some(Kind::Address)
                }
            };
        let is_named = |candidate: &&Candidate| {
            candidate.explicit_keys.iter().any(|&key| fits[key].is_exact()) && is_plain(candidate)
        };
        let mut named = self.within(seek).filter(is_named);
        let is_ambiguous =
            wanted.is_list || (!wanted.parent.is_empty() && seek.scope == self.text.all());
        named.next().filter(|first| {
            !is_ambiguous
                && named.all(|other| other.number.is_some() && other.number == first.number)
        })
    }

    /// The span model's best answers as candidates, unless they already are.
    fn proposed(&self, seek: &Seek, spans: &[Span]) -> Vec<Candidate> {
        let text = &self.text.document.text;
        let mut proposed = Vec::<Candidate>::new();
        for span in spans.iter().take(PROPOSED_ANSWERS) {
            let answer = text[span.range.clone()].trim_end_matches([',', '.', ';']);
            let mut range = span.range.start..span.range.start + answer.len();
            if seek.wanted.is_list && text[range.end..].starts_with(", ") {
                // A list goes on to the end of its sentence.
                let rest = text[range.end..seek.scope.end.max(range.end)]
                    .split(['\n', ';'])
                    .next()
                    .unwrap_or_default();
                range.end +=
                    rest.split(". ").next().unwrap_or_default().trim_end_matches('.').len();
            }
            if !range.is_empty()
                && !self.candidates.iter().chain(&proposed).any(|known| known.range == range)
            {
                let around = self.candidates.iter().filter(|known| {
                    overlaps(&known.range, &range) && known.range.start <= range.start + 1
                });
                proposed.push(Candidate {
                    keys: around.flat_map(|known| known.keys.clone()).collect(),
                    range,
                    ..Candidate::default()
                });
            }
        }
        proposed.retain(|candidate| seek.wanted.accepts(candidate));
        proposed
    }
}

pub async fn key_fits(
    primitives: &Primitives<'_>,
    sheet: &Sheet<'_>,
    fields: &[&Wanted],
) -> Result<Vec<Fits>, DecideError> {
    let phrases: Vec<Arc<str>> = fields
        .iter()
        .flat_map(|wanted| [&wanted.name, &wanted.phrase, &wanted.parent])
        .cloned()
        .collect();
    let vectors = primitives.embed_cached(Encoder::Fast, &phrases).await?;
    let (mut all, mut best) = (Vec::new(), vec![0.0_f32; sheet.keys.len()]);
    for (wanted, vectors) in fields.iter().zip(vectors.chunks(3)) {
        let fits: Vec<KeyFit> = sheet
            .keys
            .iter()
            .map(|key| {
                KeyFit::new(&key.words, &key.vector, wanted, vectors, &sheet.profile.extract)
            })
            .collect();
        best.iter_mut().zip(&fits).for_each(|(best, fit)| *best = best.max(fit.strength()));
        all.push((fits, Arc::clone(&vectors[1])));
        primitives.turns.pause().await;
    }
    for (fits, _) in &mut all {
        fits.iter_mut().zip(&best).for_each(|(fit, best)| fit.rivalry = best - fit.strength());
    }
    Ok(all)
}

/// For each field, the candidates with the best first.
pub async fn rank_candidates(
    primitives: &Primitives<'_>,
    sheet: &Sheet<'_>,
    (fields, fits): (&[&Wanted], &[Fits]),
    scope: &Range<usize>,
) -> Result<Vec<Vec<Ranked>>, DecideError> {
    let seeks: Vec<Seek> =
        fields.iter().map(|wanted| Seek { wanted, scope: scope.clone() }).collect();
    let profile = &primitives.profile.extract;
    let prompts = &primitives.profile.prompts;
    let certain = |(seek, (fits, _)): (&Seek, &Fits)| {
        sheet.certain(seek, fits).map(|it| Ranked::certain(it, profile)).into_iter().collect()
    };
    let mut rankings: Vec<Vec<Ranked>> = seeks.iter().zip(fits).map(certain).collect();
    let could_be_found = |seek: &Seek| {
        seek.wanted.accepts(&Candidate::default()) || sheet.within(seek).next().is_some()
    };
    let open: Vec<usize> = (0..seeks.len())
        .filter(|&index| rankings[index].is_empty() && could_be_found(&seeks[index]))
        .collect();
    let questions: Vec<_> = open
        .iter()
        .map(|&index| (seeks[index].wanted.question(prompts), seeks[index].scope.clone()))
        .collect();
    for (&index, spans) in open.iter().zip(find_spans(primitives, &sheet.text, &questions).await?) {
        rankings[index] = score(sheet, &seeks[index], &fits[index], &spans);
        primitives.turns.pause().await;
    }
    check(primitives, sheet, &seeks, &open, &mut rankings).await?;
    settle_rivals(&mut rankings, profile);
    Ok(rankings)
}

async fn check(
    primitives: &Primitives<'_>,
    sheet: &Sheet<'_>,
    seeks: &[Seek<'_>],
    open: &[usize],
    rankings: &mut [Vec<Ranked>],
) -> Result<(), DecideError> {
    let profile = &primitives.profile.extract;
    let prompts = &primitives.profile.prompts;
    let mut claims: Vec<SizedClaim> = Vec::new();
    let mut checked = Vec::new();
    for &index in open {
        let best = rankings[index].first().map_or(0.0, |best| best.score.max(0.0));
        let close = rankings[index]
            .iter()
            .take(CHECKED_CANDIDATES)
            .filter(|ranked| ranked.score > best - profile.check_lead)
            .count();
        rankings[index].truncate(close);
        let is_clear =
            close == 1 && best > profile.check_lead && !rankings[index][0].scores.is_sibling;
        if is_clear || seeks[index].scope != sheet.text.all() {
            continue;
        }
        for (place, ranked) in rankings[index].iter().enumerate() {
            let text = &sheet.text.readable;
            let Range { start, end } = ranked.range.clone();
            let head = start..text.floor_char_boundary(end.min(start + CHECKED_VALUE_BYTES));
            let premise: Arc<str> =
                text[sheet.text.document.around(&head, CHECK_MARGIN_BYTES)].into();
            let value = layout::items(&text[head]).join(", ");
            let tokens = estimated_tokens(&premise);
            claims.push((
                Claim { premise, hypothesis: seeks[index].wanted.claim(&value, prompts) },
                tokens,
            ));
            checked.push((index, place));
        }
    }
    for ((index, place), odds) in checked.into_iter().zip(primitives.entail(claims).await?) {
        rankings[index][place].revise(profile, |scores| scores.entailment = Some(odds));
    }
    Ok(())
}

fn score(sheet: &Sheet, seek: &Seek, (fits, vector): &Fits, spans: &[Span]) -> Vec<Ranked> {
    let profile = &sheet.profile.extract;
    let proposed = sheet.proposed(seek, spans);
    let best_strength = sheet
        .within(seek)
        .map(|candidate| best_fit(candidate, fits).0.strength())
        .fold(0.0, f32::max);
    let context = Context {
        sheet,
        wanted: seek.wanted,
        vector,
        fits,
        spans,
        best_strength,
        is_in_row: seek.scope != sheet.text.all(),
    };
    let ranked = |candidate: &Candidate| {
        let (fit, is_explicit) = best_fit(candidate, fits);
        let is_marked = |is_so: fn(&KeyFit) -> bool| {
            !(is_explicit && fit.is_exact())
                && candidate.explicit_keys.iter().any(|&key| is_so(&fits[key]))
        };
        if is_marked(|fit| fit.is_other_thing) {
            return None;
        }
        let scores = ValueScores {
            places: vec![context.features(candidate)],
            is_sibling: is_marked(|fit| fit.is_sibling),
            ..ValueScores::default()
        };
        Some(Ranked { score: scores.score(profile), scores, ..Ranked::settled(candidate, 0.0) })
    };
    let mut ranking: Vec<Ranked> = sheet.within(seek).chain(&proposed).filter_map(ranked).collect();
    ranking.sort_by(|a, b| b.score.total_cmp(&a.score));
    ranking.truncate(KEPT_CANDIDATES);
    // The same value in several places is one candidate, with their evidence together.
    let value = |ranked: &Ranked| {
        ranked.number.map_or_else(
            || sheet.text.document.words(ranked.range.clone()),
            |number| number.to_string(),
        )
    };
    let mut distinct: Vec<Ranked> = Vec::new();
    for ranked in ranking {
        match distinct.iter_mut().find(|known| value(known) == value(&ranked)) {
            Some(known) => known.revise(profile, |it| it.places.extend(ranked.scores.places)),
            None => distinct.push(ranked),
        }
    }
    distinct.sort_by(|a, b| b.score.total_cmp(&a.score));
    distinct
}

/// Gives a value that several fields want to the surest, and turns scores into probabilities.
fn settle_rivals(rankings: &mut [Vec<Ranked>], profile: &sections::Extract) {
    rankings.iter_mut().for_each(|ranking| ranking.sort_by(|a, b| b.score.total_cmp(&a.score)));
    let mut claims = HashMap::<Range<usize>, f32>::new();
    for best in rankings.iter().filter_map(|it| it.first()).filter(|best| best.score > 0.0) {
        let surest = claims.entry(best.range.clone()).or_default();
        *surest = surest.max(best.score);
    }
    for ranking in rankings {
        for ranked in ranking.iter_mut() {
            let is_taken = claims.get(&ranked.range).is_some_and(|surest| *surest > ranked.score);
            ranked.revise(profile, |scores| scores.is_taken = is_taken);
        }
        ranking.sort_by(|a, b| b.score.total_cmp(&a.score));
        let total = 1.0 + ranking.iter().map(|ranked| ranked.score.exp()).sum::<f32>();
        ranking.iter_mut().for_each(|ranked| ranked.probability = ranked.score.exp() / total);
    }
}

impl Ranked {
    /// A candidate that has no rivals.
    pub(super) fn settled(found: &Candidate, probability: f32) -> Self {
        let range = found.range.clone();
        Self {
            range,
            number: found.number,
            scores: ValueScores::default(),
            score: 0.0,
            probability,
        }
    }

    pub(super) fn certain(found: &Candidate, profile: &sections::Extract) -> Self {
        let score = profile.certain_score;
        Self { score, ..Self::settled(found, logistic(score) as f32) }
    }

    fn revise(&mut self, profile: &sections::Extract, change: impl FnOnce(&mut ValueScores)) {
        change(&mut self.scores);
        self.score = self.scores.score(profile);
    }

    /// The best candidate, if the field is likelier to have a value than to be absent.
    pub fn best(ranking: &[Self]) -> Option<&Self> {
        ranking
            .first()
            .filter(|_| ranking.iter().map(|ranked| ranked.probability).sum::<f32>() >= 0.5)
    }
}
