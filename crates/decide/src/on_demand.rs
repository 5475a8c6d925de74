//! A model that is downloaded and loaded when it is first needed.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use parking_lot::Mutex;
use weirgate_nn::{Hub, LoadError, ModelFiles, Precision};

use crate::DecideError;
use crate::networks::load_model;

/// The official clients give up after a minute.
const WAIT: Duration = Duration::from_secs(45);

type Load<Model> = fn(&ModelFiles, Precision) -> Result<Model, LoadError>;
type Attempt<Model> = Shared<BoxFuture<'static, Option<Arc<Model>>>>;

pub struct OnDemand<Model> {
    /// `None` on a server that downloads nothing.
    name: Option<String>,
    load: Load<Model>,
    attempt: Mutex<Option<Attempt<Model>>>,
}

impl<Model: Send + Sync + 'static> OnDemand<Model> {
    pub fn new(name: Option<&str>, load: Load<Model>) -> Self {
        Self { name: name.map(str::to_owned), load, attempt: Mutex::default() }
    }

    /// The loading goes on if this gives up. After a failure the next call tries again.
    pub async fn get(&self) -> Result<Arc<Model>, DecideError> {
        let name = self.name.as_ref().ok_or(DecideError::ModelUnavailable)?;
        let attempt = {
            let mut attempt = self.attempt.lock();
            attempt.take_if(|attempt| matches!(attempt.clone().now_or_never(), Some(None)));
            attempt.get_or_insert_with(|| start(name.clone(), self.load)).clone()
        };
        tokio::time::timeout(WAIT, attempt)
            .await
            .ok()
            .flatten()
            .ok_or(DecideError::ModelUnavailable)
    }
}

fn start<Model: Send + Sync + 'static>(name: String, load: Load<Model>) -> Attempt<Model> {
    let task = tokio::spawn(async move {
        let loaded = async { load_model(load, Hub::from_env()?.fetch(&name).await?).await }.await;
        match &loaded {
            Ok(_) => tracing::info!("{name} is loaded"),
            Err(error) => tracing::error!("{error}. Calls that need it get 503"),
        }
        loaded.ok().map(Arc::new)
    });
    task.map(|joined| joined.ok().flatten()).boxed().shared()
}
