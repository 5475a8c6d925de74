//! Every way in which a call can fail, and the one place where a failure becomes a response.

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::json;
use weirgate_accounts::{AccountsError, Usd};
use weirgate_engines::{EngineError, RequestError};
use weirgate_limits::{Meter, StoreError};
use weirgate_media::{AudioError, OcrError};

use crate::observe::Cause;
use crate::pipeline::Policy;

#[derive(Debug, thiserror::Error)]
pub enum ApiError {
    #[error("{0}")]
    InvalidRequest(String),
    #[error("{0}")]
    InvalidSchema(String),
    #[error("{0}")]
    UnsupportedRequest(&'static str),
    #[error("{0}")]
    ContextLengthExceeded(String),
    #[error("The engine behind this model is limiting its calls. Retry later.")]
    EngineRateLimited { retry_after: Option<HeaderValue> },
    #[error("Send image alone or with text, not with texts.")]
    ImageWithTexts,
    #[error("image is not usable: {0}.")]
    InvalidImage(String),
    #[error("image is too large: {0}.")]
    ImageTooLarge(String),
    #[error(
        "extract on an image accepts at most 5 fields. Split the schema across calls, or send the text instead."
    )]
    ImageSchemaTooLarge,
    #[error(transparent)]
    Audio(#[from] AudioError),
    #[error("{0}")]
    UnsupportedMediaType(&'static str),
    #[error("Send your key as Authorization: Bearer test_sk-...")]
    MissingKey,
    #[error("Incorrect API key provided.")]
    InvalidKey,
    #[error("Send your admin token as Authorization: Bearer admin_sk-...")]
    MissingAdminToken,
    #[error("Incorrect admin token provided.")]
    InvalidAdminToken,
    #[error("This token's scope does not cover this call.")]
    Forbidden,
    #[error("This organization is suspended. Contact the operator of this service.")]
    Suspended,
    #[error(
        "Production access is unavailable. Open Billing to refresh your status; buy a bundle of \
         at least ${} if you have no qualifying purchase.",
        .bundle.to_string().trim_end_matches(".00")
    )]
    NoProductionAccess { bundle: Usd },
    #[error("Unknown route. {0}")]
    UnknownRoute(String),
    #[error("{0}")]
    ModelNotFound(String),
    #[error("The request body arrived too slowly.")]
    SlowBody,
    #[error("{0}")]
    RateLimited(RateLimit),
    #[error("This organization has no credits left. Add credits in Billing.")]
    NoCredits,
    #[error(
        "This organization has used its monthly test tokens. They renew on the first of the month (UTC)."
    )]
    NoTestTokens,
    #[error("Internal Server Error")]
    Internal,
    #[error("Inference failed twice. Retry.")]
    FailedTwice,
    #[error("Inference failed: {0}.")]
    InferenceFailed(String),
    #[error("{}", OcrError::NotInstalled)]
    NoOcr,
    #[error("The model is not available. Retry later.")]
    ModelUnavailable,
    #[error("Calls cannot be metered at the moment. Retry later.")]
    StoreUnavailable,
    #[error("Every inference slot stayed busy. Retry with backoff.")]
    Overloaded,
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Conflict(String),
}

#[derive(Debug)]
pub struct RateLimit {
    pub cause: LimitCause,
    pub policy: Policy,
    /// The limit is the key's own, not its organization's.
    pub is_of_key: bool,
    pub retry_after_seconds: u64,
}

#[derive(Debug)]
pub enum LimitCause {
    Bucket(Meter),
    BatchTooLarge { units: u64, per_minute: u64 },
    CreditHeld,
    NoPlace,
}

impl std::fmt::Display for RateLimit {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let what = match self.cause {
            LimitCause::Bucket(Meter::Requests) | LimitCause::BatchTooLarge { .. } => "requests",
            LimitCause::Bucket(Meter::Tokens) | LimitCause::CreditHeld => "tokens",
            LimitCause::NoPlace => "requests at once",
        };
        let owner = if self.is_of_key { "key" } else { "organization" };
        write!(formatter, "Rate limit reached for {what} on this {owner}. ")?;
        match self.cause {
            LimitCause::BatchTooLarge { units, per_minute } => {
                return write!(
                    formatter,
                    "This call needs {units} request units and the limit is {per_minute} a minute: \
                     split the batch."
                );
            }
            LimitCause::CreditHeld => {
                formatter.write_str("Running calls hold the remaining balance. ")?
            }
            LimitCause::Bucket(_) | LimitCause::NoPlace => {}
        }
        write!(formatter, "Retry after {}s.", self.retry_after_seconds)
    }
}

impl ApiError {
    pub fn code(&self) -> &'static str {
        self.status_and_code().1
    }

    pub fn status(&self) -> StatusCode {
        StatusCode::from_u16(self.status_and_code().0).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
    }

    /// The code, or a finer word where one code has causes that an operator must tell apart.
    pub(crate) fn cause(&self) -> &'static str {
        match self {
            Self::RateLimited(limit) => match limit.cause {
                LimitCause::Bucket(Meter::Requests) => "request_limit",
                LimitCause::Bucket(Meter::Tokens) => "token_limit",
                LimitCause::BatchTooLarge { .. } => "batch_too_large",
                LimitCause::CreditHeld => "credit_held",
                LimitCause::NoPlace => "no_plan_place",
            },
            Self::EngineRateLimited { .. } => "engine_limit",
            Self::NoCredits => "no_credits",
            Self::NoTestTokens => "no_test_tokens",
            Self::Suspended => "suspended",
            Self::StoreUnavailable => "store_unavailable",
            Self::NoOcr => "no_tesseract",
            _ => self.code(),
        }
    }

    fn status_and_code(&self) -> (u16, &'static str) {
        match self {
            Self::InvalidRequest(_) => (400, "invalid_request"),
            Self::InvalidSchema(_) => (400, "invalid_schema"),
            Self::UnsupportedRequest(_) => (400, "unsupported_request"),
            Self::ContextLengthExceeded(_) => (400, "context_length_exceeded"),
            Self::ImageWithTexts => (400, "image_with_texts"),
            Self::InvalidImage(_) => (400, "invalid_image"),
            Self::ImageTooLarge(_) => (400, "image_too_large"),
            Self::ImageSchemaTooLarge => (400, "image_schema_too_large"),
            Self::Audio(AudioError::TooLong(_)) => (400, "audio_too_long"),
            Self::Audio(_) => (400, "invalid_audio"),
            Self::UnsupportedMediaType(_) => (415, "unsupported_media_type"),
            Self::MissingKey | Self::MissingAdminToken => (401, "missing_api_key"),
            Self::InvalidKey | Self::InvalidAdminToken => (401, "invalid_api_key"),
            Self::Forbidden => (403, "forbidden"),
            Self::Suspended | Self::NoProductionAccess { .. } => {
                (403, "production_access_disabled")
            }
            Self::UnknownRoute(_) => (404, "unknown_route"),
            Self::ModelNotFound(_) => (404, "model_not_found"),
            Self::NotFound(_) => (404, "not_found"),
            Self::SlowBody => (408, "http_error"),
            Self::Conflict(_) => (409, "conflict"),
            Self::RateLimited(RateLimit { policy: Policy::Engine, .. })
            | Self::EngineRateLimited { .. } => (429, "rate_limited"),
            Self::RateLimited(_) => (429, "rate_limit_exceeded"),
            Self::NoCredits | Self::NoTestTokens => (429, "insufficient_quota"),
            Self::Internal => (500, "internal_error"),
            Self::FailedTwice | Self::InferenceFailed(_) => (502, "runner_error"),
            Self::ModelUnavailable | Self::StoreUnavailable | Self::NoOcr => {
                (503, "model_unavailable")
            }
            Self::Overloaded => (529, "overloaded"),
        }
    }

    /// Whether the client must be told not to retry a status that it would retry otherwise.
    fn is_final(&self) -> bool {
        matches!(
            self,
            Self::NoCredits
                | Self::NoTestTokens
                | Self::Conflict(_)
                | Self::NoOcr
                | Self::RateLimited(RateLimit { cause: LimitCause::BatchTooLarge { .. }, .. })
        )
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let body = json!({ "error": { "code": self.code(), "message": self.to_string() } });
        let mut response = (self.status(), Json(body)).into_response();
        response.extensions_mut().insert(Cause(self.cause()));
        let headers = response.headers_mut();
        if let Self::RateLimited(limit) = &self {
            headers.insert(header::RETRY_AFTER, limit.retry_after_seconds.into());
        } else if let Self::EngineRateLimited { retry_after } = &self {
            headers.insert(header::RETRY_AFTER, retry_after.clone().unwrap_or(1.into()));
        }
        if self.is_final() {
            headers.insert("x-should-retry", HeaderValue::from_static("false"));
        }
        response
    }
}

impl From<EngineError> for ApiError {
    fn from(error: EngineError) -> Self {
        match error {
            EngineError::Refused(message) => Self::InvalidRequest(message),
            EngineError::ContextFull(message) => Self::ContextLengthExceeded(message),
            EngineError::RateLimited { retry_after } => Self::EngineRateLimited { retry_after },
            EngineError::NoRoute => Self::UnsupportedRequest(
                "The engine behind this model does not serve this route. Use another, such as \
                 /v1/chat/completions, or another model.",
            ),
            EngineError::NoReplica | EngineError::Busy => Self::ModelUnavailable,
            EngineError::Status(_) | EngineError::Timeout | EngineError::Broken(_) => {
                Self::InferenceFailed(error.to_string())
            }
        }
    }
}

impl From<RequestError> for ApiError {
    fn from(RequestError(message): RequestError) -> Self {
        Self::InvalidRequest(message)
    }
}

impl From<AccountsError> for ApiError {
    fn from(error: AccountsError) -> Self {
        match error {
            AccountsError::NotFound(_) => Self::NotFound(error.to_string()),
            AccountsError::Conflict(message) => Self::Conflict(message),
            AccountsError::Invalid { .. } => Self::InvalidRequest(error.to_string()),
            _ => {
                tracing::error!("{error}");
                Self::StoreUnavailable
            }
        }
    }
}

impl From<StoreError> for ApiError {
    fn from(error: StoreError) -> Self {
        tracing::error!("{error}");
        Self::StoreUnavailable
    }
}

/// One error of each code, for the API description.
pub fn of_each_code() -> Vec<ApiError> {
    use ApiError::*;
    let limit = |policy| {
        RateLimited(RateLimit {
            cause: LimitCause::NoPlace,
            policy,
            is_of_key: false,
            retry_after_seconds: 1,
        })
    };
    let worded = [
        InvalidRequest, InvalidSchema, InvalidImage, ImageTooLarge, UnknownRoute, ModelNotFound,
        NotFound, Conflict, ContextLengthExceeded,
    ];
    let plain = [
        UnsupportedRequest(""),
        ImageWithTexts,
        ImageSchemaTooLarge,
        Audio(AudioError::Empty),
        Audio(AudioError::TooLong(Default::default())),
        UnsupportedMediaType(""),
        MissingKey,
        InvalidKey,
        Forbidden,
        Suspended,
        SlowBody,
        limit(Policy::Builtin),
        limit(Policy::Engine),
        NoCredits,
        Internal,
        FailedTwice,
        ModelUnavailable,
        Overloaded,
    ];
    worded.into_iter().map(|error| error(String::new())).chain(plain).collect()
}
