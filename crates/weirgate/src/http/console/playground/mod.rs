//! Tries a capability with one of the organization's keys. The call is metered like any other.

mod attachment;
mod snippets;

use std::collections::HashMap;

use axum::extract::{Query, Request};
use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{Markup, html};
use serde::Deserialize;
use serde_json::Value;
use weirgate_api::{
    AUDIO_MODEL, ApiError, CAPABILITIES, Capability, Decision, Form, Limits, MODEL, SampleInput,
    Transcribe, TranscriptFormat,
};
use weirgate_meter::tenant_of;

use self::attachment::Attachment;
use self::snippets::Sent;
use super::fields::alert;
use super::key_choice::KeyChoice;
use super::layout::tab;
use super::visit::{Member, Visit};
use super::{Failure, Page, results};
use crate::http::body::Incoming;

const TRANSCRIBE: &str = "transcribe";

/// What the form holds.
struct Trial {
    /// `None` for a transcription.
    capability: Option<&'static Capability>,
    fields: HashMap<String, Vec<u8>>,
    file: Option<Attachment>,
}

impl Trial {
    fn new(
        Member(visit, _): &Member,
        mut fields: HashMap<String, Vec<u8>>,
    ) -> Result<Self, Failure> {
        let capability = match visit.path["task"].as_str() {
            TRANSCRIBE => None,
            name => Some(Capability::named(name).ok_or(Failure::not_found())?),
        };
        let mut trial = Self { capability, file: Attachment::take(&mut fields), fields };
        // The sample would be read together with the file, and answer in its place.
        let is_sample =
            capability.is_some_and(|it| trial.typed("text", "").trim() == it.sample.text);
        if trial.file.is_some() && is_sample {
            trial.fields.insert("text".to_owned(), Vec::new());
        }
        Ok(trial)
    }

    /// A browser sends line ends as CRLF.
    fn typed(&self, field: &str, example: &str) -> String {
        self.fields.get(field).map_or(example.to_owned(), |bytes| {
            String::from_utf8_lossy(bytes).replace("\r\n", "\n")
        })
    }

    fn name(&self) -> &'static str {
        self.capability.map_or(TRANSCRIBE, |capability| capability.name)
    }

    fn path(&self) -> String {
        self.capability.map_or(format!("/v1/{AUDIO_MODEL}/{TRANSCRIBE}"), Capability::path)
    }

    /// Without its file, and `None` for a transcription.
    fn body(&self) -> Result<Option<Value>, ApiError> {
        let typed = |field: &str, example: &str| self.typed(field, example);
        self.capability.map(|capability| capability.sample.body(typed)).transpose()
    }

    async fn parse(&self, member: &Member, body: Option<Value>) -> Result<Decision, ApiError> {
        let (app, tenant) = (&member.0.app, tenant_of(&member.1));
        let file = self.file.as_ref().map_or(&[][..], |file| &file.bytes);
        let form_bytes = file.len() + self.fields.values().map(Vec::len).sum::<usize>();
        let Some((capability, mut body)) = self.capability.zip(body) else {
            let parse = |_: &Limits| {
                Transcribe::parse(file.to_vec(), None, "", TranscriptFormat::Rakeaudio)
            };
            return app.service_for(AUDIO_MODEL)?.parse(tenant, form_bytes, parse).await;
        };
        let parse = move |limits: &Limits| {
            if let Some(attached) = &self.file {
                body[attached.field()] = BASE64_STANDARD.encode(file).into();
            }
            capability.parse(body, limits)
        };
        app.service_for(MODEL)?.parse(tenant, form_bytes, parse).await
    }

    fn snippets(&self, origin: &str) -> Option<[(&'static str, String); 3]> {
        let (body, file) = (self.body().ok()?, self.file.as_ref());
        let sent = match &body {
            Some(body) => Sent::Json(body, file.map(|it| (it.field(), it.name.as_str()))),
            None => Sent::Recording(file.map_or("call.mp3", |it| &it.name)),
        };
        Some(sent.snippets(&(origin.to_owned() + &self.path())))
    }

    fn field(&self, visit: &Visit, input: &SampleInput) -> Markup {
        let typed = self.typed(input.field, input.example);
        let rows = typed.lines().count().clamp(2, 12);
        html! { @if input.form != Form::Flag { (visit.field(input.field, input.label, html! {
            @if input.form == Form::Line { input name=(input.field) value=(typed); } @else {
                textarea.code[input.form == Form::Json] name=(input.field) rows=(rows) { (typed) }
            }
        })) } }
    }

    fn inputs(&self, visit: &Visit) -> Markup {
        let is_kept = self.file.as_ref().is_some_and(Attachment::is_kept);
        html! {
            @if let Some(Capability { sample, .. }) = self.capability {
                // A text area drops its first line end.
                (visit.field("text", "Text", html! {
                    textarea name="text" rows="5" { "\n" (self.typed("text", sample.text)) }
                }))
                @for input in sample.inputs { (self.field(visit, input)) }
                label {
                    "Image or PDF (optional)"
                    input type="file" name="file" accept="image/jpeg,image/png,image/webp,.pdf";
                }
            } @else {
                label {
                    "Recording" input type="file" name="file" accept="audio/*,.webm"
                        required[!is_kept];
                }
            }
            @if let Some(file) = &self.file { (file.in_form()) }
        }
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
        Incoming::new(request, Some(&member.1)).read_form(&member.0.app).await?;
    let mut trial = Trial::new(&member, fields)?;
    if !member.0.is_first_sending(&mut trial.fields, "Press Run for a new call.").await? {
        return page(&member, &trial, html! { p.quiet { "Nothing was charged." } }).await;
    }
    let outcome = call(&member, &trial).await.unwrap_or_else(|failure| {
        member.0.note(failure);
        html! { p.quiet { "The call was refused." } }
    });
    page(&member, &trial, outcome).await
}

async fn call(member: &Member, trial: &Trial) -> Result<Markup, Failure> {
    let app = &member.0.app;
    let caller = member.caller(&trial.typed("key", "")).await?;
    let body = trial.body()?;
    let parsed = trial.parse(member, body.clone()).await;
    let answer = app.gate.serve(&caller, parsed.map_err(Into::into)).await.result?;
    let result: Value = serde_json::from_slice(&answer.body).map_err(|_| ApiError::Internal)?;
    let tokens = answer.input_tokens.unwrap_or(0);
    Ok(html! {
        (results::of(&body.unwrap_or_default(), &result))
        p.quiet { (tokens) " tokens, " (answer.inference_time.as_millis()) " ms of inference" }
        details { summary { "JSON" } pre tabindex="0" { (format!("{result:#}")) } }
    })
}

async fn page(member: &Member, trial: &Trial, outcome: Markup) -> Page {
    let typed_key = trial.fields.contains_key("key").then(|| trial.typed("key", ""));
    let keys = KeyChoice::new(member, member.keys().await?, typed_key.as_deref());
    let query = keys.chosen.map(|id| format!("?key={id}")).unwrap_or_default();
    let snippets = trial.snippets(&member.0.client.origin);
    let tabs = CAPABILITIES.iter().map(|capability| capability.name).chain([TRANSCRIBE]);
    let content = html! {
        nav.pills aria-label="Capability" { @for name in tabs {
            (tab(name, &format!("{name}{query}"), name == trial.name()))
        } }
        div.halves {
            section { form.stack method="post" enctype="multipart/form-data" action="#outcome" {
                (trial.inputs(&member.0))
                (keys.in_form(member, "to run this", html! { button { "Run" } }))
            } }
            section #result {
                // The form leads to its error if there is one, and else here.
                h2 id=[member.0.problem.is_none().then_some("outcome")] { "Result" }
                (alert(member.0.problem.as_ref().and_then(|problem| problem.take())))
                (outcome)
            }
        }
        section {
            h2 { "The same call in code" }
            p.quiet {
                "Set WEIRGATE_KEY to a key of yours. A file is read from the current folder."
            }
            @for (language, code) in snippets.iter().flatten() {
                details name="language" open[*language == "curl"] {
                    summary { (language) } pre tabindex="0" { (code) }
                }
            }
        }
    };
    member.page("Playground", content)
}
