//! Calls in this process, through the same meter as a route's, on a store that is thrown away.

use std::sync::Arc;

use tempfile::TempDir;
use weirgate_accounts::{Accounts, Caller, KeyKind, KeySettings, OrganizationSettings};
use weirgate_api::{Answer, ApiError, MODEL, Request};
use weirgate_decide::PdfReader;
use weirgate_limits::MemoryStore;

use super::EvalError;
use crate::app::{App, Parts};
use crate::config::{Config, secret_from_environment};

const NAME: &str = "command line";

pub struct LocalCaller {
    app: Arc<App>,
    caller: Caller,
    _store: TempDir,
}

impl LocalCaller {
    pub async fn start(mut config: Config, reads_documents: bool) -> Result<Self, EvalError> {
        config.limits.lift_rates();
        // A gateway's config can still be measured with the built-in models.
        config.models.builtin |= config.decisions.engine.is_none();
        let store = tempfile::tempdir()?;
        let file = store.path().join("store");
        let clock = Arc::new(jiff::Timestamp::now);
        let accounts = Accounts::open_sqlite(&file, config.billing.rules(), clock).await?;
        let settings =
            OrganizationSettings { unmetered: true, ..OrganizationSettings::named(NAME) };
        let organization = accounts.create_organization(NAME, &settings).await?;
        let (key, _) = accounts
            .create_key(NAME, organization.id, KeyKind::Production, &KeySettings::default())
            .await?;
        let app = App::start(Parts {
            config,
            accounts: accounts.into(),
            limits: Arc::new(MemoryStore::default()),
            secrets: secret_from_environment,
            pdf_reader: PdfReader::of_this_program(),
        })?;
        if let Some(cascade) = app.cascade() {
            crate::models::load_for_cases(cascade, reads_documents).await?;
        }
        let caller = Caller { key: key.into(), organization: organization.into() };
        Ok(Self { app, caller, _store: store })
    }

    pub async fn call(&self, request: Box<dyn Request>) -> Result<Answer, ApiError> {
        let tenant = self.caller.organization.id.0.cast_unsigned();
        let decision = self.app.service_for(MODEL)?.decision(tenant, request).await?;
        self.app.gate.serve(&self.caller, Ok(decision)).await.result
    }
}
