//! The capabilities. Each file declares one, and its route, description, playground tab and scoring
//! follow from that.

mod answer;
mod by_classifier;
mod classify;
mod entities;
mod examples;
mod extract;
mod labels;
mod one_or_many;
mod rate;
mod request;
mod results;
mod sample;
mod tree;
mod verify;
mod yes_no;

use std::sync::Arc;

use serde_json::Value;
use weirgate_decide::Inquiry;

pub(crate) use self::labels::{parse_labels, property as labels_property};
use self::results::Results;
pub use self::sample::{Form, Sample, SampleInput};
pub use self::tree::named_schemas;
use crate::attachment::Origin;
use crate::checker::Checker;
use crate::effort::Effort;
use crate::request::LoadedClassifier;
use crate::schemas::Property;
use crate::{ApiError, Expected, Limits};

pub static CAPABILITIES: [&Capability; 8] = [
    &yes_no::CAPABILITY,
    &classify::CAPABILITY,
    &tree::CAPABILITY,
    &rate::CAPABILITY,
    &answer::CAPABILITY,
    &entities::CAPABILITY,
    &extract::CAPABILITY,
    &verify::CAPABILITY,
];

pub struct Capability {
    /// The end of its path.
    pub name: &'static str,
    pub summary: &'static str,
    pub sample: Sample,
    /// What an image costs at the lowest detail, and so a page of a PDF at least.
    image_tokens: u64,
    /// Its texts then go one after another, so that only one's candidates are in memory.
    reads_documents: bool,
    /// Its own fields, beside the texts and the file.
    properties: fn(&Limits) -> Vec<Property>,
    /// The schema of one result.
    result: fn() -> Value,
    parse: fn(&mut Checker, &Limits) -> Parsed,
}

type Parsed = Result<Box<dyn Task>, ApiError>;

/// What a task decides about.
struct Subject<'a> {
    inquiry: &'a Inquiry<'a>,
    /// One text, if the capability reads documents.
    texts: &'a [Arc<str>],
    origin: &'a Origin,
}

/// A request's own fields.
#[async_trait::async_trait]
trait Task: Send + Sync {
    /// Set if each text has a list of results, each of which is a request unit.
    fn batch_size(&self) -> Option<usize> {
        None
    }

    /// The stored classifier that it names, which it is given before it decides.
    fn classifier_name(&self) -> Option<&str> {
        None
    }

    fn use_classifier(&mut self, _loaded: Arc<LoadedClassifier>) {}

    fn check_for_image(&self) -> Result<(), ApiError> {
        Ok(())
    }

    fn effort(&self, texts: &[Arc<str>]) -> Effort;

    /// Adds one result for each text.
    async fn decide(&self, subject: Subject<'_>, results: &mut Results) -> Result<(), ApiError>;

    /// Reads a labelled case's answer, however a spreadsheet or a script would have spelled it.
    fn expected(&self, value: &Value) -> Option<Expected>;
}

#[derive(serde::Serialize, schemars::JsonSchema)]
struct Place {
    /// In code points. Null without a span, and on an image or a PDF.
    start: Option<usize>,
    end: Option<usize>,
    /// Only on a PDF. The page on which the span starts, from 1, or null.
    #[serde(skip_serializing_if = "Option::is_none")]
    page: Option<Option<usize>>,
}

impl Subject<'_> {
    fn is_image(&self) -> bool {
        matches!(self.origin, Origin::Image)
    }

    /// Offsets into the text of a file would point into what the caller never saw.
    fn place(&self, span: Option<std::ops::Range<usize>>) -> Place {
        let mut place = Place { start: None, end: None, page: None };
        match self.origin {
            Origin::Text => (place.start, place.end) = span.map(|it| (it.start, it.end)).unzip(),
            Origin::Image => {}
            Origin::Pdf(page_ends) => {
                let index = span.map(|span| page_ends.partition_point(|end| *end <= span.start));
                place.page = Some(index.filter(|it| *it < page_ends.len()).map(|it| it + 1));
            }
        }
        place
    }
}
