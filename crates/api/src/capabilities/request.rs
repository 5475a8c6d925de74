//! What all capabilities' requests share: the texts, the file, the bill and the envelope.

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::{Value, json};
use weirgate_decide::Inquiry;

use super::one_or_many::OneOrMany;
use super::results::Results;
use super::{CAPABILITIES, Capability, Subject, Task};
use crate::attachment::{Attachment, Origin, Reading};
use crate::checker::Checker;
use crate::effort::Effort;
use crate::image::{DETAILS, SentImage};
use crate::json::{billed_tokens, compact_length, utf16_length};
use crate::limits::{BATCH_ITEMS, NOT_EMPTY, TEXT_LENGTH, TEXT_OR_EMPTY};
use crate::pdf::SentPdf;
use crate::request::{Bill, JSON, LoadedClassifier, Written};
use crate::schemas::{any_of, array, list, object, string};
use crate::{ApiError, Expected, Limits, MODEL, Request};

struct CapabilityRequest {
    capability: &'static Capability,
    /// With a file there is one text, which may be empty.
    texts: OneOrMany<Arc<str>>,
    file: Option<Attachment>,
    task: Box<dyn Task>,
    effort: Effort,
    /// Of the body without its file.
    body_tokens: u64,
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
        let (image, document) = (checker.field("image"), checker.field("document"));
        let has_texts = checker.field("texts").is_some();
        checker.require(
            document.is_none() || !(has_texts || image.is_some()),
            "send document alone or with text, not with texts or image",
        );
        let texts = match image.or(document) {
            Some(_) if has_texts && document.is_none() => return Err(ApiError::ImageWithTexts),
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
        let file = match (image, document) {
            (Some(image), _) => {
                task.check_for_image()?;
                Some(Attachment::Image(SentImage::parse(image, detail, self.image_tokens)?))
            }
            (_, Some(pdf)) => Some(Attachment::Pdf(SentPdf::parse(pdf, self.image_tokens)?)),
            (None, None) => None,
        };
        if let Some(fields) = body.as_object_mut() {
            fields.retain(|name, _| name != "image" && name != "document");
        }
        let body_tokens = billed_tokens(compact_length(&body));
        Ok(Box::new(CapabilityRequest { capability: self, texts, file, task, effort, body_tokens }))
    }

    pub fn request_schema(&self, limits: &Limits) -> Value {
        let text = "Send `text`, `texts`, `image` or `document`. A file may have a text beside it.";
        let detail = "Sets an image's price, and the size at which a vision model sees it.";
        let image = "JPEG, PNG or WebP of up to 5 MB, as base64 or a data URL.";
        let document = "A PDF of up to 10 MB and 100 pages, as base64 or a data URL.";
        let shared = [
            ("text?", string(TEXT_LENGTH), text),
            ("texts?", array(string(TEXT_LENGTH), BATCH_ITEMS), ""),
            ("image?", string(NOT_EMPTY), image),
            ("document?", string(NOT_EMPTY), document),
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
        origin: &Origin,
        effort: &Effort,
    ) -> Result<Written, ApiError> {
        let texts_at_once = if self.capability.reads_documents { 1 } else { texts.len() };
        let mut results = Results::new(self.texts.is_many);
        for (index, texts) in texts.chunks(texts_at_once).enumerate() {
            effort.begin_part(index, inquiry);
            let subject = Subject { inquiry, texts, origin };
            self.task.decide(subject, &mut results).await?;
        }
        Ok(Written::new(JSON, results.finish()))
    }
}

#[async_trait::async_trait]
impl Request for CapabilityRequest {
    fn classifier_name(&self) -> Option<&str> {
        self.task.classifier_name()
    }

    fn use_classifier(&mut self, loaded: Arc<LoadedClassifier>) -> Result<(), ApiError> {
        self.task.use_classifier(loaded);
        self.effort = self.task.effort(&self.texts.items).checked()?;
        Ok(())
    }

    async fn open(&self, inquiry: &Inquiry<'_>) -> Result<Option<Effort>, ApiError> {
        let Some(file) = &self.file else { return Ok(None) };
        file.open(inquiry).await?.map(|text| self.task.effort(&[text]).checked()).transpose()
    }

    fn bill(&self) -> Bill {
        let (text_count, file_tokens) =
            self.file.as_ref().map_or((self.texts.items.len(), 0), Attachment::texts_and_tokens);
        let units = text_count * self.task.batch_size().unwrap_or(1);
        let characters = self.texts.items.iter().map(|text| utf16_length(&**text)).sum();
        Bill::of_decision(units, self.body_tokens + file_tokens, Some(characters))
    }

    fn effort(&self) -> &Effort {
        &self.effort
    }

    fn has_media(&self) -> bool {
        self.file.is_some()
    }

    fn reads_documents(&self) -> bool {
        self.capability.reads_documents
    }

    async fn answer(&self, inquiry: &mut Inquiry<'_>, _: Timestamp) -> Result<Written, ApiError> {
        let Some(file) = &self.file else {
            return self.decide(inquiry, &self.texts.items, &Origin::Text, &self.effort).await;
        };
        let Reading { text, origin, tokens } = file.read(inquiry, &self.texts.items[0]).await?;
        let texts = [text];
        let effort = self.task.effort(&texts).checked()?;
        let written = self.decide(inquiry, &texts, &origin, &effort).await?;
        Ok(Written { input_tokens: Some(self.body_tokens + tokens), ..written })
    }

    fn is_single(&self) -> bool {
        !self.texts.is_many && self.task.batch_size().is_none()
    }

    fn expected(&self, value: &Value) -> Option<Expected> {
        self.task.expected(value)
    }
}
