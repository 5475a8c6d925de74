//! The tiers in their order, and the passing of questions down them.

use std::ops::Range;
use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;
use weirgate_media::pdf::PdfReader;
use weirgate_perceive::Audience;
use weirgate_slots::{Slots, Tenant, Turns};

use crate::DecideError;
use crate::learning::METHOD_VERSION;
use crate::models::{Group, Models, Stage};
use crate::profile::{Calibration, Profile};
use crate::tasks::{Outcome, Posed, Task, Verdict};
use crate::tiers::{LearntTier, Means, Tier};

/// One request's single questions to a tier at a time.
const CONCURRENT_QUESTIONS: usize = 4;

struct Step {
    tier: Arc<dyn Tier>,
    /// An earlier tier's verdict is put to this one if its confidence is below this.
    asked_below: f64,
}

impl Step {
    /// The operator's engine is for those who have paid.
    fn takes(&self, means: Means<'_>, task: Task<'_>) -> bool {
        self.tier.takes(task) && !(self.tier.is_engine() && means.turns.tenant.is_on_trial)
    }

    fn is_open(&self, held: &Held) -> bool {
        held.as_ref().is_none_or(|(_, verdict)| verdict.confidence < self.asked_below)
    }
}

/// Everything that takes a server's decisions.
pub struct Cascade {
    slots: Slots,
    pub(crate) profile: Profile,
    pub(crate) multilingual_profile: Profile,
    models: Models,
    /// The first step.
    pub(crate) learnt: Arc<LearntTier>,
    learning_identity: String,
    steps: Vec<Step>,
    pub(crate) pdf_reader: PdfReader,
}

/// What each tier has done for one request.
pub(crate) struct Standings(Mutex<Vec<Standing>>);

#[derive(Clone, Copy, Default)]
struct Standing {
    has_decided: bool,
    /// The request's other questions then do not wait for it again.
    has_failed: bool,
}

/// A question's latest verdict, and the index of the step that gave it.
type Held = Option<(usize, Verdict)>;

impl Cascade {
    /// It has only the tier for tasks that bring examples.
    pub fn new(slots: Slots, models: Models, calibration: &Calibration) -> Self {
        let (profile, pdf_reader) = (calibration.profile.clone(), PdfReader::of_this_program());
        let learnt = Arc::new(LearntTier::default());
        let steps = vec![Step { tier: learnt.clone(), asked_below: 0.0 }];
        let learning_identity = format!("{METHOD_VERSION} {}", calibration.encoders());
        let multilingual_profile = calibration.multilingual_profile.clone();
        Self {
            slots,
            models,
            profile,
            multilingual_profile,
            learnt,
            learning_identity,
            steps,
            pdf_reader,
        }
    }

    /// Embeddings and heads that were made under another identity are void.
    pub fn learning_identity(&self) -> &str {
        &self.learning_identity
    }

    /// For a process that cannot be started again as a reader of PDFs.
    pub fn reading_pdfs_with(self, pdf_reader: PdfReader) -> Self {
        Self { pdf_reader, ..self }
    }

    /// Adds a tier, which gets the questions that have no verdict yet, or one whose confidence is
    /// below `asked_below`.
    pub fn then(mut self, tier: impl Tier + 'static, asked_below: f64) -> Self {
        self.steps.push(Step { tier: Arc::new(tier), asked_below });
        self
    }

    pub fn models(&self) -> &Models {
        &self.models
    }

    fn tiers(&self) -> impl Iterator<Item = &dyn Tier> {
        self.steps.iter().map(|step| &*step.tier)
    }

    /// The models that its tiers need, of those that load at `stage`.
    pub fn model_groups(&self, stage: Stage) -> Vec<Group> {
        let needed = self.tiers().flat_map(Tier::model_groups).copied();
        needed.filter(|group| group.stage() == stage).collect()
    }

    /// Whether it can classify. Other models may still be loading.
    pub fn is_ready(&self) -> bool {
        self.model_groups(Stage::BeforeReady).into_iter().all(|it| self.models.is_loaded(it))
    }

    /// For work that needs no model, such as parsing a request.
    pub fn turns(&self, tenant: impl Into<Tenant>) -> Turns<'_> {
        self.slots.enter(tenant)
    }

    pub fn busy_slots(&self) -> usize {
        self.slots.busy()
    }

    /// Of the tiers for tasks without examples.
    pub(crate) fn audience(&self) -> Audience {
        Audience {
            needs_text: !self.tiers().skip(1).all(Tier::sees_images),
            sees_images: self.tiers().any(Tier::sees_images),
        }
    }

    pub(crate) fn new_standings(&self) -> Standings {
        Standings(Mutex::new(vec![Standing::default(); self.steps.len()]))
    }

    pub(crate) fn names_of_deciding(&self, standings: &Standings) -> Vec<&'static str> {
        let standings = standings.0.lock();
        let deciding = self.tiers().zip(&*standings).filter(|(_, it)| it.has_decided);
        deciding.map(|(tier, _)| tier.name()).collect()
    }

    /// An outcome for each question of each task. A tier's failure fails the request only if a
    /// question that it was asked has no earlier verdict to fall back on. `begin` is told the index
    /// of each task as work on it starts.
    pub(crate) async fn decide(
        &self,
        means: Means<'_>,
        tasks: &[Posed<'_>],
        begin: impl Fn(usize),
        standings: &Standings,
    ) -> Result<Vec<Outcome>, DecideError> {
        let unanswered = |posed: &Posed| (0..posed.task.question_count()).map(|_| None).collect();
        let mut held: Vec<Vec<Held>> = tasks.iter().map(unanswered).collect();
        let gathering = self.tiers().position(Tier::gathers_questions);
        let end = self.steps.len();
        for (index, (posed, held)) in tasks.iter().zip(&mut held).enumerate() {
            begin(index);
            self.pass_down(0..gathering.unwrap_or(end), means, posed.task, held, standings).await?;
        }
        if let Some(index) = gathering {
            self.gather(index, means, tasks, &mut held, standings).await?;
            for (posed, held) in tasks.iter().zip(&mut held) {
                self.pass_down(index + 1..end, means, posed.task, held, standings).await?;
            }
        }
        let settle = |held: Held| {
            let is_on_trial = means.turns.tenant.is_on_trial;
            let untaken =
                if is_on_trial { DecideError::NeedsPayment } else { DecideError::Untaken };
            let (index, verdict) = held.ok_or(untaken)?;
            standings.0.lock()[index].has_decided = true;
            Ok(verdict.outcome)
        };
        held.into_iter().flatten().map(settle).collect()
    }

    async fn pass_down(
        &self,
        steps: Range<usize>,
        means: Means<'_>,
        task: Task<'_>,
        held: &mut [Held],
        standings: &Standings,
    ) -> Result<(), DecideError> {
        for index in steps {
            let step = &self.steps[index];
            if !step.takes(means, task) {
                continue;
            }
            let is_open = |held: &Held| step.is_open(held);
            let single_tokens = step.tier.tokens_per_single_question();
            if let Some(tokens) = single_tokens.filter(|_| held.iter().all(Option::is_none)) {
                means.turns.progress.expect(held.len() * tokens);
            }
            let mut asking = Vec::new();
            if single_tokens.is_none() && held.iter().all(is_open) {
                asking.push(self.ask(
                    index,
                    step.tier.decide(means, task),
                    held.iter_mut().collect(),
                    standings,
                ));
            } else {
                for (at, one) in held.iter_mut().enumerate().filter(|(_, it)| is_open(it)) {
                    let deciding = step.tier.decide(means, task.only(at));
                    asking.push(self.ask(index, deciding, vec![one], standings));
                }
            }
            stream::iter(asking).buffered(CONCURRENT_QUESTIONS).try_collect::<()>().await?;
        }
        Ok(())
    }

    /// Asks a step once for each text, with all the open questions about it.
    async fn gather(
        &self,
        index: usize,
        means: Means<'_>,
        tasks: &[Posed<'_>],
        held: &mut [Vec<Held>],
        standings: &Standings,
    ) -> Result<(), DecideError> {
        let step = &self.steps[index];
        let mut by_text: Vec<(Vec<Posed>, Vec<&mut Held>)> = Vec::new();
        for (posed, held) in tasks.iter().zip(held).filter(|(it, _)| step.takes(means, it.task)) {
            for (at, one) in held.iter_mut().enumerate().filter(|(_, it)| step.is_open(it)) {
                let single = Posed { task: posed.task.only(at), ..*posed };
                let text = single.task.judged_text();
                match by_text.last_mut().filter(|(last, _)| last[0].task.judged_text() == text) {
                    Some((questions, held)) => {
                        questions.push(single);
                        held.push(one);
                    }
                    None => by_text.push((vec![single], vec![one])),
                }
            }
        }
        let mut asking = Vec::new();
        for (questions, held) in by_text {
            let deciding = async move { step.tier.decide_together(means, &questions).await };
            asking.push(self.ask(index, deciding, held, standings));
        }
        stream::iter(asking).buffered(CONCURRENT_QUESTIONS).try_collect().await
    }

    /// `deciding` gives the step's verdicts for `held`, and is not started if it has just failed.
    async fn ask(
        &self,
        index: usize,
        deciding: impl Future<Output = Result<Vec<Verdict>, DecideError>>,
        held: Vec<&mut Held>,
        standings: &Standings,
    ) -> Result<(), DecideError> {
        let tier = &self.steps[index].tier;
        let can_fall_back = held.iter().all(|held| held.is_some());
        if can_fall_back && standings.0.lock()[index].has_failed {
            return Ok(());
        }
        match deciding.await {
            Ok(verdicts) => {
                held.into_iter().zip(verdicts).for_each(|(held, new)| *held = Some((index, new)));
            }
            Err(error) if can_fall_back => {
                let name = tier.name();
                tracing::warn!("a built-in answer stands, since the {name} gave none: {error}");
                standings.0.lock()[index].has_failed = true;
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }
}
