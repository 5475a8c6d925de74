//! The handler of every route that uses a model: authenticate → parse → the meter → a response.

use std::sync::Arc;

use axum::extract::Request;
use axum::http::{HeaderValue, header};
use axum::response::{IntoResponse, Response};
use weirgate_accounts::Caller;
use weirgate_api::{Answer, ApiError, Protocol};
use weirgate_meter::{Arrival, Call, Metered, Observer, Rejection, tenant_of};

use super::engines::Relayed;
use super::entry::{AnyCall, AnyReply, Entry, Fallback};
use super::fallbacks::{Fallbacks, is_engines_fault};
use super::{stream, typesafe};
use crate::app::App;
use crate::http::auth::authenticate;
use crate::http::body::Incoming;
use crate::http::failure::HttpError;
use crate::http::headers::{FALLBACK_HEADER, stamp};
use crate::http::observe::stream_failed;

type Outcome = Metered<Response, ApiError>;

pub async fn serve(app: Arc<App>, entry: Entry, request: Request) -> Response {
    let mut fallback_name = None;
    let Metered { result, policy, standing } =
        match authenticate(&app, request.headers(), entry.takes_key_header()).await {
            Ok(caller) => {
                let request = Incoming::new(request, Some(&caller.organization));
                let mut parsed = entry.parse(&app, request).await;
                let fallbacks = parsed.as_mut().ok().and_then(AnyCall::take_fallbacks);
                let outcome = attempt(&app, &caller, parsed).await;
                match fallbacks {
                    Some(fallbacks) => {
                        let name = &mut fallback_name;
                        Box::pin(fall_back(&app, &caller, fallbacks, outcome, name)).await
                    }
                    None => outcome,
                }
            }
            Err(error) => {
                Metered { result: Err(error), policy: entry.likely_policy(), standing: None }
            }
        };
    let is_typesafe = matches!(entry, Entry::Questionnaire(Protocol::SystemOne));
    let mut response = result.unwrap_or_else(|error| {
        let detail = is_typesafe.then(|| typesafe::detail(&error)).flatten();
        HttpError(error).respond_with(detail)
    });
    let typesafe_id = is_typesafe.then(Arrival::current).flatten();
    if let Some(Ok(id)) = typesafe_id.map(|it| HeaderValue::from_str(&it.request_id)) {
        response.headers_mut().insert("x-typesafe-request-id", id);
    }
    if let Some(name) = fallback_name {
        response.headers_mut().insert(FALLBACK_HEADER, name);
    }
    stamp(response, policy, standing)
}

/// An error here comes before any byte has been sent.
async fn attempt(
    app: &Arc<App>,
    caller: &Caller,
    parsed: Result<impl Call<Reply = AnyReply, Error = ApiError>, Rejection<ApiError>>,
) -> Outcome {
    let Metered { result, policy, standing } = app.gate.serve(caller, parsed).await;
    let result = match result {
        Ok(reply) => respond(Arc::clone(app), reply).await,
        Err(error) => Err(error),
    };
    Metered { result, policy, standing }
}

/// A fallback that the meter refuses is passed over, and the failure before it stands.
async fn fall_back(
    app: &Arc<App>,
    caller: &Caller,
    mut fallbacks: Box<Fallbacks>,
    mut outcome: Outcome,
    fallback_name: &mut Option<HeaderValue>,
) -> Outcome {
    while outcome.result.as_ref().is_err_and(is_engines_fault)
        && let Some(request) = fallbacks.next(&app.catalog(), caller)
    {
        let name = HeaderValue::from_bytes(request.model.as_bytes());
        let tenant = tenant_of(&caller.organization);
        let Some(call) = Fallback::new(app, request, tenant, &fallbacks) else { continue };
        let tried = attempt(app, caller, Ok(call)).await;
        if !matches!(tried.result, Err(ApiError::Meter(_))) {
            (outcome, *fallback_name) = (tried, name.ok());
        }
    }
    outcome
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
