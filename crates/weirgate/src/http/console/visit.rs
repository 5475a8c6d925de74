//! Who is looking at a page, and whether they may. A page gets at an organization only through
//! [`Member`], and at anything wider only through [`Operator`].

use std::collections::HashMap;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{FromRequestParts, Path};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, Request, StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use serde_json::Value;
use tower::ServiceExt;
use weirgate_accounts::{Caller, Key, Organization, PageRequest, Viewer};
use weirgate_api::ApiError;

use super::{Failure, Page};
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
    /// Why the form that was just sent was refused.
    pub problem: Option<(StatusCode, String)>,
}

/// The operator, or a customer of the organization that the path names.
pub struct Member(pub Visit, pub Organization);

/// Only the operator.
pub struct Operator<Extractor = Visit>(pub Extractor);

pub fn session(headers: &HeaderMap) -> Option<&str> {
    let mut cookies = headers
        .get_all(header::COOKIE)
        .iter()
        .filter_map(|list| list.to_str().ok())
        .flat_map(|list| list.split(';'));
    cookies.find_map(|cookie| cookie.trim().strip_prefix(COOKIE)?.strip_prefix('='))
}

impl FromRequestParts<Arc<App>> for Visit {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, Failure> {
        let session = session(&parts.headers).ok_or(Failure::SignedOut)?;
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
        Ok(Self { app: Arc::clone(app), viewer, client, path, locked_out, problem: None })
    }
}

impl FromRequestParts<Arc<App>> for Member {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, Failure> {
        let visit = Visit::from_request_parts(parts, app).await?;
        let id = visit.path.get("organization").ok_or(Failure::not_found())?.parse()?;
        Ok(Self(visit, app.accounts.organization(id).await?))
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
        if let Failure::Page(status, message) = failure {
            self.problem = Some((status, message));
        }
    }

    /// Calls the admin API in the viewer's name. The caller has checked that they may.
    pub async fn admin(
        &self,
        method: Method,
        path: &str,
        body: Value,
    ) -> Result<Response, ApiError> {
        let admin = admin::Admin::of(&self.app);
        let (actor, router) = match &self.viewer {
            Viewer::Operator(token) => (Actor::of_token(token.clone()), admin::router(admin)),
            Viewer::Customer(id) => {
                (Actor(format!("customer of {id}")), admin::customers_router(admin))
            }
        };
        let request = Request::builder()
            .method(method)
            .uri(path)
            .extension(actor)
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
            reply["error"]["message"].as_str().map(|message| (status, message.to_owned()));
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
        page: &str,
        show: impl AsyncFnOnce(Self) -> Page,
    ) -> Page {
        match self.0.change(method, &path, body).await? {
            Some(_) => Ok(Redirect::to(&self.url(page)).into_response()),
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
