//! Which label fits a text?
//!
//! Three models narrow the field, each dearer than the last. The fast encoder scores every label,
//! the precise one scores the best of many again, and the entailment model judges the shortlist.
//! A label's logit is its similarity and its entailment together.

use std::sync::Arc;

use crate::decider::{Vector, similarity};
use crate::grammar::{is_catch_all, one_line, words_of_name};
use crate::reading::{Probe, Reading};
use crate::{DecideError, Distribution, Encoder, Session};

const RERANKED_LABELS: usize = 20;
const SHORTLIST_LABELS: usize = 6;
const MIN_SHORTLIST_LABELS: usize = 2;
/// A label this much less similar than the best is too far behind to win.
const SHORTLIST_MARGIN: f32 = 0.3;
/// Log-odds of entailment that one unit of cosine similarity is worth.
const SIMILARITY_WEIGHT: f32 = 25.0;
/// Among many labels the shortlist is of near neighbours, which entailment tells apart less well.
const CROWDED_ENTAILMENT_WEIGHT: f32 = 0.7;
/// What the similarity of a tree's branch adds to that of its leaves.
const BRANCH_WEIGHT: f32 = 0.6;
/// The most that a label outside the shortlist is assumed to be entailed.
const UNJUDGED_ODDS: f32 = -4.0;
/// The score of a label that neither resembles nor follows from the text. A catch-all never scores
/// less, and so wins when nothing else fits.
const CATCH_ALL_SCORE: f32 = -0.5;
const TEMPERATURE: f32 = 2.7;

#[derive(Clone, Debug)]
pub struct Label {
    pub name: String,
    /// May be empty.
    pub description: String,
}

impl Label {
    /// What the models read: `name: description`, or one of them if the other adds nothing.
    pub fn phrase(&self) -> String {
        let (name, description) = (words_of_name(&self.name), one_line(&self.description));
        let description = description.trim_end_matches('.');
        // A name such as "A" or "17" is only an identifier.
        let is_meaningless = name.chars().filter(|c| c.is_alphabetic()).count() < 2;
        if description.is_empty() {
            name
        } else if is_meaningless || description.eq_ignore_ascii_case(&name) {
            description.to_owned()
        } else {
            format!("{name}: {description}")
        }
    }
}

/// A label, or a tree's leaf.
pub(super) struct Candidate {
    probe: Probe,
    /// The indexes of the branches above it, among the phrases of [`Field::branches`].
    ancestors: Vec<usize>,
    is_catch_all: bool,
}

impl Candidate {
    /// `rival_count` includes this one.
    pub fn new(label: &Label, phrase: String, ancestors: Vec<usize>, rival_count: usize) -> Self {
        // A few labels tend to be qualities, such as "toxic", and many labels to be topics.
        let lead =
            if rival_count > SHORTLIST_LABELS { "This text is about" } else { "This example is" };
        let probe = Probe { hypothesis: format!("{lead} {phrase}.").into(), topic: phrase.into() };
        Self { probe, ancestors, is_catch_all: is_catch_all(&label.name, rival_count) }
    }
}

/// The candidates that compete for a text.
#[derive(Default)]
pub(super) struct Field {
    pub candidates: Vec<Candidate>,
    pub branches: Vec<Arc<str>>,
}

/// Candidates' indexes and similarities, the most similar first.
type Ranking = Vec<(usize, f32)>;

impl Field {
    fn phrases(&self, indexes: impl Iterator<Item = usize>) -> Vec<Arc<str>> {
        indexes.map(|index| Arc::clone(&self.candidates[index].probe.topic)).collect()
    }

    /// Adds the branches' similarity to a candidate's own. A leaf at the top is its own branch.
    fn with_branches(&self, index: usize, own: f32, branch: impl Fn(usize) -> f32) -> f32 {
        let ancestors = &self.candidates[index].ancestors;
        match ancestors.len() {
            0 if self.branches.is_empty() => own,
            0 => own + BRANCH_WEIGHT * own,
            count => {
                own + BRANCH_WEIGHT * ancestors.iter().map(|&at| branch(at)).sum::<f32>()
                    / count as f32
            }
        }
    }

    /// Ties fall to the phrases, so that the order of the labels never decides.
    fn sort(&self, ranking: &mut [(usize, f32)]) {
        let topic = |index: usize| &self.candidates[index].probe.topic;
        ranking.sort_by(|a, b| b.1.total_cmp(&a.1).then_with(|| topic(a.0).cmp(topic(b.0))));
    }

    fn rank(&self, reading: &Reading, leaves: &[Vector], branches: &[Vector]) -> Ranking {
        let branches: Vec<f32> = branches.iter().map(|vector| reading.similarity(vector)).collect();
        let score = |(index, vector): (usize, &Vector)| {
            (index, self.with_branches(index, reading.similarity(vector), |at| branches[at]))
        };
        let mut ranking: Ranking = leaves.iter().enumerate().map(score).collect();
        self.sort(&mut ranking);
        ranking
    }

    fn logits(&self, ranking: &Ranking, odds: &[f32], legibility: f32) -> Vec<f32> {
        let unjudged = odds.iter().copied().fold(UNJUDGED_ODDS, f32::min);
        let weight = if ranking.len() > RERANKED_LABELS { CROWDED_ENTAILMENT_WEIGHT } else { 1.0 };
        let mut logits = vec![0.0; ranking.len()];
        for (place, &(index, similarity)) in ranking.iter().enumerate() {
            let mut score =
                SIMILARITY_WEIGHT * similarity + weight * odds.get(place).unwrap_or(&unjudged);
            if self.candidates[index].is_catch_all {
                score = score.max(CATCH_ALL_SCORE);
            }
            logits[index] = score * legibility / TEMPERATURE;
        }
        logits
    }
}

fn shortlist(ranking: &Ranking) -> &[(usize, f32)] {
    let is_close = |(_, similarity): &&(usize, f32)| *similarity > ranking[0].1 - SHORTLIST_MARGIN;
    let close = ranking.iter().take(SHORTLIST_LABELS).take_while(is_close).count();
    &ranking[..close.max(MIN_SHORTLIST_LABELS).min(ranking.len())]
}

impl Session<'_> {
    /// For each text, the probability of each label.
    pub async fn classify(
        &self,
        texts: &[Arc<str>],
        labels: &[Label],
    ) -> Result<Vec<Distribution>, DecideError> {
        let candidate =
            |label: &Label| Candidate::new(label, label.phrase(), Vec::new(), labels.len());
        let field =
            Field { candidates: labels.iter().map(candidate).collect(), branches: Vec::new() };
        self.compete(texts, &field).await
    }

    pub(super) async fn compete(
        &self,
        texts: &[Arc<str>],
        field: &Field,
    ) -> Result<Vec<Distribution>, DecideError> {
        let readings = self.read(texts, true).await?;
        let leaves =
            self.embed_cached(Encoder::Fast, &field.phrases(0..field.candidates.len())).await?;
        let branches = self.embed_cached(Encoder::Fast, &field.branches).await?;
        let mut rankings = Vec::new();
        for reading in &readings {
            let mut ranking = field.rank(reading, &leaves, &branches);
            if let Some(whole) = reading.whole().filter(|_| ranking.len() > SHORTLIST_LABELS) {
                self.rerank(&whole.text, field, &mut ranking).await?;
            }
            rankings.push(ranking);
            self.turns.pause().await;
        }

        let mut cases = Vec::new();
        for (reading, ranking) in readings.iter().zip(&rankings) {
            cases.extend(
                shortlist(ranking)
                    .iter()
                    .map(|(index, _)| (reading, &field.candidates[*index].probe)),
            );
        }
        let mut odds = self.judge(&cases).await?.into_iter();
        let distribution = |(reading, ranking): (&Reading, &Ranking)| {
            let odds: Vec<f32> = odds.by_ref().take(shortlist(ranking).len()).collect();
            Distribution::from_logits(&field.logits(ranking, &odds, reading.legibility))
        };
        Ok(readings.iter().zip(&rankings).map(distribution).collect())
    }

    /// Scores the best places again, with the precise encoder. The rest stay behind them.
    async fn rerank(
        &self,
        text: &Arc<str>,
        field: &Field,
        ranking: &mut Ranking,
    ) -> Result<(), DecideError> {
        let count = RERANKED_LABELS.min(ranking.len());
        let (best, rest) = ranking.split_at_mut(count);
        let mut branches: Vec<usize> =
            best.iter().flat_map(|(index, _)| field.candidates[*index].ancestors.clone()).collect();
        branches.sort_unstable();
        branches.dedup();
        let mut phrases = field.phrases(best.iter().map(|(index, _)| *index));
        phrases.extend(branches.iter().map(|&at| Arc::clone(&field.branches[at])));

        let vectors = self.embed_cached(Encoder::Precise, &phrases).await?;
        let text = self.embed(Encoder::Precise, vec![Arc::clone(text)]).await?;
        let precise: Vec<f32> = vectors.iter().map(|vector| similarity(vector, &text[0])).collect();
        let of_branch = |at: usize| precise[count + branches.partition_point(|&other| other < at)];
        for ((index, score), &own) in best.iter_mut().zip(&precise) {
            *score = field.with_branches(*index, own, of_branch);
        }
        field.sort(best);
        rest.iter_mut().for_each(|(_, score)| *score = score.min(best[count - 1].1));
        Ok(())
    }
}
