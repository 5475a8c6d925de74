//! Whatever takes decisions.

mod engine;
mod learnt;
mod networks;
mod server;

use parking_lot::Mutex;
use weirgate_slots::Turns;

pub use self::engine::{ChatEngine, EngineTier};
pub use self::learnt::LearntTier;
pub use self::networks::NetworksTier;
pub use self::server::{DecisionServer, ServerTier};
use crate::DecideError;
use crate::models::{Group, Models};
use crate::profile::Profile;
use crate::scores::Observation;
use crate::tasks::{Posed, Task, Verdict};

/// What a tier is handed for one request.
#[derive(Clone, Copy)]
pub struct Means<'a> {
    pub turns: &'a Turns<'a>,
    pub models: &'a Models,
    pub profile: &'a Profile,
    pub multilingual_profile: &'a Profile,
    /// The request's image, for a tier that sees images.
    pub image_url: Option<&'a str>,
    /// Set while a profile is being fitted.
    pub(crate) observations: Option<&'a Mutex<Vec<Observation>>>,
}

#[async_trait::async_trait]
pub trait Tier: Send + Sync {
    /// As the header `x-decided-by` has it.
    fn name(&self) -> &'static str;

    /// A task that it does not take goes on to the next tier.
    fn takes(&self, task: Task<'_>) -> bool;

    /// Whether it calls one of the operator's engines.
    fn is_engine(&self) -> bool {
        false
    }

    /// A verdict for each of the task's questions, in order.
    async fn decide(&self, means: Means<'_>, task: Task<'_>) -> Result<Vec<Verdict>, DecideError>;

    /// Whether it waits for the earlier tiers to finish a request, and then gets all the open
    /// questions about each text at once. A cascade has at most one such tier.
    fn gathers_questions(&self) -> bool {
        false
    }

    /// A verdict for each of several single questions about one text.
    async fn decide_together(
        &self,
        means: Means<'_>,
        questions: &[Posed<'_>],
    ) -> Result<Vec<Verdict>, DecideError> {
        let mut verdicts = Vec::new();
        for posed in questions {
            verdicts.extend(self.decide(means, posed.task).await?);
        }
        Ok(verdicts)
    }

    /// Set if it gains nothing from a batch, and is asked several single questions at a time: what
    /// each then counts for in its request's progress.
    fn tokens_per_single_question(&self) -> Option<usize> {
        None
    }

    /// The built-in models that it needs, in the order in which they load.
    fn model_groups(&self) -> &'static [Group] {
        &[]
    }

    /// Otherwise it is given the text that was read from an image.
    fn sees_images(&self) -> bool {
        false
    }
}
