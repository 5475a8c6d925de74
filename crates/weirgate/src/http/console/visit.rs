//! Who is looking at a page, and whether they may. A page gets at an organization only through
//! [`Member`], and at anything wider only through [`Operator`].

use std::collections::HashMap;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{FromRequestParts, Path};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, Request, header};
use axum::response::Response;
use serde_json::Value;
use tower::ServiceExt;
use weirgate_accounts::{
    Budget, Caller, Key, Organization, PageRequest, SavedCard, Subscription, Viewer, Wallet,
};
use weirgate_api::ApiError;

use super::feedback::{DONE_COOKIE, Done, Problem};
use super::{Failure, Fields, Page};
use crate::app::App;
use crate::http::admin::{self, Actor};
use crate::http::client::Client;

pub const COOKIE: &str = "weirgate_session";
/// The most keys that a page lists, and so that a customer may make.
pub const MAX_KEYS: u32 = PageRequest::MAX_LIMIT;

pub struct Visit {
    pub app: Arc<App>,
    pub viewer: Viewer,
    pub client: Client,
    /// The parameters of the page's path.
    pub path: HashMap<String, String>,
    /// Organizations that the viewer may see, whose production keys have no access.
    pub locked_out: Vec<Organization>,
    pub has_unplaced_payments: bool,
    /// Of the organization that the path names.
    pub purse: Purse,
    /// What the form before this page did.
    pub done: Option<Done>,
    /// Why the form that was just sent was refused, and what it held.
    pub problem: Option<Problem>,
    pub typed: Fields,
}

/// How an organization pays.
#[derive(Default)]
pub struct Purse {
    pub wallet: Option<Wallet>,
    pub subscriptions: Vec<Subscription>,
    /// Known only for one that is locked out.
    pub has_refunds: bool,
    pub spent_budget: Option<Budget>,
}

impl Purse {
    pub fn card(&self) -> Option<&SavedCard> {
        self.wallet.as_ref()?.card.as_ref()
    }

    pub fn renews(&self, plan: &str) -> bool {
        self.card().is_some() && self.subscriptions.iter().any(|it| it.plan == plan && it.renews)
    }
}

/// The operator, or a customer of the organization that the path names.
pub struct Member(pub Visit, pub Organization);

/// Only the operator.
pub struct Operator<Extractor = Visit>(pub Extractor);

pub fn cookie<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    let mut cookies = headers
        .get_all(header::COOKIE)
        .iter()
        .filter_map(|list| list.to_str().ok())
        .flat_map(|list| list.split(';'));
    cookies.find_map(|cookie| cookie.trim().strip_prefix(name)?.strip_prefix('='))
}

impl FromRequestParts<Arc<App>> for Visit {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, Failure> {
        let session = cookie(&parts.headers, COOKIE).ok_or(Failure::SignedOut)?;
        let viewer = app
            .accounts
            .viewer(session, app.admin_token.as_deref())
            .await?
            .ok_or(Failure::SignedOut)?;
        let Path(path) = Path::<HashMap<String, String>>::from_request_parts(parts, app)
            .await
            .map_err(|_| Failure::not_found())?;
        let named = path
            .get("organization")
            .map(|id| id.parse())
            .transpose()
            .map_err(|_| Failure::not_found())?;
        let scope = match viewer {
            Viewer::Operator(_) => named,
            Viewer::Customer(own) if named.is_none_or(|named| named == own) => Some(own),
            Viewer::Customer(_) => return Err(Failure::not_found()),
        };
        let client = Client::of(parts, &app.config.server);
        let locked_out = app.accounts.locked_out_organizations(scope).await?;
        let first = PageRequest { after: None, limit: Some(1) };
        let has_unplaced_payments =
            scope.is_none() && !app.accounts.unplaced_payments(first).await?.items.is_empty();
        Ok(Self {
            app: Arc::clone(app),
            viewer,
            client,
            path,
            locked_out,
            has_unplaced_payments,
            purse: Purse::default(),
            done: cookie(&parts.headers, DONE_COOKIE).and_then(|word| word.parse().ok()),
            problem: None,
            typed: Fields::new(),
        })
    }
}

impl FromRequestParts<Arc<App>> for Member {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, Failure> {
        let (mut visit, accounts) = (Visit::from_request_parts(parts, app).await?, &app.accounts);
        let id = visit.path.get("organization").ok_or(Failure::not_found())?.parse()?;
        let organization = accounts.organization(id).await?;
        let mut spent_budget = organization.budget();
        if let Some(Budget { spender, most, period }) = spent_budget {
            let spent = accounts.spending(id, spender).await?.at(period, accounts.now());
            spent_budget = spent_budget.filter(|_| spent >= most);
        }
        visit.purse = Purse {
            spent_budget,
            wallet: accounts.wallet(id).await?,
            subscriptions: accounts.subscriptions(id).await?,
            has_refunds: !visit.locked_out.is_empty()
                && accounts.newest_payments(id).await?.iter().any(|it| it.refunded.0 > 0),
        };
        Ok(Self(visit, organization))
    }
}

impl FromRequestParts<Arc<App>> for Operator {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, Failure> {
        Some(Visit::from_request_parts(parts, app).await?)
            .filter(Visit::is_operator)
            .map(Self)
            .ok_or(Failure::not_found())
    }
}

impl FromRequestParts<Arc<App>> for Operator<Member> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, Failure> {
        Some(Member::from_request_parts(parts, app).await?)
            .filter(|member| member.0.is_operator())
            .map(Self)
            .ok_or(Failure::not_found())
    }
}

impl Visit {
    pub fn is_operator(&self) -> bool {
        matches!(self.viewer, Viewer::Operator(_))
    }

    /// Shows why a form's call was refused on the form's own page.
    pub fn note(&mut self, failure: Failure) {
        self.problem = failure.problem();
    }

    pub fn actor(&self) -> Actor {
        match &self.viewer {
            Viewer::Operator(token) => Actor::of_token(token.clone()),
            Viewer::Customer(id) => Actor(format!("customer of {id}")),
        }
    }

    /// The admin API's reply to a `GET`, as a file.
    pub async fn download(&self, path: &str, file_name: &str) -> Page {
        let mut response = self.admin(Method::GET, path, Value::Null).await?;
        let saved_as = format!("attachment; filename={file_name}").try_into();
        response
            .headers_mut()
            .insert(header::CONTENT_DISPOSITION, saved_as.map_err(|_| ApiError::Internal)?);
        Ok(response)
    }

    /// Calls the admin API in the viewer's name. The caller has checked that they may.
    async fn admin(&self, method: Method, path: &str, body: Value) -> Result<Response, ApiError> {
        let admin = admin::Admin::of(&self.app);
        let router =
            if self.is_operator() { admin::router(admin) } else { admin::customers_router(admin) };
        let request = Request::builder()
            .method(method)
            .uri(path)
            .extension(self.actor())
            .extension(self.client.clone());
        let request = request.body(Body::from(body.to_string())).map_err(|_| ApiError::Internal)?;
        // A change runs to its end even if the browser leaves.
        let called = tokio::spawn(router.oneshot(request)).await;
        let Ok(response) = called.map_err(|_| ApiError::Internal)?;
        Ok(response)
    }

    /// The reply to a change, or `None` and a [`Self::problem`].
    pub async fn change(
        &mut self,
        method: Method,
        path: &str,
        body: Value,
    ) -> Result<Option<Value>, ApiError> {
        let response = self.admin(method, path, body).await?;
        let status = response.status();
        let bytes =
            axum::body::to_bytes(response.into_body(), usize::MAX).await.unwrap_or_default();
        let reply: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        self.problem =
            reply["error"]["message"].as_str().map(|message| Problem::new(status, message));
        Ok(status.is_success().then_some(reply))
    }
}

impl Member {
    pub fn url(&self, page: &str) -> String {
        format!("/console/orgs/{}/{page}", self.1.id)
    }

    /// Makes a change, and goes on to `page`. If it is refused, `show` shows why.
    pub async fn submit(
        mut self,
        (method, path, body): (Method, String, Value),
        (page, done): (&str, Done),
        show: impl AsyncFnOnce(Self) -> Page,
    ) -> Page {
        match self.0.change(method, &path, body).await? {
            Some(_) => Ok(done.then(&self.url(page))),
            None => show(self).await,
        }
    }

    /// The newest first.
    pub async fn keys(&self) -> Result<Vec<Key>, ApiError> {
        Ok(self.0.app.accounts.newest_keys(self.1.id).await?)
    }

    pub async fn valid_keys(&self) -> Result<Vec<Key>, ApiError> {
        Ok(self
            .keys()
            .await?
            .into_iter()
            .filter(|key| key.is_valid_at(self.0.app.accounts.now()))
            .collect())
    }

    /// Stands for a call with one of the organization's keys, which must be valid.
    pub async fn caller(&self, key_id: &str) -> Result<Caller, Failure> {
        let key =
            Some(self.key(key_id).await?).filter(|it| it.is_valid_at(self.0.app.accounts.now()));
        Ok(Caller {
            key: key.ok_or(ApiError::InvalidKey)?.into(),
            organization: self.1.clone().into(),
        })
    }

    /// Another organization's key is not found.
    pub async fn key(&self, id: &str) -> Result<Key, Failure> {
        let key = self.0.app.accounts.key(id.parse()?).await.ok();
        key.filter(|key| key.organization_id == self.1.id).ok_or(Failure::not_found())
    }
}
