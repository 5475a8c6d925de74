//! What every valid request for the built-in models can say and do.

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;
use weirgate_accounts::Edition;
use weirgate_decide::{Inquiry, Label, Learnt};
use weirgate_meter::{Counts, Metering, Offer, Policy, Price, Tariff};

use crate::effort::Effort;
use crate::{ApiError, Expected, MODEL};

pub const JSON: &str = "application/json";
pub const EVENTS: &str = "text/event-stream";

/// What a request is billed.
#[derive(Clone, Copy)]
pub struct Bill {
    pub model: &'static str,
    pub units: u64,
    pub input_tokens: u64,
    pub metering: Metering,
    /// The length of its texts, where the caller is told that.
    pub input_characters: Option<usize>,
    /// Its reply holds the tokens itself.
    pub is_in_reply: bool,
}

impl Bill {
    pub fn of_decision(units: usize, input_tokens: u64, input_characters: Option<usize>) -> Self {
        Self {
            model: MODEL,
            units: units as u64,
            input_tokens,
            metering: Metering::Usual,
            input_characters,
            is_in_reply: input_characters.is_none(),
        }
    }

    pub fn price(&self, offer: &Offer) -> Price {
        Price {
            model: self.model.into(),
            policy: Policy::Builtin,
            units: self.units,
            tariff: Tariff::input_only(offer.builtin_price),
            most: Counts::of_input(self.input_tokens),
            metering: self.metering,
        }
    }
}

/// What a request needs of a stored classifier.
pub struct LoadedClassifier {
    pub edition: Edition,
    pub labels: Vec<Label>,
    pub learnt: Arc<Learnt>,
}

/// A reply as it is sent.
pub struct Written {
    pub media_type: &'static str,
    pub body: Vec<u8>,
    /// Set where the tokens are known only after the work.
    pub input_tokens: Option<u64>,
}

impl Written {
    pub fn new(media_type: &'static str, body: impl Into<Vec<u8>>) -> Self {
        Self { media_type, body: body.into(), input_tokens: None }
    }

    pub fn json(body: &Value) -> Self {
        Self::new(JSON, body.to_string())
    }
}

#[async_trait::async_trait]
pub trait Request: Send + Sync {
    /// The stored classifier that it names, which it must be given before anything else.
    fn classifier_name(&self) -> Option<&str> {
        None
    }

    fn use_classifier(&mut self, _loaded: Arc<LoadedClassifier>) -> Result<(), ApiError> {
        Ok(())
    }

    /// Opens its PDF, if it has one, which its bill depends on. Returns the effort with that text.
    async fn open(&self, _inquiry: &Inquiry<'_>) -> Result<Option<Effort>, ApiError> {
        Ok(None)
    }

    fn bill(&self) -> Bill;

    /// Without the text of an image or a PDF.
    fn effort(&self) -> &Effort;

    /// It holds an image, a PDF or a recording, so its effort is not all known.
    fn has_media(&self) -> bool {
        false
    }

    /// Whether it needs the models that read documents.
    fn reads_documents(&self) -> bool {
        false
    }

    async fn answer(&self, inquiry: &mut Inquiry<'_>, now: Timestamp) -> Result<Written, ApiError>;

    /// Whether it has one answer, as a labelled case must.
    fn is_single(&self) -> bool {
        false
    }

    /// `None` if `value` is no possible answer.
    fn expected(&self, _value: &Value) -> Option<Expected> {
        None
    }
}
