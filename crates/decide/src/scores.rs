//! The models' raw scores, and what a profile makes of them. Serving and fitting share this code.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Distribution;
use crate::profile::{Features, sections};

pub fn logistic(odds: f32) -> f64 {
    1.0 / (1.0 + f64::from(-odds).exp())
}

/// The log-odds that a statement holds.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct StatementScores {
    /// The statement's odds alone, and with `when_true`.
    pub own: f32,
    pub support: f32,
    /// Those of `when_false`, or of its opposite.
    pub against: Option<f32>,
    pub legibility: f32,
    pub is_question: bool,
}

impl StatementScores {
    pub fn probability(&self, profile: &sections::YesNo) -> f64 {
        let contrast = |against| profile.bias - profile.opposite_weight * against;
        let odds = self.support + self.against.map_or(0.0, contrast);
        let [refuted, open] = profile.refuted_odds;
        let sway = (self.own - refuted) / (open - refuted);
        let odds = self.own + sway.clamp(0.0, 1.0) * (odds - self.own);
        let temperature = match self.is_question {
            true => profile.question_temperature,
            false => profile.statement_temperature,
        };
        logistic(odds * self.legibility / temperature)
    }
}

pub fn tempered(scores: &[f32], temperature: f32) -> Distribution {
    Distribution::from_logits(&scores.iter().map(|score| score / temperature).collect::<Vec<_>>())
}

pub fn of_levels(scores: &[f32], profile: &sections::Rate) -> Distribution {
    let blur = profile.blur_per_level * scores.len().saturating_sub(2) as f32;
    tempered(scores, profile.temperature).blurred(blur.min(profile.max_blur).into())
}

pub fn of_span(odds: f32, profile: &sections::Answer) -> f64 {
    logistic((odds - profile.even_odds) / profile.temperature)
}

/// What makes a question about a state hard.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Hardness {
    /// Options are told apart more surely under their question than as bare labels.
    pub is_choice: bool,
    pub applies_a_rule: bool,
    pub compares: bool,
    /// The logarithm of how many times too long the state is.
    pub length: f32,
    /// The whole state and the part in question have different answers.
    pub disagrees: bool,
}

impl Hardness {
    pub fn tempered(self, logits: &[f32], profile: &sections::Hardness) -> Distribution {
        let weighted = |has: bool, weight: f32| if has { weight } else { 0.0 };
        let hardness = weighted(self.is_choice, profile.choice)
            + weighted(self.applies_a_rule, profile.rule)
            + weighted(self.compares, profile.comparison)
            + weighted(self.disagrees, profile.disagreement)
            + self.length * profile.length;
        tempered(logits, hardness.exp())
    }
}

/// What proposed a mention.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub enum Origin {
    Pattern,
    /// A proper name of a person, an organization or a place.
    Name,
    OtherName,
    Phrase,
}

/// The evidence that a mention is of one type.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct TypeScores {
    pub entailment: f32,
    /// How well the tagger's class suits the type, and how well the type's best class does.
    pub class_fit: f32,
    pub best_class: f32,
    pub is_broad: bool,
}

/// The log-odds of each type, against the words being no mention.
pub fn of_types(origin: Origin, types: &[TypeScores], profile: &sections::Entities) -> Vec<f32> {
    let score = |&TypeScores { entailment, class_fit, best_class, .. }: &TypeScores| {
        let prior = match origin {
            Origin::Pattern => profile.pattern_score,
            Origin::Name => {
                let shortfall = profile.name_better_class * (best_class - class_fit);
                profile.name_bias + profile.name_class_fit * class_fit + shortfall
            }
            Origin::OtherName => profile.other_bias + profile.other_best_class * best_class,
            Origin::Phrase => profile.phrase_bias + profile.phrase_best_class * best_class,
        };
        profile.entailment_weight * entailment + prior
    };
    // "person" is true of every writer, so it must yield to any narrower type that holds.
    let narrow_holds = types.iter().any(|kind| !kind.is_broad && score(kind) > 0.0);
    let penalty = if narrow_holds { profile.broad_type_penalty } else { 0.0 };
    types.iter().map(|kind| score(kind) - if kind.is_broad { penalty } else { 0.0 }).collect()
}

/// The evidence that one value is a field's.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct ValueScores {
    /// For each place at which it stands.
    pub places: Vec<Features>,
    /// Set if it was checked.
    pub entailment: Option<f32>,
    /// Its marked key names something like the field, which may be another thing.
    pub is_sibling: bool,
    /// It is a contact, and nothing ties it to the party whom the field names.
    pub is_of_anyone: bool,
    /// Another field has it, and more surely.
    pub is_taken: bool,
}

impl ValueScores {
    /// The log-odds against the field being absent.
    pub fn score(&self, profile: &sections::Extract) -> f32 {
        let together = |sum: f32, next: f32| sum + (next - sum).exp().ln_1p();
        let places = self.places.iter().map(|features| features.dot(&profile.weights));
        // Only a value that was certain from its key has no features.
        let mut score = places.reduce(together).unwrap_or(profile.certain_score);
        if let Some(odds) = self.entailment {
            score += profile.entailment_weight * odds + profile.entailment_bias;
            // A sibling's value looks right in every way, so only entailment can tell.
            score = if self.is_sibling { score.min(odds) } else { score };
        }
        score - if self.is_taken { profile.taken_penalty } else { 0.0 }
    }
}

/// The raw scores of one choice.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub enum Scores {
    Statement(StatementScores),
    Labels(Vec<f32>),
    Levels(Vec<f32>),
    /// An answer that is complete but for its hardness.
    Hard(Hardness, Vec<f32>),
    Span(f32),
    Mention(Origin, Vec<TypeScores>),
    Field(Vec<ValueScores>),
}

/// One of the answers that a choice is between.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub enum Proposal {
    Flag(bool),
    Label(String),
    Level(usize),
    Span(String),
    Entity {
        label: String,
        start: usize,
        end: usize,
    },
    /// The names that lead to a field, through objects and arrays; and its value, or null.
    Value {
        path: Vec<String>,
        value: Value,
    },
    /// Right if no other is.
    NoneOfThese,
}

/// A choice that the networks made, as `weirgate fit` records it.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Observation {
    pub(crate) scores: Scores,
    /// In the order of the scores. The one that stands for no answer is last.
    pub(crate) proposals: Vec<Proposal>,
}
