//! Usage reports, as JSON or CSV.

use axum::Json;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Response};
use jiff::civil::Date;
use jiff::tz::Offset;
use serde::{Deserialize, Serialize};
use serde_json::json;
use weirgate_accounts::{Dimension, OrganizationId, UsageQuery, UsageRow, UsageTotals};
use weirgate_api::ApiError;

use super::Admin;
use super::input::{Parameters, Segment, Time, invalid};
use crate::http::failure::HttpError;
use crate::http::sheet::{self, Format};

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Selection {
    /// The first UTC day.
    from: Option<Time>,
    /// The last UTC day.
    to: Option<Time>,
    /// Any of `organization`, `key`, `model` and `day`, with commas.
    group_by: Option<String>,
    format: Option<Format>,
}

#[derive(Serialize, schemars::JsonSchema)]
pub struct Report {
    totals: UsageTotals,
    rows: Vec<UsageRow>,
}

pub async fn of_one(
    State(admin): State<Admin>,
    path: Segment,
    headers: HeaderMap,
    Parameters(selection): Parameters<Selection>,
) -> Result<Response, HttpError> {
    let organization = admin.accounts.organization(path.id()?).await?;
    report(&admin, Some(organization.id), &headers, &selection).await
}

pub async fn of_all(
    State(admin): State<Admin>,
    headers: HeaderMap,
    Parameters(selection): Parameters<Selection>,
) -> Result<Response, HttpError> {
    report(&admin, None, &headers, &selection).await
}

async fn report(
    admin: &Admin,
    organization: Option<OrganizationId>,
    headers: &HeaderMap,
    selection: &Selection,
) -> Result<Response, HttpError> {
    let query = selection.query(organization)?;
    let (totals, rows) = admin.accounts.usage(&query).await?;
    if sheet::is_wanted(selection.format, headers) {
        return Ok(as_csv(&query.group_by, &rows)?);
    }
    Ok(Json(Report { totals, rows }).into_response())
}

impl Selection {
    fn query(&self, organization: Option<OrganizationId>) -> Result<UsageQuery, ApiError> {
        let default = if organization.is_some() { "day" } else { "organization" };
        let mut group_by = Vec::new();
        for name in self
            .group_by
            .as_deref()
            .unwrap_or(default)
            .split(',')
            .map(str::trim)
            .filter(|name| !name.is_empty())
        {
            let unknown =
                |_| invalid("group_by", "expected a list of organization, key, model and day");
            let dimension: Dimension = name.parse().map_err(unknown)?;
            if !group_by.contains(&dimension) {
                group_by.push(dimension);
            }
        }
        let day = |time: Time| Offset::UTC.to_datetime(time.at).date();
        // A date includes its day, but a range that ends at midnight ends before the new one.
        let last_day =
            |time: Time| match !time.is_date && time.at.as_millisecond() % 86_400_000 == 0 {
                true => day(time).yesterday().unwrap_or(Date::MIN),
                false => day(time),
            };
        let from = self.from.map_or(Date::MIN, day);
        let to = self.to.map_or(Date::MAX, last_day);
        Ok(UsageQuery { organization, from, to, group_by })
    }
}

fn as_csv(group_by: &[Dimension], rows: &[UsageRow]) -> Result<Response, ApiError> {
    let totals = json!(UsageTotals::default());
    let groups = group_by.iter().flat_map(|dimension| match dimension {
        Dimension::Organization => &["organization_id", "organization_name"][..],
        Dimension::Key => &["key_id", "key_name"],
        Dimension::Model => &["model"],
        Dimension::Day => &["day"],
    });
    let sums = totals.as_object().into_iter().flat_map(|sums| sums.keys().map(String::as_str));
    let columns: Vec<&str> = groups.copied().chain(sums).collect();
    sheet::whole(&columns, rows.iter().map(|row| json!(row)))
}
