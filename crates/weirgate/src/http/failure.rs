//! The one place where a failure becomes a response.

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use weirgate_api::ApiError;
use weirgate_meter::Fault;

pub struct HttpError(pub ApiError);

/// On a response that is an error: why, as one of a fixed set of words.
#[derive(Clone, Copy)]
pub struct Cause(pub &'static str);

impl<Error: Into<ApiError>> From<Error> for HttpError {
    fn from(error: Error) -> Self {
        Self(error.into())
    }
}

pub fn status_of(error: &ApiError) -> StatusCode {
    StatusCode::from_u16(error.status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
}

pub fn body_of(error: &ApiError) -> Value {
    json!({ "error": { "code": error.code(), "message": error.to_string() } })
}

impl HttpError {
    /// `detail` stands beside the error, for clients that look there.
    pub fn respond_with(self, detail: Option<Value>) -> Response {
        let Self(error) = self;
        let mut body = body_of(&error);
        if let Some(detail) = detail {
            body["detail"] = detail;
        }
        let mut response = (status_of(&error), Json(body)).into_response();
        response.extensions_mut().insert(Cause(error.cause()));
        let headers = response.headers_mut();
        if let Some(wait) = error.retry_after().and_then(|wait| wait.try_into().ok()) {
            headers.insert(header::RETRY_AFTER, wait);
        }
        if error.is_final() {
            headers.insert("x-should-retry", HeaderValue::from_static("false"));
        }
        response
    }
}

impl IntoResponse for HttpError {
    fn into_response(self) -> Response {
        self.respond_with(None)
    }
}
