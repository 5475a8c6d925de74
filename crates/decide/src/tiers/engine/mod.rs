//! The tier of a generative model.
//!
//! Every answer is JSON that a schema constrains. Probabilities come from the log-probabilities of
//! its tokens, and a span counts only if the text holds it.

mod chat;
mod choices;
mod excerpts;
mod extraction;
mod reply;
mod room;
mod spans;

use std::sync::Arc;
use std::time::Duration;

use self::chat::{CALL_TOKENS, Chat};
pub use self::chat::{ChatEngine, await_engine};
use super::{Means, Tier};
use crate::DecideError;
use crate::profile::sections::Shapes;
use crate::tasks::{Outcome, Task, Verdict};

pub struct EngineTier {
    pub engine: Arc<dyn ChatEngine>,
    pub has_vision: bool,
    /// For one call.
    pub timeout: Duration,
}

impl EngineTier {
    pub const NAME: &str = "engine";
}

#[async_trait::async_trait]
impl Tier for EngineTier {
    fn name(&self) -> &'static str {
        Self::NAME
    }

    fn is_engine(&self) -> bool {
        true
    }

    /// It would overrule examples that it has not seen.
    fn takes(&self, task: Task<'_>) -> bool {
        task.teaching().is_none()
    }

    async fn decide(&self, means: Means<'_>, task: Task<'_>) -> Result<Vec<Verdict>, DecideError> {
        let chat = Chat {
            engine: &*self.engine,
            timeout: self.timeout,
            turns: means.turns,
            prompts: &means.profile.engine,
            image_url: means.image_url.filter(|_| self.has_vision),
        };
        let mut verdicts = Vec::new();
        for index in 0..task.question_count() {
            verdicts
                .push(decide_single(chat, task.only(index), &means.profile.shapes).await?.into());
        }
        Ok(verdicts)
    }

    fn tokens_per_single_question(&self) -> Option<usize> {
        Some(CALL_TOKENS)
    }

    fn sees_images(&self) -> bool {
        self.has_vision
    }
}

async fn decide_single(
    chat: Chat<'_>,
    task: Task<'_>,
    shapes: &Shapes,
) -> Result<Outcome, DecideError> {
    Ok(match task {
        Task::YesNo { texts, statements, hints } => {
            Outcome::YesNo(choices::yes_no(chat, &texts[0], &statements[0], hints).await?)
        }
        Task::Classify { texts, labels, framing } => {
            let instructions = framing.instructions.as_deref();
            Outcome::Choice(choices::classify(chat, &texts[0], labels, instructions).await?)
        }
        Task::ClassifyTree { texts, tree, .. } => {
            Outcome::Walk(choices::classify_tree(chat, &texts[0], tree).await?)
        }
        Task::Rate { texts, scale, framing } => {
            let instructions = framing.instructions.as_deref();
            Outcome::Choice(choices::rate(chat, &texts[0], scale, instructions).await?)
        }
        Task::Answer { text, questions } => {
            Outcome::Answer(spans::answer(chat, text, &questions[0]).await?)
        }
        Task::Entities { text, types } => {
            Outcome::Entities(spans::entities(chat, text, types).await?)
        }
        Task::Extract { text, fields } => {
            Outcome::Extraction(extraction::extract(chat, text, fields, shapes).await?)
        }
        Task::Verify { text, field, value } => {
            Outcome::Verification(spans::verify(chat, text, field, value).await?)
        }
    })
}
