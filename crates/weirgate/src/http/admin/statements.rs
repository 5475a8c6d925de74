//! An organization's month, and the export of all payments.

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Response};
use futures_util::stream::BoxStream;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use weirgate_accounts::{Page, PageRequest, Payment, Statement, Usd};
use weirgate_api::ApiError;

use super::input::{Paging, Parameters, Segment};
use super::{Admin, paged};
use crate::http::failure::HttpError;
use crate::http::sheet::{self, Format};

const STATEMENT_COLUMNS: [&str; 6] =
    ["day", "kind", "reference", "amount_usd", "balance_usd", "paid_for_plan_usd"];
const PAYMENT_COLUMNS: [&str; 8] = [
    "paid_at", "reference", "organization_id", "organization_name", "kind", "plan", "amount_usd",
    "refunded_usd",
];

#[derive(Deserialize, schemars::JsonSchema)]
pub struct Shape {
    format: Option<Format>,
}

#[derive(Serialize, schemars::JsonSchema)]
pub struct NamedPayment {
    #[serde(flatten)]
    payment: Payment,
    organization_name: String,
}

/// The amounts of the rows between the two balances add up to their difference.
fn rows(statement: &Statement) -> Vec<Value> {
    let mut balance = statement.opening_balance_usd;
    let mut rows = vec![json!({ "kind": "opening_balance", "balance_usd": balance })];
    for line in &statement.lines {
        balance = Usd(balance.0 + line.amount_usd.0);
        let mut row = json!(line);
        row["balance_usd"] = json!(balance);
        rows.push(row);
    }
    rows.push(json!({ "kind": "closing_balance", "balance_usd": statement.closing_balance_usd }));
    rows.extend(statement.plan_payments.iter().map(|it| {
        json!({ "day": it.day, "kind": it.kind, "reference": it.reference,
            "paid_for_plan_usd": it.amount_usd })
    }));
    rows
}

pub async fn of_month(
    State(admin): State<Admin>,
    Segment((id, month)): Segment<(String, String)>,
    headers: HeaderMap,
    Parameters(Shape { format }): Parameters<Shape>,
) -> Result<Response, HttpError> {
    let statement = admin.accounts.statement(id.parse()?, month.parse()?).await?;
    Ok(match sheet::is_wanted(format, &headers) {
        true => sheet::whole(&STATEMENT_COLUMNS, rows(&statement))?,
        false => Json(statement).into_response(),
    })
}

async fn named(admin: &Admin, page: PageRequest) -> Result<Page<NamedPayment>, ApiError> {
    let Page { items, next } = admin.accounts.all_payments(page).await?;
    let name = |(payment, organization_name)| NamedPayment { payment, organization_name };
    Ok(Page { items: items.into_iter().map(name).collect(), next })
}

/// As CSV it is every page. If the store fails on the way, the download breaks off unfinished.
pub async fn all_payments(
    State(admin): State<Admin>,
    headers: HeaderMap,
    Paging(mut page): Paging,
    Parameters(Shape { format }): Parameters<Shape>,
) -> Result<Response, HttpError> {
    if !sheet::is_wanted(format, &headers) {
        return Ok(paged(named(&admin, page).await?).into_response());
    }
    page.limit = Some(PageRequest::MAX_LIMIT);
    let mut current = named(&admin, page).await?;
    let chunks: BoxStream<Result<_, ApiError>> = Box::pin(async_stream::try_stream! {
        yield sheet::heading(&PAYMENT_COLUMNS);
        loop {
            yield sheet::lines(&PAYMENT_COLUMNS, current.items.iter().map(|it| json!(it)))?;
            let Some(after) = current.next else { break };
            current = named(&admin, PageRequest { after: Some(after), ..page }).await?;
        }
    });
    Ok(sheet::respond(Body::from_stream(chunks)))
}
