//! Teaches, tries and deletes classifiers. Each is a call with one of the organization's keys, and
//! is metered like any other.

mod pages;

use axum::Form;
use axum::extract::Request;
use axum::response::{IntoResponse, Redirect};
use maud::Markup;
use serde_json::json;
use weirgate_api::classifiers::{LessonBody, LessonKind};
use weirgate_api::sheet::Columns;
use weirgate_api::{ApiError, Capability, Limits, MODEL};

use super::visit::Member;
use super::{Failure, Fields, Page, results};
use crate::http::body::Incoming;

fn filled(fields: &Fields, name: &str) -> Option<String> {
    fields.get(name).map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
}

fn key_of(fields: &Fields) -> &str {
    fields.get("key").map_or("", String::as_str)
}

pub async fn list(member: Member) -> Page {
    pages::list(&member, &Fields::new()).await
}

pub async fn show(member: Member) -> Page {
    pages::one(&member, &Fields::new(), None).await
}

pub async fn teach(mut member: Member, request: Request) -> Page {
    let mut request = Incoming::new(request, Some(member.1.id));
    let max_bytes = member.0.app.config.limits.body_bytes.get();
    let (mut form, _memory) = request.read_form_within(&member.0.app, max_bytes).await?;
    let is_first =
        member.0.is_first_sending(&mut form, "Choose the file again to repeat it.").await?;
    let file = form.remove("file").unwrap_or_default();
    let fields: Fields =
        form.into_iter().map(|(name, it)| (name, String::from_utf8_lossy(&it).into())).collect();
    if is_first {
        match learn(&member, &fields, &file).await {
            Ok(name) => return Ok(go_to(&member, &format!("classifiers/{name}"))),
            Err(failure) => member.0.note(failure),
        }
    }
    pages::list(&member, &fields).await
}

fn go_to(member: &Member, page: &str) -> axum::response::Response {
    Redirect::to(&member.url(page)).into_response()
}

async fn learn(member: &Member, fields: &Fields, file: &[u8]) -> Result<String, Failure> {
    let (app, caller) = (&member.0.app, member.caller(key_of(fields)).await?);
    let name = filled(fields, "name").unwrap_or_default();
    let kind = if fields.contains_key("adds") { LessonKind::Add } else { LessonKind::Replace };
    let columns =
        Columns { text: filled(fields, "text_column"), label: filled(fields, "label_column") };
    let lesson = app.classifiers()?.lesson(&caller, &name, kind, LessonBody::Csv(file, columns));
    app.gate.serve(&caller, lesson.await.map_err(Into::into)).await.result?;
    Ok(name)
}

pub async fn try_out(mut member: Member, Form(mut fields): Form<Fields>) -> Page {
    let mut outcome = None;
    if member.0.is_first_sending(&mut fields, "Press Classify for a new call.").await? {
        outcome = classify(&member, &fields).await.map_err(|failure| member.0.note(failure)).ok();
    }
    pages::one(&member, &fields, outcome).await
}

async fn classify(member: &Member, fields: &Fields) -> Result<Markup, Failure> {
    let (app, caller) = (&member.0.app, member.caller(key_of(fields)).await?);
    // A browser sends line ends as CRLF.
    let text = fields.get("text").map(|text| text.replace("\r\n", "\n")).unwrap_or_default();
    let body = json!({ "text": text, "classifier": member.0.path["name"] });
    let capability = Capability::named("classify").ok_or(ApiError::Internal)?;
    let parse = |limits: &Limits| capability.parse(body, limits);
    let parsed = app.service_for(MODEL)?.parse(member.1.id.0.cast_unsigned(), text.len(), parse);
    let answer = app.gate.serve(&caller, parsed.await.map_err(Into::into)).await.result?;
    let result = serde_json::from_slice(&answer.body).map_err(|_| ApiError::Internal)?;
    Ok(results::likeliest(&result))
}

pub async fn delete(mut member: Member, Form(fields): Form<Fields>) -> Page {
    let deleting = async {
        let (app, caller) = (&member.0.app, member.caller(key_of(&fields)).await?);
        let (classifiers, name) = (app.classifiers()?, &member.0.path["name"]);
        let erase = async |_| classifiers.delete(&caller, name).await;
        Ok(app.gate.serve_unpriced(&caller, erase).await.result?)
    };
    match deleting.await {
        Ok(()) => return Ok(go_to(&member, "classifiers")),
        Err(failure) => member.0.note(failure),
    }
    pages::one(&member, &fields, None).await
}
