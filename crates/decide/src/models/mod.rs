//! The built-in models: their roles, their loading, and the primitives that they provide.

mod entailer;
mod finders;
mod lexicon;
mod loading;
mod multilingual;
mod networks;
mod pieces;
mod roles;

use std::sync::Arc;
use std::time::Duration;

use weirgate_nn::{Describer, LoadError, Whisper};
use weirgate_perceive::Senses;

pub use self::entailer::{Claim, HYPOTHESIS_TOKENS};
use self::finders::BuiltinSpanFinders;
pub use self::finders::{Class, Name, Question, Span, SpanFinders};
pub use self::lexicon::Lexicon;
use self::loading::Loader;
pub(crate) use self::multilingual::{Multilingual, Piece};
use self::networks::BuiltinNetworks;
pub use self::networks::{Encoder, Measure, Networks};
pub(crate) use self::networks::{direction_of_sum, embed_layers};
pub(crate) use self::pieces::mean_of_next;
pub use self::roles::{Group, ModelNames, Role, Stage};

pub struct Models {
    pub(crate) networks: Arc<Loader<dyn Networks>>,
    pub(crate) span_finders: Arc<Loader<dyn SpanFinders>>,
    pub(crate) multilingual: Arc<Loader<Multilingual>>,
    whisper: Arc<Loader<Whisper>>,
    multilingual_whisper: Arc<Loader<Whisper>>,
    describer: Arc<Loader<Describer>>,
}

impl Models {
    /// Nothing is loaded yet. Without `names`, nothing ever is but what is provided.
    pub fn new(names: Option<&ModelNames>) -> Self {
        let whisper = Loader::new(Group::Hearing, names, |files| {
            files.load(Role::Transcribe, Whisper::load).map(Arc::new)
        });
        let has_one_whisper =
            names.is_some_and(|it| it.of(Role::Transcribe) == it.of(Role::MultilingualTranscribe));
        Self {
            networks: Loader::<dyn Networks>::new(Group::Networks, names, |files| {
                Ok(Arc::new(BuiltinNetworks::load(files)?))
            }),
            span_finders: Loader::<dyn SpanFinders>::new(Group::SpanFinders, names, |files| {
                Ok(Arc::new(BuiltinSpanFinders::load(files)?))
            }),
            multilingual: Loader::new(Group::MultilingualNetworks, names, |files| {
                Multilingual::load(files).map(Arc::new)
            }),
            multilingual_whisper: match has_one_whisper {
                true => Arc::clone(&whisper),
                false => Loader::new(Group::MultilingualHearing, names, |files| {
                    files.load(Role::MultilingualTranscribe, Whisper::load).map(Arc::new)
                }),
            },
            whisper,
            describer: Loader::new(Group::Sight, names, |files| {
                files.load(Role::See, Describer::load).map(Arc::new)
            }),
        }
    }

    pub async fn load(&self, group: Group) -> Result<(), LoadError> {
        match group {
            Group::Networks => self.networks.load().await,
            Group::SpanFinders => self.span_finders.load().await,
            Group::MultilingualNetworks => self.multilingual.load().await,
            Group::Hearing => self.whisper.load().await,
            Group::MultilingualHearing => self.multilingual_whisper.load().await,
            Group::Sight => self.describer.load().await,
        }
    }

    pub fn is_loaded(&self, group: Group) -> bool {
        match group {
            Group::Networks => self.networks.now().is_some(),
            Group::SpanFinders => self.span_finders.now().is_some(),
            Group::MultilingualNetworks => self.multilingual.now().is_some(),
            Group::Hearing => self.whisper.now().is_some(),
            Group::MultilingualHearing => self.multilingual_whisper.now().is_some(),
            Group::Sight => self.describer.now().is_some(),
        }
    }

    /// Puts other text models in place of those that would be loaded.
    pub fn provide(&self, models: Arc<impl Networks + SpanFinders + 'static>) {
        self.networks.provide(models.clone());
        self.span_finders.provide(models);
    }
}

#[async_trait::async_trait]
impl Senses for Models {
    async fn whisper(&self) -> Option<Arc<Whisper>> {
        self.whisper.get(Duration::ZERO).await
    }

    async fn multilingual_whisper(&self) -> Option<Arc<Whisper>> {
        self.multilingual_whisper.get(Duration::ZERO).await
    }

    async fn describer(&self) -> Option<Arc<Describer>> {
        self.describer.get(Duration::ZERO).await
    }
}
