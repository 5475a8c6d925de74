/// A body that cannot be forwarded, as `path: problem`.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct RequestError(pub String);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EngineError {
    /// The engine's own message. It may quote the prompt, so it is for the caller and never a log.
    #[error("the engine refused the request")]
    Refused(String),
    /// Likewise.
    #[error("the prompt does not fit the engine's context")]
    ContextFull(String),
    #[error("the engine is limiting its calls")]
    RateLimited { retry_after: Option<hyper::header::HeaderValue> },
    #[error("the engine does not serve this route")]
    NoRoute,
    #[error("no replica is healthy")]
    NoReplica,
    #[error("every replica stayed busy")]
    Busy,
    #[error("the engine answered with status {0}")]
    Status(u16),
    #[error("the engine timed out")]
    Timeout,
    #[error("{0}")]
    Broken(&'static str),
}
