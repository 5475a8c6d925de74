//! Ranks a document's candidates for each field.
//!
//! A field whose name is a key of the document needs no more, and nor does one whose value is
//! evident from its label and its place. For the others the span model is asked, and the entailment
//! model then checks the best. What a mail quotes is read only for the fields that its new part
//! leaves open.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use weirgate_document::Kind;
use weirgate_document::terms::Family;

use super::asking::{Asking, Round, ask};
use super::candidate::Candidate;
use super::checks::check;
use super::features::Context;
use super::key_fit::{KeyFit, best_fit, is_named_exactly};
use super::ranked::{Ranked, fill_in, settle_rivals, sort};
use super::rivals::Rivals;
use super::seek::{Reach, Seek};

use super::{Sheet, Wanted, flag};
use crate::DecideError;
use crate::models::{Encoder, Span};
use crate::profile::sections;
use crate::scores::ValueScores;
use crate::tiers::networks::primitives::{Primitives, Vector};
use crate::tiers::networks::search::Searchable;

const KEPT_CANDIDATES: usize = 8;
/// A value counts at no more places than these, so that a column of one figure does not win.
const COUNTED_PLACES: usize = 4;

/// How well each key names a field, and the field's own embedding.
pub type Fits = (Vec<KeyFit>, Vector);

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
    let all: Vec<(&Wanted, &Fits)> = fields.iter().copied().zip(fits).collect();
    if *scope != sheet.text.all() {
        return rank_within(primitives, sheet, &all, scope, Reach::Row).await;
    }
    let mut rankings = match &sheet.survey.own {
        Some(own) => rank_within(primitives, sheet, &all, own, Reach::Own).await?,
        None => vec![Vec::new(); fields.len()],
    };
    if let Some(quoted) = &sheet.survey.quoted {
        let open: Vec<usize> =
            (0..fields.len()).filter(|&index| Ranked::best(&rankings[index]).is_none()).collect();
        let left: Vec<_> = open.iter().map(|&index| all[index]).collect();
        let found = rank_within(primitives, sheet, &left, quoted, Reach::Quoted).await?;
        open.iter().zip(found).for_each(|(&index, found)| fill_in(&mut rankings[index], found));
    }
    Ok(rankings)
}

async fn rank_within(
    primitives: &Primitives<'_>,
    sheet: &Sheet<'_>,
    fields: &[(&Wanted, &Fits)],
    scope: &Range<usize>,
    reach: Reach,
) -> Result<Vec<Vec<Ranked>>, DecideError> {
    let seeks: Vec<Seek> =
        fields.iter().map(|(wanted, _)| Seek { wanted, scope: scope.clone() }).collect();
    let profile = &primitives.profile.extract;
    let certain = |(seek, (_, (fits, _))): (&Seek, &(&Wanted, &Fits))| {
        let found = match reach {
            Reach::Row => sheet.certain(seek, fits),
            _ => sheet.undisputed(seek, fits, reach),
        };
        found.map(|found| Ranked::certain(found, profile)).into_iter().collect()
    };
    let mut rankings: Vec<Vec<Ranked>> = seeks.iter().zip(fields).map(certain).collect();
    let could_be_found = |seek: &Seek| {
        seek.wanted.accepts(&Candidate::default()) || sheet.within(seek).next().is_some()
    };
    let mut open = Vec::new();
    for (index, seek) in seeks.iter().enumerate() {
        if rankings[index].is_empty() && could_be_found(seek) {
            // A row is always put to the model, and only a long one has sentences to choose from.
            if reach != Reach::Row || Searchable::is_long(scope) {
                rankings[index] = score(sheet, (seek, reach), fields[index].1, &[]);
            }
            if reach == Reach::Row || !settle_if_evident(&mut rankings[index], profile) {
                let (_, (_, vector)) = fields[index];
                open.push(Asking::new(sheet, (index, seek), vector, &rankings[index]));
            }
            primitives.turns.pause().await;
        }
    }
    for round in [Round::Sentences, Round::Stretches] {
        for asking in ask(primitives, sheet, &seeks, &mut open, round).await? {
            let index = asking.index;
            rankings[index] = score(sheet, (&seeks[index], reach), fields[index].1, &asking.spans);
            if round == Round::Sentences {
                asking.settle(&rankings[index], profile);
            }
            primitives.turns.pause().await;
        }
    }
    check(primitives, sheet, (&seeks, reach), &open, &mut rankings).await?;
    settle_rivals(&mut rankings, profile);
    Ok(rankings)
}

/// Whether the document's own evidence leaves no doubt, which then stands in for the models'.
fn settle_if_evident(ranking: &mut Vec<Ranked>, profile: &sections::Extract) -> bool {
    let [best, second] = [0, 1].map(|place| ranking.get(place).map_or(f32::MIN, |it| it.score));
    let is_evident = best >= profile.evident_score.max(second + profile.evident_lead)
        && !ranking[0].scores.is_sibling;
    if is_evident {
        ranking[0]
            .revise(profile, |scores| scores.places.iter_mut().for_each(|it| it.evident = 1.0));
        ranking.retain(|it| it.score > best - profile.check_lead);
    }
    is_evident
}

fn score(
    sheet: &Sheet,
    (seek, reach): (&Seek, Reach),
    (fits, vector): &Fits,
    spans: &[Span],
) -> Vec<Ranked> {
    let (profile, wanted) = (&sheet.profile.extract, seek.wanted);
    let proposed = sheet.proposed(seek, spans);
    let candidates: Vec<&Candidate> =
        sheet.within(seek).chain(&proposed).filter(|it| sheet.reaches(reach, it)).collect();
    let strength = |candidate: &&Candidate| best_fit(candidate, fits).0.strength();
    let rivals = (reach != Reach::Row).then(|| Rivals::new(sheet, wanted, &candidates, fits));
    let best_strength = candidates.iter().map(strength).fold(0.0, f32::max);
    let context = Context { sheet, wanted, vector, fits, spans, best_strength, rivals };
    // A thread has its newest quote first.
    let is_named = |it: &Candidate| is_named_exactly(it, fits);
    let newest = candidates.iter().find(|it| reach == Reach::Quoted && is_named(it));
    let mut places = Vec::new();
    // A row has no other evidence against a like key.
    let is_excluded =
        |fit: &KeyFit| fit.is_other_thing || (reach == Reach::Row && fit.is_unlike_sibling);
    // A customer's number is not the customer.
    let numbers_a_party = |it: &Candidate| {
        wanted.seeks_a_name()
            && it.is_code(&sheet.text.document.text)
            && !is_named(it)
            && it.standing.meanings.iter().any(|meaning| meaning.family == Family::Number)
    };
    // Nor is the customer's name or block a phone or an address.
    let is_a_party = |it: &Candidate| {
        let text = &sheet.text.document.text;
        let is_a_name = matches!(it.kind, Some(Kind::Person | Kind::Organization));
        match wanted.kind {
            _ if it.kind == wanted.kind || is_named(it) => false,
            Some(Kind::Phone) => !it.has_digit(text) || text[it.range.clone()].contains('\n'),
            Some(Kind::Address) => is_a_name && !it.has_digit(text),
            _ => false,
        }
    };
    let is_kept = |it: &&&Candidate| {
        !context.is_marked(it, is_excluded) && !numbers_a_party(it) && !is_a_party(it)
    };
    for candidate in candidates.iter().filter(is_kept) {
        let mut features = context.features(candidate);
        features.older_quote = flag(
            is_named(candidate) && newest.is_some_and(|it| it.range.end < candidate.range.start),
        );
        let is_owners = context.rivals.as_ref().and_then(|it| it.is_owners(candidate, &features));
        // A bare "Phone" is no other sort of phone, and its place says whose it is.
        let is_sibling =
            |fit: &KeyFit| fit.is_sibling && !(is_owners.is_some() && fit.precision == 1.0);
        let scores = ValueScores {
            is_of_anyone: is_owners == Some(false),
            places: vec![features],
            is_sibling: context.is_marked(candidate, is_sibling),
            ..ValueScores::default()
        };
        let ranked =
            Ranked { score: scores.score(profile), scores, ..Ranked::settled(candidate, 0.0) };
        places.push((*candidate, ranked));
    }
    places.sort_by(|a, b| b.1.score.total_cmp(&a.1.score));
    // The same value in several places is one candidate, with their evidence together.
    let (mut distinct, mut indexes) = (Vec::<Ranked>::new(), HashMap::new());
    for (candidate, ranked) in places.into_iter().take(KEPT_CANDIDATES * COUNTED_PLACES) {
        let index = *indexes.entry(sheet.value_key(wanted, candidate)).or_insert(distinct.len());
        match distinct.get_mut(index) {
            Some(known) if known.scores.places.len() == COUNTED_PLACES => {}
            Some(known) => known.revise(profile, |it| it.places.extend(ranked.scores.places)),
            None => distinct.push(ranked),
        }
    }
    sort(&mut distinct);
    distinct.truncate(KEPT_CANDIDATES);
    distinct
}
