//! A request that teaches a classifier, on its way through the meter.

use std::sync::Arc;

use weirgate_accounts::{Caller, ClassifierChange, Key};
use weirgate_decide::Progress;
use weirgate_meter::{Call, Counts, Offer, Price, Served, Ticket, tenant_of};

use super::example_set::ExampleSet;
use super::learning::{EXAMPLE_MEMORY_BYTES, KnownEmbeddings};
use super::report::Report;
use super::upload::{LessonBody, Upload};
use super::workbench::Addition;
use super::{Classifiers, NAME_LENGTH, check_model};
use crate::ApiError;
use crate::request::Bill;

#[derive(Clone, Copy)]
pub enum LessonKind {
    /// Makes the classifier, or replaces it whole.
    Replace,
    Add,
}

/// It is ready for the meter.
pub struct Lesson {
    classifiers: Arc<Classifiers>,
    key: Arc<Key>,
    name: String,
    tokens: u64,
    content: Content,
}

enum Content {
    Whole(ExampleSet),
    Addition(Upload),
}

pub struct Taught {
    pub report: Report,
    pub input_tokens: u64,
}

/// A name stands in paths and in shell commands as it is.
fn check_name(name: &str) -> Result<(), ApiError> {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric();
    if NAME_LENGTH.contains(&name.len())
        && name.starts_with(is_plain)
        && name.chars().all(|letter| is_plain(letter) || "._-".contains(letter))
    {
        return Ok(());
    }
    Err(ApiError::InvalidRequest(format!(
        "name: expected up to {} of a-z, A-Z, 0-9, \".\", \"_\" and \"-\", with a letter or a \
         digit first",
        NAME_LENGTH.end()
    )))
}

impl Classifiers {
    /// Refuses at once what the body, the name or the store's list shows to be in vain.
    pub async fn lesson(
        self: &Arc<Self>,
        caller: &Caller,
        name: &str,
        kind: LessonKind,
        body: LessonBody<'_>,
    ) -> Result<Lesson, ApiError> {
        check_model(caller)?;
        let (organization, key, name) = (caller.organization.id, &caller.key, name.to_owned());
        match kind {
            LessonKind::Replace => {
                check_name(&name)?;
                let change = ClassifierChange::Replace { key: Arc::clone(key), name: name.clone() };
                change.check(&self.accounts.classifiers(organization).await?, 0, self.quota)?;
            }
            LessonKind::Add => {
                self.accounts.classifier(organization, &name).await?.check_open_to(key)?;
            }
        }
        let parsing = async {
            let upload = body.parse()?;
            let mut set = ExampleSet::default();
            match kind {
                LessonKind::Replace => {
                    set.add(&upload).map(|()| (upload.tokens, Content::Whole(set)))
                }
                LessonKind::Add => Ok((upload.tokens, Content::Addition(upload))),
            }
        };
        let (tokens, content) =
            self.cascade.turns(tenant_of(&caller.organization)).at_desk(parsing).await??;
        Ok(Lesson { classifiers: Arc::clone(self), key: Arc::clone(key), name, tokens, content })
    }

    async fn replace(
        &self,
        change: ClassifierChange,
        set: ExampleSet,
        progress: &Progress,
    ) -> Result<Report, ApiError> {
        let bytes = set.examples.iter().map(|it| 2 * it.text.len() + EXAMPLE_MEMORY_BYTES).sum();
        let _memory = self.memory.make_room(self.tenant(change.target().0).await?, bytes).await?;
        let reach = |share| progress.reach(share);
        let learned = self.learn(change, set, &mut KnownEmbeddings::new(), reach).await?;
        // A replacement has no base that could be outdated.
        learned.map(|learned| learned.report).ok_or(ApiError::Internal)
    }
}

impl Call for Lesson {
    type Reply = Taught;
    type Error = ApiError;

    fn price(&self, offer: &Offer) -> Price {
        Bill::of_decision(1, self.tokens, None).price(offer)
    }

    async fn run(self, ticket: &mut Ticket) -> Result<Served<Taught>, ApiError> {
        let Self { classifiers, key, name, tokens, content } = self;
        let progress = Arc::new(Progress::default());
        let done = Arc::clone(&progress);
        ticket.charge_if_left(move || done.share());
        let report = match content {
            Content::Whole(set) => {
                classifiers.replace(ClassifierChange::Replace { key, name }, set, &progress).await?
            }
            Content::Addition(upload) => {
                let addition = Addition { key, upload, progress, outcome: None.into() };
                classifiers.add(&name, addition.into()).await?
            }
        };
        let reply = Taught { report, input_tokens: tokens };
        Ok(Served::Whole { reply, used: Counts::of_input(tokens) })
    }
}
