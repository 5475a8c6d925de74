//! What each of a caller's types takes.

use std::sync::Arc;

use weirgate_document::english::words::BROAD_TYPES;
use weirgate_document::english::{kind_asked_by, with_article};
use weirgate_document::personal::{Form, forms_asked_by, is_any_personal, names_people};
use weirgate_document::{Kind, words_of_name};

use super::Source;
use crate::models::{Claim, Class, Encoder};
use crate::scores::TypeScores;
use crate::tiers::networks::primitives::{Primitives, Vector};
use crate::{DecideError, Label};

pub struct Type {
    /// As the caller wrote it, and as a noun for the models.
    pub given_name: String,
    pub name: String,
    /// The values and the personal data that it takes by their spelling.
    pub patterns: Vec<Kind>,
    pub forms: Vec<Form>,
    /// It takes names or common phrases.
    pub is_worded: bool,
    pub vector: Vector,
    /// From -1 to 1: is one of these a person, an organization, a place?
    pub classes: [f32; 3],
}

impl Type {
    fn new(label: &Label, name: String, vector: Vector, classes: [f32; 3]) -> Self {
        let words = words_of_name(&label.name).to_lowercase();
        let mut forms = forms_asked_by(&label.name, &label.description);
        let pattern = kind_asked_by(&words).or_else(|| kind_asked_by(&label.description));
        let takes_all = is_any_personal(&words);
        let patterns = match pattern {
            _ if takes_all => vec![Kind::Email, Kind::Address],
            Some(Kind::Phone) if forms.is_empty() => {
                forms.push(Form::Phone);
                Vec::new()
            }
            Some(kind @ (Kind::Email | Kind::Url)) => vec![kind],
            Some(kind) if forms.is_empty() && !kind.is_name() => vec![kind],
            _ => Vec::new(),
        };
        let is_worded = takes_all || (patterns.is_empty() && forms.is_empty());
        Self { given_name: label.name.clone(), name, patterns, forms, is_worded, vector, classes }
    }

    /// How well the tagger's class suits this type, and how well the type's best class does.
    pub(super) fn class_fit(&self, source: Source) -> (f32, f32) {
        let best = self.classes.into_iter().fold(-1.0, f32::max);
        match source {
            Source::Name(class) if class != Class::Other => (self.classes[class as usize], best),
            _ => (-best, best),
        }
    }

    pub(super) fn scores(&self, source: Source, entailment: f32) -> TypeScores {
        let (class_fit, best_class) = self.class_fit(source);
        let is_broad = BROAD_TYPES.contains(&self.name.as_str());
        TypeScores { entailment, class_fit, best_class, is_broad }
    }
}

/// To the models every proper name is "a name", but callers mean a person's.
fn noun_of(label: &Label) -> String {
    let words = words_of_name(&label.name).to_lowercase();
    match names_people(&words, &label.description) {
        true => BROAD_TYPES[0].to_owned(),
        false => words,
    }
}

pub async fn describe_types(
    primitives: &Primitives<'_>,
    labels: &[Label],
) -> Result<Vec<Type>, DecideError> {
    let names: Vec<String> = labels.iter().map(noun_of).collect();
    let vectors = primitives
        .embed_cached(
            Encoder::Fast,
            &labels.iter().map(|label| label.phrase().into()).collect::<Vec<_>>(),
        )
        .await?;
    let prompts = &primitives.profile.prompts;
    let temperature = primitives.profile.entities.class_temperature;
    let said = |noun: &str| Arc::from(prompts.type_alone.fill(&[("type", noun)]));
    let of_class = |name: &String| {
        let premise = said(&with_article(name));
        let claim = |noun: &String| Claim { premise: Arc::clone(&premise), hypothesis: said(noun) };
        prompts.classes.each_ref().map(claim)
    };
    let odds = primitives.entail_cached(names.iter().flat_map(of_class).collect()).await?;
    let types = names.into_iter().zip(labels).zip(vectors).zip(odds.as_chunks::<3>().0);
    Ok(types
        .map(|(((name, label), vector), odds)| {
            Type::new(label, name, vector, odds.map(|odds| (odds / temperature).tanh()))
        })
        .collect())
}
