//! Runs a command as a call to the admin router, in this process and on the store itself. So it
//! needs no token and no running server, and checks its input exactly as the API does.

use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::http::{Method, Request};
use serde_json::{Value, json};
use tower::ServiceExt;
use weirgate_accounts::{CACHE_STALENESS_BOUND, PageRequest};

use super::{CliError, table};
use crate::config::{Config, secret_from_environment};
use crate::http::admin::{self, Actor, Admin};
use crate::http::client::Client;
use crate::server::data_folder::DataFolder;

#[derive(Clone, Default)]
pub struct Call {
    pub method: Method,
    /// An id or a name. The path then continues below that organization.
    pub organization: Option<String>,
    pub path: Vec<String>,
    pub query: Vec<(&'static str, String)>,
    pub body: Option<Value>,
    /// What a table shows of a list; every field if empty.
    pub columns: &'static [&'static str],
}

impl Call {
    pub fn to(method: Method, path: &[&str]) -> Self {
        Self {
            method,
            path: path.iter().map(|segment| (*segment).to_owned()).collect(),
            ..Self::default()
        }
    }

    pub fn of(self, organization: String) -> Self {
        Self { organization: Some(organization), ..self }
    }

    pub fn with(self, body: Value) -> Self {
        Self { body: Some(body), ..self }
    }

    fn request(&self) -> Option<Request<Body>> {
        let mut url = url::Url::parse("http://localhost").ok()?;
        url.path_segments_mut().ok()?.extend(&self.path);
        url.query_pairs_mut().extend_pairs(&self.query);
        let body = self.body.as_ref().map(Value::to_string).unwrap_or_default();
        let request = Request::builder().method(&self.method).uri(url.as_str());
        request.extension(Actor("command line".to_owned())).body(body.into()).ok()
    }

    /// The reply's JSON, or its text as a JSON string if it is CSV.
    async fn send(&self, router: &Router) -> Result<Value, CliError> {
        let request =
            self.request().ok_or(CliError::Refused("an argument is too long".to_owned()))?;
        let Ok(response) = router.clone().oneshot(request).await;
        let is_success = response.status().is_success();
        let bytes = axum::body::to_bytes(response.into_body(), usize::MAX)
            .await
            .map_err(std::io::Error::other)?;
        let reply = serde_json::from_slice(&bytes)
            .unwrap_or_else(|_| json!(String::from_utf8_lossy(&bytes)));
        if is_success {
            return Ok(reply);
        }
        Err(CliError::Refused(reply["error"]["message"].as_str().unwrap_or_default().to_owned()))
    }

    /// A list is followed to its last page.
    async fn send_for_all_pages(&self, router: &Router) -> Result<Value, CliError> {
        let mut reply = self.send(router).await?;
        let Some(mut rows) =
            reply.get_mut("data").and_then(Value::as_array_mut).map(std::mem::take)
        else {
            return Ok(reply);
        };
        while let Some(after) = reply["next"].as_str() {
            let mut next = self.clone();
            next.query.extend([
                ("after", after.to_owned()),
                ("limit", PageRequest::MAX_LIMIT.to_string()),
            ]);
            reply = next.send(router).await?;
            rows.extend(reply["data"].as_array().into_iter().flatten().cloned());
        }
        Ok(json!({ "data": rows }))
    }
}

pub async fn run(
    call: impl Into<Call>,
    config: Config,
    folder: &DataFolder,
    json: bool,
) -> Result<String, CliError> {
    let (mut call, is_shared): (Call, _) = (call.into(), config.store.database.is_some());
    let accounts = Arc::new(folder.open_existing_accounts(&config).await?);
    let known_url = config.server.public_url.clone().map(|url| url.0).or(folder.remembered_url());
    let origin = known_url.unwrap_or(format!("http://{}", super::DEFAULT_ADDRESS));
    let client = Client { address: std::net::Ipv4Addr::LOCALHOST.into(), origin };
    let engine_models = config.engine_models();
    let router = admin::router(Admin {
        accounts: Arc::clone(&accounts),
        // Only a refund to a card needs Stripe's secrets, and says so if they are missing.
        till: config
            .payments
            .stripe
            .and_then(|it| it.till(&accounts, secret_from_environment).ok()),
        sends_mail: config.mail.is_some(),
        plans: Arc::new(move || config.plans.paces.clone()),
        engine_statuses: Arc::new(Vec::new),
        engine_models: Arc::new(move || engine_models.clone()),
    })
    .layer(axum::Extension(client));
    let reply = async {
        if let Some(organization) = call.organization.take() {
            call.path
                .splice(0..0, ["orgs".to_owned(), organization_id(&router, organization).await?]);
        }
        call.send_for_all_pages(&router).await
    };
    let reply = reply.await;
    accounts.close().await;
    let reply = reply?;
    if call.method != Method::GET && (is_shared || folder.has_server()) {
        // Once the command has ended, the server's next request sees the change.
        tokio::time::sleep(CACHE_STALENESS_BOUND).await;
    }
    Ok(match reply {
        Value::String(csv) => csv,
        reply if json => format!("{reply:#}\n"),
        reply => table::render(&reply, call.columns),
    })
}

async fn organization_id(router: &Router, id_or_name: String) -> Result<String, CliError> {
    if id_or_name.strip_prefix("org_").is_some_and(|number| number.parse::<u64>().is_ok()) {
        return Ok(id_or_name);
    }
    let search = Call { query: vec![("name", id_or_name)], ..Call::to(Method::GET, &["orgs"]) };
    let found = search.send(router).await?;
    let rows = || found["data"].as_array().into_iter().flatten();
    // Anyone may sign up under a name that the operator's scripts use.
    let are_all_self_made = rows().all(|row| row["self_made"] == true);
    let meant = rows().filter(|row| row["self_made"] == are_all_self_made);
    let ids: Vec<&str> = meant.filter_map(|row| row["id"].as_str()).collect();
    match ids[..] {
        [id] => Ok(id.to_owned()),
        [] => Err(CliError::Refused(
            "No organization has this id or name. See `weirgate org list`.".to_owned(),
        )),
        _ => Err(CliError::Refused(format!(
            "Several organizations have this name. Use an id: {}.",
            ids.join(", ")
        ))),
    }
}
