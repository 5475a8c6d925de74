//! Teaches, tries and deletes classifiers. Each is a call with one of the organization's keys, and
//! is metered like any other.

mod pages;

use axum::Form;
use axum::extract::Request;
use maud::Markup;
use serde_json::json;
use weirgate_api::classifiers::{LessonBody, LessonKind};
use weirgate_api::sheet::Columns;
use weirgate_api::{ApiError, Capability, Limits, MODEL};
use weirgate_meter::tenant_of;

use super::feedback::Done;
use super::visit::Member;
use super::{Failure, Fields, Page, results, sent};
use crate::http::body::Incoming;

fn filled(fields: &Fields, name: &str) -> Option<String> {
    fields.get(name).map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
}

pub async fn list(member: Member) -> Page {
    pages::list(&member, &Fields::new()).await
}

pub async fn show(member: Member) -> Page {
    pages::one(&member, &Fields::new(), None).await
}

pub async fn teach(mut member: Member, request: Request) -> Page {
    let mut request = Incoming::new(request, Some(&member.1));
    let max_bytes = member.0.app.config.limits.body_bytes.get();
    let (mut form, _memory) = request.read_form_within(&member.0.app, max_bytes).await?;
    let is_first =
        member.0.is_first_sending(&mut form, "Choose the file again to repeat it.").await?;
    let file = form.remove("file").unwrap_or_default();
    let fields: Fields =
        form.into_iter().map(|(name, it)| (name, String::from_utf8_lossy(&it).into())).collect();
    if is_first {
        match learn(&member, &fields, &file).await {
            Ok(name) => {
                return Ok(Done::ClassifierLearnt.then(&member.url(&format!("classifiers/{name}"))));
            }
            Err(failure) => member.0.note(failure),
        }
    }
    pages::list(&member, &fields).await
}

async fn learn(member: &Member, fields: &Fields, file: &[u8]) -> Result<String, Failure> {
    let (app, caller) = (&member.0.app, member.caller(sent(fields, "key")).await?);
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
    let (app, caller) = (&member.0.app, member.caller(sent(fields, "key")).await?);
    // A browser sends line ends as CRLF.
    let text = fields.get("text").map(|text| text.replace("\r\n", "\n")).unwrap_or_default();
    let body = json!({ "text": text, "classifier": member.0.path["name"] });
    let capability = Capability::named("classify").ok_or(ApiError::Internal)?;
    let parse = |limits: &Limits| capability.parse(body, limits);
    let parsed = app.service_for(MODEL)?.parse(tenant_of(&member.1), text.len(), parse);
    let answer = app.gate.serve(&caller, parsed.await.map_err(Into::into)).await.result?;
    let result = serde_json::from_slice(&answer.body).map_err(|_| ApiError::Internal)?;
    Ok(results::likeliest(&result))
}

pub async fn delete(mut member: Member, Form(fields): Form<Fields>) -> Page {
    let deleting = async {
        let (app, caller) = (&member.0.app, member.caller(sent(&fields, "key")).await?);
        let (classifiers, name) = (app.classifiers()?, &member.0.path["name"]);
        let erase = async |_| classifiers.delete(&caller, name).await;
        Ok(app.gate.serve_unpriced(&caller, erase).await.result?)
    };
    match deleting.await {
        Ok(()) => return Ok(Done::ClassifierDeleted.then(&member.url("classifiers"))),
        Err(failure) => member.0.note(failure),
    }
    pages::one(&member, &fields, None).await
}
