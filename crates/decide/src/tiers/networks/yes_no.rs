//! Is a statement true of a text?
//!
//! Entailment models say "no" to whatever a text only implies. So where the statement's own score
//! leaves doubt, it is weighed against its opposite.

use std::sync::Arc;

use unicode_segmentation::UnicodeSegmentation;
use weirgate_document::english::intents::{is_about_a_request, makes_a_request};
use weirgate_document::english::negated;
use weirgate_document::one_line;

use super::prepared::{PreparedText, Probe, entailment_odds, prepare};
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

/// For each text, the odds of each hypothesis.
async fn checked_odds(
    primitives: &Primitives<'_>,
    all_prepared: &[PreparedText],
    probes: &[&Probe],
) -> Result<Vec<f32>, DecideError> {
    let cases = all_prepared.iter().flat_map(|it| probes.iter().map(move |probe| (it, *probe)));
    let cases: Vec<_> = cases.collect();
    let (mut compared, mut open) = (Vec::new(), Vec::new());
    for (prepared, probe) in cases {
        let odds = compared_odds(primitives, prepared, &probe.hypothesis).await?;
        open.extend(odds.is_none().then_some((prepared, probe)));
        compared.push(odds);
        primitives.turns.pause().await;
    }
    let mut entailed = entailment_odds(primitives, &open).await?.into_iter();
    Ok(compared.into_iter().filter_map(|odds| odds.or_else(|| entailed.next())).collect())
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
    let asked: Vec<&Probe> = probes.iter().chain(hints.iter().copied()).collect();
    let odds = checked_odds(primitives, &all_prepared, &asked).await?;

    let mut weighings = Vec::new();
    for (prepared, odds) in all_prepared.iter().zip(odds.chunks(asked.len())) {
        let (own_odds, hint_odds) = odds.split_at(probes.len());
        let odds_of =
            |hint: &Probe| hint_odds[hints.partition_point(|it| it.hypothesis < hint.hypothesis)];
        for (statement, (&own, (claim, of))) in own_odds.iter().zip(claims).enumerate() {
            let [mut against, mut hinted] =
                of.hints.each_ref().map(|hint| hint.as_ref().map(odds_of));
            if let (Some(sought), Some(hinted)) =
                (&of.hints[1], hinted.as_mut().filter(|_| of.is_search))
            {
                *hinted = hinted.max(searched_odds(primitives, prepared, sought).await?);
                // The rest of a text is ordinary whether or not one sentence is.
                against = None;
            }
            let share = primitives.profile.questions.defining_hint_share;
            let (mut own, mut support) = match hinted {
                Some(hinted) if of.is_defined_by_hint => [own + share * (hinted - own); 2].into(),
                _ => (own, hinted.map_or(own, |hinted| (own + hinted) / 2.0)),
            };
            if support > primitives.profile.yes_no.doubtful_odds[0] {
                let penalty =
                    enquiry_penalty(primitives, prepared, &probes[statement].hypothesis).await?;
                (own, support) = (own - penalty, support - penalty);
            }
            let is_question = claim.ends_with('?') || of.is_defined_by_hint;
            let scores = StatementScores {
                own,
                support,
                against,
                legibility: prepared.legibility,
                is_question,
            };
            weighings.push(Weighing { prepared, statement, scores });
        }
    }
    // The opposite of a ruling says as little as the ruling does.
    let meant = |((_, of), own): (&(&str, &Statement), Probe)| {
        of.hints[1].clone().filter(|_| of.is_defined_by_hint).unwrap_or(own)
    };
    let probes: Vec<Probe> = claims.iter().zip(probes.iter().cloned()).map(meant).collect();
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
    // Nobody says that they do not ask for a thing, so that silence is no sign that they do.
    let is_silent = |it: &Weighing| {
        is_about_a_request(&probes[it.statement].hypothesis)
            && !it.prepared.whole().is_some_and(|whole| makes_a_request(&whole.text))
    };
    let is_open = |it: &&mut Weighing| is_doubtful(&it.scores) && !is_silent(it);
    let mut doubtful: Vec<&mut Weighing> = weighings.iter_mut().filter(is_open).collect();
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

/// The topic stays, so that a long text shows both sides the same passages.
fn opposite(probe: &Probe) -> Probe {
    Probe { hypothesis: negated(&probe.hypothesis).into(), ..probe.clone() }
}

struct Weighing<'a> {
    prepared: &'a PreparedText,
    statement: usize,
    scores: StatementScores,
}
