//! What each of a caller's types takes.

use std::sync::Arc;

use weirgate_document::english::words::{BROAD_TYPES, FIRST_NAMES, LAST_NAMES};
use weirgate_document::english::{kind_asked_by, with_article};
use weirgate_document::personal::{
    Form, bearer_of_name, forms_asked_by, is_any_personal, names_people,
};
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
    /// It takes only the given names (0) or the family name (1) of a person.
    pub name_part: Option<usize>,
    pub vector: Vector,
    /// From -1 to 1: is one of these a person, an organization, a place?
    pub classes: [f32; 3],
}

impl Type {
    fn new(label: &Label, name: String, vector: Vector, mut classes: [f32; 3]) -> Self {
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
        if bearer_of_name(&words).is_some() {
            classes[Class::Person as usize] = 1.0;
        }
        let (given_name, name_part) = (label.name.clone(), name_part(&words));
        Self { given_name, name, patterns, forms, is_worded, name_part, vector, classes }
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
    match names_people(&words, &label.description) || name_part(&words).is_some() {
        true => BROAD_TYPES[0].to_owned(),
        false => bearer_of_name(&words).unwrap_or(&words).to_owned(),
    }
}

fn name_part(words: &str) -> Option<usize> {
    let is_named =
        |name: &&str| name.replace(' ', "") == words.trim_end_matches('s').replace(' ', "");
    [&FIRST_NAMES[..], &LAST_NAMES].iter().position(|names| names.iter().any(is_named))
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
        let claim = |noun: &String| Claim::new(Arc::clone(&premise), said(noun));
        prompts.classes.each_ref().map(claim)
    };
    // The types are English in any case.
    let english = primitives.english()?;
    let odds = english.entail_cached(names.iter().flat_map(of_class).collect()).await?;
    let types = names.into_iter().zip(labels).zip(vectors).zip(odds.as_chunks::<3>().0);
    Ok(types
        .map(|(((name, label), vector), odds)| {
            Type::new(label, name, vector, odds.map(|odds| (odds / temperature).tanh()))
        })
        .collect())
}
