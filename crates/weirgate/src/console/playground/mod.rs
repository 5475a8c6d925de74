//! Tries a capability with one of the organization's keys. The call is metered like any other.

mod results;
mod snippets;
mod tasks;

use std::collections::HashMap;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Query, Request};
use axum::http::{StatusCode, header};
use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{Markup, html};
use serde::Deserialize;
use serde_json::{Value, json};
use tower::ServiceExt;
use weirgate_accounts::{Caller, Key, KeyId, KeyKind};

use self::tasks::{Form, TASKS, TRANSCRIBE, Task};
use super::layout::{key_title, tab};
use super::visit::Member;
use super::{Failure, Page};
use crate::decisions::{AUDIO_MODEL, MODEL};
use crate::error::ApiError;
use crate::pipeline::Incoming;
use crate::wire::json_of;

/// What the form holds.
struct Trial {
    task: &'static Task,
    fields: HashMap<String, Vec<u8>>,
}

impl Trial {
    fn new(Member(visit, _): &Member, fields: HashMap<String, Vec<u8>>) -> Result<Self, Failure> {
        let task =
            TASKS.iter().find(|task| task.name == visit.path["task"]).ok_or(Failure::not_found())?;
        Ok(Self { task, fields })
    }

    /// A browser sends line ends as CRLF.
    fn typed(&self, field: &str, example: &str) -> String {
        self.fields.get(field).map_or(example.to_owned(), |bytes| {
            String::from_utf8_lossy(bytes).replace("\r\n", "\n")
        })
    }

    fn is_audio(&self) -> bool {
        self.task.name == TRANSCRIBE
    }

    fn path(&self) -> String {
        format!("/v1/{}/{}", if self.is_audio() { AUDIO_MODEL } else { MODEL }, self.task.name)
    }

    /// Without its image.
    fn body(&self) -> Result<Value, String> {
        let mut body = json!({ "text": self.typed("text", self.task.text) });
        for input in self.task.inputs {
            body[input.field] = input.value(&self.typed(input.field, input.example))?;
        }
        if self.task.name == "extract" {
            body["evidence"] = true.into();
        }
        Ok(body)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Choice {
    /// The key that was chosen on another tab.
    key: Option<String>,
}

pub async fn show(member: Member, Query(Choice { key }): Query<Choice>) -> Page {
    let fields = key.map(|key| ("key".to_owned(), key.into_bytes())).into_iter().collect();
    let outcome = html! { p.quiet { "Run it to see the result." } };
    page(&member, &Trial::new(&member, fields)?, outcome).await
}

pub async fn run(mut member: Member, request: Request) -> Page {
    let (fields, _memory) =
        Incoming::new(request, Some(member.1.id)).read_form(&member.0.app).await?;
    let mut trial = Trial::new(&member, fields)?;
    if !member.0.is_first_sending(&mut trial.fields, "Press Run for a new call.").await? {
        return page(&member, &trial, html! { p.quiet { "Nothing was charged." } }).await;
    }
    let outcome = call(&member, &mut trial).await.unwrap_or_else(|failure| {
        if let Failure::Page(status, message) = failure {
            member.0.problem = Some((status, message));
        }
        html! { p.quiet { "The call was refused." } }
    });
    page(&member, &trial, outcome).await
}

async fn call(member: &Member, trial: &mut Trial) -> Result<Markup, Failure> {
    let (app, file) = (&member.0.app, trial.fields.remove("file").unwrap_or_default());
    let key = Some(member.key(&trial.typed("key", "")).await?)
        .filter(|key| key.is_valid_at(app.accounts.now()));
    let caller = Caller {
        key: key.ok_or(ApiError::InvalidKey)?.into(),
        organization: member.1.clone().into(),
    };
    let mut body =
        trial.body().map_err(|problem| Failure::Page(StatusCode::BAD_REQUEST, problem))?;
    if !trial.is_audio() && !file.is_empty() {
        body["image"] = BASE64_STANDARD.encode(&file).into();
    }
    let request = Request::post(trial.path())
        .header(header::CONTENT_TYPE, "application/octet-stream")
        .extension(caller);
    let request =
        request.body(if trial.is_audio() { Body::from(file) } else { body.to_string().into() });
    let Ok(response) = crate::routes::inference()
        .with_state(Arc::clone(app))
        .oneshot(request.map_err(|_| ApiError::Internal)?)
        .await;
    let [tokens, ms] = ["x-input-tokens", "x-inference-ms"].map(|name| {
        response.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or("0").to_owned()
    });
    let (status, result) = (response.status(), json_of(response.into_body()).await);
    if let Some(message) = result["error"]["message"].as_str() {
        return Err(Failure::Page(status, message.to_owned()));
    }
    Ok(html! {
        (results::of(trial.task.name, &body, &result))
        p.quiet { (tokens) " tokens, " (ms) " ms of inference" }
        details { summary { "JSON" } pre tabindex="0" { (format!("{result:#}")) } }
    })
}

/// A key that spends credits is offered unasked only where there has never been a test key.
fn usual_key(keys: &[Key], valid: &[&Key]) -> Option<KeyId> {
    let is_test = |key: &Key| key.kind == KeyKind::Test;
    let has_test_keys = keys.iter().any(is_test);
    valid.iter().find(|key| is_test(key) || !has_test_keys).map(|key| key.id)
}

/// If the chosen key is no longer valid, no other takes its place.
fn key_field(valid: &[&Key], chosen: Option<KeyId>) -> Markup {
    html! { label { "Key to charge" select name="key" required {
        @if valid.iter().all(|key| Some(key.id) != chosen) {
            option value="" selected { "Choose a key" }
        }
        @for key in valid {
            option value=(key.id) selected[Some(key.id) == chosen] { (key_title(key)) }
        }
    } } }
}

async fn page(member: &Member, trial: &Trial, outcome: Markup) -> Page {
    let (all_keys, now, task) = (member.keys().await?, member.0.app.accounts.now(), trial.task);
    let keys: Vec<&Key> = all_keys.iter().filter(|key| key.is_valid_at(now)).collect();
    let chosen_key = match trial.fields.contains_key("key") {
        true => trial.typed("key", "").parse().ok(),
        false => usual_key(&all_keys, &keys),
    };
    let query = chosen_key.map(|id| format!("?key={id}")).unwrap_or_default();
    let body = trial.body().ok();
    let snippets = snippets::of(
        &(member.0.client.origin.clone() + &trial.path()),
        body.as_ref().filter(|_| !trial.is_audio()),
    );
    member.page("Playground", html! {
        nav.pills aria-label="Capability" { @for other in &TASKS {
            (tab(other.name, &format!("{}{query}", other.name), other.name == task.name))
        } }
        div.halves {
            section { form.stack method="post" enctype="multipart/form-data" action="#result" {
                @if trial.is_audio() {
                    label { "Recording" input type="file" name="file" accept="audio/*,.webm" required; }
                } @else {
                    // A text area drops its first line end.
                    label { "Text" textarea name="text" rows="5" { "\n" (trial.typed("text", task.text)) } }
                    @for input in task.inputs { label { (input.label)
                        @let typed = trial.typed(input.field, input.example);
                        @if input.form == Form::Line { input name=(input.field) value=(typed); }
                        @else { textarea.code[input.form == Form::Json] name=(input.field) rows=(typed.lines().count().clamp(2, 12)) { (typed) } }
                    } }
                    label { "Image (optional)" input type="file" name="file" accept="image/jpeg,image/png,image/webp"; }
                }
                @if keys.is_empty() { p { a href=(member.url("keys")) { "Create a key" } " to run this." } } @else { div.row {
                    (key_field(&keys, chosen_key))
                    (member.0.stamp())
                    button { "Run" }
                } }
            } }
            section #result { h2 { "Result" } (outcome) }
        }
        section {
            h2 { "The same call in code" }
            @for (language, code) in snippets.iter().filter(|_| body.is_some()) { details name="language" open[*language == "curl"] { summary { (language) } pre tabindex="0" { (code) } } }
        }
    })
}
