//! How a command makes calls of the decision API: in its own process, or to a server.

mod local;
mod patience;
mod refusal;
mod remote;
mod route;

use std::path::PathBuf;

use axum::http::Method;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use weirgate_accounts::AccountsError;
use weirgate_api::classifiers::LessonKind;
use weirgate_decide::EngineTier;
use weirgate_engines::BaseUrl;
use weirgate_nn::LoadError;

use self::local::Local;
use self::patience::Patience;
pub use self::refusal::{Fault, Refusal};
use self::remote::Remote;
pub use self::route::Route;
use crate::config::{Config, ConfigError};
use crate::server::StartError;
use crate::server::data_folder::DataFolder;

#[derive(clap::Args)]
#[command(next_help_heading = "Where it runs")]
pub struct TargetOptions {
    /// Call this server, with the key in WEIRGATE_KEY [default: run the models in this process]
    #[arg(long, visible_alias = "server", value_parser = parse_url)]
    url: Option<BaseUrl>,
    /// Whose classifier in the data folder's store: an id or a name [default: the only one]
    #[arg(long, conflicts_with = "url")]
    org: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum StartCallsError {
    #[error("set {0} to an API key of the server that --url names")]
    NoKey(&'static str),
    #[error("no organization has this id or name. See `weirgate org list`")]
    NoOrganization,
    #[error("name one of the organizations by its id with --org. See `weirgate org list`")]
    SeveralOrganizations,
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Store(#[from] StartError),
    #[error(transparent)]
    Accounts(#[from] AccountsError),
    #[error(transparent)]
    Models(#[from] LoadError),
    #[error(transparent)]
    System(#[from] std::io::Error),
}

/// What the options that every command has say.
pub struct Site {
    pub config_file: Option<PathBuf>,
    pub data_dir: Option<PathBuf>,
}

/// Where a command's calls go.
pub struct Target<'a> {
    options: &'a TargetOptions,
    /// Set if the calls need the classifiers in its store.
    folder: Option<DataFolder>,
    config_file: Option<PathBuf>,
}

impl<'a> Target<'a> {
    pub fn new(
        options: &'a TargetOptions,
        site: Site,
        has_classifier: bool,
    ) -> Result<Self, StartCallsError> {
        let uses_store = has_classifier && options.url.is_none();
        let folder =
            uses_store.then(|| DataFolder::locate(site.data_dir.as_deref())).transpose()?;
        let config_file = site.config_file.or_else(|| folder.as_ref()?.remembered_config());
        Ok(Self { options, folder, config_file })
    }

    pub fn config(&self) -> Result<Config, StartCallsError> {
        Ok(Config::load(self.config_file.as_deref())?)
    }

    pub fn is_server(&self) -> bool {
        self.options.url.is_some()
    }

    /// Makes the store and its first organization, if the calls need one and there is none.
    pub async fn ensure_store(&self) -> Result<(), StartCallsError> {
        let Some(folder) = self.folder.as_ref().filter(|_| self.options.org.is_none()) else {
            return Ok(());
        };
        local::ensure_store(folder, self.config()?, self.config_file.as_deref()).await
    }

    pub async fn connect(&self, reads_documents: bool) -> Result<Client, StartCallsError> {
        let local = match (&self.options.url, &self.folder) {
            (Some(url), _) => return Ok(Client::new(Way::Remote(Remote::new(url)?.into()))),
            (None, Some(folder)) => {
                Local::in_folder(self.config()?, folder, self.options.org.as_deref()).await?
            }
            (None, None) => Local::on_scratch(self.config()?).await?,
        };
        local.load_models(reads_documents).await?;
        Ok(Client::new(Way::Local(local)))
    }

    /// Calls that only the config's engine decides, if it names one.
    pub async fn connect_to_engine(&self) -> Result<Option<Client>, StartCallsError> {
        let mut config = self.config()?;
        if config.decisions.engine.is_none() {
            return Ok(None);
        }
        (config.decisions.escalate_below, config.models.builtin) = (None, false);
        Ok(Some(Client::new(Way::Local(Local::on_scratch(config).await?))))
    }
}

enum Way {
    Local(Local),
    Remote(Box<Remote>),
}

/// Each of its calls waits and is tried again where that may help.
pub struct Client {
    way: Way,
    patience: Patience,
}

pub struct Decided {
    pub result: Value,
    pub is_by_engine: bool,
}

fn parse_url(typed: &str) -> Result<BaseUrl, &'static str> {
    BaseUrl::try_from(typed.to_owned())
}

fn classifier_path(name: &str) -> String {
    format!("/v1/classifiers/{}", utf8_percent_encode(name, NON_ALPHANUMERIC))
}

impl Client {
    fn new(way: Way) -> Self {
        Self { way, patience: Patience::default() }
    }

    /// `body` is built anew for each attempt, so that the first needs no copy.
    pub async fn decide(&self, route: Route, body: impl Fn() -> Value) -> Result<Decided, Refusal> {
        let call = async || match &self.way {
            Way::Local(local) => {
                let answer = local.decide(route, body()).await?;
                let result = serde_json::from_slice(&answer.body)
                    .map_err(|error| Refusal::new(Fault::Failed, error))?;
                Ok(Decided { result, is_by_engine: answer.decided_by.contains(&EngineTier::NAME) })
            }
            Way::Remote(remote) => {
                let (headers, result) =
                    remote.send(Method::POST, &route.path(), Some(&body())).await?;
                let tiers = headers.get("x-decided-by").and_then(|tiers| tiers.to_str().ok());
                let is_by_engine = tiers.is_some_and(|tiers| tiers.contains(EngineTier::NAME));
                Ok(Decided { result, is_by_engine })
            }
        };
        self.patience.persist(call).await
    }

    /// Returns the classifier's report.
    pub async fn teach(
        &self,
        name: &str,
        kind: LessonKind,
        body: &Value,
    ) -> Result<Value, Refusal> {
        let (method, path) = match kind {
            LessonKind::Replace => (Method::PUT, classifier_path(name)),
            LessonKind::Add => (Method::POST, classifier_path(name) + "/examples"),
        };
        let call = async || match &self.way {
            Way::Local(local) => Ok(local.teach(name, kind, body).await?),
            Way::Remote(remote) => Ok(remote.send(method.clone(), &path, Some(body)).await?.1),
        };
        self.patience.persist(call).await
    }

    /// Returns its report.
    pub async fn classifier(&self, name: &str) -> Result<Value, Refusal> {
        let call = async || match &self.way {
            Way::Local(local) => Ok(local.classifier(name).await?),
            Way::Remote(remote) => {
                Ok(remote.send(Method::GET, &classifier_path(name), None).await?.1)
            }
        };
        self.patience.persist(call).await
    }

    pub async fn close(self) {
        if let Way::Local(local) = &self.way {
            local.close().await;
        }
    }
}
