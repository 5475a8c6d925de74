//! Turns a call's events into a response, without saying 200 before the outcome is known.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures_util::stream::{self, BoxStream, StreamExt};
use tokio::time::timeout;
use weirgate_api::ApiError;
use weirgate_engines::Dialect;

/// Proxies close a connection that is silent for long.
const MAX_SILENCE: Duration = Duration::from_secs(15);
const COMMENT: Bytes = Bytes::from_static(b": keep-alive\n\n");

/// It owns its call's ticket, and ends after an error.
pub type Events = BoxStream<'static, Result<Bytes, ApiError>>;

async fn next_or_comment(events: &mut Events) -> Option<Result<Bytes, ApiError>> {
    timeout(MAX_SILENCE, events.next()).await.unwrap_or(Some(Ok(COMMENT)))
}

pub async fn respond(
    mut events: Events,
    dialect: &'static dyn Dialect,
    on_failure: impl Fn(&ApiError) + Send + 'static,
) -> Result<Response, ApiError> {
    let first = next_or_comment(&mut events).await.transpose()?;
    let rest = stream::unfold(events, async |mut events| {
        Some((next_or_comment(&mut events).await?, events))
    });
    let rest = rest.map(move |event| {
        event.unwrap_or_else(|error| {
            on_failure(&error);
            dialect.error_event(error.code(), &error.to_string()).into()
        })
    });
    let headers = [
        (header::CONTENT_TYPE.as_str(), "text/event-stream"),
        (header::CACHE_CONTROL.as_str(), "no-cache"),
        // nginx would otherwise buffer the stream, and undo its pace.
        ("x-accel-buffering", "no"),
    ];
    Ok((headers, Body::from_stream(stream::iter(first).chain(rest).map(Ok::<_, Infallible>)))
        .into_response())
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn failing_after(seconds: u64) -> Result<Response, ApiError> {
        let events = stream::once(async move {
            tokio::time::sleep(Duration::from_secs(seconds)).await;
            Err(ApiError::ModelUnavailable)
        });
        respond(events.boxed(), &weirgate_engines::CHAT, |_| {}).await
    }

    #[tokio::test(start_paused = true)]
    async fn only_fifteen_silent_seconds_let_a_200_go_out_first() {
        assert!(matches!(failing_after(14).await, Err(ApiError::ModelUnavailable)));
        let body = axum::body::to_bytes(failing_after(31).await.unwrap().into_body(), 1_000)
            .await
            .unwrap();
        assert!(body.starts_with(
            b": keep-alive\n\n: keep-alive\n\ndata: {\"error\":{\"code\":\"model_unavailable\""
        ));
    }
}
