use std::sync::Arc;

use weirgate_nn::{Describer, Whisper};

/// Gives the models, which are only asked for once an input turns out to need them.
#[async_trait::async_trait]
pub trait Senses: Sync {
    async fn whisper(&self) -> Option<Arc<Whisper>>;

    /// For speech that is not English, where a small model errs too often.
    async fn multilingual_whisper(&self) -> Option<Arc<Whisper>>;

    async fn describer(&self) -> Option<Arc<Describer>>;
}
