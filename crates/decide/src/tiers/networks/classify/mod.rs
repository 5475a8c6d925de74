//! Which label fits a text?
//!
//! Three models narrow the field, each dearer than the last. The fast encoder scores every label,
//! the precise one scores the best of many again, and the entailment model judges the shortlist.
//! A label's logit is its similarity and its entailment together.

mod contest;
mod inputs;
mod mentions;

use std::sync::Arc;

use weirgate_document::english::intents::asks_for_a_tool;

pub use self::contest::Contest;
use self::contest::{Ranking, shortlist};
use super::prepared::{PreparedText, Rivals, entailment_odds, odds_of_rivals, prepare};
use super::primitives::Primitives;
use super::readings::{self, Judged, Readings};
use super::topics;
use crate::scores::{Observation, Proposal, Scores, tempered};
use crate::work::SHORTLIST_LABELS;
use crate::{DecideError, Distribution, Encoder, Label};

const RERANKED_LABELS: usize = 20;
const FEW_OPTIONS: usize = 10;

/// What a contest made of one text.
struct Placing {
    distribution: Distribution,
    /// No label fits, but perhaps a catch-all.
    is_open: bool,
}

/// For each text, the probability of each label.
pub async fn classify(
    primitives: &Primitives<'_>,
    texts: &[Arc<str>],
    labels: &[Label],
) -> Result<Vec<Distribution>, DecideError> {
    asked(primitives, texts, labels, None).await
}

/// As [`classify`], where each label may be an answer to a question.
pub async fn asked(
    primitives: &Primitives<'_>,
    texts: &[Arc<str>],
    labels: &[Label],
    question: Option<&str>,
) -> Result<Vec<Distribution>, DecideError> {
    let mut contest = Contest::new(primitives.profile);
    // Among many topics the question adds nothing, and a catch-all is seldom right.
    contest.question = question.filter(|_| labels.len() <= contest.profile.crowd_labels);
    let profile = &primitives.profile.questions;
    if question.is_some_and(asks_for_a_tool) {
        contest.is_of_tools = true;
        contest.catch_all_score = profile.no_tool_score;
    } else if contest.question.is_some() && labels.len() <= FEW_OPTIONS {
        contest.catch_all_score += profile.asked_catch_all_score;
    }
    for label in labels {
        contest.enter(label, label.phrase(), Vec::new(), labels.len());
    }
    compete(primitives, texts, &contest).await
}

pub async fn compete(
    primitives: &Primitives<'_>,
    texts: &[Arc<str>],
    contest: &Contest<'_>,
) -> Result<Vec<Distribution>, DecideError> {
    let all = Readings::of_each(primitives.turns, texts).await;
    let each = judge(primitives, &Readings::to_judge(&all), contest).await?;
    let mut settled = Vec::new();
    for (readings, judged) in all.iter().zip(Readings::paired(&all, each)) {
        settled.push(settle(primitives, readings, judged, contest).await?);
    }
    Ok(settled)
}

/// The labels' probabilities, from those of a text's new message and of its whole.
async fn settle(
    primitives: &Primitives<'_>,
    readings: &Readings,
    Judged { newest, whole }: Judged<Placing>,
    contest: &Contest<'_>,
) -> Result<Distribution, DecideError> {
    let Placing { distribution: newest, is_open } = newest;
    let Some(rest) = &readings.rest else { return Ok(newest) };
    let whole = whole.map_or_else(|| newest.clone(), |it| it.distribution);
    let is_clear = contest.is_all_clear(&newest);
    // To find nothing wrong in the message says nothing of the rest.
    if newest.winner() != whole.winner()
        && (is_clear || contest.is_finding(primitives, &whole).await?)
    {
        return Ok(whole);
    }
    // A topic outweighs a few abusive words in the whole, so those are also sought apart from it.
    if !is_clear {
        let rest = judge(primitives, std::slice::from_ref(rest), contest).await?.remove(0);
        let least = primitives.profile.mail.least_finding_probability;
        let is_sure = !rest.is_open && rest.distribution.winning_probability() >= least;
        if is_sure
            && rest.distribution.winner() != newest.winner()
            && contest.is_finding(primitives, &rest.distribution).await?
        {
            return Ok(readings::doubted(primitives, rest.distribution, &newest));
        }
    }
    Ok(match readings.thread.as_ref().filter(|_| is_open && newest.winner() != whole.winner()) {
        Some(thread) => {
            let thread = judge(primitives, std::slice::from_ref(thread), contest).await?.remove(0);
            readings::doubted(primitives, thread.distribution, &newest)
        }
        None => readings::doubted(primitives, newest, &whole),
    })
}

async fn judge(
    primitives: &Primitives<'_>,
    texts: &[Arc<str>],
    contest: &Contest<'_>,
) -> Result<Vec<Placing>, DecideError> {
    let all_prepared = prepare(primitives, texts, true).await?;
    let leaves = primitives
        .embed_cached(Encoder::Fast, &contest.phrases(0..contest.candidates.len()))
        .await?;
    let branches = primitives.embed_cached(Encoder::Fast, &contest.branches).await?;
    let mut rankings = Vec::new();
    for prepared in &all_prepared {
        let mut ranking = contest.rank(prepared, &leaves, &branches);
        let needs_precision = ranking.len() > SHORTLIST_LABELS || !primitives.is_english();
        if let Some(whole) = prepared.whole().filter(|_| needs_precision) {
            rerank(primitives, &whole.text, contest, &mut ranking).await?;
        }
        rankings.push(ranking);
        primitives.turns.pause().await;
    }

    // Words that are disclaimed may have put a label far ahead of the one that is meant.
    let rests: Vec<Option<String>> =
        all_prepared.iter().map(|it| mentions::undisclaimed(it, contest)).collect();
    let shortlisted = |(ranking, rest): (_, &Option<String>)| {
        shortlist(
            ranking,
            if rest.is_some() { f32::INFINITY } else { contest.profile.shortlist_margin },
        )
    };
    let shortlists: Vec<_> = rankings.iter().zip(&rests).map(shortlisted).collect();
    let all_odds = entail_shortlists(primitives, &all_prepared, &shortlists, contest).await?;
    let mut all_scores = Vec::new();
    for (at, (mut ranking, odds)) in rankings.into_iter().zip(all_odds).enumerate() {
        let prepared = &all_prepared[at];
        if let Some(rest) = &rests[at] {
            mentions::discount(primitives, rest, &leaves, &odds, &mut ranking).await?;
        }
        let mut scores = contest.scores(&ranking, &odds);
        mentions::exclude(primitives, &texts[at], rests[at].as_deref(), contest, &mut scores);
        inputs::check(primitives, &texts[at], contest, &mut scores).await?;
        mentions::doubt_abuse(primitives, prepared, contest, &mut scores).await?;
        all_scores.push(scores);
    }
    let placing = |(prepared, scores): (&PreparedText, Vec<f32>)| {
        let scores: Vec<f32> = scores.iter().map(|score| score * prepared.legibility).collect();
        primitives.observe(|| {
            let proposals = contest.candidates.iter().map(|it| Proposal::Label(it.name.to_owned()));
            Some(Observation {
                scores: Scores::Labels(scores.clone()),
                proposals: proposals.collect(),
            })
        });
        let least_fit = contest.catch_all_score * prepared.legibility;
        Placing {
            distribution: tempered(&scores, contest.profile.temperature),
            is_open: scores.iter().all(|score| *score <= least_fit),
        }
    };
    Ok(all_prepared.iter().zip(all_scores).map(placing).collect())
}

/// The odds of each text's shortlisted labels.
async fn entail_shortlists(
    primitives: &Primitives<'_>,
    texts: &[PreparedText],
    shortlists: &[&[(usize, f32)]],
    contest: &Contest<'_>,
) -> Result<Vec<Vec<f32>>, DecideError> {
    let probe = |&(index, _): &(usize, f32)| &contest.candidates[index].probe;
    let mut cases = Vec::new();
    for (text, shortlist) in texts.iter().zip(shortlists) {
        // A crowd's shortlist is of near neighbours, which a shared reading tells apart less well.
        for rivals in shortlist.chunks(if contest.is_crowded() { 1 } else { SHORTLIST_LABELS }) {
            let probes = rivals.iter().map(probe).collect();
            cases.push(Rivals { text, lead: probe(&rivals[0]), probes });
        }
    }
    let mut odds = odds_of_rivals(primitives, &cases).await?.into_iter();
    let mut all_odds: Vec<Vec<f32>> =
        shortlists.iter().map(|it| odds.by_ref().take(it.len()).collect()).collect();

    let close_call = |at: usize| Some((at, contest.close_rival(shortlists[at], &all_odds[at])?));
    let close: Vec<(usize, usize)> =
        (0..texts.len()).filter(|_| !contest.is_crowded()).filter_map(close_call).collect();
    let again: Vec<_> =
        close.iter().map(|&(at, place)| (&texts[at], probe(&shortlists[at][place]))).collect();
    for ((at, place), odds) in close.into_iter().zip(entailment_odds(primitives, &again).await?) {
        all_odds[at][place] = odds;
    }
    Ok(all_odds)
}

/// Scores the best places again, with the precise encoder. The rest stay behind them.
async fn rerank(
    primitives: &Primitives<'_>,
    text: &Arc<str>,
    contest: &Contest<'_>,
    ranking: &mut Ranking,
) -> Result<(), DecideError> {
    let count = RERANKED_LABELS.min(ranking.len());
    let (best, rest) = ranking.split_at_mut(count);
    let mut branches: Vec<usize> =
        best.iter().flat_map(|(index, _)| contest.candidates[*index].ancestors.clone()).collect();
    branches.sort_unstable();
    branches.dedup();
    let mut phrases = contest.phrases(best.iter().map(|(index, _)| *index));
    phrases.extend(branches.iter().map(|&at| Arc::clone(&contest.branches[at])));

    let precise = topics::similarities(primitives, text, &phrases).await?;
    let of_branch = |at: usize| precise[count + branches.partition_point(|&other| other < at)];
    for ((index, score), &own) in best.iter_mut().zip(&precise) {
        *score = contest.with_branches(*index, own, of_branch);
    }
    contest.sort(best);
    rest.iter_mut().for_each(|(_, score)| *score = score.min(best[count - 1].1));
    Ok(())
}
