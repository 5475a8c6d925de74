//! The handler of every route that uses a model: authenticate → parse → the meter → a response.

use std::sync::Arc;

use axum::extract::Request;
use axum::http::{HeaderValue, header};
use axum::response::{IntoResponse, Response};
use weirgate_api::{Answer, ApiError, Protocol};
use weirgate_meter::{Metered, Observer};

use super::engines::Relayed;
use super::entry::{AnyReply, Entry};
use super::{stream, typesafe};
use crate::app::App;
use crate::http::auth::authenticate;
use crate::http::body::Incoming;
use crate::http::failure::HttpError;
use crate::http::headers::stamp;
use crate::http::observe::{RequestId, stream_failed};

pub async fn serve(app: Arc<App>, entry: Entry, request: Request) -> Response {
    let is_typesafe = matches!(entry, Entry::Questionnaire(Protocol::SystemOne));
    let typesafe_id = request.extensions().get::<RequestId>().filter(|_| is_typesafe).cloned();
    let Metered { result, policy, standing } =
        match authenticate(&app, request.headers(), entry.takes_key_header()).await {
            Ok(caller) => {
                let request = Incoming::new(request, Some(&caller.organization));
                let parsed = entry.parse(&app, request).await;
                app.gate.serve(&caller, parsed).await
            }
            Err(error) => {
                Metered { result: Err(error), policy: entry.likely_policy(), standing: None }
            }
        };
    let response = match result {
        Ok(reply) => respond(app, reply).await,
        Err(error) => Err(error),
    };
    let mut response = response.unwrap_or_else(|error| {
        let detail = is_typesafe.then(|| typesafe::detail(&error)).flatten();
        HttpError(error).respond_with(detail)
    });
    if let Some(RequestId(id)) = typesafe_id {
        response.headers_mut().insert("x-typesafe-request-id", id);
    }
    stamp(response, policy, standing)
}

async fn respond(app: Arc<App>, reply: AnyReply) -> Result<Response, ApiError> {
    match reply {
        AnyReply::Builtin(answer) => {
            app.metrics.count_wait("slot", answer.slot_wait);
            Ok(of_answer(answer))
        }
        AnyReply::Engine(Relayed::Whole(body)) => {
            Ok(([(header::CONTENT_TYPE, "application/json")], body).into_response())
        }
        AnyReply::Engine(Relayed::Stream(events, dialect)) => {
            let span = tracing::Span::current();
            let on_failure = move |error: &ApiError| span.in_scope(|| stream_failed(&app, error));
            stream::respond(events, dialect, on_failure).await
        }
    }
}

fn of_answer(answer: Answer) -> Response {
    let mut response = ([(header::CONTENT_TYPE, answer.media_type)], answer.body).into_response();
    let headers = response.headers_mut();
    if let Some(characters) = answer.input_characters {
        headers.insert("x-input-chars", characters.into());
    }
    if let Some(tokens) = answer.input_tokens {
        headers.insert("x-input-tokens", tokens.into());
    }
    headers.insert("x-inference-ms", (answer.inference_time.as_millis() as u64).into());
    if let Ok(tiers) = HeaderValue::try_from(answer.decided_by.join(", ")) {
        headers.insert("x-decided-by", tiers);
    }
    response
}
