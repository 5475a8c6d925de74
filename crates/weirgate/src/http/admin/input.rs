//! Extractors whose refusals are the usual envelope, and name the field at fault.

use std::error::Error;
use std::fmt::Display;
use std::str::FromStr;

use axum::extract::rejection::QueryRejection;
use axum::extract::{FromRequest, FromRequestParts, Path, Query, Request};
use axum::http::request::Parts;
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use weirgate_accounts::{AccountsError, PageRequest};
use weirgate_api::{ApiError, parse_json};

use crate::http::failure::HttpError;

/// A JSON body. An empty one counts as `{}`.
pub struct Fields<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequest<S> for Fields<T> {
    type Rejection = HttpError;

    async fn from_request(request: Request, _: &S) -> Result<Self, HttpError> {
        // The guard has already read it into memory, within the ceiling.
        let bytes = axum::body::to_bytes(request.into_body(), usize::MAX)
            .await
            .map_err(|_| ApiError::Internal)?;
        let body = parse_json(if bytes.trim_ascii().is_empty() { b"{}" } else { &bytes })?;
        if !body.is_object() {
            return Err(invalid("body", "expected an object").into());
        }
        serde_path_to_error::deserialize(body).map(Self).map_err(|error| {
            match error.path().to_string() {
                root if root == "." => invalid("body", error.inner()).into(),
                path => invalid(&path, error.inner()).into(),
            }
        })
    }
}

/// A refusal that never repeats a key which was pasted into the wrong field.
pub fn invalid(field: &str, reason: impl Display) -> ApiError {
    const MAX_CHARACTERS: usize = 400;
    let message: String = format!("{field}: {reason}").chars().take(MAX_CHARACTERS).collect();
    let mut parts = message.split("_sk-");
    let start = parts.next().unwrap_or_default().to_owned();
    let hide = |shown: String, part: &str| {
        shown + "_sk-…" + part.trim_start_matches(char::is_alphanumeric)
    };
    ApiError::InvalidRequest(parts.fold(start, hide))
}

pub struct Parameters<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Parameters<T> {
    type Rejection = HttpError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, HttpError> {
        let cause =
            |error: QueryRejection| error.source().map(ToString::to_string).unwrap_or_default();
        let query =
            Query::try_from_uri(&parts.uri).map_err(|error| invalid("query", cause(error)))?;
        Ok(Self(query.0))
    }
}

/// The one parameter of a path, or a tuple of them.
pub struct Segment<Text = String>(pub Text);

impl Segment {
    pub fn id<Id: FromStr<Err = AccountsError>>(&self) -> Result<Id, ApiError> {
        Ok(self.0.parse()?)
    }
}

impl<Text: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for Segment<Text> {
    type Rejection = HttpError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, HttpError> {
        let path = Path::from_request_parts(parts, state).await;
        path.map(|Path(segment)| Self(segment))
            .map_err(|_| invalid("path", "it is not valid UTF-8").into())
    }
}

#[derive(Deserialize, schemars::JsonSchema)]
pub struct Cursor {
    /// The `next` of the page before.
    after: Option<i64>,
    /// 100 unless given.
    #[schemars(range(min = 1, max = PageRequest::MAX_LIMIT))]
    limit: Option<u32>,
}

pub struct Paging(pub PageRequest);

impl<S: Sync> FromRequestParts<S> for Paging {
    type Rejection = HttpError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, HttpError> {
        let Parameters(Cursor { after, limit }) =
            Parameters::from_request_parts(parts, state).await?;
        if limit.is_some_and(|limit| !(1..=PageRequest::MAX_LIMIT).contains(&limit)) {
            return Err(
                invalid("limit", format_args!("expected 1 to {}", PageRequest::MAX_LIMIT)).into()
            );
        }
        Ok(Self(PageRequest { after, limit }))
    }
}

/// An RFC 3339 time, or a date, which stands for its start in UTC.
#[derive(Clone, Copy, Deserialize, schemars::JsonSchema)]
#[serde(try_from = "String")]
pub struct Time {
    pub at: Timestamp,
    pub is_date: bool,
}

impl TryFrom<String> for Time {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let text = text.trim();
        let date = Date::strptime("%Y-%m-%d", text).and_then(|date| date.to_zoned(TimeZone::UTC));
        match (date, text.parse()) {
            (Ok(start), _) => Ok(Self { at: start.timestamp(), is_date: true }),
            (_, Ok(at)) => Ok(Self { at, is_date: false }),
            _ => Err("expected a time such as 2027-01-31T09:00:00Z, or a date such as 2027-01-31"),
        }
    }
}

/// Refuses an end that has come already.
pub fn check_future(field: &str, end: Option<Time>, now: Timestamp) -> Result<(), ApiError> {
    match end.filter(|end| end.at <= now) {
        Some(Time { at, is_date }) => {
            let hint = if is_date { " (a date stands for its start in UTC)" } else { "" };
            Err(invalid(field, format_args!("{at} is in the past{hint}")))
        }
        None => Ok(()),
    }
}

/// Tells a field that is `null`, which clears a setting, from one that is absent.
pub fn present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

pub fn set<T>(setting: &mut T, value: Option<T>) {
    if let Some(value) = value {
        *setting = value;
    }
}
