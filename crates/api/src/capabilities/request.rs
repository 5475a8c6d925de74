//! What all capabilities' requests share: the texts, the image, the bill and the envelope.

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::{Value, json};
use weirgate_decide::Inquiry;

use super::one_or_many::OneOrMany;
use super::results::Results;
use super::{CAPABILITIES, Capability, Subject, Task};
use crate::checker::Checker;
use crate::effort::Effort;
use crate::image::{Attachment, DETAILS};
use crate::json::{billed_tokens, compact_length, utf16_length};
use crate::limits::{BATCH_ITEMS, NOT_EMPTY, TEXT_LENGTH, TEXT_OR_EMPTY};
use crate::request::{Bill, JSON, Written};
use crate::schemas::{any_of, array, list, object, string};
use crate::{ApiError, Expected, Limits, MODEL, Request};

struct CapabilityRequest {
    capability: &'static Capability,
    /// With an image there is one text, which may be empty.
    texts: OneOrMany<Arc<str>>,
    image: Option<Attachment>,
    task: Box<dyn Task>,
    effort: Effort,
    input_tokens: u64,
}

impl Capability {
    pub fn named(name: &str) -> Option<&'static Self> {
        CAPABILITIES.into_iter().find(|capability| capability.name == name)
    }

    pub fn path(&self) -> String {
        format!("/v1/{MODEL}/{}", self.name)
    }

    pub fn parse(
        &'static self,
        mut body: Value,
        limits: &Limits,
    ) -> Result<Box<dyn Request>, ApiError> {
        let mut checker = Checker::new(&body)?;
        let image = checker.field("image");
        let texts = match image {
            Some(_) if checker.field("texts").is_some() => return Err(ApiError::ImageWithTexts),
            Some(_) => {
                let beside = checker.optional_string("text", TEXT_OR_EMPTY);
                OneOrMany::one(beside.unwrap_or_default().into())
            }
            None => {
                OneOrMany::parse(&mut checker, "text", TEXT_LENGTH, "provide text, texts or image")
            }
        };
        let detail = checker.one_of("detail", &DETAILS);
        let task = (self.parse)(&mut checker, limits)?;
        checker.finish(())?;
        let effort = task.effort(&texts.items).checked()?;
        let attach = |image| {
            task.check_for_image()?;
            Attachment::parse(image, detail, self.image_tokens)
        };
        let image = image.map(attach).transpose()?;
        body.as_object_mut().and_then(|fields| fields.remove("image"));
        let input_tokens =
            billed_tokens(compact_length(&body)) + image.as_ref().map_or(0, |image| image.tokens);
        Ok(Box::new(CapabilityRequest {
            capability: self,
            texts,
            image,
            task,
            effort,
            input_tokens,
        }))
    }

    pub fn request_schema(&self, limits: &Limits) -> Value {
        let text = "Send `text`, `texts` or `image`. An image may have a text beside it.";
        let detail = "Sets an image's price, and the size at which a vision model sees it.";
        let image = "JPEG, PNG or WebP of up to 5 MB, as base64 or a data URL.";
        let shared = [
            ("text?", string(TEXT_LENGTH), text),
            ("texts?", array(string(TEXT_LENGTH), BATCH_ITEMS), ""),
            ("image?", string(NOT_EMPTY), image),
            ("detail?", json!({ "enum": DETAILS }), detail),
        ];
        object(shared.into_iter().chain((self.properties)(limits)))
    }

    pub fn reply_schema(&self) -> Value {
        let result = (self.result)();
        let batch = |result: &Value| object([("results", list(result.clone()), "")]);
        any_of([result.clone(), batch(&any_of([result.clone(), batch(&result)]))])
    }
}

impl CapabilityRequest {
    async fn decide(
        &self,
        inquiry: &Inquiry<'_>,
        texts: &[Arc<str>],
        effort: &Effort,
    ) -> Result<Written, ApiError> {
        let texts_at_once = if self.capability.reads_documents { 1 } else { texts.len() };
        let mut results = Results::new(self.texts.is_many);
        for (index, texts) in texts.chunks(texts_at_once).enumerate() {
            effort.begin_part(index, inquiry);
            let subject = Subject { inquiry, texts, is_image: self.image.is_some() };
            self.task.decide(subject, &mut results).await?;
        }
        Ok(Written::new(JSON, results.finish()))
    }
}

#[async_trait::async_trait]
impl Request for CapabilityRequest {
    fn bill(&self) -> Bill {
        let units = self.texts.items.len() * self.task.batch_size().unwrap_or(1);
        let characters = self.texts.items.iter().map(|text| utf16_length(&**text)).sum();
        Bill::of_decision(units, self.input_tokens, Some(characters))
    }

    fn effort(&self) -> &Effort {
        &self.effort
    }

    fn has_media(&self) -> bool {
        self.image.is_some()
    }

    fn reads_documents(&self) -> bool {
        self.capability.reads_documents
    }

    async fn answer(&self, inquiry: &mut Inquiry<'_>, _: Timestamp) -> Result<Written, ApiError> {
        let Some(Attachment { image, .. }) = &self.image else {
            return self.decide(inquiry, &self.texts.items, &self.effort).await;
        };
        let texts = [inquiry.look_at(image, &self.texts.items[0]).await?];
        self.decide(inquiry, &texts, &self.task.effort(&texts).checked()?).await
    }

    fn is_single(&self) -> bool {
        !self.texts.is_many && self.task.batch_size().is_none()
    }

    fn expected(&self, value: &Value) -> Option<Expected> {
        self.task.expected(value)
    }
}
