//! An organization's requests, and the operator's search by id.

use axum::extract::{Query, RawQuery};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect};
use jiff::civil::Date;
use jiff::tz::TimeZone;
use maud::{Markup, html};
use serde::Deserialize;
use weirgate_accounts::{PageRequest, RequestFilter, RequestRecord};
use weirgate_api::ApiError;

use super::Page;
use super::feedback::Problem;
use super::layout::{badge, count, dollars, key_title, table};
use super::visit::{Member, Operator};

const ROWS_PER_PAGE: u32 = 50;

/// A form sends its empty fields too.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Search {
    search: String,
    key: String,
    errors: String,
    until: String,
    after: Option<i64>,
}

impl Search {
    fn filter(&self) -> Result<RequestFilter, ApiError> {
        let day_end = |day: &str| {
            let start = day.parse::<Date>()?.tomorrow()?.to_zoned(TimeZone::UTC)?;
            Ok::<_, jiff::Error>(start.timestamp())
        };
        let no_day =
            |_| ApiError::InvalidRequest("until: expected a day such as 2027-03-31".into());
        let filled = |text: &str| Some(text.trim().to_owned()).filter(|it| !it.is_empty());
        Ok(RequestFilter {
            key: filled(&self.key).map(|id| id.parse()).transpose()?,
            term: filled(&self.search),
            only_errors: !self.errors.is_empty(),
            before: filled(&self.until).map(|day| day_end(&day)).transpose().map_err(no_day)?,
        })
    }
}

fn row(record: &RequestRecord, is_for_operator: bool) -> Markup {
    let RequestRecord { trace, usage, .. } = record;
    let status = trace.status.map_or(record.outcome.clone(), |status| status.to_string());
    let cause = record.cause.as_deref().filter(|it| Some(*it) != trace.error_code.as_deref());
    let times = [
        ("queue", trace.queued_ms),
        ("first token", trace.first_token_ms),
        ("in all", trace.duration_ms),
    ];
    html! {
        td {
            span.date { (record.at.strftime("%Y-%m-%d %H:%M:%S")) }
            div { small { (trace.request_id.as_deref().unwrap_or_default()) } }
        }
        td { (record.key_name) div { small { (record.key_id) } } }
        td {
            (record.model.as_deref().unwrap_or("—"))
            @if let Some(deciders) = &trace.decided_by { div { small { "by " (deciders) } } }
            @if let Some(replica) = trace.replica.as_ref().filter(|_| is_for_operator) {
                div { small { (replica) } }
            }
        }
        td {
            (badge(record.outcome == "completed", [&status, &status])) " "
            (trace.error_code.as_deref().unwrap_or_default())
            @if record.outcome == "abandoned" { "the caller left" }
            @if let Some(cause) = cause { div { small { (cause) } } }
            @if let Some(error) = trace.engine_error.as_ref().filter(|_| is_for_operator) {
                div { small { (error) } }
            }
        }
        td.number { @for (name, ms) in times { @if let Some(ms) = ms {
            div.date { small { (name) } " " (count(ms.unsigned_abs())) }
        } } }
        td.number { (count(usage.input_tokens)) " + " (count(usage.output_tokens)) }
        td.number {
            (dollars(usage.cost))
            @if usage.list_cost != usage.cost {
                div { small { "list " (dollars(usage.list_cost)) } }
            }
        }
    }
}

pub async fn show(member: Member, Query(search): Query<Search>, RawQuery(query): RawQuery) -> Page {
    let Member(visit, organization) = &member;
    let page = PageRequest { after: search.after, limit: Some(ROWS_PER_PAGE) };
    let found = visit.app.accounts.requests(organization.id, &search.filter()?, page).await?;
    let keys = member.keys().await?;
    let query = query.unwrap_or_default();
    let same_search: Vec<_> = query.split('&').filter(|it| !it.starts_with("after=")).collect();
    let headings =
        ["Time (UTC)", "Key", "Model", "Status", ">Milliseconds", ">Tokens in + out", ">Cost"];
    member.page(
        "Requests",
        html! { section {
            form.row method="get" role="search" {
                (visit.field("search", "Request id, model, status or error code", html! {
                    input type="search" name="search" value=(search.search) maxlength="200";
                }))
                (visit.field("key", "Key", html! { select name="key" {
                    option value="" { "All" }
                    @for key in &keys {
                        option value=(key.id) selected[key.id.to_string() == search.key] {
                            (key_title(key))
                        }
                    }
                } }))
                (visit.field("until", "Up to",
                    html! { input type="date" name="until" value=(search.until); }))
                label.check {
                    input type="checkbox" name="errors" checked[!search.errors.is_empty()];
                        "Errors only"
                }
                button { "Search" }
            }
            (table(&headings, "No request matches.",
                found.items.iter().map(|it| row(it, visit.is_operator()))))
            @if let Some(next) = found.next {
                p { a href={ "?" (same_search.join("&")) "&after=" (next) } { "Older" } }
            }
            p.quiet {
                "No prompt or answer is kept. A request that fell back has a row for each model."
            }
        } },
    )
}

/// Leads to the page of the request's organization.
pub async fn find(
    Operator(mut visit): Operator,
    Query(Search { search, .. }): Query<Search>,
) -> Page {
    if let Some(found) = visit.app.accounts.request(&search).await?.pop() {
        let id = found.trace.request_id.unwrap_or_default();
        let url = format!("/console/orgs/{}/requests?search={id}", found.organization_id);
        return Ok(Redirect::to(&url).into_response());
    } else if !search.trim().is_empty() {
        visit.problem = Some(Problem::new(StatusCode::NOT_FOUND, "No request has this id."));
    }
    visit.page(
        "Find a request",
        html! { section {
            form.row method="get" role="search" {
                (visit.field("search", "Its x-request-id", html! {
                    input type="search" name="search" value=(search) maxlength="200" required;
                }))
                button { "Find" }
            }
            p.quiet { "Each organization’s Requests page has a wider search." }
        } },
    )
}
