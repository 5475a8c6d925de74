//! Every way in which a call can fail, with its status, code and message.

use weirgate_accounts::AccountsError;
use weirgate_decide::{DecideError, SlotError};
use weirgate_engines::{EngineError, RequestError};
use weirgate_limits::{Meter, StoreError};
use weirgate_media::pdf::PdfError;
use weirgate_media::{AudioError, ImageError, OcrError};
use weirgate_meter::MeterError::{
    self, BudgetSpent, EnginesNeedPayment, ModelNotAllowed, NoCredits, NoProductionAccess,
    NoTestTokens, PlanLapsed, RateLimited, StoreUnavailable, Suspended,
};
use weirgate_meter::{Fault, LimitCause, Policy, RateLimit};
use weirgate_shop::ShopError;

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
    EngineRateLimited { retry_after: Option<String> },
    #[error("Send image alone or with text, not with texts.")]
    ImageWithTexts,
    #[error("image is not usable: {0}.")]
    InvalidImage(String),
    #[error("image is too large: {0}.")]
    ImageTooLarge(String),
    #[error(
        "extract on an image accepts at most 5 fields. Split the schema across calls, or send the \
         text instead."
    )]
    ImageSchemaTooLarge,
    #[error("document is not usable: {0}.")]
    InvalidDocument(String),
    #[error("document is too large: {0}.")]
    DocumentTooLarge(String),
    #[error("document needs a password. Send a copy that opens without one.")]
    DocumentNeedsPassword,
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
    #[error("{0}")]
    NotForTestKeys(String),
    #[error(transparent)]
    Meter(#[from] MeterError),
    #[error("Unknown route. {0}")]
    UnknownRoute(String),
    #[error("{0}")]
    ModelNotFound(String),
    #[error("The request body arrived too slowly.")]
    SlowBody,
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
    #[error("Every inference slot stayed busy. Retry with backoff.")]
    Overloaded,
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Conflict(String),
    #[error("{0}")]
    TooMany(String),
    #[error("{0} Try again in a minute.")]
    ProcessorUnavailable(String),
}

impl ApiError {
    pub fn code(&self) -> &'static str {
        self.status_and_code().1
    }

    pub fn status(&self) -> u16 {
        self.status_and_code().0
    }

    pub fn retry_after(&self) -> Option<String> {
        match self {
            Self::Meter(RateLimited(limit)) => Some(limit.retry_after_seconds.to_string()),
            Self::EngineRateLimited { retry_after } => retry_after.clone().or(Some("1".to_owned())),
            _ => None,
        }
    }

    /// Whether the client must be told not to retry a status that it would retry otherwise.
    pub fn is_final(&self) -> bool {
        matches!(
            self,
            Self::Meter(NoCredits | NoTestTokens | BudgetSpent { .. } | PlanLapsed { .. })
                | Self::Conflict(_)
                | Self::NoOcr
                | Self::Meter(RateLimited(RateLimit {
                    cause: LimitCause::BatchTooLarge { .. },
                    ..
                }))
        )
    }
}

impl Fault for ApiError {
    /// The code, or a finer word where one code has causes that an operator must tell apart.
    fn cause(&self) -> &'static str {
        match self {
            Self::Meter(RateLimited(limit)) => match limit.cause {
                LimitCause::Bucket(Meter::Requests) => "request_limit",
                LimitCause::Bucket(Meter::Tokens) => "token_limit",
                LimitCause::BatchTooLarge { .. } => "batch_too_large",
                LimitCause::CreditHeld => "credit_held",
                LimitCause::BudgetHeld(_) => "budget_held",
                LimitCause::NoPlace => "no_plan_place",
            },
            Self::EngineRateLimited { .. } => "engine_limit",
            Self::Meter(NoCredits) => "no_credits",
            Self::Meter(NoTestTokens) => "no_test_tokens",
            Self::Meter(BudgetSpent { .. }) => "budget_spent",
            Self::Meter(Suspended) => "suspended",
            Self::Meter(PlanLapsed { .. }) => "plan_lapsed",
            Self::ProcessorUnavailable(_) => "processor_unavailable",
            Self::Meter(StoreUnavailable) => "store_unavailable",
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
            Self::InvalidDocument(_) => (400, "invalid_document"),
            Self::DocumentTooLarge(_) => (400, "document_too_large"),
            Self::DocumentNeedsPassword => (400, "document_needs_password"),
            Self::Audio(AudioError::TooLong(_)) => (400, "audio_too_long"),
            Self::Audio(_) => (400, "invalid_audio"),
            Self::UnsupportedMediaType(_) => (415, "unsupported_media_type"),
            Self::MissingKey | Self::MissingAdminToken => (401, "missing_api_key"),
            Self::InvalidKey | Self::InvalidAdminToken => (401, "invalid_api_key"),
            Self::Forbidden | Self::NotForTestKeys(_) => (403, "forbidden"),
            Self::Meter(PlanLapsed { refusal, .. }) if matches!(**refusal, NoCredits) => {
                (429, "insufficient_quota")
            }
            Self::Meter(
                Suspended | NoProductionAccess { .. } | EnginesNeedPayment | PlanLapsed { .. },
            ) => (403, "production_access_disabled"),
            Self::UnknownRoute(_) => (404, "unknown_route"),
            Self::ModelNotFound(_) | Self::Meter(ModelNotAllowed(_)) => (404, "model_not_found"),
            Self::NotFound(_) => (404, "not_found"),
            Self::SlowBody => (408, "http_error"),
            Self::Conflict(_) => (409, "conflict"),
            Self::Meter(RateLimited(RateLimit { policy: Policy::Engine, .. }))
            | Self::EngineRateLimited { .. } => (429, "rate_limited"),
            Self::Meter(RateLimited(_)) | Self::TooMany(_) => (429, "rate_limit_exceeded"),
            Self::Meter(NoCredits | NoTestTokens | BudgetSpent { .. }) => {
                (429, "insufficient_quota")
            }
            Self::Internal => (500, "internal_error"),
            Self::FailedTwice | Self::InferenceFailed(_) => (502, "runner_error"),
            Self::ModelUnavailable
            | Self::Meter(StoreUnavailable)
            | Self::NoOcr
            | Self::ProcessorUnavailable(_) => (503, "model_unavailable"),
            Self::Overloaded => (529, "overloaded"),
        }
    }
}

pub(crate) fn too_big(problem: impl std::fmt::Display) -> ApiError {
    ApiError::InvalidRequest(format!("body: Too big: {problem}. Split the request."))
}

impl From<DecideError> for ApiError {
    fn from(error: DecideError) -> Self {
        match error {
            DecideError::ModelUnavailable => Self::ModelUnavailable,
            DecideError::Overloaded => Self::Overloaded,
            DecideError::FailedTwice => Self::FailedTwice,
            DecideError::CannotLearn => Self::UnsupportedRequest(
                "Examples and classifiers need the built-in models, which this server does not use \
                 for that input.",
            ),
            DecideError::Untaken => Self::UnsupportedRequest(
                "This needs the built-in models, which this server does not load. Its engine takes \
                 only yes-no, classify, classify-tree and rate.",
            ),
            DecideError::NeedsPayment => EnginesNeedPayment.into(),
            DecideError::Audio(error) => error.into(),
            DecideError::Image(error) => error.into(),
            DecideError::Pdf(error) => error.into(),
            DecideError::Ocr(OcrError::NotInstalled) => Self::NoOcr,
            DecideError::TooMuchPrint(_) => Self::ImageTooLarge(error.to_string()),
            DecideError::TooMuchWork => too_big(error),
            DecideError::UnknownLanguage => Self::InvalidRequest(format!("language: {error}")),
            DecideError::EngineRefused(message) => Self::InvalidRequest(message),
            DecideError::ContextFull(message) => Self::ContextLengthExceeded(message),
            DecideError::Ocr(OcrError::Failed) | DecideError::EngineFailed(_) => {
                Self::InferenceFailed(error.to_string())
            }
        }
    }
}

impl From<SlotError> for ApiError {
    fn from(error: SlotError) -> Self {
        DecideError::from(error).into()
    }
}

impl From<ImageError> for ApiError {
    fn from(error: ImageError) -> Self {
        match error {
            ImageError::TooManyPixels => Self::ImageTooLarge(error.to_string()),
            ImageError::UnknownFormat | ImageError::Damaged => {
                Self::InvalidImage(error.to_string())
            }
        }
    }
}

impl From<PdfError> for ApiError {
    fn from(error: PdfError) -> Self {
        match error {
            PdfError::UnknownFormat | PdfError::Damaged | PdfError::NoText => {
                Self::InvalidDocument(error.to_string())
            }
            PdfError::NeedsPassword => Self::DocumentNeedsPassword,
            PdfError::TooManyBytes
            | PdfError::TooManyPages(_)
            | PdfError::TooMuchText
            | PdfError::TooMuchWork => Self::DocumentTooLarge(error.to_string()),
            PdfError::NoReader => Self::InferenceFailed(error.to_string()),
        }
    }
}

impl From<EngineError> for ApiError {
    fn from(error: EngineError) -> Self {
        match error {
            EngineError::Refused(message) => Self::InvalidRequest(message),
            EngineError::ContextFull(message) => Self::ContextLengthExceeded(message),
            EngineError::RateLimited { retry_after } => Self::EngineRateLimited {
                retry_after: retry_after.and_then(|value| Some(value.to_str().ok()?.to_owned())),
            },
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
            AccountsError::TooMany(message) => Self::TooMany(message),
            AccountsError::ProductionClassifier => Self::NotForTestKeys(error.to_string()),
            AccountsError::Invalid { .. } => Self::InvalidRequest(error.to_string()),
            _ => {
                tracing::error!("{error}");
                Self::Meter(StoreUnavailable)
            }
        }
    }
}

impl From<ShopError> for ApiError {
    fn from(error: ShopError) -> Self {
        match error {
            ShopError::Accounts(error) => error.into(),
            ShopError::BadSignature | ShopError::Malformed(_) => {
                Self::InvalidRequest(error.to_string())
            }
            ShopError::Refused(_) => Self::Conflict(error.to_string()),
            ShopError::Unanswered(_) | ShopError::Undelivered(_) | ShopError::Setup(_) => {
                tracing::error!("{error}");
                Self::ProcessorUnavailable("The card processor cannot be reached.".to_owned())
            }
        }
    }
}

impl From<StoreError> for ApiError {
    fn from(error: StoreError) -> Self {
        Self::Meter(error.into())
    }
}

/// One error of each code, for the API description.
pub fn of_each_code() -> Vec<ApiError> {
    use ApiError::*;
    let limit = |policy| {
        Meter(RateLimited(RateLimit {
            cause: LimitCause::NoPlace,
            policy,
            is_of_key: false,
            retry_after_seconds: 1,
        }))
    };
    let worded = [
        InvalidRequest, InvalidSchema, InvalidImage, ImageTooLarge, UnknownRoute, ModelNotFound,
        NotFound, Conflict, ContextLengthExceeded, InvalidDocument, DocumentTooLarge,
    ];
    let plain = [
        UnsupportedRequest(""),
        ImageWithTexts,
        ImageSchemaTooLarge,
        DocumentNeedsPassword,
        Audio(AudioError::Empty),
        Audio(AudioError::TooLong(Default::default())),
        UnsupportedMediaType(""),
        MissingKey,
        InvalidKey,
        Forbidden,
        Meter(Suspended),
        SlowBody,
        limit(Policy::Builtin),
        limit(Policy::Engine),
        Meter(NoCredits),
        Internal,
        FailedTwice,
        ModelUnavailable,
        Overloaded,
    ];
    worded.into_iter().map(|error| error(String::new())).chain(plain).collect()
}
