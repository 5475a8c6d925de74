//! Is a statement true of a text?
//!
//! Entailment models say "no" to whatever a text only implies. So where the statement's own score
//! leaves doubt, it is weighed against its opposite.

use std::ops::Range;
use std::sync::Arc;

use unicode_segmentation::UnicodeSegmentation;

use crate::grammar::{as_statement, negated, one_line};
use crate::reading::{Probe, Reading};
use crate::{DecideError, Session};

/// Log-odds inside which the opposite could still change the answer.
const DOUBTFUL_ODDS: Range<f32> = -7.0..4.0;
/// As the statement's own odds fall through this range, nothing else can sway the answer any more.
const REFUTED_ODDS: Range<f32> = -8.5..-6.5;
/// The model overlooks a false sentence in a longer statement.
const CLAIM_BYTES: usize = 480;
/// A shorter sentence says too little alone, and joins the next.
const MIN_CLAIM_BYTES: usize = 24;
const MAX_CLAIMS: usize = 32;
const OPPOSITE_WEIGHT: f32 = 0.5;
const BIAS: f32 = 1.0;
const TEMPERATURE: f32 = 1.5;
/// A question must first be turned into a statement, and is wrong more often at the same odds.
const QUESTION_TEMPERATURE: f32 = 3.7;

/// What counts as yes and as no. They refine the statement, which is always judged too.
#[derive(Clone, Debug, Default)]
pub struct Hints {
    pub when_true: Option<String>,
    pub when_false: Option<String>,
}

impl Session<'_> {
    /// For each text, the probability of each statement.
    pub async fn yes_no(
        &self,
        texts: &[Arc<str>],
        statements: &[String],
        hints: &Hints,
    ) -> Result<Vec<Vec<f64>>, DecideError> {
        let claims: Vec<Vec<String>> = statements.iter().map(|it| claims_of(it)).collect();
        let all_hold = |each: Vec<f64>| {
            let mut each = each.into_iter();
            claims.iter().map(|own| each.by_ref().take(own.len()).fold(1.0, f64::min)).collect()
        };
        Ok(self.weigh(texts, &claims.concat(), hints).await?.into_iter().map(all_hold).collect())
    }

    async fn weigh(
        &self,
        texts: &[Arc<str>],
        statements: &[String],
        hints: &Hints,
    ) -> Result<Vec<Vec<f64>>, DecideError> {
        let readings = self.read(texts, false).await?;
        let probes: Vec<Probe> = statements.iter().map(|statement| probe(statement)).collect();
        let hint =
            |hint: &Option<String>| hint.as_deref().map(probe).filter(|p| !p.topic.is_empty());
        let (when_true, when_false) = (hint(&hints.when_true), hint(&hints.when_false));

        let asked: Vec<&Probe> = probes.iter().chain(&when_true).chain(&when_false).collect();
        let cases: Vec<_> = readings
            .iter()
            .flat_map(|reading| asked.iter().map(move |probe| (reading, *probe)))
            .collect();
        let odds = self.judge(&cases).await?;

        let mut verdicts = Vec::new();
        for (reading, odds) in readings.iter().zip(odds.chunks(asked.len())) {
            let (own_odds, hint_odds) = odds.split_at(probes.len());
            let hinted = when_true.as_ref().and(hint_odds.first());
            let against = when_false.as_ref().and(hint_odds.last()).copied();
            for (statement, own) in own_odds.iter().enumerate() {
                let support = hinted.map_or(*own, |hinted| (own + hinted) / 2.0);
                verdicts.push(Verdict { reading, statement, own: *own, support, against });
            }
        }
        self.weigh_opposites(&mut verdicts, &probes).await?;
        let probability = |verdict: &Verdict| {
            verdict.probability(if statements[verdict.statement].trim_end().ends_with('?') {
                QUESTION_TEMPERATURE
            } else {
                TEMPERATURE
            })
        };
        let probabilities = |verdicts: &[Verdict]| verdicts.iter().map(probability).collect();
        Ok(verdicts.chunks(probes.len()).map(probabilities).collect())
    }

    async fn weigh_opposites(
        &self,
        verdicts: &mut [Verdict<'_>],
        probes: &[Probe],
    ) -> Result<(), DecideError> {
        // The topic stays, so that a long text shows both sides the same passages.
        let opposite = |probe: &Probe| Probe {
            hypothesis: negated(&probe.hypothesis).into(),
            ..probe.clone()
        };
        let opposites: Vec<Probe> = probes.iter().map(opposite).collect();
        let mut doubtful: Vec<&mut Verdict> = (verdicts.iter_mut())
            .filter(|verdict| verdict.against.is_none() && DOUBTFUL_ODDS.contains(&verdict.support))
            .collect();
        let cases: Vec<_> = doubtful.iter().map(|v| (v.reading, &opposites[v.statement])).collect();
        for (verdict, against) in doubtful.iter_mut().zip(self.judge(&cases).await?) {
            verdict.against = Some(against);
        }
        Ok(())
    }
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

struct Verdict<'a> {
    reading: &'a Reading,
    statement: usize,
    /// The statement's odds alone, and with `when_true`.
    own: f32,
    support: f32,
    against: Option<f32>,
}

impl Verdict<'_> {
    fn probability(&self, temperature: f32) -> f64 {
        let odds = self.support + self.against.map_or(0.0, |odds| BIAS - OPPOSITE_WEIGHT * odds);
        let sway = (self.own - REFUTED_ODDS.start) / (REFUTED_ODDS.end - REFUTED_ODDS.start);
        let odds = self.own + sway.clamp(0.0, 1.0) * (odds - self.own);
        1.0 / (1.0 + f64::from(-odds * self.reading.legibility / temperature).exp())
    }
}
