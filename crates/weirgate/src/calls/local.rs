//! Calls in this process, through the same meter as a route's.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;
use weirgate_accounts::{
    Accounts, Caller, KeyKind, KeySettings, Organization, OrganizationSettings, PageRequest, Party,
};
use weirgate_api::classifiers::{LessonBody, LessonKind};
use weirgate_api::{Answer, ApiError, MODEL};
use weirgate_decide::PdfReader;
use weirgate_limits::MemoryStore;
use weirgate_meter::tenant_of;

use super::StartCallsError;
use super::route::Route;
use crate::app::{App, Parts};
use crate::config::{Config, secret_from_environment};
use crate::server::data_folder::DataFolder;
use crate::server::{DEFAULT_ADDRESS, StartError, first_start};

const NAME: &str = "command line";
const LEDGER_WAIT: Duration = Duration::from_secs(10);

pub struct Local {
    app: Arc<App>,
    caller: Caller,
    _scratch: Option<TempDir>,
}

fn start_app(mut config: Config, accounts: Accounts) -> std::io::Result<Arc<App>> {
    config.limits.lift_rates();
    // A gateway's config can still be used with the built-in models.
    config.models.builtin |= config.decisions.engine.is_none();
    // A command neither sells nor sends, and so needs none of those secrets.
    (config.payments.stripe, config.mail, config.notices) = (None, None, None);
    App::start(Parts {
        config,
        accounts: accounts.into(),
        limits: Arc::new(MemoryStore::default()),
        secrets: secret_from_environment,
        pdf_reader: PdfReader::of_this_program(),
    })
}

/// `chosen` is an id or a name, and may be left out where there is one organization.
async fn organization(
    accounts: &Accounts,
    chosen: Option<&str>,
) -> Result<Organization, StartCallsError> {
    if let Some(id) = chosen.and_then(|chosen| chosen.parse().ok()) {
        return Ok(accounts.organization(id).await?);
    }
    let mut found = accounts.organizations(chosen, PageRequest::default()).await?.items;
    // Anyone may sign up under a name that the operator's scripts use.
    if chosen.is_some() && found.iter().any(|it| !it.is_self_made) {
        found.retain(|it| !it.is_self_made);
    }
    match found.pop() {
        Some(only) if found.is_empty() => Ok(only),
        Some(_) => Err(StartCallsError::SeveralOrganizations),
        None => Err(StartCallsError::NoOrganization),
    }
}

/// Usage is recorded by key. This one is made once, and nobody ever sees its secret.
async fn caller(
    accounts: &Accounts,
    organization: Organization,
) -> Result<Caller, StartCallsError> {
    let own = accounts.newest_keys(organization.id).await?.into_iter().find(|key| {
        (key.created_by, key.kind) == (Party::Operator, KeyKind::Production)
            && key.settings.name == NAME
            && key.is_valid_at(accounts.now())
    });
    let settings = KeySettings { name: NAME.to_owned(), ..KeySettings::default() };
    let key = match own {
        Some(key) => key,
        None => accounts.create_key(NAME, organization.id, KeyKind::Production, &settings).await?.0,
    };
    Ok(Caller { key: key.into(), organization: organization.into() })
}

/// Does what a server's first start would, unless the folder has a store.
pub async fn ensure_store(
    folder: &DataFolder,
    config: Config,
    config_file: Option<&Path>,
) -> Result<(), StartCallsError> {
    let accounts = match folder.open_existing_accounts(&config).await {
        Ok(accounts) if !accounts.is_empty().await? => {
            accounts.close().await;
            return Ok(());
        }
        Ok(_) | Err(StartError::NoStore(_)) => {
            let _lock = folder.lock()?;
            folder.remember_config(config_file)?;
            folder.open_accounts_to_serve(&config).await?
        }
        Err(error) => return Err(error.into()),
    };
    let app = start_app(config, accounts)?;
    first_start::welcome_if_empty(&app, folder, &format!("http://{DEFAULT_ADDRESS}")).await?;
    app.accounts.close().await;
    Ok(())
}

impl Local {
    /// On a store that is thrown away.
    pub async fn on_scratch(config: Config) -> Result<Self, StartCallsError> {
        let scratch = tempfile::tempdir()?;
        let (file, clock) = (scratch.path().join("store"), Arc::new(jiff::Timestamp::now));
        let accounts = Accounts::open_sqlite(&file, config.billing_rules(), clock).await?;
        let settings =
            OrganizationSettings { unmetered: true, ..OrganizationSettings::named(NAME) };
        let caller =
            caller(&accounts, accounts.create_organization(NAME, &settings).await?).await?;
        Ok(Self { app: start_app(config, accounts)?, caller, _scratch: Some(scratch) })
    }

    /// On the store that a server uses, whether or not it runs.
    pub async fn in_folder(
        config: Config,
        folder: &DataFolder,
        chosen_organization: Option<&str>,
    ) -> Result<Self, StartCallsError> {
        let accounts = folder.open_existing_accounts(&config).await?;
        let caller = caller(&accounts, organization(&accounts, chosen_organization).await?).await?;
        Ok(Self { app: start_app(config, accounts)?, caller, _scratch: None })
    }

    pub async fn load_models(&self, reads_documents: bool) -> Result<(), StartCallsError> {
        if let Some(cascade) = self.app.cascade() {
            crate::models::load_for_cases(cascade, reads_documents).await?;
        }
        Ok(())
    }

    pub async fn decide(&self, route: Route, body: Value) -> Result<Answer, ApiError> {
        let tenant = tenant_of(&self.caller.organization);
        let service = self.app.service_for(MODEL)?;
        let decision = service.decision(tenant, route.parse(body, &service.limits)?).await?;
        self.app.gate.serve(&self.caller, Ok(decision)).await.result
    }

    pub async fn teach(
        &self,
        name: &str,
        kind: LessonKind,
        body: &Value,
    ) -> Result<Value, ApiError> {
        let (classifiers, body) = (self.app.classifiers()?, body.to_string());
        let body = LessonBody::Json(body.as_bytes());
        let lesson = classifiers.lesson(&self.caller, name, kind, body).await?;
        Ok(json!(self.app.gate.serve(&self.caller, Ok(lesson)).await.result?.report))
    }

    pub async fn classifier(&self, name: &str) -> Result<Value, ApiError> {
        Ok(json!(self.app.classifiers()?.show(&self.caller, name).await?))
    }

    /// Calls that were cut short are still to be recorded.
    pub async fn close(&self) {
        let _ = tokio::time::timeout(LEDGER_WAIT, self.app.settled()).await;
        self.app.accounts.close().await;
    }
}
