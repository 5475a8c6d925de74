//! What became of a request, and an organization's requests.

use axum::Json;
use axum::extract::State;
use serde::{Deserialize, Serialize};
use weirgate_accounts::{RequestFilter, RequestRecord};
use weirgate_api::ApiError;

use super::input::{Paging, Parameters, Segment, Time};
use super::{Admin, List, Reply, paged};

#[derive(Serialize, schemars::JsonSchema)]
pub struct Request {
    #[serde(flatten)]
    last: RequestRecord,
    /// The models that failed before a fallback, in order.
    earlier_attempts: Vec<RequestRecord>,
}

pub async fn show(State(admin): State<Admin>, Segment(id): Segment) -> Reply<Request> {
    let mut earlier_attempts = admin.accounts.request(&id).await?;
    let unknown = "No such request. One is kept if its key was known and it used a model or was \
                   refused, for as long as `keep_calls` says.";
    let last = earlier_attempts.pop().ok_or(ApiError::NotFound(unknown.to_owned()))?;
    Ok(Json(Request { last, earlier_attempts }))
}

#[derive(Deserialize, schemars::JsonSchema)]
pub struct Search {
    /// A request's id, a model, an outcome, an error code, a cause or a status.
    search: Option<String>,
    key: Option<String>,
    /// Leaves out those that were completed.
    #[serde(default)]
    errors: bool,
    before: Option<Time>,
}

pub async fn list(
    State(admin): State<Admin>,
    path: Segment,
    Paging(page): Paging,
    Parameters(Search { search, key, errors, before }): Parameters<Search>,
) -> Reply<List<RequestRecord>> {
    let (key, before) = (key.as_deref().map(str::parse).transpose()?, before.map(|it| it.at));
    let filter = RequestFilter { key, term: search, only_errors: errors, before };
    Ok(paged(admin.accounts.requests(path.id()?, &filter, page).await?))
}
