//! The one way in which models are downloaded, loaded and waited for.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared, try_join_all};
use parking_lot::Mutex;
use tokio::sync::SetOnce;
use tokio::time::{Instant, timeout};
use weirgate_nn::{Hub, LoadError, ModelFiles, Precision};

use super::roles::{Group, ModelNames, Role, Stage};

/// The official clients give up after a minute.
const FIRST_USE_WAIT: Duration = Duration::from_secs(45);
const RETRY_INTERVAL: Duration = Duration::from_mins(1);

/// The files of a group's roles.
pub struct Fetched {
    names: ModelNames,
    files: BTreeMap<Role, ModelFiles>,
}

impl Fetched {
    pub fn name(&self, role: Role) -> &str {
        self.names.of(role)
    }

    pub fn load<Model>(
        &self,
        role: Role,
        load: fn(&ModelFiles, Precision) -> Result<Model, LoadError>,
    ) -> Result<Model, LoadError> {
        load(&self.files[&role], Precision::Int8)
    }
}

type Build<Model> = fn(&Fetched) -> Result<Arc<Model>, LoadError>;

/// A group's models, once they are loaded.
pub struct Loader<Model: ?Sized> {
    group: Group,
    /// `None` on a server that downloads nothing.
    names: Option<ModelNames>,
    build: Build<Model>,
    loaded: SetOnce<Arc<Model>>,
    /// Held while they load, so that a call and the server's start do not both load them.
    loading: tokio::sync::Mutex<()>,
    /// The loading that a call started.
    attempt: Mutex<Option<Shared<BoxFuture<'static, ()>>>>,
    failed_at: Mutex<Option<Instant>>,
}

impl<Model: ?Sized + Send + Sync + 'static> Loader<Model> {
    pub fn new(group: Group, names: Option<&ModelNames>, build: Build<Model>) -> Arc<Self> {
        let names = names.cloned();
        Arc::new(Self {
            group,
            names,
            build,
            loaded: SetOnce::new(),
            loading: Default::default(),
            attempt: Mutex::default(),
            failed_at: Mutex::default(),
        })
    }

    /// Only the first counts.
    pub fn provide(&self, model: Arc<Model>) {
        let _ = self.loaded.set(model);
    }

    pub fn now(&self) -> Option<Arc<Model>> {
        self.loaded.get().cloned()
    }

    /// Downloads what is missing, and loads the models one after another.
    pub async fn load(&self) -> Result<(), LoadError> {
        let _loading = self.loading.lock().await;
        let Some(names) = self.names.clone().filter(|_| !self.loaded.initialized()) else {
            return Ok(());
        };
        let hub = Hub::from_env()?;
        let fetching: Vec<_> = self.group.roles().map(|role| hub.fetch(names.of(role))).collect();
        let files = self.group.roles().zip(try_join_all(fetching).await?).collect();
        let build = self.build;
        let built = tokio::task::spawn_blocking(move || build(&Fetched { names, files })).await;
        self.provide(built.map_err(|error| LoadError::Unsupported(error.to_string()))??);
        Ok(())
    }

    /// For a call, which waits for a group that loads after the start as long as for a slot.
    pub async fn get(self: &Arc<Self>, slot_wait: Duration) -> Option<Arc<Model>> {
        match self.group.stage() {
            _ if self.loaded.initialized() => {}
            Stage::BeforeReady => {}
            Stage::AfterReady => drop(timeout(slot_wait, self.loaded.wait()).await),
            Stage::OnFirstUse => return self.get_or_load().await,
        }
        self.now()
    }

    /// For a call that needs them even if the server did not load them at its start.
    pub async fn get_or_load(self: &Arc<Self>) -> Option<Arc<Model>> {
        if !self.loaded.initialized() {
            drop(timeout(FIRST_USE_WAIT, self.attempt()).await);
        }
        self.now()
    }

    /// For a call that can do without them. After a failure none waits for them again, since on a
    /// machine without a network each would wait in vain.
    pub async fn get_or_do_without(self: &Arc<Self>) -> Option<Arc<Model>> {
        let failed_at = *self.failed_at.lock();
        let Some(failed_at) = failed_at else { return self.get_or_load().await };
        if !self.loaded.initialized() && failed_at.elapsed() >= RETRY_INTERVAL {
            drop(self.attempt());
        }
        self.now()
    }

    pub fn is_switched_off(&self) -> bool {
        self.names.is_none()
    }

    /// It goes on if its caller gives up. After a failure the next call tries again.
    fn attempt(self: &Arc<Self>) -> Shared<BoxFuture<'static, ()>> {
        let mut attempt = self.attempt.lock();
        attempt.take_if(|attempt| attempt.clone().now_or_never().is_some());
        let start = || tokio::spawn(Arc::clone(self).load_and_log()).map(drop).boxed().shared();
        attempt.get_or_insert_with(start).clone()
    }

    async fn load_and_log(self: Arc<Self>) {
        match (self.load().await, &self.names) {
            (Ok(()), Some(names)) => {
                self.group.roles().for_each(|role| tracing::info!("{} is loaded", names.of(role)));
            }
            (Ok(()), None) => {}
            (Err(error), _) => {
                *self.failed_at.lock() = Some(Instant::now());
                let consequence = match self.group {
                    Group::MultilingualNetworks => "The English models read every language",
                    _ => "Calls that need it get 503",
                };
                tracing::error!("{error}. {consequence}");
            }
        }
    }
}
