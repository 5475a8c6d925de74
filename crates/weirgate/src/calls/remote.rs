//! Calls to a server.

use std::error::Error;
use std::time::Duration;

use axum::body::Body;
use axum::http::{HeaderMap, HeaderValue, Method, Request, header};
use serde_json::Value;
use weirgate_engines::{BaseUrl, HttpClient, http_client};

use super::StartCallsError;
use super::refusal::{ErrorReply, Fault, Refusal};
use crate::config::secret_from_environment;

const KEY_VARIABLE: &str = "WEIRGATE_KEY";
/// Learning from the most examples that a classifier holds takes minutes.
const TIMEOUT: Duration = Duration::from_hours(1);
const MAX_REPLY_BYTES: usize = 256 << 20;

pub struct Remote {
    http: HttpClient<Body>,
    /// Without `/v1`.
    origin: String,
    authorization: HeaderValue,
}

impl Remote {
    pub fn new(url: &BaseUrl) -> Result<Self, StartCallsError> {
        let key = secret_from_environment(KEY_VARIABLE);
        let bearer =
            key.and_then(|key| HeaderValue::try_from(format!("Bearer {}", key.trim())).ok());
        let mut authorization = bearer.ok_or(StartCallsError::NoKey(KEY_VARIABLE))?;
        authorization.set_sensitive(true);
        Ok(Self {
            http: http_client(std::slice::from_ref(url)).map_err(std::io::Error::other)?,
            origin: url.as_str().trim_end_matches("/v1").to_owned(),
            authorization,
        })
    }

    fn no_answer(&self, error: &(dyn Error + 'static)) -> Refusal {
        let cause = std::iter::successors(Some(error), |error| (*error).source()).last();
        let message = format!("no answer from {}: {}", self.origin, cause.unwrap_or(error));
        Refusal::new(Fault::Unavailable, message)
    }

    pub async fn send(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<(HeaderMap, Value), Refusal> {
        let request = Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.origin))
            .header(header::AUTHORIZATION, &self.authorization)
            .header(header::CONTENT_TYPE, "application/json")
            .body(body.map_or_else(Body::empty, |body| body.to_string().into()))
            .map_err(|error| Refusal::new(Fault::Denied, error))?;
        let exchange = async {
            let response = self.http.request(request).await.map_err(|it| self.no_answer(&it))?;
            let (head, body) = response.into_parts();
            let bytes = axum::body::to_bytes(Body::new(body), MAX_REPLY_BYTES).await;
            bytes.map(|bytes| (head, bytes)).map_err(|error| self.no_answer(&error))
        };
        let exchanged = tokio::time::timeout(TIMEOUT, exchange).await;
        let (head, bytes) = exchanged.map_err(|error| self.no_answer(&error))??;
        let reply: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        if head.status.is_success() && reply.is_object() {
            return Ok((head.headers, reply));
        }
        let header = |name| head.headers.get(name).and_then(|value| value.to_str().ok());
        let foreign =
            || format!("{} answered {}, and not as Weirgate does", self.origin, head.status);
        Err(Refusal::from(ErrorReply {
            status: head.status.as_u16(),
            code: reply["error"]["code"].as_str().unwrap_or_default(),
            message: reply["error"]["message"].as_str().map_or_else(foreign, str::to_owned),
            retry_after: header("retry-after"),
            is_final: header("x-should-retry") == Some("false"),
        }))
    }
}
