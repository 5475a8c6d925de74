//! One request's way in: each capability as a typed call to the cascade.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use weirgate_media::pdf::PdfFile;
use weirgate_media::{Printed, Recording};
use weirgate_perceive::{Image, Pdf, SpeechHints, Transcript};
use weirgate_slots::{Progress, Tenant, Turns};

use crate::cascade::{Cascade, Standings};
use crate::doubts::Doubts;
use crate::learning::{Assessment, Embedding, Example, Learnt};
use crate::profile::sections::{Calling, CallingPrompts};
use crate::scores::Observation;
use crate::tasks::{
    Answer, Entity, Extraction, Field, Framing, Hints, Label, Level, Node, Outcome, Posed, Task,
    Verification,
};
use crate::tiers::Means;
use crate::{DecideError, Distribution};

const UNSUITED: DecideError = DecideError::EngineFailed("a tier's answer does not suit its task");

/// One request. Dropping it withdraws whatever work it still has queued.
pub struct Inquiry<'cascade> {
    cascade: &'cascade Cascade,
    turns: Arc<Turns<'cascade>>,
    image_url: Option<String>,
    doubts: Doubts,
    standings: Standings,
    observations: Option<Mutex<Vec<Observation>>>,
}

/// A function that takes one variant's value out of an [`Outcome`].
macro_rules! outcome {
    ($variant:ident) => {
        |outcome| if let Outcome::$variant(value) = outcome { Some(value) } else { None }
    };
}

impl<'cascade> Inquiry<'cascade> {
    pub fn new(cascade: &'cascade Cascade, tenant: impl Into<Tenant>) -> Self {
        Self {
            cascade,
            turns: cascade.turns(tenant).into(),
            image_url: None,
            doubts: Doubts::default(),
            standings: cascade.new_standings(),
            observations: None,
        }
    }

    /// It then keeps the raw scores of its choices, for fitting a profile.
    pub fn observed(self) -> Self {
        Self { observations: Some(Mutex::default()), ..self }
    }

    pub fn into_observations(self) -> Vec<Observation> {
        self.observations.unwrap_or_default().into_inner()
    }

    pub fn turns(&self) -> Arc<Turns<'cascade>> {
        Arc::clone(&self.turns)
    }

    pub fn progress(&self) -> &Arc<Progress> {
        &self.turns.progress
    }

    pub fn calling_profile(&self) -> &Calling {
        &self.cascade.profile.calling
    }

    pub fn calling_prompts(&self) -> &CallingPrompts {
        &self.cascade.profile.calling_prompts
    }

    /// The time that the request's model calls have taken, summed.
    pub fn inference_time(&self) -> Duration {
        self.turns.inference_time()
    }

    pub fn slot_wait_time(&self) -> Duration {
        self.turns.wait_time()
    }

    /// The names of the tiers whose answers stood, in the cascade's order.
    pub fn decided_by(&self) -> Vec<&'static str> {
        self.cascade.names_of_deciding(&self.standings)
    }

    /// The text to decide for an image and the caller's words beside it, which may be empty. A tier
    /// that sees images is shown the image itself in every later decision.
    pub async fn look_at(&mut self, image: &Image, words: &str) -> Result<Arc<str>, DecideError> {
        let senses = self.cascade.models();
        let audience = self.cascade.audience();
        let seen = weirgate_perceive::look_at(&self.turns, senses, image, words, audience).await?;
        self.image_url = seen.data_url;
        self.doubts = Doubts(seen.doubts);
        Ok(seen.text)
    }

    pub async fn open_pdf(&self, file: &PdfFile) -> Result<Pdf, DecideError> {
        Ok(Pdf::open(&self.turns, &self.cascade.pdf_reader, file).await?)
    }

    pub async fn read_pdf(&self, pdf: &Pdf) -> Result<Vec<Printed>, DecideError> {
        Ok(pdf.pages(&self.turns).await?)
    }

    /// Returns the text to decide. Later answers that rest on its doubtful words are less probable.
    pub fn rely_on(&mut self, printed: Printed) -> Arc<str> {
        self.doubts = Doubts(printed.doubts);
        printed.text.into()
    }

    /// Whether `words` of the decided text may have been misread.
    pub fn doubts(&self, text: &str, words: &str) -> bool {
        self.doubts.confidence_in_words(text, words) < 1.0
    }

    pub async fn transcribe(
        &self,
        recording: &Recording,
        hints: &SpeechHints,
    ) -> Result<Transcript, DecideError> {
        let senses = self.cascade.models();
        Ok(weirgate_perceive::transcribe(&self.turns, senses, recording, hints).await?)
    }

    fn means(&self) -> Means<'_> {
        Means {
            turns: &self.turns,
            models: self.cascade.models(),
            profile: &self.cascade.profile,
            multilingual_profile: &self.cascade.multilingual_profile,
            image_url: self.image_url.as_deref(),
            observations: self.observations.as_ref(),
        }
    }

    pub async fn embed_examples(&self, texts: &[Arc<str>]) -> Result<Vec<Embedding>, DecideError> {
        self.cascade.learnt.embed(self.means(), texts).await
    }

    /// A classifier to keep. There is an embedding for each example.
    pub async fn learn(
        &self,
        labels: &[Label],
        examples: &[Example],
        embeddings: &[Embedding],
    ) -> Result<(Learnt, Assessment), DecideError> {
        let task = Task::Classify { texts: &[], labels, framing: &Framing::default() };
        self.cascade.learnt.learn(self.means(), task, examples, embeddings).await
    }

    async fn decide<T>(
        &self,
        task: Task<'_>,
        value_of: fn(Outcome) -> Option<T>,
    ) -> Result<Vec<T>, DecideError> {
        // No text was read from an image that only an engine was meant to see.
        let is_unread = self.image_url.is_some() && !self.cascade.audience().needs_text;
        if is_unread && task.teaching().is_some() {
            return Err(DecideError::CannotLearn);
        }
        let mut outcomes =
            self.cascade.decide(self.means(), &[task.into()], |_| {}, &self.standings).await?;
        outcomes.iter_mut().for_each(|outcome| self.doubts.lower(task, outcome));
        outcomes.into_iter().map(value_of).collect::<Option<_>>().ok_or(UNSUITED)
    }

    async fn decide_one<T>(
        &self,
        task: Task<'_>,
        value_of: fn(Outcome) -> Option<T>,
    ) -> Result<T, DecideError> {
        self.decide(task, value_of).await?.pop().ok_or(UNSUITED)
    }

    /// An outcome for each of several questions about one state, which a decision server gets in
    /// one call. `begin` is told the index of each as work on it starts.
    pub async fn questionnaire(
        &self,
        questions: &[Posed<'_>],
        begin: impl Fn(usize),
    ) -> Result<Vec<Outcome>, DecideError> {
        self.cascade.decide(self.means(), questions, begin, &self.standings).await
    }

    /// For each text, the probability of each statement.
    pub async fn yes_no(
        &self,
        texts: &[Arc<str>],
        statements: &[String],
        hints: &Hints,
    ) -> Result<Vec<Vec<f64>>, DecideError> {
        let task = Task::YesNo { texts, statements, hints };
        let all = self.decide(task, outcome!(YesNo)).await?;
        Ok(all.chunks(statements.len()).map(<[f64]>::to_vec).collect())
    }

    /// For each text, the probability of each label.
    pub async fn classify(
        &self,
        texts: &[Arc<str>],
        labels: &[Label],
        framing: &Framing,
    ) -> Result<Vec<Distribution>, DecideError> {
        let task = Task::Classify { texts, labels, framing };
        self.decide(task, outcome!(Choice)).await
    }

    /// For each text, the levels from the top of `tree` down to a leaf.
    pub async fn classify_tree<'tree>(
        &self,
        texts: &[Arc<str>],
        tree: &'tree [Node],
        framing: &Framing,
    ) -> Result<Vec<Vec<Level<'tree>>>, DecideError> {
        let task = Task::ClassifyTree { texts, tree, framing };
        let walks = self.decide(task, outcome!(Walk)).await?;
        Ok(walks.into_iter().map(|walk| Level::along(tree, walk)).collect())
    }

    /// For each text, the probability of each level of `scale`.
    pub async fn rate(
        &self,
        texts: &[Arc<str>],
        scale: &[String],
        framing: &Framing,
    ) -> Result<Vec<Distribution>, DecideError> {
        let task = Task::Rate { texts, scale, framing };
        self.decide(task, outcome!(Choice)).await
    }

    /// For each question, a verbatim span of `text`, or `None` if the text does not say.
    pub async fn answer(
        &self,
        text: &Arc<str>,
        questions: &[String],
    ) -> Result<Vec<Option<Answer>>, DecideError> {
        let task = Task::Answer { text, questions };
        self.decide(task, outcome!(Answer)).await
    }

    /// Every mention, in order.
    pub async fn entities(
        &self,
        text: &Arc<str>,
        types: &[Label],
    ) -> Result<Vec<Entity>, DecideError> {
        let task = Task::Entities { text, types };
        self.decide_one(task, outcome!(Entities)).await
    }

    pub async fn extract(
        &self,
        text: &Arc<str>,
        fields: &[Field],
    ) -> Result<Extraction, DecideError> {
        let task = Task::Extract { text, fields };
        self.decide_one(task, outcome!(Extraction)).await
    }

    pub async fn verify(
        &self,
        text: &Arc<str>,
        field: &Label,
        value: &str,
    ) -> Result<Verification, DecideError> {
        let task = Task::Verify { text, field, value };
        self.decide_one(task, outcome!(Verification)).await
    }
}
