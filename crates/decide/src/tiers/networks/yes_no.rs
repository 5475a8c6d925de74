//! Is a statement true of a text?
//!
//! Entailment models say "no" to whatever a text only implies. So where the statement's own score
//! leaves doubt, it is weighed against its opposite.

use std::sync::Arc;

use unicode_segmentation::UnicodeSegmentation;
use weirgate_document::english::intents::{is_about_a_request, makes_a_request};
use weirgate_document::english::negated;
use weirgate_document::one_line;

use super::prepared::{PreparedText, Probe, Rivals, entailment_odds, odds_of_rivals, prepare};
use super::primitives::Primitives;
use super::readings::{self, Judged, Readings};
use super::statement::{Statement, compared_odds, enquiry_penalty, probe, searched_odds};
use crate::scores::{Observation, Proposal, Scores, StatementScores};
use crate::{DecideError, Hints};

/// The model overlooks a false sentence in a longer statement.
const CLAIM_BYTES: usize = 480;
/// A shorter sentence says too little alone, and joins the next.
const MIN_CLAIM_BYTES: usize = 24;
const MAX_CLAIMS: usize = 32;

/// For each text, the probability of each statement.
pub async fn yes_no(
    primitives: &Primitives<'_>,
    texts: &[Arc<str>],
    statements: &[Statement],
    hints: &Hints,
) -> Result<Vec<Vec<f64>>, DecideError> {
    let all = Readings::of_each(primitives.turns, texts).await;
    let each = judge(primitives, &Readings::to_judge(&all), statements).await?;
    if each.len() == texts.len() {
        return Ok(each);
    }
    let probes: Vec<Probe> = statements.iter().map(|it| probe(&it.asked.question)).collect();
    let asked = probes.iter().map(|probe| Arc::clone(&probe.hypothesis));
    let phrases: Vec<_> = asked.chain(hints.when_true.as_deref().map(Arc::from)).collect();
    let mut are_searches = readings::are_searches(primitives, &phrases).await?;
    if are_searches.split_off(statements.len()).contains(&true) {
        are_searches.fill(true);
    }
    let mut settled = Vec::new();
    for (readings, judged) in all.iter().zip(Readings::paired(&all, each)) {
        settled.push(settle(primitives, readings, judged, &probes, &are_searches).await?);
    }
    Ok(settled)
}

/// Each statement's probability, from those of a text's new message and of its whole.
async fn settle(
    primitives: &Primitives<'_>,
    readings: &Readings,
    Judged { newest, whole }: Judged<Vec<f64>>,
    probes: &[Probe],
    are_searches: &[bool],
) -> Result<Vec<f64>, DecideError> {
    let Some(whole) = whole else { return Ok(newest) };
    let profile = &primitives.profile.mail;
    let doubted = |chosen: f64, set_aside: f64| match (chosen < 0.5) == (set_aside < 0.5) {
        true => chosen,
        false => chosen + profile.set_aside_probability * (set_aside - chosen),
    };
    let first =
        |at: usize| if are_searches[at] { whole[at] } else { doubted(newest[at], whole[at]) };
    let mut settled: Vec<f64> = (0..probes.len()).map(first).collect();

    let is_added = |&at: &usize| !are_searches[at] && newest[at] < 0.5 && whole[at] >= 0.5;
    let added: Vec<usize> = (0..probes.len()).filter(is_added).collect();
    if !added.is_empty() {
        let message = prepare(primitives, std::slice::from_ref(&readings.newest), false).await?;
        let opposites: Vec<Probe> = added.iter().map(|&at| opposite(&probes[at])).collect();
        let cases: Vec<_> = opposites.iter().map(|probe| (&message[0], probe)).collect();
        for (at, against) in added.into_iter().zip(entailment_odds(primitives, &cases).await?) {
            if against < profile.open_odds {
                settled[at] = doubted(whole[at], newest[at]);
            }
        }
    }
    Ok(settled)
}

async fn judge(
    primitives: &Primitives<'_>,
    texts: &[Arc<str>],
    statements: &[Statement],
) -> Result<Vec<Vec<f64>>, DecideError> {
    let mut by_text = vec![Vec::new(); texts.len()];
    for run in statements.chunk_by(|left, right| left.asked.background == right.asked.background) {
        let texts: Vec<Arc<str>> = match &*run[0].asked.background {
            "" => texts.to_vec(),
            facts => texts.iter().map(|text| format!("{facts}\n{text}").into()).collect(),
        };
        let claims: Vec<Vec<String>> = run.iter().map(|it| claims_of(&it.asked.question)).collect();
        let each =
            run.iter().zip(&claims).flat_map(|(of, own)| own.iter().map(move |it| (&**it, of)));
        let each: Vec<(&str, &Statement)> = each.collect();
        for (all, each) in by_text.iter_mut().zip(weigh(primitives, &texts, &each).await?) {
            let mut each = each.into_iter();
            all.extend(claims.iter().map(|own| each.by_ref().take(own.len()).fold(1.0, f64::min)));
        }
    }
    Ok(by_text)
}

/// A hypothesis's odds, and its opposite's if that was asked.
type Sides = (f32, Option<f32>);

/// For each text, the odds of each hypothesis. An opposite is judged with it, at the cost of its
/// own few words.
async fn checked_odds(
    primitives: &Primitives<'_>,
    all_prepared: &[PreparedText],
    probes: &[(&Probe, Option<Probe>)],
) -> Result<Vec<Sides>, DecideError> {
    let (mut known, mut cases) = (Vec::new(), Vec::new());
    for text in all_prepared {
        for (lead, opposite) in probes {
            let compared = compared_odds(primitives, text, &lead.hypothesis).await?;
            // Nobody says that they do not ask for a thing, so silence is no sign that they do.
            let is_silent = is_about_a_request(&lead.hypothesis)
                && !text.whole().is_some_and(|whole| makes_a_request(&whole.text));
            let opposite = opposite.as_ref().filter(|_| !is_silent);
            let probes = compared.is_none().then_some(*lead).into_iter().chain(opposite).collect();
            cases.push(Rivals { text, lead, probes });
            known.push((compared, opposite.is_some()));
            primitives.turns.pause().await;
        }
    }
    let mut odds = odds_of_rivals(primitives, &cases).await?.into_iter();
    let sides = |(compared, is_opposed): (Option<f32>, bool)| {
        Some((compared.or_else(|| odds.next())?, is_opposed.then(|| odds.next()).flatten()))
    };
    Ok(known.into_iter().filter_map(sides).collect())
}

async fn weigh(
    primitives: &Primitives<'_>,
    texts: &[Arc<str>],
    claims: &[(&str, &Statement)],
) -> Result<Vec<Vec<f64>>, DecideError> {
    let all_prepared = prepare(primitives, texts, false).await?;
    let probes: Vec<Probe> = claims.iter().map(|(claim, _)| probe(claim)).collect();
    // A request's hints serve all its statements, and are judged once.
    let mut hints: Vec<&Probe> =
        claims.iter().flat_map(|(_, of)| of.hints.iter().flatten()).collect();
    hints.sort_by_key(|hint| &hint.hypothesis);
    hints.dedup_by_key(|hint| &hint.hypothesis);
    // The opposite of a ruling says as little as the ruling does, so its hint is opposed instead.
    let is_defining = |hint: &Probe| {
        let defining = claims.iter().filter(|(_, of)| of.is_defined_by_hint && of.needs_opposite());
        defining.flat_map(|(_, of)| &of.hints[1]).any(|it| it.hypothesis == hint.hypothesis)
    };
    let own = claims.iter().map(|(_, of)| of.needs_opposite() && !of.is_defined_by_hint);
    let opposed = probes.iter().zip(own).chain(hints.iter().map(|hint| (*hint, is_defining(hint))));
    let asked: Vec<_> = opposed.map(|(it, is_so)| (it, is_so.then(|| opposite(it)))).collect();
    let odds = checked_odds(primitives, &all_prepared, &asked).await?;

    let mut by_text = Vec::new();
    for (prepared, odds) in all_prepared.iter().zip(odds.chunks(asked.len())) {
        let (own_odds, hint_odds) = odds.split_at(probes.len());
        let odds_of =
            |hint: &Probe| hint_odds[hints.partition_point(|it| it.hypothesis < hint.hypothesis)];
        let mut probabilities = Vec::new();
        for ((&own, claim), probe) in own_odds.iter().zip(claims).zip(&probes) {
            let hinted = claim.1.hints.each_ref().map(|hint| hint.as_ref().map(odds_of));
            let scores = score(primitives, prepared, (*claim, probe), own, hinted).await?;
            primitives.observe(|| {
                let proposals = vec![Proposal::Flag(true), Proposal::Flag(false)];
                Some(Observation { scores: Scores::Statement(scores), proposals })
            });
            probabilities.push(scores.probability(&primitives.profile.yes_no));
        }
        by_text.push(probabilities);
    }
    Ok(by_text)
}

/// Joins a claim's own odds to those of its hints for no and for yes.
async fn score(
    primitives: &Primitives<'_>,
    prepared: &PreparedText,
    ((claim, of), probe): ((&str, &Statement), &Probe),
    (own, own_opposite): Sides,
    [when_false, when_true]: [Option<Sides>; 2],
) -> Result<StatementScores, DecideError> {
    let mut hinted = when_true.map(|(odds, _)| odds);
    if let (Some(sought), Some(hinted)) = (&of.hints[1], hinted.as_mut().filter(|_| of.is_search)) {
        *hinted = hinted.max(searched_odds(primitives, prepared, sought).await?);
    }
    let share = primitives.profile.questions.defining_hint_share;
    let (mut own, mut support) = match hinted {
        Some(hinted) if of.is_defined_by_hint => [own + share * (hinted - own); 2].into(),
        _ => (own, hinted.map_or(own, |hinted| (own + hinted) / 2.0)),
    };
    let profile = &primitives.profile.yes_no;
    let [refuted, certain] = profile.doubtful_odds;
    if support > refuted {
        let penalty = enquiry_penalty(primitives, prepared, &probe.hypothesis).await?;
        (own, support) = (own - penalty, support - penalty);
    }
    let opposite_odds =
        if of.is_defined_by_hint { when_true.and_then(|it| it.1) } else { own_opposite };
    let against = match of.needs_opposite() {
        true => opposite_odds.filter(|_| (refuted..certain).contains(&support)),
        false => when_false.map(|(odds, _)| odds),
    };
    let is_question = claim.ends_with('?') || of.is_defined_by_hint;
    let mut scores =
        StatementScores { own, support, against, legibility: prepared.legibility, is_question };
    let is_close = (scores.probability(profile) - 0.5).abs() < profile.close_call_probability;
    // A question's odds are too loose for a finer reading to tell.
    if is_close && !is_question && of.needs_opposite() && against.is_some() {
        scores.against = entailment_odds(primitives, &[(prepared, &opposite(probe))]).await?.pop();
    }
    Ok(scores)
}

/// A long statement as its sentences, all of which must hold. What leads up to a question is no
/// claim of its own.
fn claims_of(statement: &str) -> Vec<String> {
    let line = one_line(statement);
    if line.len() <= CLAIM_BYTES || line.contains('?') {
        return vec![line];
    }
    let least_bytes = MIN_CLAIM_BYTES.max(line.len() / MAX_CLAIMS);
    let is_open = |claim: &&mut String| {
        let last_word = claim.trim_end().rsplit(' ').next().unwrap_or_default();
        let is_title = last_word.len() <= "Mrs.".len() && last_word.starts_with(char::is_uppercase);
        claim.len() < least_bytes || is_title
    };
    let mut claims: Vec<String> = Vec::new();
    for sentence in line.split_sentence_bounds() {
        match claims.last_mut().filter(is_open) {
            Some(claim) => claim.push_str(sentence),
            None => claims.push(sentence.to_owned()),
        }
    }
    claims.dedup();
    claims
}

/// The topic stays, so that a long text shows both sides the same passages.
fn opposite(probe: &Probe) -> Probe {
    Probe { hypothesis: negated(&probe.hypothesis).into(), ..probe.clone() }
}
