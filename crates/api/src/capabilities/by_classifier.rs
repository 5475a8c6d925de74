//! `classify` with the name of a stored classifier in place of its labels.

use std::sync::Arc;

use serde_json::Value;
use weirgate_decide::{Framing, Teaching};

use super::labels::Choice;
use super::results::Results;
use super::{Subject, Task};
use crate::checker::Checker;
use crate::effort::Effort;
use crate::limits::PHRASE;
use crate::request::LoadedClassifier;
use crate::schemas::{Property, string};
use crate::{ApiError, Expected};

pub struct ByClassifier {
    name: String,
    /// Set before the request is priced.
    loaded: Option<Arc<LoadedClassifier>>,
}

impl ByClassifier {
    pub fn property() -> Property {
        ("classifier?", string(PHRASE), "A stored classifier's name, in place of `labels`.")
    }

    pub fn parse(checker: &mut Checker) -> Option<Self> {
        let name = checker.optional_string("classifier", PHRASE)?.to_owned();
        checker.require(
            checker.field("labels").or(checker.field("examples")).is_none(),
            "send classifier in place of labels and examples, not with them",
        );
        Some(Self { name, loaded: None })
    }
}

#[async_trait::async_trait]
impl Task for ByClassifier {
    fn classifier_name(&self) -> Option<&str> {
        Some(&self.name)
    }

    fn use_classifier(&mut self, loaded: Arc<LoadedClassifier>) {
        self.loaded = Some(loaded);
    }

    fn effort(&self, texts: &[Arc<str>]) -> Effort {
        Effort::classify(texts, self.loaded.as_ref().map_or(&[], |loaded| &loaded.labels))
    }

    async fn decide(&self, subject: Subject<'_>, results: &mut Results) -> Result<(), ApiError> {
        let LoadedClassifier { labels, learnt, .. } =
            self.loaded.as_deref().ok_or(ApiError::Internal)?;
        let teaching = Some(Teaching::Learnt(Arc::clone(learnt)));
        let framing = Framing { teaching, ..Framing::default() };
        let decided = subject.inquiry.classify(subject.texts, labels, &framing).await?;
        results.extend(decided.iter().map(|scores| Choice::new(labels.iter(), scores)))
    }

    /// A case is read before its classifier is, so any name may be right.
    fn expected(&self, value: &Value) -> Option<Expected> {
        Expected::label(vec![value.as_str()?], value)
    }
}
