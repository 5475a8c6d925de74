//! The entailment model, and the claims that it judges.

use std::sync::Arc;

use weirgate_nn::{Classifier, LoadError, Sequence, Tokenizer};
use weirgate_slots::ModelFault;

use super::loading::Fetched;
use super::pieces::{even_pieces, passes};
use super::roles::Role;

/// The room that a premise always leaves to its hypothesis. One that needs more is read in pieces.
pub const HYPOTHESIS_TOKENS: usize = 120;

/// Does the premise say what the hypothesis claims?
#[derive(Clone, Debug)]
pub struct Claim {
    pub premise: Arc<str>,
    pub hypothesis: Arc<str>,
    /// The hypothesis beside which the premise is read. Neighbouring claims with one premise and
    /// one lead share that reading, which suits hypotheses that differ in a word or two.
    pub lead: Arc<str>,
}

impl Claim {
    /// A claim that is its own lead.
    pub fn new(premise: Arc<str>, hypothesis: Arc<str>) -> Self {
        Self { premise, lead: Arc::clone(&hypothesis), hypothesis }
    }

    pub fn shares_reading_with(&self, other: &Self) -> bool {
        self.lead == other.lead && self.premise == other.premise
    }
}

pub struct Entailer {
    model: Classifier,
    entailment_index: usize,
}

impl Entailer {
    pub(super) fn load(files: &Fetched, role: Role) -> Result<Self, LoadError> {
        let model = files.load(role, Classifier::load)?;
        let is_entailment = |label: &String| label.eq_ignore_ascii_case("entailment");
        let entailment_index = model.labels().iter().position(is_entailment).ok_or_else(|| {
            LoadError::Unsupported(format!("{} has no label named entailment", files.name(role)))
        })?;
        Ok(Self { model, entailment_index })
    }

    pub fn tokenizer(&self) -> &Tokenizer {
        self.model.tokenizer()
    }

    /// The log-odds of each claim.
    pub fn entail(&self, claims: &[Claim]) -> Result<Vec<f32>, ModelFault> {
        let tokenizer = self.tokenizer();
        let capacity = tokenizer.capacity_tokens();
        let mut groups: Vec<Vec<Sequence>> = Vec::new();
        // For each claim, the group and the place in it of each of its pairs.
        let mut places: Vec<Vec<[usize; 2]>> = Vec::new();
        for sharing in claims.chunk_by(Claim::shares_reading_with) {
            let premise = tokenizer.encode(&sharing[0].premise)?.ids;
            let lead = tokenizer.encode(&sharing[0].lead)?.ids;
            let fits = |hypothesis: &[u32]| premise.len() + hypothesis.len() <= capacity;
            let mut shared = None;
            for claim in sharing {
                let hypothesis = match claim.hypothesis == claim.lead {
                    true => lead.clone(),
                    false => tokenizer.encode(&claim.hypothesis)?.ids,
                };
                let first = groups.len();
                if fits(&lead) && fits(&hypothesis) {
                    let group = *shared.get_or_insert(first);
                    groups.extend((group == first).then(|| vec![tokenizer.pair(&premise, &lead)]));
                    let place = if hypothesis == lead { 0 } else { groups[group].len() };
                    groups[group]
                        .extend((place > 0).then(|| tokenizer.pair(&premise, &hypothesis)));
                    places.push(vec![[group, place]]);
                } else {
                    groups.extend(self.in_pieces(&premise, &hypothesis).map(|pair| vec![pair]));
                    places.push((first..groups.len()).map(|group| [group, 0]).collect());
                }
            }
        }
        let odds = self.odds_of_groups(&groups)?;
        let mean = |own: Vec<[usize; 2]>| {
            own.iter().map(|&[group, place]| odds[group][place]).sum::<f32>() / own.len() as f32
        };
        Ok(places.into_iter().map(mean).collect())
    }

    /// Pairs that each fit the model, and together hold all of both texts.
    fn in_pieces(&self, premise: &[u32], hypothesis: &[u32]) -> impl Iterator<Item = Sequence> {
        let tokenizer = self.tokenizer();
        let capacity = tokenizer.capacity_tokens();
        let room = capacity.saturating_sub(premise.len()).max(HYPOTHESIS_TOKENS);
        even_pieces(hypothesis, room.min(capacity - 1)).flat_map(move |piece| {
            even_pieces(premise, capacity - piece.len()).map(move |it| tokenizer.pair(it, piece))
        })
    }

    fn odds_of_groups(&self, groups: &[Vec<Sequence>]) -> Result<Vec<Vec<f32>>, ModelFault> {
        let log_odds = |mut logits: Vec<f32>| {
            let entailed = logits.swap_remove(self.entailment_index);
            let odds_against: f32 = logits.iter().map(|other| (other - entailed).exp()).sum();
            Some(-odds_against.ln())
                .filter(|odds| odds.is_finite())
                .ok_or(ModelFault("not a number"))
        };
        let tokens = |group: &Vec<Sequence>| {
            let own = group.iter().map(|pair| pair.ids().len() - pair.second_start());
            group[0].second_start() + own.sum::<usize>()
        };
        let mut odds = passes(groups, tokens).flat_map(|it| self.model.logits(it)).map(log_odds);
        groups.iter().map(|group| odds.by_ref().take(group.len()).collect()).collect()
    }
}
