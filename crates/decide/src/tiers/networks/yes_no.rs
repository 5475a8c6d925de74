//! Is a statement true of a text?
//!
//! Entailment models say "no" to whatever a text only implies. So where the statement's own score
//! leaves doubt, it is weighed against its opposite.

use std::sync::Arc;

use unicode_segmentation::UnicodeSegmentation;
use weirgate_document::english::{as_statement, negated};
use weirgate_document::one_line;

use super::prepared::{PreparedText, Probe, entailment_odds, prepare};
use super::primitives::Primitives;
use super::readings::{self, Judged, Readings};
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
    statements: &[String],
    hints: &Hints,
) -> Result<Vec<Vec<f64>>, DecideError> {
    let all = Readings::of_each(primitives.turns, texts).await;
    let each = judge(primitives, &Readings::to_judge(&all), statements, hints).await?;
    if each.len() == texts.len() {
        return Ok(each);
    }
    let probes: Vec<Probe> = statements.iter().map(|statement| probe(statement)).collect();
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
    statements: &[String],
    hints: &Hints,
) -> Result<Vec<Vec<f64>>, DecideError> {
    let claims: Vec<Vec<String>> = statements.iter().map(|it| claims_of(it)).collect();
    let all_hold = |each: Vec<f64>| {
        let mut each = each.into_iter();
        claims.iter().map(|own| each.by_ref().take(own.len()).fold(1.0, f64::min)).collect()
    };
    Ok(weigh(primitives, texts, &claims.concat(), hints).await?.into_iter().map(all_hold).collect())
}

async fn weigh(
    primitives: &Primitives<'_>,
    texts: &[Arc<str>],
    statements: &[String],
    hints: &Hints,
) -> Result<Vec<Vec<f64>>, DecideError> {
    let all_prepared = prepare(primitives, texts, false).await?;
    let probes: Vec<Probe> = statements.iter().map(|statement| probe(statement)).collect();
    let hint = |hint: &Option<String>| hint.as_deref().map(probe).filter(|p| !p.topic.is_empty());
    let when_true = hint(&hints.when_true);
    let when_false = hint(&hints.when_false);

    let asked: Vec<&Probe> = probes.iter().chain(&when_true).chain(&when_false).collect();
    let cases: Vec<_> = all_prepared
        .iter()
        .flat_map(|prepared| asked.iter().map(move |probe| (prepared, *probe)))
        .collect();
    let odds = entailment_odds(primitives, &cases).await?;

    let mut weighings = Vec::new();
    for (prepared, odds) in all_prepared.iter().zip(odds.chunks(asked.len())) {
        let (own_odds, hint_odds) = odds.split_at(probes.len());
        let hinted = when_true.as_ref().and(hint_odds.first());
        let against = when_false.as_ref().and(hint_odds.last()).copied();
        for (statement, own) in own_odds.iter().enumerate() {
            let support = hinted.map_or(*own, |hinted| (own + hinted) / 2.0);
            let scores = StatementScores {
                own: *own,
                support,
                against,
                legibility: prepared.legibility,
                is_question: statements[statement].trim_end().ends_with('?'),
            };
            weighings.push(Weighing { prepared, statement, scores });
        }
    }
    weigh_opposites(primitives, &mut weighings, &probes).await?;
    let probability = |weighing: &Weighing| {
        primitives.observe(|| {
            let proposals = vec![Proposal::Flag(true), Proposal::Flag(false)];
            Some(Observation { scores: Scores::Statement(weighing.scores), proposals })
        });
        weighing.scores.probability(&primitives.profile.yes_no)
    };
    let probabilities = |weighings: &[Weighing]| weighings.iter().map(probability).collect();
    Ok(weighings.chunks(probes.len()).map(probabilities).collect())
}

async fn weigh_opposites(
    primitives: &Primitives<'_>,
    weighings: &mut [Weighing<'_>],
    probes: &[Probe],
) -> Result<(), DecideError> {
    let opposites: Vec<Probe> = probes.iter().map(opposite).collect();
    let [refuted, certain] = primitives.profile.yes_no.doubtful_odds;
    let is_doubtful =
        |it: &StatementScores| it.against.is_none() && (refuted..certain).contains(&it.support);
    let mut doubtful: Vec<&mut Weighing> =
        weighings.iter_mut().filter(|weighing| is_doubtful(&weighing.scores)).collect();
    let cases: Vec<_> = doubtful.iter().map(|v| (v.prepared, &opposites[v.statement])).collect();
    for (weighing, against) in doubtful.iter_mut().zip(entailment_odds(primitives, &cases).await?) {
        weighing.scores.against = Some(against);
    }
    Ok(())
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

fn probe(statement: &str) -> Probe {
    let hypothesis: Arc<str> = as_statement(statement).into();
    Probe { topic: Arc::clone(&hypothesis), hypothesis }
}

/// The topic stays, so that a long text shows both sides the same passages.
fn opposite(probe: &Probe) -> Probe {
    Probe { hypothesis: negated(&probe.hypothesis).into(), ..probe.clone() }
}

struct Weighing<'a> {
    prepared: &'a PreparedText,
    statement: usize,
    scores: StatementScores,
}
