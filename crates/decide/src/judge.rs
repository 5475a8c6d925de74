//! Who takes a request's decisions: the built-in models, an engine, or the engine where the
//! built-in models are unsure.

use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;

use crate::consultation::{CALL_TOKENS, CONCURRENT_CALLS, Consultation};
use crate::slots::Turns;
use crate::{
    Answer, DecideError, Decider, Distribution, Entity, Extraction, Field, Hints, Label, Level,
    Node, Progress, Session, Verification,
};

/// A conversation moves on, so its last turn counts for more than the whole.
const LAST_TURN_WEIGHT: f64 = 2.0 / 3.0;

/// One request. Dropping it withdraws whatever work it still has queued.
pub struct Judge<'decider> {
    pub(crate) decider: &'decider Decider,
    pub(crate) turns: Arc<Turns<'decider>>,
    pub(crate) image_url: Option<String>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    deciders: Deciders,
    /// The request's other answers then do not wait for it again.
    has_engine_failed: bool,
}

/// How many of a request's answers each one gave.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Deciders {
    pub builtin: usize,
    pub engine: usize,
}

/// What a questionnaire knows about a choice or a score beside its options.
#[derive(Clone, Debug, Default)]
pub struct Framing {
    /// Only an engine reads them.
    pub instructions: Option<String>,
    /// Set if the text is a transcript.
    pub last_turn: Option<Arc<str>>,
}

impl Decider {
    pub fn judge(&self, organization: u64) -> Judge<'_> {
        Judge {
            decider: self,
            turns: self.slots.enter(organization).into(),
            image_url: None,
            state: Mutex::default(),
        }
    }
}

fn confidence_of_yes(probability: f64) -> f64 {
    Distribution::from_weights(vec![probability, 1.0 - probability]).confidence()
}

fn least(probabilities: impl Iterator<Item = f64>) -> f64 {
    probabilities.fold(1.0, f64::min)
}

impl<'decider> Judge<'decider> {
    pub fn turns(&self) -> Arc<Turns<'decider>> {
        Arc::clone(&self.turns)
    }

    pub fn progress(&self) -> &Arc<Progress> {
        &self.turns.progress
    }

    /// The time that the request's model calls have taken, summed.
    pub fn inference_time(&self) -> Duration {
        self.turns.inference_time()
    }

    pub fn slot_wait_time(&self) -> Duration {
        self.turns.wait_time()
    }

    pub fn deciders(&self) -> Deciders {
        self.state.lock().deciders
    }

    fn builtin(&self) -> Result<Session<'_>, DecideError> {
        self.decider.session_on(Arc::clone(&self.turns))
    }

    /// `builtin` gives all `count` answers at once, and `consult` the one at an index.
    async fn decide<'a, T, Consulting: Future<Output = Result<T, DecideError>>>(
        &'a self,
        count: usize,
        builtin: impl Future<Output = Result<Vec<T>, DecideError>>,
        confidence: impl Fn(&T) -> f64,
        consult: impl Fn(Consultation<'a>, usize) -> Consulting,
    ) -> Result<Vec<T>, DecideError> {
        let own: Vec<Option<T>> = match self.decider.needs_networks() {
            true => builtin.await?.into_iter().map(Some).collect(),
            false => {
                self.turns.progress.expect(count * CALL_TOKENS);
                (0..count).map(|_| None).collect()
            }
        };
        let settled = own.into_iter().enumerate().map(|(index, own)| {
            let is_unsure = |below| own.as_ref().is_some_and(|answer| confidence(answer) < below);
            let advisor = self
                .decider
                .advisor
                .as_ref()
                .filter(|advisor| advisor.escalate_below.is_none_or(is_unsure));
            let consultation = advisor.map(|advisor| Consultation {
                advisor,
                turns: &self.turns,
                image_url: self.image_url.as_deref(),
            });
            self.settle(
                own,
                consultation.map(|consultation| Box::pin(consult(consultation, index))),
            )
        });
        let settled: Vec<_> = settled.collect();
        stream::iter(settled).buffered(CONCURRENT_CALLS).try_collect().await
    }

    async fn settle<T>(
        &self,
        own: Option<T>,
        consulting: Option<impl Future<Output = Result<T, DecideError>>>,
    ) -> Result<T, DecideError> {
        if let Some(consulting) = consulting.filter(|_| !self.state.lock().has_engine_failed) {
            match consulting.await {
                Ok(answer) => {
                    self.state.lock().deciders.engine += 1;
                    return Ok(answer);
                }
                Err(error) if own.is_none() => return Err(error),
                Err(error) => {
                    tracing::warn!("a built-in answer stands, since the engine gave none: {error}");
                    self.state.lock().has_engine_failed = true;
                }
            }
        }
        self.state.lock().deciders.builtin += 1;
        own.ok_or(DecideError::ModelUnavailable)
    }

    async fn decide_one<'a, T, Consulting: Future<Output = Result<T, DecideError>>>(
        &'a self,
        builtin: impl Future<Output = Result<T, DecideError>>,
        confidence: impl Fn(&T) -> f64,
        consult: impl Fn(Consultation<'a>) -> Consulting,
    ) -> Result<T, DecideError> {
        let builtin = async { Ok(vec![builtin.await?]) };
        Ok(self.decide(1, builtin, confidence, |engine, _| consult(engine)).await?.remove(0))
    }

    /// For each text, the probability of each statement.
    pub async fn yes_no(
        &self,
        texts: &[Arc<str>],
        statements: &[String],
        hints: &Hints,
    ) -> Result<Vec<Vec<f64>>, DecideError> {
        let builtin =
            async { Ok(self.builtin()?.yes_no(texts, statements, hints).await?.concat()) };
        let each = statements.len();
        let decided = self.decide(
            texts.len() * each,
            builtin,
            |yes| confidence_of_yes(*yes),
            |engine, at| engine.yes_no(&texts[at / each], &statements[at % each], hints),
        );
        Ok(decided.await?.chunks(each).map(<[f64]>::to_vec).collect())
    }

    /// For each text, the probability of each label.
    pub async fn classify(
        &self,
        texts: &[Arc<str>],
        labels: &[Label],
        framing: &Framing,
    ) -> Result<Vec<Distribution>, DecideError> {
        let builtin = async {
            let session = self.builtin()?;
            let wholes = session.classify(texts, labels).await?;
            let Some(last_turn) = &framing.last_turn else { return Ok(wholes) };
            let latest = session.classify(std::slice::from_ref(last_turn), labels).await?.remove(0);
            Ok(wholes.iter().map(|whole| whole.blended(&latest, LAST_TURN_WEIGHT)).collect())
        };
        let instructions = framing.instructions.as_deref();
        self.decide(texts.len(), builtin, Distribution::confidence, |engine, at| {
            engine.classify(&texts[at], labels.iter().collect(), instructions)
        })
        .await
    }

    /// For each text, the levels from the top of `tree` down to a leaf.
    pub async fn classify_tree<'tree>(
        &self,
        texts: &[Arc<str>],
        tree: &'tree [Node],
    ) -> Result<Vec<Vec<Level<'tree>>>, DecideError> {
        let builtin = async { self.builtin()?.classify_tree(texts, tree).await };
        let confidence = |levels: &Vec<Level>| {
            levels.iter().map(|level| level.distribution.confidence()).product()
        };
        self.decide(texts.len(), builtin, confidence, |engine, at| {
            engine.classify_tree(&texts[at], tree)
        })
        .await
    }

    /// For each text, the probability of each level of `scale`.
    pub async fn rate(
        &self,
        texts: &[Arc<str>],
        scale: &[String],
        framing: &Framing,
    ) -> Result<Vec<Distribution>, DecideError> {
        let builtin = async { self.builtin()?.rate(texts, scale).await };
        let instructions = framing.instructions.as_deref();
        self.decide(texts.len(), builtin, Distribution::confidence, |engine, at| {
            engine.rate(&texts[at], scale, instructions)
        })
        .await
    }

    /// For each question, a verbatim span of `text`, or `None` if the text does not say.
    pub async fn answer(
        &self,
        text: &Arc<str>,
        questions: &[String],
    ) -> Result<Vec<Option<Answer>>, DecideError> {
        let builtin = async { self.builtin()?.answer(text, questions).await };
        let confidence =
            |answer: &Option<Answer>| answer.as_ref().map_or(0.0, |answer| answer.probability);
        self.decide(questions.len(), builtin, confidence, |engine, at| {
            engine.answer(text, &questions[at])
        })
        .await
    }

    pub async fn entities(
        &self,
        text: &Arc<str>,
        types: &[Label],
    ) -> Result<Vec<Entity>, DecideError> {
        let builtin = async { self.builtin()?.entities(text, types).await };
        let confidence = |found: &Vec<Entity>| least(found.iter().map(|entity| entity.probability));
        self.decide_one(builtin, confidence, |engine| engine.entities(text, types)).await
    }

    pub async fn extract(
        &self,
        text: &Arc<str>,
        fields: &[Field],
    ) -> Result<Extraction, DecideError> {
        let builtin = async { self.builtin()?.extract(text, fields).await };
        let confidence =
            |filled: &Extraction| least(filled.evidence.iter().map(|field| field.probability));
        self.decide_one(builtin, confidence, |engine| engine.extract(text, fields)).await
    }

    pub async fn verify(
        &self,
        text: &Arc<str>,
        field: &Label,
        value: &str,
    ) -> Result<Verification, DecideError> {
        let builtin = async { self.builtin()?.verify(text, field, value).await };
        let confidence = |read: &Verification| {
            if read.found.is_empty() { 0.0 } else { confidence_of_yes(read.probability) }
        };
        self.decide_one(builtin, confidence, |engine| engine.verify(text, field, value)).await
    }
}
