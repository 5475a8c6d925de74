//! The labels that compete for a text, and how their similarity and entailment add up.

use std::sync::Arc;

use weirgate_document::english::intents::Exclusion;
use weirgate_document::english::{is_all_clear, is_catch_all, mail::is_denial};

use super::super::prepared::{PreparedText, Probe};
use super::super::primitives::{Primitives, Vector};
use super::super::readings;
use crate::profile::{Profile, sections};
use crate::work::SHORTLIST_LABELS;
use crate::{DecideError, Distribution, Label};

const MIN_SHORTLIST_LABELS: usize = 2;

/// A label, or a tree's leaf.
pub(super) struct Candidate<'a> {
    pub(super) name: &'a str,
    pub(super) probe: Probe,
    /// The indexes of the branches above it, among the phrases of [`Contest::branches`].
    pub(super) ancestors: Vec<usize>,
    pub(super) is_catch_all: bool,
    pub(super) exclusion: Option<Exclusion>,
}

/// The candidates that compete for a text.
pub struct Contest<'a> {
    pub(super) candidates: Vec<Candidate<'a>>,
    pub branches: Vec<Arc<str>>,
    pub(super) question: Option<&'a str>,
    pub(super) is_of_tools: bool,
    pub(super) catch_all_score: f32,
    pub(super) profile: &'a sections::Classify,
    prompts: &'a sections::Prompts,
}

/// Candidates' indexes and similarities, the most similar first.
pub(super) type Ranking = Vec<(usize, f32)>;

impl<'a> Contest<'a> {
    pub fn new(Profile { classify, prompts, .. }: &'a Profile) -> Self {
        Self {
            candidates: Vec::new(),
            branches: Vec::new(),
            question: None,
            is_of_tools: false,
            catch_all_score: classify.catch_all_score,
            profile: classify,
            prompts,
        }
    }

    /// `rival_count` includes this one.
    pub fn enter(
        &mut self,
        label: &'a Label,
        phrase: String,
        ancestors: Vec<usize>,
        rival_count: usize,
    ) {
        let is_catch_all = is_catch_all(&label.name, rival_count);
        let prompt = match rival_count > SHORTLIST_LABELS {
            _ if self.question.is_some() && !is_catch_all => &self.prompts.answering,
            true => &self.prompts.one_of_many_labels,
            false => &self.prompts.one_of_few_labels,
        };
        let (phrase, exclusion) =
            Exclusion::of(&phrase).map_or((&*phrase, None), |(included, it)| (included, Some(it)));
        let name = phrase.split(": ").next().unwrap_or(phrase);
        let hypothesis = prompt.fill(&[
            ("question", self.question.unwrap_or("")),
            ("label", phrase),
            ("name", name),
        ]);
        let probe = Probe { hypothesis: hypothesis.into(), topic: phrase.into() };
        self.candidates.push(Candidate {
            name: &label.name,
            probe,
            ancestors,
            is_catch_all,
            exclusion,
        });
    }

    pub(super) fn phrases(&self, indexes: impl Iterator<Item = usize>) -> Vec<Arc<str>> {
        indexes.map(|index| Arc::clone(&self.candidates[index].probe.topic)).collect()
    }

    pub(super) fn is_all_clear(&self, distribution: &Distribution) -> bool {
        is_all_clear(self.candidates[distribution.winner()].name)
    }

    /// Whether the winner is something that a text is searched for.
    pub(super) async fn is_finding(
        &self,
        primitives: &Primitives<'_>,
        distribution: &Distribution,
    ) -> Result<bool, DecideError> {
        let phrase = self.phrases([distribution.winner()].into_iter());
        // "Not toxic" is as like a concern as "toxic" is.
        let is_absence = self.is_all_clear(distribution) || is_denial(&phrase[0]);
        Ok(!is_absence && readings::are_searches(primitives, &phrase).await?[0])
    }

    /// Adds the branches' similarity to a candidate's own. A leaf at the top is its own branch.
    pub(super) fn with_branches(
        &self,
        index: usize,
        own: f32,
        branch: impl Fn(usize) -> f32,
    ) -> f32 {
        let ancestors = &self.candidates[index].ancestors;
        let weight = self.profile.branch_weight;
        match ancestors.len() {
            0 if self.branches.is_empty() => own,
            0 => own + weight * own,
            count => {
                own + weight * ancestors.iter().map(|&at| branch(at)).sum::<f32>() / count as f32
            }
        }
    }

    /// Ties fall to the phrases, so that the order of the labels never decides.
    pub(super) fn sort(&self, ranking: &mut [(usize, f32)]) {
        let topic = |index: usize| &self.candidates[index].probe.topic;
        ranking.sort_by(|a, b| b.1.total_cmp(&a.1).then_with(|| topic(a.0).cmp(topic(b.0))));
    }

    pub(super) fn rank(
        &self,
        prepared: &PreparedText,
        leaves: &[Vector],
        branches: &[Vector],
    ) -> Ranking {
        let branches: Vec<f32> =
            branches.iter().map(|vector| prepared.similarity(vector)).collect();
        let score = |(index, vector): (usize, &Vector)| {
            (index, self.with_branches(index, prepared.similarity(vector), |at| branches[at]))
        };
        let mut ranking: Ranking = leaves.iter().enumerate().map(score).collect();
        self.sort(&mut ranking);
        ranking
    }

    pub(super) fn is_crowded(&self) -> bool {
        self.candidates.len() > self.profile.crowd_labels
    }

    fn entailment_weight(&self) -> f32 {
        if self.is_crowded() { self.profile.crowded_entailment_weight } else { 1.0 }
    }

    /// The place of the best label but the most similar, if it may win.
    pub(super) fn close_rival(&self, shortlist: &[(usize, f32)], odds: &[f32]) -> Option<usize> {
        let score = |place: usize| {
            self.profile.similarity_weight * shortlist[place].1
                + self.entailment_weight() * odds[place]
        };
        let best = (1..shortlist.len()).max_by(|&a, &b| score(a).total_cmp(&score(b)))?;
        (score(best) > score(0) - self.profile.close_call_margin).then_some(best)
    }

    pub(super) fn scores(&self, ranking: &Ranking, odds: &[f32]) -> Vec<f32> {
        let profile = self.profile;
        let unjudged = odds.iter().copied().fold(profile.unjudged_odds, f32::min);
        let weight = self.entailment_weight();
        // A text that says little seems to give every answer to a question, and then gives none.
        let mut best_first = odds.to_vec();
        best_first.sort_by(|left, right| right.total_cmp(left));
        let second =
            best_first.get(1).filter(|_| self.question.is_some()).map_or(0.0, |it| it.max(0.0));
        let mut scores = vec![0.0; ranking.len()];
        for (place, &(index, similarity)) in ranking.iter().enumerate() {
            let mut score = profile.similarity_weight * similarity
                + weight * odds.get(place).unwrap_or(&unjudged);
            if self.candidates[index].is_catch_all {
                score = score.max(self.catch_all_score + weight * second);
            }
            scores[index] = score;
        }
        scores
    }
}

pub(super) fn shortlist(ranking: &Ranking, margin: f32) -> &[(usize, f32)] {
    let is_close = |(_, similarity): &&(usize, f32)| *similarity > ranking[0].1 - margin;
    let close = ranking.iter().take(SHORTLIST_LABELS).take_while(is_close).count();
    &ranking[..close.max(MIN_SHORTLIST_LABELS).min(ranking.len())]
}
