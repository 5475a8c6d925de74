//! The capabilities on the wire: a body in, a result out. Both the server and `weirgate eval` go
//! through here.

mod answer;
pub mod chat;
mod classify;
pub mod description;
mod effort;
mod entities;
mod extract;
mod failure;
mod image;
pub mod questionnaire;
mod rate;
mod reply;
mod schema;
mod state;
mod tree;
mod verify;
mod yes_no;

use std::ops::RangeInclusive;
use std::sync::Arc;

use serde::Serialize;
use serde_json::{Value, json};
use weirgate_decide::Judge;

pub use self::effort::Effort;
use self::image::Attachment;
use self::reply::Reply;
use crate::config::Limits;
use crate::error::ApiError;
use crate::wire::{Checker, Path, utf16_length};

pub const MODEL: &str = "decision-machine-1";
pub const AUDIO_MODEL: &str = "rakeaudio";

const TEXT_LENGTH: RangeInclusive<usize> = 1..=20_000;
const BATCH_ITEMS: RangeInclusive<usize> = 1..=32;
pub const LEVELS: RangeInclusive<usize> = 2..=10;
/// Of a statement, a hint, a question, a name or a description, all of which are read whole.
const MAX_PHRASE_LENGTH: usize = 4_000;
const PHRASE: RangeInclusive<usize> = 1..=MAX_PHRASE_LENGTH;
const PHRASE_OR_EMPTY: RangeInclusive<usize> = 0..=MAX_PHRASE_LENGTH;
const NOT_EMPTY: RangeInclusive<usize> = 1..=usize::MAX;
const ANY_LENGTH: RangeInclusive<usize> = 0..=usize::MAX;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    strum::Display,
    strum::EnumIter,
    strum::EnumString,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Capability {
    YesNo,
    Classify,
    ClassifyTree,
    Rate,
    Answer,
    Entities,
    Extract,
    Verify,
}

/// A valid request for a capability.
pub struct Decision {
    pub texts: OneOrMany<Arc<str>>,
    /// With an image there is one text, which may be empty.
    pub image: Option<Attachment>,
    pub task: Task,
    /// Without any print of the image.
    pub effort: Effort,
}

pub enum Task {
    YesNo(yes_no::YesNo),
    Classify(classify::Classify),
    ClassifyTree(tree::ClassifyTree),
    Rate(rate::Rate),
    Answer(answer::Questions),
    Entities(entities::Entities),
    Extract(extract::Extract),
    Verify(verify::Verify),
}

#[derive(serde::Serialize, schemars::JsonSchema)]
struct Place {
    /// In code points. Null without a span, and on an image.
    start: Option<usize>,
    end: Option<usize>,
}

impl Place {
    fn of(span: Option<std::ops::Range<usize>>) -> Self {
        let (start, end) = span.map(|span| (span.start, span.end)).unzip();
        Self { start, end }
    }
}

/// A field such as `text`, or its plural. The form picks the envelope, even for one item.
pub struct OneOrMany<T> {
    pub items: Vec<T>,
    pub is_many: bool,
}

impl<T: for<'a> From<&'a str>> OneOrMany<T> {
    fn parse(
        checker: &mut Checker,
        name: &str,
        length: RangeInclusive<usize>,
        rule: &'static str,
    ) -> Self {
        let plural = format!("{name}s");
        let one = checker.optional_string(name, length.clone());
        let many = checker.field(&plural).map(|_| checker.strings(&plural, BATCH_ITEMS, length));
        checker.require(one.is_some() != many.is_some(), rule);
        let is_many = many.is_some();
        Self { items: many.into_iter().flatten().chain(one).map(T::from).collect(), is_many }
    }
}

impl<T> OneOrMany<T> {
    fn one(item: T) -> Self {
        Self { items: vec![item], is_many: false }
    }

    /// One result bare, or many under `results`.
    fn envelope(&self, mut results: impl Iterator<Item = impl Serialize>) -> Value {
        if self.is_many {
            json!({ "results": results.collect::<Vec<_>>() })
        } else {
            json!(results.next())
        }
    }
}

impl Decision {
    pub fn parse(capability: Capability, body: &Value, limits: &Limits) -> Result<Self, ApiError> {
        let mut checker = Checker::new(body)?;
        let image = checker.field("image");
        let texts = match image {
            Some(_) if checker.field("texts").is_some() => return Err(ApiError::ImageWithTexts),
            Some(_) => OneOrMany::one(
                checker.optional_string("text", 0..=*TEXT_LENGTH.end()).unwrap_or_default().into(),
            ),
            None => {
                OneOrMany::parse(&mut checker, "text", TEXT_LENGTH, "provide text, texts or image")
            }
        };
        let detail = checker.one_of("detail", &image::DETAILS);
        let task = match capability {
            Capability::YesNo => Task::YesNo(yes_no::YesNo::parse(&mut checker)),
            Capability::Classify => Task::Classify(classify::Classify::parse(&mut checker, limits)),
            Capability::ClassifyTree => {
                Task::ClassifyTree(tree::ClassifyTree::parse(&mut checker, limits))
            }
            Capability::Rate => Task::Rate(rate::Rate::parse(&mut checker)),
            Capability::Answer => Task::Answer(answer::Questions::parse(&mut checker)),
            Capability::Entities => Task::Entities(entities::Entities::parse(&mut checker, limits)),
            Capability::Extract => Task::Extract(extract::Extract::parse(&mut checker, limits)?),
            Capability::Verify => Task::Verify(verify::Verify::parse(&mut checker)),
        };
        checker.finish(())?;
        let mut decision = Self::of_texts(texts, task)?;
        if let Some(image) = image {
            if let Task::Extract(extract) = &decision.task {
                image::check_field_count(&extract.fields)?;
            }
            decision.image = Some(Attachment::parse(image, detail, capability)?);
        }
        Ok(decision)
    }

    fn of_texts(texts: OneOrMany<Arc<str>>, task: Task) -> Result<Self, ApiError> {
        Ok(Self { effort: task.effort(&texts.items).checked()?, texts, image: None, task })
    }

    pub fn request_units(&self) -> u64 {
        let per_text = match &self.task {
            Task::YesNo(task) => task.statements.items.len(),
            Task::Answer(questions) => questions.0.items.len(),
            _ => 1,
        };
        (self.texts.items.len() * per_text) as u64
    }

    pub fn input_characters(&self) -> usize {
        self.texts.items.iter().map(|text| utf16_length(&**text)).sum()
    }

    pub fn image_tokens(&self) -> u64 {
        self.image.as_ref().map_or(0, |attachment| attachment.tokens)
    }

    /// The reply, as JSON.
    pub async fn decide(&self, judge: &mut Judge<'_>) -> Result<Vec<u8>, ApiError> {
        let Some(Attachment { image, .. }) = &self.image else {
            return self.decide_texts(judge, &self.texts.items, &self.effort).await;
        };
        let texts = [judge.look_at(image, &self.texts.items[0]).await?];
        let reply = self.decide_texts(judge, &texts, &self.task.effort(&texts).checked()?).await?;
        let mut result: Value = serde_json::from_slice(&reply).map_err(|_| ApiError::Internal)?;
        image::restate(&self.task, &mut result);
        Ok(result.to_string().into_bytes())
    }

    async fn decide_texts(
        &self,
        judge: &Judge<'_>,
        texts: &[Arc<str>],
        effort: &Effort,
    ) -> Result<Vec<u8>, ApiError> {
        // Documents go one after another, so that only one's candidates are in memory.
        let texts_at_once = match &self.task {
            Task::YesNo(_) | Task::Classify(_) | Task::ClassifyTree(_) | Task::Rate(_) => {
                texts.len()
            }
            Task::Answer(_) | Task::Entities(_) | Task::Extract(_) | Task::Verify(_) => 1,
        };
        let mut reply = Reply::new(self.texts.is_many);
        for (index, texts) in texts.chunks(texts_at_once).enumerate() {
            effort.begin_part(index, judge);
            let results = match &self.task {
                Task::YesNo(task) => task.decide(judge, texts).await?,
                Task::Classify(task) => task.decide(judge, texts).await?,
                Task::ClassifyTree(task) => task.decide(judge, texts).await?,
                Task::Rate(task) => task.decide(judge, texts).await?,
                Task::Answer(task) => vec![task.decide(judge, &texts[0]).await?],
                Task::Entities(task) => vec![task.decide(judge, &texts[0]).await?],
                Task::Verify(task) => vec![task.decide(judge, &texts[0]).await?],
                Task::Extract(task) => {
                    reply.push(&task.decide(judge, &texts[0]).await?)?;
                    continue;
                }
            };
            results.iter().try_for_each(|result| reply.push(result))?;
        }
        Ok(reply.finish())
    }
}

impl Task {
    fn effort(&self, texts: &[Arc<str>]) -> Effort {
        match self {
            Self::YesNo(task) => Effort::yes_no(texts, &task.statements.items, &task.hints),
            Self::Classify(task) => Effort::classify(texts, &task.labels),
            Self::ClassifyTree(task) => Effort::classify_tree(texts, &task.tree),
            Self::Rate(task) => Effort::rate(texts, &task.scale),
            Self::Answer(questions) => Effort::answer(texts, &questions.0.items),
            Self::Entities(task) => Effort::entities(texts, &task.types),
            Self::Extract(task) => Effort::extract(texts, &[&task.fields], task.wants_evidence),
            Self::Verify(task) => Effort::verify(texts, &task.field),
        }
    }
}

fn check_phrase(checker: &mut Checker, path: Path, phrase: &str) {
    checker.size(path, ("string", "characters"), utf16_length(phrase), PHRASE_OR_EMPTY);
}
